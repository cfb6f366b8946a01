//! Decides how much is stored of what a file says, and what is new in it.

use std::collections::HashMap;

use envelope::{Draft, Event, Key, Timestamp};
use inbox::{CopiedTurns, Pauses, RecordLimits, Rule};
use redact::{Level, PartialHash, Redacted};

use super::hook_texts::{HookTexts, lost_known_values};
use super::inherited::{Inherited, Known, in_file_order, is_always_read, is_from_reader, same_record};
use super::stored::Stored;
use super::unknown_values::unknown_values;
use super::{IngestMode, Intake, Receipt, Refusal, revision};
use crate::Error;
use crate::policy::{Controls, Route, Store, summaries};

/// What is remembered of one session from batch to batch.
#[derive(Debug, Default)]
pub(crate) struct ReadState {
    /// Its log, as it was when a file was first read from its start.
    stored: Option<Stored>,
    last_record: Option<Known>,
    copied_turns: Option<CopiedTurns>,
    /// Whether a pause or a setting kept out any of the records.
    has_gap: bool,
}

/// A draft, with its place in the batch and the most that may be stored of it.
struct Offer {
    index: usize,
    draft: Draft,
    level: Option<Level>,
    /// The part of that limit which other records set.
    inherited: Option<Level>,
    /// Whether its text is now a hook's copy.
    replaced: bool,
}

/// One session's batch.
struct Admission<'a, 'c> {
    intake: &'a mut Intake<'c>,
    route: &'a mut Route,
    controls: &'a Controls<'a>,
    stored: &'a Stored,
    receipt: &'a mut Receipt,
    pauses: Pauses,
    hook_texts: HookTexts,
    /// The secrets that the session's hooks knew and this reader does not.
    unknown: Vec<PartialHash>,
    /// Whether there are such secrets that have no partial hash.
    lacks_secrets: bool,
    now: Timestamp,
    accepted: Vec<Redacted>,
    withheld: Vec<Key>,
    textless: Vec<Key>,
    /// Whether anything was withheld or lost its text.
    is_incomplete: bool,
}

impl Intake<'_> {
    /// Whatever this session may not store in full, a fork's copy may not either, so the keys are recorded.
    pub(crate) fn admit_from_file(
        &mut self,
        mode: IngestMode,
        route: &mut Route,
        controls: &Controls<'_>,
        drafts: Vec<(usize, Draft)>,
        receipt: &mut Receipt,
    ) -> Result<Vec<Redacted>, Error> {
        let (store, id) = (route.store.clone(), &controls.id);
        let mut state = self.read_state.take().filter(|(of, _)| of == id).map(|(_, it)| it).unwrap_or_default();
        if mode == IngestMode::WholeFile && state.stored.is_none() {
            state.stored = Some(Stored::load(&store.inbox, id)?);
        }
        let nothing = Stored::default();
        let stored = state.stored.as_ref().unwrap_or(&nothing);
        self.has_reread |= drafts.iter().any(|(_, draft)| stored.has_read(draft));

        // A fork may begin in another scope than its parent.
        let stores = store.all(self.user)?;
        let plain = Vec::from_iter(drafts.iter().map(|(_, draft)| draft));
        let limits = stores.iter().map(|store| store.inbox.record_limits(plain.iter().filter_map(|draft| draft.key())));
        let mut limits = limits.collect::<Result<Vec<_>, _>>()?;
        limits.retain(RecordLimits::store_has_any);
        let mut levels = Inherited { limits, id, stored }.levels(&plain, &mut state.last_record);
        let mut copied = state.copied_turns.take().map_or_else(|| forgotten_turns(&stores), Ok)?;
        for at in if copied.is_empty() { Vec::new() } else { in_file_order(&plain) } {
            if is_from_reader(plain[at]) && copied.covers(plain[at], &store.inbox)? && !stored.holds(plain[at]) {
                levels[at] = None;
            }
        }
        state.copied_turns = Some(copied);

        let lacks_secrets = controls.names_other_variables(&self.user.secret_variables);
        let unknown = controls.values_unknown_to(route.policy.first.redactor());
        let hook_texts = match lacks_secrets || !unknown.is_empty() || controls.has(&Rule::KnownValuesRemoved) {
            true => HookTexts::load(&store.inbox, id)?,
            false => HookTexts::default(),
        };
        let (now, pauses) = ((self.clock)(), store.main.pauses(self.clock)?);
        if pauses.since().is_some() {
            // By key, since the clock may yet be set so that no time tells these records from later ones.
            let is_paused = |ts| pauses.cover(ts) || controls.ceilings.at(ts).is_none();
            let paused = drafts.iter().filter(|(_, it)| it.ts.is_some_and(is_paused) && !stored.holds(it));
            store.inbox.keep_out_paused(&Vec::from_iter(paused.filter_map(|(_, draft)| draft.key())))?;
        }
        let mut admission = Admission {
            now,
            intake: self,
            route,
            controls,
            stored,
            receipt,
            pauses,
            hook_texts,
            unknown,
            lacks_secrets,
            accepted: Vec::with_capacity(drafts.len()),
            withheld: Vec::new(),
            textless: Vec::new(),
            is_incomplete: false,
        };
        admission.admit(drafts, levels, &mut state.has_gap)?;
        let Admission { accepted, mut withheld, textless, is_incomplete, .. } = admission;
        if is_incomplete && withheld.is_empty() && textless.is_empty() {
            // Limits that are inherited are not recorded again, and a later summary must still learn of them.
            withheld.push(Key::of(["incomplete", &id.to_string()]));
        }
        if !textless.is_empty() {
            log::debug!("{id}: {} events lose text, by their level or because it may hold a secret", textless.len());
        }
        store.inbox.limit_copies(id, &withheld, None)?;
        store.inbox.limit_copies(id, &textless, Some(Level::Pointer))?;
        self.read_state = Some((id.clone(), state));
        Ok(accepted)
    }
}

