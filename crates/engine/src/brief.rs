//! Gathers what a briefing is made from.

use std::cmp::Reverse;

use camino::Utf8Path;
use capture::internal::{Projects, place_of};
use projector::{Digest, Observations, Place};
use recall::{Occasion, Shelf};

use crate::{Engine, Error};

/// The bounds that keep a session start quick while a flush is behind.
const PENDING_LOOKED_AT: usize = 128;
const TAILS_READ: usize = 6;
const TAIL_BYTES: u64 = 96 << 10;

/// What fits every harness.
const BRIEFING_BYTES: usize = 6000;

impl Engine {
    /// What a new session would be told, or `None` if there is nothing to say. `project` is a name or a folder.
    ///
    /// # Errors
    ///
    /// If there is no such project, or the store cannot be brought up to date.
    pub fn brief(&self, project: &str) -> Result<Option<String>, Error> {
        let project = self.read(|catalog| self.project_named(catalog, project))?;
        self.render_briefing(&project, &Shelf::of(self.inbox()).recent(&project), None, BRIEFING_BYTES)
    }

    /// Lays the ends of the logs that no flush has seen yet over the ready-made digests.
    pub(crate) fn brief_without_waiting(
        &self,
        folder: &Utf8Path,
        compacted: Option<&str>,
        limit: usize,
    ) -> Result<Option<String>, Error> {
        let (shelf, now) = (Shelf::of(self.inbox()), self.capture().now());
        let mut projects = Projects::new(shelf.places().unwrap_or_default());
        let tails = self.unprojected_tails()?;
        let tails: Vec<_> =
            tails.into_iter().map(|(place, tail)| (projects.name(&place, tail.started), tail)).collect();
        let project = projects.name(&place_of(folder), now);
        let mut recent = shelf.recent(&project);
        for (tail_project, tail) in tails {
            match recent.iter_mut().find(|digest| digest.id == tail.id && digest.source == tail.source) {
                Some(digest) => digest.overlay(tail),
                None if tail_project == project => recent.push(tail),
                None => {}
            }
        }
        recent.sort_by_key(|digest| Reverse(digest.last_active));
        self.render_briefing(&project, &recent, compacted, limit.min(BRIEFING_BYTES))
    }

    fn unprojected_tails(&self) -> Result<Vec<(Place, Digest)>, Error> {
        let mut pending = self.inbox().pending()?;
        pending.truncate(PENDING_LOOKED_AT);
        pending.sort_by_cached_key(|log| Reverse(self.inbox().modified(log).ok()));
        let mut tails = Vec::new();
        for log in pending.iter().take(TAILS_READ) {
            let mut seen = Observations::default();
            self.inbox().read_tail(log, TAIL_BYTES, |envelope| seen.add(envelope))?;
            for session in projector::project(vec![seen]).into_iter().filter(|session| !session.is_empty()) {
                tails.push((session.place.clone(), session.digest(&self.zone()?)));
            }
        }
        Ok(tails)
    }

    fn render_briefing(
        &self,
        project: &str,
        recent: &[Digest],
        compacted: Option<&str>,
        limit: usize,
    ) -> Result<Option<String>, Error> {
        if recent.is_empty() {
            return Ok(None);
        }
        Ok(recall::briefing(recent, &Occasion { project, compacted, zone: &self.zone()?, limit }))
    }
}
