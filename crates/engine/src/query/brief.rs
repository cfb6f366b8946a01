//! Gathers what a briefing is made from.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::place_of;
use envelope::{Envelope, Event, Timestamp};
use inbox::LogId;
use jiff::tz::TimeZone;
use projector::{Digest, Observations, Place};
use recall::{Briefing, BriefingCache, BriefingRequest, Material, MemoryText, Recent};
use vault::Memory;

use super::work_tree::WorkTree;
use crate::store::{Error, ForgetPlan, Snapshot, Store, project_named, project_names};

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

/// The name of a project that is given by name or folder, and the folder in which a new session would work.
pub(super) fn project_and_folder(snapshot: &Snapshot, project: &str) -> Result<(String, Option<Utf8PathBuf>), Error> {
    let name = project_named(snapshot, project)?;
    let folder = if name.to_lowercase() == project.to_lowercase() {
        snapshot.index.latest(Some(&name), 1)?.pop().and_then(|last| last.place.root)
    } else {
        camino::absolute_utf8(project).ok()
    };
    Ok((name, folder))
}

pub(crate) fn brief(snapshot: &Snapshot, project: &str) -> Result<Option<String>, Error> {
    Ok(briefing(snapshot, project)?.map(|briefing| briefing.text))
}

pub(super) fn briefing(snapshot: &Snapshot, project: &str) -> Result<Option<Briefing>, Error> {
    let (name, folder) = project_and_folder(snapshot, project)?;
    let recent = snapshot.index.recent(&name)?.into_iter().map(Recent::unreviewed).collect();
    let fits_all = snapshot.adapters().map(|adapter| adapter.context_limit()).min().unwrap_or_default();
    render_briefing(snapshot, &name, folder.as_deref(), recent, None, None, fits_all)
}

/// Lays what no flush has seen yet over the cached digests.
pub(crate) fn brief_without_waiting(
    store: &Store,
    folder: &Utf8Path,
    compacted: Option<&str>,
    left_out: Option<&str>,
    limit: usize,
) -> Result<Option<Briefing>, Error> {
    // Until a scrub has finished, the cached briefing may hold its secret.
    if !store.config().recall.enabled || !inbox::files::names(&store.paths().scrub_plans())?.is_empty() {
        return Ok(None);
    }
    // Until a `forget` has finished, the cache and the logs may hold what it removes.
    let going = ForgetPlan::saved(store)?.map(|plan| plan.affected()).unwrap_or_default();
    let briefings = BriefingCache::of(store.inbox());
    let mut projects = project_names(store, briefings.places().unwrap_or_default())?;
    let has_notes: Vec<String> = projects.names().map(|(_, name)| name.to_owned()).collect();
    let (mut here, mut has_left) = (place_of(folder), false);
    let mut unprojected = Vec::new();
    for log in latest_pending(store, &going)? {
        let head = first_events(store, &log)?;
        let Some(first) = head.first() else { continue };
        let place = Place::of(first.as_ref());
        // A session keeps the project of its first folder, wherever it has gone since.
        if compacted == Some(first.source_session_id()) {
            has_left = here != place;
            here.clone_from(&place);
        }
        unprojected.push((projects.name(&place, first.ts()), log, head));
    }
    let project = projects.name(&here, store.now());
    let ready = briefings.recent(&project);
    if ready.is_none() && has_notes.contains(&project) {
        store.distrust_state()?;
    }

    let mut recent = ready.unwrap_or_default();
    recent.retain(|known| !going.contains(&LogId::new(&known.digest.source, &known.digest.id)));
    for (_, log, head) in unprojected.into_iter().filter(|(name, ..)| *name == project) {
        let known = recent.iter().position(|known| LogId::new(&known.digest.source, &known.digest.id) == log);
        let known = known.map(|at| recent.remove(at));
        let now = recent_now(store, &log, head, known, &recent)?;
        recent.extend(now);
    }
    let own = recent.iter().find(|known| compacted == Some(&known.digest.id)).cloned();
    let mut digests = Vec::from_iter(recent.into_iter().map(Recent::unreviewed));
    digests.retain(|digest| left_out != Some(&digest.id));
    render_briefing(store, &project, Some(folder).filter(|_| !has_left), digests, compacted, own.as_ref(), limit)
}

fn latest_pending(store: &Store, left_out: &BTreeSet<LogId>) -> Result<Vec<LogId>, Error> {
    let mut pending = store.inbox().pending()?;
    pending.retain(|log| !left_out.contains(log));
    pending.truncate(PENDING_LOOKED_AT);
    pending.sort_by_cached_key(|log| Reverse(store.inbox().modified(log).ok()));
    pending.truncate(TAILS_READ);
    Ok(pending)
}