fn forgotten_turns(stores: &[Store]) -> Result<CopiedTurns, inbox::Error> {
    let turns = stores.iter().map(|store| store.inbox.forgotten_turns()).collect::<Result<Vec<_>, _>>()?;
    Ok(CopiedTurns::new(turns.concat()))
}

impl Admission<'_, '_> {
    fn admit(
        &mut self,
        drafts: Vec<(usize, Draft)>,
        inherited: Vec<Option<Level>>,
        has_gap: &mut bool,
    ) -> Result<(), Error> {
        let revision = |draft: &Draft| draft.provenance_ref.as_ref().and_then(|provenance| provenance.revision);
        let rewritten: HashMap<_, _> = drafts
            .iter()
            .filter_map(|(_, draft)| Some((revision(draft)?, draft.key()?)))
            .map(|(n, key)| (key, n))
            .collect();
        let is_superseded = |draft: &Draft| {
            !rewritten.is_empty() && draft.key().and_then(|key| rewritten.get(&key).copied()) > revision(draft)
        };
        let own = Vec::from_iter(drafts.iter().map(|(_, draft)| self.own_level(draft)));
        *has_gap |= own.contains(&None);
        let (mut offers, mut record) = (drafts.into_iter().zip(own.into_iter().zip(inherited)).peekable(), Vec::new());
        while let Some(((index, mut draft), (own, inherited))) = offers.next() {
            let goes_on = offers.peek().is_some_and(|((_, next), _)| same_record(&draft, next));
            if !(is_superseded(&draft) && self.stored.holds(&draft)) {
                // A title retells its session, and seldom says when it was made.
                let may_retell = *has_gap && matches!(draft.event, Event::SessionTitled(_));
                let level = own.min(inherited).filter(|_| !may_retell);
                let replaced = level.is_some() && self.hook_texts.apply(&mut draft);
                record.push(Offer { index, draft, level, inherited, replaced });
            }
            if !goes_on {
                self.admit_record(&mut record)?;
            }
        }
        Ok(())
    }

    fn own_level(&mut self, draft: &Draft) -> Option<Level> {
        let ts = draft.ts.unwrap_or(self.now);
        let reason = match self.controls.ceilings.at(ts) {
            _ if self.controls.has(&Rule::Forgotten) => "the session was forgotten",
            _ if self.pauses.cover(ts) => "capture was paused",
            None => "the session's hooks ran with capture off",
            ceiling => return ceiling.min(self.route.level(draft.cwd.as_deref())),
        };
        log::debug!("{}: the event of {ts} is withheld, because {reason}", self.controls.id);
        None
    }

