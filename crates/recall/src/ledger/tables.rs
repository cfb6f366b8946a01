//! The index's tables that say which sessions touched a file, a commit or an error, and how much each did.

use std::collections::{BTreeMap, BTreeSet};

use envelope::Timestamp;
use inbox::LogId;
use projector::internal::{call_marks, settled_turns, test_marks};
use projector::{Commit, Session};
use rusqlite::params;

use super::edits::EditRows;
use super::steps::of_turn;
use super::{CommitName, Subject, folded};
use crate::index::{damaged, log};
use crate::{Error, Index};

/// The mark of a move is the new path, a line break and the old path.
pub(crate) const SCHEMA: &str = "
    CREATE TABLE marks (kind TEXT, mark TEXT, log TEXT, ts INTEGER NOT NULL, PRIMARY KEY (kind, mark, log)) WITHOUT ROWID;
    CREATE INDEX marks_by_log ON marks (log);
    CREATE TABLE failures (log TEXT, turn INTEGER, text TEXT NOT NULL, PRIMARY KEY (log, turn));
    CREATE TABLE tallies (
        log TEXT PRIMARY KEY, source TEXT NOT NULL, prompts INTEGER, calls INTEGER, failed_calls INTEGER, edits INTEGER,
        test_runs INTEGER, failed_test_runs INTEGER, commits INTEGER, corrections INTEGER
    ) WITHOUT ROWID;
";
/// SQLite would choose the primary key, and read each session's whole row for its project.
const SESSIONS: &str = "sessions INDEXED BY sessions_by_log";
const IN_PROJECT: &str = "(?1 IS NULL OR project = ?1)";
const FILE: &str = "file";
const MOVE: &str = "move";
const COMMIT: &str = "commit";
const SUBJECT: &str = "subject";
const HEAD: &str = "head";
/// The fewest digits by which git names a commit.
const SHORTEST_HASH: usize = 4;

type Marks = BTreeMap<(&'static str, String), Timestamp>;

/// What the tables keep of one session.
#[derive(Debug, Default)]
pub struct LedgerRows {
    marks: Marks,
    /// The index of the first turn that is not settled. The edits and failures are from there on.
    first: usize,
    edits: EditRows,
    failures: Vec<(i64, String)>,
    /// With its source.
    tally: Option<(String, [u32; 8])>,
}

/// How much the sessions of one source did in one project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// The project's name.
    pub project: String,
    /// The harness or producer.
    pub source: String,
    /// When the first began.
    pub first: Timestamp,
    /// When the last was active.
    pub last: Timestamp,
    /// Sessions, prompts, calls, failed calls, edits, test runs, failed test runs, commits and corrections.
    pub counts: [u32; 9],
}

impl LedgerRows {
    /// The marks that `session` left.
    pub fn of(session: &Session) -> Self {
        let edits = || session.turns.iter().flat_map(|turn| &turn.edits);
        let mut marks = BTreeMap::new();
        for edit in edits().chain(session.turns.iter().flat_map(|turn| &turn.other_edits).map(|other| &other.edit)) {
            marks.insert((FILE, edit.path.clone()), edit.ts);
            if let Some(to) = &edit.moved_to {
                marks.extend([((FILE, to.clone()), edit.ts), ((MOVE, format!("{to}\n{}", edit.path)), edit.ts)]);
            }
        }
        let hash = |kind, commit: &Commit| Some(((kind, commit.sha.as_ref()?.to_lowercase()), commit.ts));
        marks.extend(session.commits().filter_map(|commit| hash(COMMIT, commit)));
        marks.extend(session.commits().map(|commit| ((SUBJECT, commit.subject.clone()), commit.ts)));
        marks.extend(session.heads.iter().filter_map(|commit| hash(HEAD, commit)));

        let first = settled_turns(session);
        let failures = session.turns.iter().enumerate().skip(first).filter_map(|(index, turn)| {
            let mut failed = of_turn(index, turn);
            failed.retain(|step| step.deed.ok() == Some(false));
            let texts: BTreeSet<&str> = failed.iter().flat_map(|step| step.deed.texts()).collect();
            (!failed.is_empty()).then(|| (index as i64, texts.into_iter().map(|text| folded(text) + "\n").collect()))
        });
        let counts = [
            session.prompts().count(),
            call_marks(session).count(),
            call_marks(session).filter(|call| call.outcome.ok() == Some(false)).count(),
            edits().count(),
            test_marks(session).count(),
            test_marks(session).filter(|run| run.outcome.ok() == Some(false)).count(),
            session.commits().count(),
            session.corrections().count(),
        ];
        Self {
            marks,
            first,
            edits: EditRows::of(session),
            failures: failures.collect(),
            tally: Some((session.source.clone(), counts.map(|count| u32::try_from(count).unwrap_or(u32::MAX)))),
        }
    }
}