fn first_events(store: &Store, log: &LogId) -> Result<Vec<Envelope>, Error> {
    let mut head = Vec::new();
    store.inbox().scan(log, u64::MAX, |line| {
        head.extend(serde_json::from_slice::<Envelope>(line));
        if head.len() < HEAD_EVENTS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(head)
}

fn recent_now(
    store: &Store,
    log: &LogId,
    head: Vec<Envelope>,
    known: Option<Recent>,
    others: &[Recent],
) -> Result<Option<Recent>, Error> {
    let mut seen = Observations::default();
    let new_bytes = known.as_ref().map_or(Ok(u64::MAX), |known| {
        store.inbox().extent(log).map(|now| i64::from(now).abs_diff(known.extent) + OVERLAP_BYTES)
    })?;
    if known.is_none() {
        head.into_iter().for_each(|envelope| seen.add(envelope));
    }
    let mut has_todos = false;
    store.inbox().read_tail(log, new_bytes.min(TAIL_BYTES), |envelope| {
        has_todos |= matches!(envelope.event(), Event::TodosUpdated(_));
        seen.add(envelope);
    })?;
    // An update may name only the to-dos that changed.
    if has_todos && new_bytes < TAIL_BYTES {
        add_events(store, log, &[r#""todos_updated""#], &mut seen)?;
    }
    let session = projector::project(vec![seen]).pop().filter(|session| !session.is_empty());
    let tail = session.map(|session| store.zone().map(|zone| session.digest(&zone))).transpose()?;
    let Some(mut known) = known else { return Ok(tail.map(|digest| Recent::unlisted(digest, others))) };
    tail.into_iter().for_each(|tail| known.digest.overlay(tail));
    Ok(Some(known))
}

/// Adds the events near the end of a log whose lines hold one of `kinds`. The others are not parsed.
fn add_events(store: &Store, log: &LogId, kinds: &[&str], seen: &mut Observations) -> Result<(), Error> {
    store.inbox().scan(log, TAIL_BYTES, |line| {
        let is_needed = |line: &&str| kinds.iter().any(|kind| line.contains(kind));
        let envelope = str::from_utf8(line).ok().filter(is_needed).and_then(|line| serde_json::from_str(line).ok());
        envelope.into_iter().for_each(|envelope| seen.add(envelope));
        ControlFlow::Continue(())
    })?;
    Ok(())
}

/// A digest keeps a line of a few requests. After a compaction the agent needs more of its own.
fn own_requests(store: &Store, own: &Digest) -> Result<Vec<String>, Error> {
    let (log, mut seen) = (LogId::new(&own.source, &own.id), Observations::default());
    first_events(store, &log)?.into_iter().for_each(|envelope| seen.add(envelope));
    add_events(store, &log, &[r#""prompt_submitted""#, r#""turn_ended""#], &mut seen)?;
    let session = projector::project(vec![seen]).pop();
    let prompts = session.iter().flat_map(|session| session.prompts()).filter(|it| !it.reverted && it.dialog.is_none());
    let prompts = prompts.filter(|it| !(it.text.is_empty() || it.mid_turn && it.text.starts_with('/')));
    let mut requests = Vec::from_iter(prompts.map(|prompt| prompt.text.clone()));
    // The part of the log that was read may lack some.
    let is_plan = |request: &&String| request.starts_with("Carry out the plan");
    if requests.len() < own.requests.iter().filter(|request| !is_plan(request)).count() {
        return Ok(Vec::new());
    }
    if requests.len() > OWN_REQUESTS {
        requests.drain(1..=requests.len() - OWN_REQUESTS);
    }
    Ok(requests)
}

/// The newest memories, read from their files so that an edit counts at once, and how many there are.
fn newest_memories(store: &Store, project: &str, zone: &TimeZone) -> Result<(Vec<MemoryText>, usize), Error> {
    let vault = store.vault();
    let mut files = vault.memory_files(Some(project))?;
    files.retain(|listed| listed.size > 0);
    files.sort_by_key(|listed| Reverse(listed.modified));
    let read = files.iter().take(MEMORIES_READ).filter_map(|listed| vault.read_memory(listed).ok()?);
    let is_garbled = |it: &Memory| [&it.title, &it.body].iter().any(|text| text.contains(['\u{fffd}', '\0']));
    let mut texts = Vec::from_iter(read.map(|memory| MemoryText {
        updated: memory.day(zone),
        text: match is_garbled(&memory).then(|| vault.encoding_problem(&memory.file)).flatten() {
            Some(problem) => format!("{}\n({problem})", memory.body),
            None => memory.body,
        },
        file: memory.file,
        title: memory.title,
    }));
    texts.sort_by_key(|memo| Reverse(memo.updated));
    Ok((texts, files.len()))
}

fn render_briefing(
    store: &Store,
    project: &str,
    folder: Option<&Utf8Path>,
    mut sessions: Vec<Digest>,
    compacted: Option<&str>,
    reviewed: Option<&Recent>,
    bytes: usize,
) -> Result<Option<Briefing>, Error> {
    // A producer with a wrong clock must not stay first for years.
    let tomorrow = store.now().checked_add(Duration::from_hours(24)).unwrap_or(Timestamp::MAX);
    sessions.sort_by_key(|digest| (digest.last_active > tomorrow, Reverse(digest.last_active)));
    let sessions = sessions.as_slice();
    let zone = store.zone()?;
    let (memories, memory_count) = newest_memories(store, project, &zone)?;
    if sessions.is_empty() && memories.is_empty() {
        return Ok(None);
    }
    let own = sessions.iter().find(|digest| compacted == Some(&digest.id));
    let mut own_requests = own.map(|own| own_requests(store, own)).transpose()?.unwrap_or_default();
    if let Some(reviewed) = reviewed {
        own_requests = own_requests.into_iter().map(|request| reviewed.unreviewed_part(request)).collect();
    }
    let (here, vault) = (WorkTree::new(store.rules()?, folder), store.vault_folder());
    let material = Material { sessions, own_requests: &own_requests, memories: &memories, memory_count, vault: &vault };
    let tokens = store.config().recall.budget;
    let request = BriefingRequest { project, branch: here.branch(), compacted, zone: &zone, tokens, bytes };
    Ok(recall::briefing(&material, &request, &here))
}
