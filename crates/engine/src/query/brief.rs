//! Gathers what a briefing is made from.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::time::Duration;

use camino::Utf8Path;
use capture::internal::place_of;
use envelope::{Envelope, Timestamp};
use inbox::LogId;
use jiff::tz::TimeZone;
use projector::{Digest, Observations, Place};
use recall::{BriefingCache, Material, Memo, Occasion, Recent};

use crate::present::Here;
use crate::{Engine, Error};

/// The bounds that keep a session start quick while a flush is behind.
const PENDING_LOOKED_AT: usize = 512;
const TAILS_READ: usize = 6;
const TAIL_BYTES: u64 = 2 << 20;
const HEAD_EVENTS: usize = 8;
/// Read again before what is new, since the request that it belongs to is usually there.
const OVERLAP_BYTES: u64 = 8 << 10;

/// More than fit the usual budget.
const MEMORIES_READ: usize = 32;
const OWN_REQUESTS: usize = 16;

impl Engine {
    /// What a new session would be told with recall on, or `None` if there is nothing to say. `project` is a name or a folder.
    ///
    /// # Errors
    ///
    /// If there is no such project, or the store cannot be brought up to date.
    pub fn brief(&self, project: &str) -> Result<Option<String>, Error> {
        let briefings = BriefingCache::of(self.inbox());
        let (project, folder) = self.read(|index| {
            let name = self.project_named(index, project)?;
            if briefings.recent(&name).is_none() {
                briefings.refresh(index, &name)?;
            }
            let folder = if name.to_lowercase() == project.to_lowercase() {
                index.latest(Some(&name), 1)?.pop().and_then(|last| last.place.root)
            } else {
                camino::absolute_utf8(project).ok()
            };
            Ok((name, folder))
        })?;
        let recent: Vec<_> = briefings.recent(&project).into_iter().flatten().map(Recent::unreviewed).collect();
        let fits_all = self.adapters().map(|adapter| adapter.context_limit()).min().unwrap_or_default();
        self.render_briefing(&project, folder.as_deref(), recent, None, fits_all)
    }

    /// Lays what no flush has seen yet over the ready-made digests.
    pub(crate) fn brief_without_waiting(
        &self,
        folder: &Utf8Path,
        compacted: Option<&str>,
        limit: usize,
    ) -> Result<Option<String>, Error> {
        if !self.capture().config().recall.enabled {
            return Ok(None);
        }
        let briefings = BriefingCache::of(self.inbox());
        let mut projects = self.project_names(briefings.places().unwrap_or_default())?;
        let has_notes: Vec<String> = projects.names().map(|(_, name)| name.to_owned()).collect();
        let (mut here, mut has_left) = (place_of(folder), false);
        let mut unprojected = Vec::new();
        for log in self.latest_pending()? {
            let head = self.head(&log)?;
            let Some(first) = head.first() else { continue };
            let place = Place::of(first.as_ref());
            // A session keeps the project of its first folder, wherever it has gone since.
            if compacted == Some(first.source_session_id()) {
                has_left = here != place;
                here.clone_from(&place);
            }
            unprojected.push((projects.name(&place, first.ts()), log, head));
        }
        let project = projects.name(&here, self.capture().now());
        let ready = briefings.recent(&project);
        if ready.is_none() && has_notes.contains(&project) {
            self.distrust_state()?;
        }

        let mut recent = ready.unwrap_or_default();
        let mut digests = Vec::new();
        for (_, log, head) in unprojected.into_iter().filter(|(name, ..)| *name == project) {
            let known = recent.iter().position(|known| LogId::new(&known.digest.source, &known.digest.id) == log);
            digests.extend(self.digest_now(&log, head, known.map(|at| recent.remove(at)))?);
        }
        digests.extend(recent.into_iter().map(Recent::unreviewed));
        self.render_briefing(&project, Some(folder).filter(|_| !has_left), digests, compacted, limit)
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
        let Some(mut known) = known else { return Ok(tail) };
        tail.into_iter().for_each(|tail| known.digest.overlay(tail));
        Ok(Some(known.unreviewed()))
    }

    /// A digest keeps a line of a few requests. After a compaction the agent needs more of its own.
    fn own_requests(&self, own: &Digest) -> Result<Vec<String>, Error> {
        let (log, mut seen) = (LogId::new(&own.source, &own.id), Observations::default());
        self.head(&log)?.into_iter().for_each(|envelope| seen.add(envelope));
        self.inbox().scan(&log, TAIL_BYTES, |line| {
            let is_needed = |line: &&str| line.contains(r#""prompt_submitted""#) || line.contains(r#""turn_ended""#);
            let envelope = str::from_utf8(line).ok().filter(is_needed).and_then(|line| serde_json::from_str(line).ok());
            envelope.into_iter().for_each(|envelope| seen.add(envelope));
            ControlFlow::Continue(())
        })?;
        let session = projector::project(vec![seen]).pop();
        let prompts = session.iter().flat_map(|session| session.prompts()).filter(|prompt| !prompt.reverted);
        let mut requests = Vec::from_iter(prompts.map(|prompt| prompt.text.clone()).filter(|text| !text.is_empty()));
        if requests.len() < own.requests.len() {
            return Ok(Vec::new());
        }
        if requests.len() > OWN_REQUESTS {
            requests.drain(1..=requests.len() - OWN_REQUESTS);
        }
        Ok(requests)
    }

    /// The newest memories, read from their files so that an edit counts at once, and how many there are.
    fn newest_memories(&self, project: &str, zone: &TimeZone) -> Result<(Vec<Memo>, usize), Error> {
        let vault = self.vault();
        let mut files = vault.memory_files(Some(project))?;
        files.retain(|listed| listed.size > 0);
        files.sort_by_key(|listed| Reverse(listed.modified));
        let read = files.iter().take(MEMORIES_READ).filter_map(|listed| vault.read_memory(listed).ok()?);
        let mut memos = Vec::from_iter(read.map(|memory| Memo {
            updated: memory.day(zone),
            file: memory.file,
            title: memory.title,
            text: memory.body,
        }));
        memos.sort_by_key(|memo| Reverse(memo.updated));
        Ok((memos, files.len()))
    }

    fn render_briefing(
        &self,
        project: &str,
        folder: Option<&Utf8Path>,
        mut sessions: Vec<Digest>,
        compacted: Option<&str>,
        bytes: usize,
    ) -> Result<Option<String>, Error> {
        // A producer with a wrong clock must not stay first for years.
        let tomorrow = self.capture().now().checked_add(Duration::from_hours(24)).unwrap_or(Timestamp::MAX);
        sessions.sort_by_key(|digest| (digest.last_active > tomorrow, Reverse(digest.last_active)));
        let sessions = sessions.as_slice();
        let zone = self.zone()?;
        let (memories, memory_count) = self.newest_memories(project, &zone)?;
        if sessions.is_empty() && memories.is_empty() {
            return Ok(None);
        }
        let own = sessions.iter().find(|digest| compacted == Some(&digest.id));
        let own_requests = own.map(|own| self.own_requests(own)).transpose()?.unwrap_or_default();
        let (here, vault) = (Here::new(self.rules(), folder), self.vault_folder());
        let material =
            Material { sessions, own_requests: &own_requests, memories: &memories, memory_count, vault: &vault };
        let tokens = self.capture().config().recall.budget;
        let occasion = Occasion { project, branch: here.branch(), compacted, zone: &zone, tokens, bytes };
        Ok(recall::briefing(&material, &occasion, &here))
    }
}
