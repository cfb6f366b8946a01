//! Answers who changed a file, who made a commit, what failed and what was done about it.

mod commit;
mod path;

use std::cmp::Reverse;
use std::collections::HashMap;

use camino::Utf8PathBuf;
use envelope::Timestamp;
use recall::{Entry, Finding, PastedError, Subject};
use serde::Serialize;

pub(super) use self::path::files_meant;
use crate::store::{BadRequest, Error, Snapshot, project_family, project_filter, with_pruned};

/// A question for [`Engine::ledger`](crate::Engine::ledger). Set at most one of `file`, `commit` and `error` or `failed`; with none, every
/// request is listed.
///
/// ```
/// let mut query = engine::LedgerQuery::default();
/// query.file = Some("src/invoice.py".into());
/// query.limit = 10;
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LedgerQuery {
    /// Only this project, by name or folder.
    pub project: Option<String>,
    /// The changes to this file, under its earlier names too, or to the files in this folder. A relative path is
    /// taken from `project` if that is a folder, else from the top of the work tree, else as the end of a path.
    pub file: Option<String>,
    /// The work in this commit: four or more digits of its hash, or any revision of the repository in `project` or else
    /// in the engine's folder. The session that made it comes first, and then those with the most lines in it.
    pub commit: Option<String>,
    /// The failures whose output or command holds this text, whatever its case and spacing.
    pub error: Option<String>,
    /// Takes `error` for a pasted message or output. Its telling line is matched whatever its paths, times and numbers,
    /// and only a turn's last such failure is listed.
    pub is_pasted: bool,
    /// Every failure.
    pub failed: bool,
    /// The most rows to return, or 0 for all.
    pub limit: usize,
    /// How many rows to pass over first.
    pub offset: usize,
}

/// One thing that happened in a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LedgerRow {
    /// The harness's own id for the session.
    pub session: String,
    /// The harness or producer.
    pub source: String,
    /// The project's name.
    pub project: String,
    /// When it happened, in RFC 3339 with the offset of the store's time zone.
    pub ts: String,
    /// The session's title.
    pub title: String,
    /// The number of the turn, from 1.
    pub turn: usize,
    /// The request that led to it, on one line. It is empty where none was stored.
    pub asked: String,
    /// What happened, in a few words.
    pub what: String,
    /// What was done after it. After a failure, the last is the attempt that worked, or else the agent's answer.
    pub then: Vec<String>,
    /// The citation of its evidence, as `hooktrail events` lists it.
    pub key: String,
    /// The session's note.
    pub note: Utf8PathBuf,
}

pub(crate) fn ledger(snapshot: &Snapshot, query: &LedgerQuery) -> Result<Vec<LedgerRow>, Error> {
    let asks = [query.file.is_some(), query.commit.is_some(), query.error.is_some() || query.failed];
    if asks.into_iter().filter(|&asked| asked).count() > 1 {
        return Err(BadRequest::SeveralSubjects.into());
    }
    let wanted = if query.limit == 0 { usize::MAX } else { query.offset.saturating_add(query.limit) };

    let mut project = project_filter(snapshot, query.project.as_deref())?;
    let subject = if let Some(file) = &query.file {
        let files;
        (project, files) = files_meant(snapshot, file, query.project.as_deref(), project)?;
        Subject::Files(snapshot.index.with_former_names(project.as_deref(), files)?)
    } else if let Some(revision) = &query.commit {
        let rows = commit::rows(snapshot, revision, query.project.as_deref(), project.as_deref())?;
        return Ok(rows.into_iter().take(wanted).skip(query.offset).collect());
    } else if let Some(error) = query.error.as_ref().filter(|_| query.is_pasted) {
        Subject::Error(PastedError::new(error))
    } else if query.failed || query.error.is_some() {
        Subject::Failures(query.error.clone().unwrap_or_default())
    } else {
        Subject::Requests
    };
    let rows = latest_rows(snapshot, project.as_deref(), &subject, wanted)?;
    Ok(rows.into_iter().skip(query.offset).collect())
}

pub(super) fn latest_rows(
    snapshot: &Snapshot,
    project: Option<&str>,
    subject: &Subject,
    wanted: usize,
) -> Result<Vec<LedgerRow>, Error> {
    let (mut rows, mut family) = (Vec::new(), HashMap::new());
    for (last_active, log) in snapshot.index.sessions_about(project, subject)? {
        if rows.get(wanted - 1).is_some_and(|(ts, _)| *ts > last_active) {
            break;
        }
        let Some(entry) = snapshot.index.entry(&log)? else { continue };
        let changes = match subject {
            Subject::Files(names) => snapshot.index.last_changes(&log, names, wanted)?,
            _ => None,
        };
        let mut read_whole = || {
            if !family.contains_key(&log) {
                let members = project_family(snapshot, &snapshot.index.family(&log)?)?;
                family = members.into_iter().map(|(log, _, session)| (log, session)).collect();
            }
            let session = with_pruned(snapshot, &log, family.remove(&log).flatten())?;
            Ok::<_, Error>(session.map(|session| recall::findings(&session, subject)).unwrap_or_default())
        };
        for Finding { turn, ts, asked, what, then, key } in
            changes.map_or_else(&mut read_whole, Ok)?.into_iter().rev().take(wanted)
        {
            rows.push((
                ts,
                LedgerRow { asked, what, then, key: key.citation(), ..LedgerRow::of(snapshot, &entry, ts, turn)? },
            ));
        }
        rows.sort_by_key(|(ts, _)| Reverse(*ts));
        rows.truncate(wanted);
    }
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}

impl LedgerRow {
    /// A row of a session, to be filled in with what happened.
    fn of(snapshot: &Snapshot, entry: &Entry, ts: Timestamp, turn: usize) -> Result<Self, Error> {
        let (asked, what, then, key) = Default::default();
        Ok(Self {
            session: entry.digest.id.clone(),
            source: entry.digest.source.clone(),
            project: entry.project.clone(),
            ts: snapshot.local_time(ts)?,
            title: entry.digest.title.clone(),
            note: snapshot.vault_folder().join(entry.note()),
            turn,
            asked,
            what,
            then,
            key,
        })
    }
}