    /// The events of one record quote the same text, so what one of them lost, the others may not show.
    fn admit_record(&mut self, record: &mut Vec<Offer>) -> Result<(), Error> {
        let (hook_lost_a_value, stored) = (record.iter().any(|offer| offer.replaced), self.stored);
        let is_of_denied_tool = record.iter().any(|Offer { draft, .. }| {
            let redactor = self.route.policy.at(draft.cwd.as_deref()).redactor();
            draft.source_tool.as_deref().is_some_and(|tool| redactor.denies_tool(tool))
        });
        let known = Vec::from_iter(record.extract_if(.., |offer| stored.holds(&offer.draft)));
        let (was_read, mut lost_more) = (!known.is_empty(), false);
        for offer in known {
            lost_more |= self.revise(offer, record)?;
        }
        for mut offer in record.drain(..) {
            let Some(level) = offer.level.filter(|_| !self.is_title_of_withheld_session(&offer.draft)) else {
                // A folder's settings that cannot be read today must not keep a stored record's news out for good.
                self.withheld.extend(offer.draft.key().filter(|_| !was_read && offer.inherited.is_some()));
                self.is_incomplete = true;
                self.receipt.withheld += 1;
                continue;
            };
            let is_unseen = self.lacks_secrets && !offer.replaced && !self.hook_texts.keep_seen(&mut offer.draft);
            let values = unknown_values(&mut offer.draft, &self.unknown, &self.hook_texts);
            let (is_unseen, values) = (is_unseen || values.is_none(), values.unwrap_or_default());
            let (draft, is_derived) = (&offer.draft, !is_always_read(&offer.draft.event));
            let is_unsafe = lost_more
                || is_unseen
                || is_derived && is_of_denied_tool && !matches!(draft.event, Event::PromptSubmitted(_))
                || is_derived
                    && hook_lost_a_value
                    && !offer.replaced
                    && values.is_empty()
                    && !self.knows_a_value_in(draft)
                || self.may_hold_scrubbed_value(draft)
                || self.is_leaking_summary(draft);
            self.add(offer, if is_unsafe { Level::Pointer } else { level }, &values)?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        Offer { index, draft, inherited, replaced, .. }: Offer,
        level: Level,
        values: &[String],
    ) -> Result<(), Error> {
        match self.intake.redact(IngestMode::File, self.route, draft, level, values, self.now)? {
            Ok(redacted) => {
                let event = redacted.envelope();
                let lost_text = level == Level::Pointer || replaced || lost_known_values(event);
                // A count has no text to lose.
                if lost_text && !matches!(event.event(), Event::UsageReported(_)) {
                    self.is_incomplete = true;
                    self.textless.extend((inherited > Some(Level::Pointer)).then(|| event.key()));
                }
                self.accepted.push(redacted);
            }
            Err(error) => self.receipt.refused.push(Refusal { index, error }),
        }
        Ok(())
    }

    /// Returns whether something was removed from the stored event that this read would not remove.
    fn revise(&mut self, Offer { draft, level, replaced, .. }: Offer, new: &[Offer]) -> Result<bool, Error> {
        let stored =
            level.filter(|_| is_from_reader(&draft)).and_then(|level| Some((self.stored.latest(&draft)?, level)));
        let Some((stored, level)) = stored.filter(|(stored, _)| !revision::means_the_same(stored.as_ref(), &draft))
        else {
            return Ok(false);
        };
        let is_unsafe =
            self.lacks_secrets || !self.unknown.is_empty() || replaced || self.may_hold_scrubbed_value(&draft);
        let Ok(fresh) = self.intake.redact(IngestMode::File, self.route, draft, level, &[], self.now)? else {
            return Ok(true);
        };
        let mut lost_more = revision::lost_more(&stored, &[fresh.envelope()]);
        if lost_more {
            // The text may have moved to another of the record's events, as a plan does out of a prompt.
            let redactor = self.route.policy.at(stored.cwd()).redactor();
            let new =
                Vec::from_iter(new.iter().filter_map(|it| redactor.redact(it.draft.clone(), level, self.now).ok()));
            lost_more =
                revision::lost_more(&stored, &Vec::from_iter(new.iter().chain([&fresh]).map(Redacted::envelope)));
        }
        let rules = (self.route.policy.at(stored.cwd()).redactor(), level);
        self.accepted.extend(revision::revise(stored, fresh.into_envelope(), !is_unsafe && !lost_more, rules));
        Ok(lost_more)
    }

    /// A harness may name a session long after its records, when the pause or the ceiling that covers them is over.
    fn is_title_of_withheld_session(&self, draft: &Draft) -> bool {
        let (inbox, id) = (&self.route.store.inbox, &self.controls.id);
        matches!(draft.event, Event::SessionTitled(_))
            && self.is_incomplete
            && self.accepted.is_empty()
            && !inbox.opening(id).is_ok_and(|opening| opening.is_some())
    }

    fn may_hold_scrubbed_value(&self, draft: &Draft) -> bool {
        self.intake.no_new_text_until.is_some_and(|until| draft.ts <= Some(until) && self.stored.has_read(draft))
    }

    /// Whether it is a summary of something that was kept out.
    fn is_leaking_summary(&self, draft: &Draft) -> bool {
        matches!(draft.event, Event::CompactionFinished(_))
            && (self.is_incomplete
                || summaries::would_leak(
                    self.intake.user,
                    self.intake.store,
                    &self.controls.id,
                    draft.origin(),
                    &self.accepted,
                ))
    }

    fn knows_a_value_in(&self, draft: &Draft) -> bool {
        let redacted = self.intake.redactor().redact(draft.clone(), Level::Full, self.now);
        redacted.is_ok_and(|redacted| lost_known_values(redacted.envelope()))
    }
}