impl Index {
    /// Replaces a session's rows.
    pub fn set_ledger_rows(&self, log: &LogId, new: &LedgerRows) -> Result<(), Error> {
        let (log, LedgerRows { marks, first, edits, failures, tally }) = (log.to_string(), new);
        self.set_marks(&log, marks)?;
        self.set_edit_rows(&log, *first, edits)?;
        self.remove_turns("failures", &log, *first)?;
        for (turn, text) in failures {
            self.run("INSERT INTO failures VALUES (?, ?, ?)", params![log, turn, text])?;
        }
        let Some((source, n)) = tally else { return self.run("DELETE FROM tallies WHERE log = ?", [&log]) };
        let values = params![log, source, n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7]];
        self.run("REPLACE INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
    }

    /// Writes only those that have changed, which in a long session are few.
    fn set_marks(&self, log: &str, new: &Marks) -> Result<(), Error> {
        let sql = "SELECT kind, mark, ts FROM marks INDEXED BY marks_by_log WHERE log = ?";
        let old: Vec<(String, String, i64)> = self.rows(sql, [log], |row| row.try_into())?;
        let mut new = BTreeMap::from_iter(new.iter().map(|((kind, mark), ts)| ((*kind, mark.as_str()), *ts)));
        for (kind, mark, ts) in &old {
            match new.get(&(kind.as_str(), mark.as_str())) {
                Some(same) if same.as_microsecond() == *ts => _ = new.remove(&(kind.as_str(), mark.as_str())),
                Some(_) => {}
                None => self.run("DELETE FROM marks WHERE kind = ? AND mark = ? AND log = ?", [kind, mark, log])?,
            }
        }
        new.into_iter().try_for_each(|((kind, mark), ts)| {
            self.run("REPLACE INTO marks VALUES (?, ?, ?, ?)", params![kind, mark, log, ts.as_microsecond()])
        })
    }

    /// The changed files that are `path` or lie below it. An empty path is the whole work tree.
    pub fn files_at(&self, project: Option<&str>, path: &str) -> Result<Vec<String>, Error> {
        let below = "mark >= ?2 AND mark < ?2 || '0' AND instr(mark || '/', ?2 || '/') = 1";
        self.changed_files(project, if path.is_empty() { "?2 = ''" } else { below }, path)
    }

    /// The changed files whose last components are `path`.
    pub fn files_ending(&self, project: Option<&str>, path: &str) -> Result<Vec<String>, Error> {
        self.changed_files(project, "substr(mark, -length(?2) - 1) = '/' || ?2", path)
    }

    fn changed_files(&self, project: Option<&str>, test: &str, path: &str) -> Result<Vec<String>, Error> {
        let sql = format!(
            "SELECT DISTINCT mark FROM marks CROSS JOIN {SESSIONS} USING (log) WHERE kind = '{FILE}' AND {test} AND {IN_PROJECT}"
        );
        self.rows(&sql, params![project, path], |row| row.get(0))
    }

    /// The path of every file that was changed in any project.
    pub fn paths(&self) -> Result<Vec<String>, Error> {
        self.rows(&format!("SELECT DISTINCT mark FROM marks WHERE kind = '{FILE}'"), [], |row| row.get(0))
    }

    /// The project, path and time of the last change of each file that has one of these paths, the latest first.
    pub fn files_with(
        &self,
        project: Option<&str>,
        paths: &[String],
    ) -> Result<Vec<(String, String, Timestamp)>, Error> {
        let sql = format!(
            "SELECT project, mark, max(ts) FROM marks CROSS JOIN {SESSIONS} USING (log)
             WHERE kind = '{FILE}' AND mark IN (SELECT value FROM json_each(?2)) AND {IN_PROJECT}
             GROUP BY project, mark ORDER BY 3 DESC, mark"
        );
        let values = params![project, serde_json::to_string(paths)?];
        self.rows(&sql, values, |row| Ok((row.get(0)?, row.get(1)?, time(row.get(2)?)?)))
    }

    /// The project, path and time of the last `count` files that the latest `sessions` changed, the latest first.
    pub fn latest_files(
        &self,
        project: Option<&str>,
        sessions: u32,
        count: u32,
    ) -> Result<Vec<(String, String, Timestamp)>, Error> {
        let sql = format!(
            "SELECT project, mark, max(ts)
             FROM (SELECT log, project FROM sessions WHERE {IN_PROJECT} ORDER BY last_active DESC LIMIT ?2)
             CROSS JOIN marks INDEXED BY marks_by_log USING (log)
             WHERE kind = '{FILE}' GROUP BY project, mark ORDER BY 3 DESC, mark LIMIT ?3"
        );
        self.rows(&sql, params![project, sessions, count], |row| Ok((row.get(0)?, row.get(1)?, time(row.get(2)?)?)))
    }

