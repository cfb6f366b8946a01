//! Gathers what a briefing is made from.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use camino::Utf8Path;
use capture::internal::{Projects, place_of};
use envelope::Envelope;
use inbox::LogId;
use projector::{Digest, Observations, Place};
use recall::{Occasion, Recent, Shelf};

use crate::{Engine, Error};

/// The bounds that keep a session start quick while a flush is behind.
const PENDING_LOOKED_AT: usize = 512;
const TAILS_READ: usize = 6;
const TAIL_BYTES: u64 = 2 << 20;
const HEAD_EVENTS: usize = 8;
/// Read again before what is new, since the request that it belongs to is usually there.
const OVERLAP_BYTES: u64 = 8 << 10;

/// What fits every harness.
const BRIEFING_BYTES: usize = 6000;

impl Engine {
    /// What a new session would be told, or `None` if there is nothing to say. `project` is a name or a folder.
    ///
    /// # Errors
    ///
    /// If there is no such project, or the store cannot be brought up to date.
    pub fn brief(&self, project: &str) -> Result<Option<String>, Error> {
        let shelf = Shelf::of(self.inbox());
        let project = self.read(|catalog| {
            let project = self.project_named(catalog, project)?;
            if shelf.recent(&project).is_none() {
                shelf.restock(catalog, &project)?;
            }
            Ok(project)
        })?;
        let recent: Vec<_> = shelf.recent(&project).into_iter().flatten().map(|recent| recent.digest).collect();
        self.render_briefing(&project, &recent, None, BRIEFING_BYTES)
    }

    /// Lays what no flush has seen yet over the ready-made digests.
    pub(crate) fn brief_without_waiting(
        &self,
        folder: &Utf8Path,
        compacted: Option<&str>,
        limit: usize,
    ) -> Result<Option<String>, Error> {
        let shelf = Shelf::of(self.inbox());
        let mut projects = Projects::new(shelf.places().unwrap_or_default());
        let has_notes: Vec<String> = projects.names().map(|(_, name)| name.to_owned()).collect();
        let mut here = place_of(folder);
        let mut unprojected = Vec::new();
        for log in self.latest_pending()? {
            let head = self.head(&log)?;
            let Some(first) = head.first() else { continue };
            let place = Place::of(first.as_ref());
            // A session keeps the project of its first folder, wherever it has gone since.
            if compacted == Some(first.source_session_id()) {
                here.clone_from(&place);
            }
            unprojected.push((projects.name(&place, first.ts()), log, head));
        }
        let project = projects.name(&here, self.capture().now());
        let ready = shelf.recent(&project);
        if ready.is_none() && has_notes.contains(&project) {
            self.distrust_state()?;
        }

        let mut recent = ready.unwrap_or_default();
        let mut digests = Vec::new();
        for (_, log, head) in unprojected.into_iter().filter(|(name, ..)| *name == project) {
            let known = recent.iter().position(|known| LogId::new(&known.digest.source, &known.digest.id) == log);
            digests.extend(self.digest_now(&log, head, known.map(|at| recent.remove(at)))?);
        }
        digests.extend(recent.into_iter().map(|recent| recent.digest));
        digests.sort_by_key(|digest| Reverse(digest.last_active));
        self.render_briefing(&project, &digests, compacted, limit.min(BRIEFING_BYTES))
    }

    fn latest_pending(&self) -> Result<Vec<LogId>, Error> {
        let mut pending = self.inbox().pending()?;
        pending.truncate(PENDING_LOOKED_AT);
        pending.sort_by_cached_key(|log| Reverse(self.inbox().modified(log).ok()));
        pending.truncate(TAILS_READ);
        Ok(pending)
    }

    fn head(&self, log: &LogId) -> Result<Vec<Envelope>, Error> {
        let mut head = Vec::new();
        self.inbox().scan(log, u64::MAX, |line| {
            head.extend(serde_json::from_slice::<Envelope>(line));
            if head.len() < HEAD_EVENTS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(head)
    }

    fn digest_now(&self, log: &LogId, head: Vec<Envelope>, known: Option<Recent>) -> Result<Option<Digest>, Error> {
        let mut seen = Observations::default();
        let new_bytes = known.as_ref().map_or(Ok(u64::MAX), |known| {
            self.inbox().extent(log).map(|now| i64::from(now).abs_diff(known.extent) + OVERLAP_BYTES)
        })?;
        if known.is_none() {
            head.into_iter().for_each(|envelope| seen.add(envelope));
        }
        self.inbox().read_tail(log, new_bytes.min(TAIL_BYTES), |envelope| seen.add(envelope))?;
        let session = projector::project(vec![seen]).pop().filter(|session| !session.is_empty());
        let tail = session.map(|session| self.zone().map(|zone| session.digest(&zone))).transpose()?;
        let Some(Recent { mut digest, .. }) = known else { return Ok(tail) };
        tail.into_iter().for_each(|tail| digest.overlay(tail));
        Ok(Some(digest))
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
        let recent = self.under_rules(recent.to_vec())?;
        Ok(recall::briefing(&recent, &Occasion { project, compacted, zone: &self.zone()?, limit }))
    }
}
