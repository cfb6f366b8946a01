//! Decides how much is stored of what a hook or a producer sends as it happens.

use std::time::Duration;

use camino::Utf8Path;
use envelope::{Draft, Event, Origin};
use inbox::Rule;
use redact::{Level, Redacted};

use super::hook_texts::lost_known_values;
use super::{IngestMode, Intake, Receipt, Refusal};
use crate::Error;
use crate::policy::{Controls, Gate, Route, summaries};

impl Intake<'_> {
    /// Leaves the control records of a hook call that has no event to store.
    pub(crate) fn note_hook(&mut self, source: &str, session: &str, folder: Option<&Utf8Path>) -> Result<(), Error> {
        if self.user.gate != Gate::NoConfig {
            let mut route = self.take_route(source, session, folder)?;
            let store = route.store.clone();
            self.live_level(&Controls::load(&store, route.id.clone())?, &mut route, folder, Origin::Hook)?;
        }
        Ok(())
    }

    /// The level of a live call, which is recorded so that a later read of the transcript stores no more.
    fn live_level(
        &self,
        controls: &Controls<'_>,
        route: &mut Route,
        folder: Option<&Utf8Path>,
        origin: Origin,
    ) -> Result<Option<Level>, Error> {
        let (id, gate, now) = (&controls.id, self.user.gate, (self.clock)());
        if controls.has(&Rule::Forgotten) {
            log::debug!("{id}: withheld, because the session was forgotten");
            return Ok(None);
        }
        let is_held_back = route.held_back().is_some();
        let level = match route.level(folder).or(is_held_back.then_some(Level::Full)) {
            None => None,
            Some(_) if gate != Gate::Open => {
                log::debug!("{id}: withheld, because {gate}");
                None
            }
            Some(_) if self.store.main.pauses(|| now)?.since().is_some() => {
                log::debug!("{id}: withheld, because capture is paused");
                None
            }
            Some(level) if is_held_back => Some(level),
            Some(level) => {
                log::debug!("{id}: capturing at the level {level:?}");
                Some(level)
            }
        };
        // The settings that hold once they are fixed decide what is read of a turn that is held back.
        if !is_held_back || level.is_none() {
            controls.note_level(level, now)?;
        }
        if level.is_some() && origin == Origin::Hook {
            controls.note_values(route.policy.at(folder).redactor(), now)?;
        }
        Ok(level.filter(|_| !is_held_back))
    }

    pub(super) fn admit_live(
        &mut self,
        route: &mut Route,
        controls: &Controls<'_>,
        drafts: Vec<(usize, Draft)>,
        receipt: &mut Receipt,
    ) -> Result<Vec<Redacted>, Error> {
        let Some((_, first)) = drafts.first() else { return Ok(Vec::new()) };
        let (origin, now, mut accepted) = (first.origin(), (self.clock)(), Vec::new());
        let Some(level) = self.live_level(controls, route, first.cwd.as_deref(), origin)? else {
            receipt.withheld += drafts.len();
            return Ok(accepted);
        };
        for (index, draft) in drafts {
            let Some(level) = route.level(draft.cwd.as_deref()).min(Some(level)) else {
                receipt.withheld += 1;
                continue;
            };
            let is_leaking_summary = matches!(draft.event, Event::CompactionFinished(_))
                && summaries::would_leak(self.user, self.store, &controls.id, origin, &accepted);
            let level = if is_leaking_summary { Level::Pointer } else { level };
            // A nanosecond apart, so that events with no time of their own keep the batch's order.
            let now = now.checked_add(Duration::from_nanos(index as u64)).unwrap_or(now);
            match self.redact(IngestMode::Live, route, draft, level, &[], now)? {
                Ok(redacted) => accepted.push(redacted),
                Err(error) => receipt.refused.push(Refusal { index, error }),
            }
        }
        if origin == Origin::Hook && accepted.iter().map(Redacted::envelope).any(lost_known_values) {
            controls.ensure(Rule::KnownValuesRemoved, now)?;
        }
        Ok(accepted)
    }
}