    /// `files` and the names that they had before, each with the time at which it was given up.
    pub fn with_former_names(
        &self,
        project: Option<&str>,
        files: Vec<String>,
    ) -> Result<BTreeMap<String, Timestamp>, Error> {
        let sql = format!(
            "SELECT substr(mark, length(?2) + 2), ts FROM marks CROSS JOIN {SESSIONS} USING (log)
             WHERE kind = '{MOVE}' AND mark > ?2 || char(10) AND mark < ?2 || char(11) AND {IN_PROJECT} ORDER BY ts DESC"
        );
        let mut names: BTreeMap<_, _> = files.iter().map(|file| (file.clone(), Timestamp::MAX)).collect();
        let mut unfollowed = files;
        while let Some(name) = unfollowed.pop() {
            let moves: Vec<(String, Timestamp)> =
                self.rows(&sql, params![project, name], |row| Ok((row.get(0)?, time(row.get(1)?)?)))?;
            for (former, moved) in moves {
                if moved <= names[&name] && !names.contains_key(&former) {
                    // The column drops what is finer than a microsecond.
                    names.insert(
                        former.clone(),
                        moved.checked_add(jiff::SignedDuration::from_nanos(999)).unwrap_or(moved),
                    );
                    unfollowed.push(former);
                }
            }
        }
        Ok(names)
    }

    /// The sessions that may hold something about `subject`, each with its last activity, the latest first.
    pub fn sessions_about(&self, project: Option<&str>, subject: &Subject) -> Result<Vec<(Timestamp, LogId)>, Error> {
        let marked = |kind, test: &str| format!("log IN (SELECT log FROM marks WHERE kind = '{kind}' AND {test})");
        let hash = format!(
            "mark >= substr(?2, 1, {SHORTEST_HASH}) AND mark < ?2 || 'g' AND (instr(mark, ?2) = 1 OR instr(?2, mark) = 1)"
        );
        let (test, value) = match subject {
            Subject::Requests => ("?2 = ''".into(), String::new()),
            Subject::Files(names) => (
                marked(FILE, "mark IN (SELECT value FROM json_each(?2))"),
                serde_json::to_string(&Vec::from_iter(names.keys()))?,
            ),
            Subject::Commit(CommitName { sha, original: None }) => (marked(COMMIT, &hash), sha.clone()),
            Subject::Commit(CommitName { sha, original: Some((subject, authored)) }) => {
                let times = CommitName::call_times(*authored);
                let (from, to) = (times.start.as_microsecond(), times.end.as_microsecond());
                let by_hash = marked(COMMIT, &hash.replace("?2", "(?2 ->> 0)"));
                let by_subject = marked(SUBJECT, &format!("mark = ?2 ->> 1 AND ts >= {from}"));
                (format!("({by_hash} OR started <= {to} AND {by_subject})"), serde_json::to_string(&[sha, subject])?)
            }
            Subject::Head(sha) => (marked(HEAD, &hash), sha.clone()),
            Subject::Failures(text) => {
                let test = "EXISTS (SELECT 1 FROM failures WHERE failures.log = sessions.log AND (?2 = '' OR instr(text, ?2)))";
                (test.into(), folded(text))
            }
            Subject::Error(error) => {
                let sql = format!(
                    "SELECT log, text FROM sessions CROSS JOIN failures USING (log) WHERE {IN_PROJECT} AND instr(text, ?2)"
                );
                let logs: Vec<Option<String>> = self.rows(&sql, params![project, error.clue()], |row| {
                    row.get_ref(1)?.as_str()?.lines().any(|said| error.is_in(said)).then(|| row.get(0)).transpose()
                })?;
                let logs = serde_json::to_string(&Vec::from_iter(logs.iter().flatten()))?;
                ("log IN (SELECT value FROM json_each(?2))".into(), logs)
            }
        };
        let sql = format!(
            "SELECT log, last_active FROM {SESSIONS} WHERE {IN_PROJECT} AND {test} ORDER BY last_active DESC, log"
        );
        self.rows(&sql, params![project, value], |row| Ok((time(row.get(1)?)?, log(row)?)))
    }

    /// How much was done in one project or in each, by source.
    pub fn tallies(&self, project: Option<&str>, since: Timestamp) -> Result<Vec<Tally>, Error> {
        let sql = format!(
            "SELECT count(*), sum(prompts), sum(calls), sum(failed_calls), sum(edits), sum(test_runs), sum(failed_test_runs),
                    sum(commits), sum(corrections), project, source, min(started), max(last_active)
             FROM sessions JOIN tallies USING (log) WHERE {IN_PROJECT} AND last_active >= ?2 GROUP BY project, source"
        );
        self.rows(&sql, (project, since.as_microsecond()), |row| {
            let mut counts = [0; 9];
            counts.iter_mut().enumerate().try_for_each(|(at, count)| row.get(at).map(|sum| *count = sum))?;
            let (first, last) = (time(row.get(11)?)?, time(row.get(12)?)?);
            Ok(Tally { project: row.get(9)?, source: row.get(10)?, first, last, counts })
        })
    }
}

pub(super) fn time(microseconds: i64) -> rusqlite::Result<Timestamp> {
    Timestamp::from_microsecond(microseconds).map_err(damaged)
}
