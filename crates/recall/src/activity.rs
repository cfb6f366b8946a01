//! The index's tables of how much was done on each day, and of what redaction removed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, RangeInclusive};

use envelope::{Envelope, Key, Timestamp};
use inbox::LogId;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use projector::Session;
use projector::internal::{call_marks, test_marks};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::index::{damaged, log};
use crate::{Entry, Error, Index};

pub(crate) const SCHEMA: &str = "
    CREATE TABLE work (
        day TEXT, log TEXT, project TEXT NOT NULL, source TEXT NOT NULL, prompts INTEGER, calls INTEGER,
        failed_calls INTEGER, edits INTEGER, commits INTEGER, tests_passed INTEGER, tests_failed INTEGER,
        PRIMARY KEY (day, log)
    ) WITHOUT ROWID;
    CREATE INDEX work_by_log ON work (log);
    CREATE TABLE removals (log TEXT, rule TEXT, events INTEGER NOT NULL, PRIMARY KEY (log, rule)) WITHOUT ROWID;
";

/// How much was done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// What the user typed.
    pub prompts: u32,
    /// Tool calls.
    pub calls: u32,
    /// The calls that failed, or were denied, invalid or interrupted.
    pub failed_calls: u32,
    /// Changes to files, one for each file of each call.
    pub edits: u32,
    /// Commits.
    pub commits: u32,
    /// The test runs that are known to have passed.
    pub tests_passed: u32,
    /// Those that are known not to have.
    pub tests_failed: u32,
}

/// One session's work on one day.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionDay {
    /// The day.
    pub day: Date,
    /// The session's log.
    pub log: String,
    /// Its project's name.
    pub project: String,
    /// Its harness or producer.
    pub source: String,
    /// What it did on that day.
    pub work: Work,
}

/// The events of one log from which each rule removed something.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Removals(BTreeMap<String, BTreeSet<Key>>);

impl Work {
    /// What `session` did on each day, as days fall in `zone`.
    pub fn by_day(session: &Session, zone: &TimeZone) -> BTreeMap<Date, Self> {
        let mut days = BTreeMap::<Date, Self>::new();
        let mut add = |ts: Timestamp, work| *days.entry(zone.to_datetime(ts).date()).or_default() += work;
        let none = Self::default();
        for turn in &session.turns {
            add(turn.started, none);
            turn.prompts.iter().for_each(|prompt| add(prompt.ts, Self { prompts: 1, ..none }));
            turn.edits.iter().for_each(|edit| add(edit.ts, Self { edits: 1, ..none }));
            turn.commits.iter().for_each(|commit| add(commit.ts, Self { commits: 1, ..none }));
        }
        for call in call_marks(session) {
            add(call.ts, Self { calls: 1, failed_calls: (call.outcome.ok() == Some(false)).into(), ..none });
        }
        for run in test_marks(session) {
            let [tests_passed, tests_failed] = [true, false].map(|ok| (run.outcome.ok() == Some(ok)).into());
            add(run.ts, Self { tests_passed, tests_failed, ..none });
        }
        days
    }
}

impl AddAssign for Work {
    fn add_assign(&mut self, more: Self) {
        self.prompts += more.prompts;
        self.calls += more.calls;
        self.failed_calls += more.failed_calls;
        self.edits += more.edits;
        self.commits += more.commits;
        self.tests_passed += more.tests_passed;
        self.tests_failed += more.tests_failed;
    }
}

impl Removals {
    /// Counts an event, however often it is added.
    pub fn add(&mut self, event: &Envelope) {
        for rule in event.redaction_status().into_iter().flat_map(|status| &status.rules) {
            self.0.entry(rule.clone()).or_default().insert(event.key());
        }
    }
}

impl Index {
    /// Replaces a session's work, or removes it.
    pub fn set_work(&self, log: &LogId, new: Option<(&Entry, BTreeMap<Date, Work>)>) -> Result<(), Error> {
        let log = log.to_string();
        self.run("DELETE FROM work WHERE log = ?", [&log])?;
        let Some((Entry { project, digest, .. }, days)) = new else { return Ok(()) };
        for (day, Work { prompts, calls, failed_calls: failed, edits, commits, tests_passed, tests_failed }) in days {
            let (day, source) = (day.to_string(), &digest.source);
            self.run(
                "INSERT INTO work VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![day, log, project, source, prompts, calls, failed, edits, commits, tests_passed, tests_failed],
            )?;
        }
        Ok(())
    }

    /// The work of one project or of all on these days.
    pub fn session_days(&self, project: Option<&str>, days: &RangeInclusive<Date>) -> Result<Vec<SessionDay>, Error> {
        let sql = "SELECT * FROM work WHERE day BETWEEN ?2 AND ?3 AND (?1 IS NULL OR project = ?1)";
        self.rows(sql, params![project, days.start().to_string(), days.end().to_string()], |row| {
            Ok(SessionDay {
                day: row.get_ref("day")?.as_str()?.parse().map_err(damaged)?,
                log: row.get("log")?,
                project: row.get("project")?,
                source: row.get("source")?,
                work: Work {
                    prompts: row.get("prompts")?,
                    calls: row.get("calls")?,
                    failed_calls: row.get("failed_calls")?,
                    edits: row.get("edits")?,
                    commits: row.get("commits")?,
                    tests_passed: row.get("tests_passed")?,
                    tests_failed: row.get("tests_failed")?,
                },
            })
        })
    }

    /// The sessions that [`session_days`](Self::session_days) has, of one source or of all, the latest first.
    pub fn at_work(
        &self,
        project: Option<&str>,
        source: Option<&str>,
        days: &RangeInclusive<Date>,
    ) -> Result<Vec<LogId>, Error> {
        let sql = "SELECT log FROM sessions WHERE log IN (
                       SELECT log FROM work
                       WHERE day BETWEEN ?3 AND ?4 AND (?1 IS NULL OR project = ?1) AND (?2 IS NULL OR source = ?2)
                   ) ORDER BY last_active DESC, log";
        self.rows(sql, params![project, source, days.start().to_string(), days.end().to_string()], log)
    }

    /// The last day up to `until` on which anything was done in one project or in any.
    pub fn last_day(&self, project: Option<&str>, until: Date) -> Result<Option<Date>, Error> {
        let sql = "SELECT day FROM work WHERE day <= ?2 AND (?1 IS NULL OR project = ?1) ORDER BY day DESC LIMIT 1";
        let days: Vec<Date> = self
            .rows(sql, params![project, until.to_string()], |row| row.get_ref(0)?.as_str()?.parse().map_err(damaged))?;
        Ok(days.first().copied())
    }

    /// Replaces what is known of a log's removals.
    pub fn set_removals(&self, log: &LogId, removals: &Removals) -> Result<(), Error> {
        let log = log.to_string();
        self.run("DELETE FROM removals WHERE log = ?", [&log])?;
        removals.0.iter().try_for_each(|(rule, events)| {
            let events = u32::try_from(events.len()).unwrap_or(u32::MAX);
            self.run("INSERT INTO removals VALUES (?, ?, ?)", params![log, rule, events])
        })
    }

    /// Each rule that removed something, with its numbers of events and of sessions, the busiest first.
    pub fn removals(&self) -> Result<Vec<(String, u32, u32)>, Error> {
        let sql = "SELECT rule, sum(events), count(*) FROM removals GROUP BY rule ORDER BY 2 DESC, rule";
        self.rows(sql, [], |row| row.try_into())
    }
}
