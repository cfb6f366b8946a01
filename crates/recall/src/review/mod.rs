//! The leads that sessions hold and the decisions on them, from which the queue of candidates is made.

mod queue;

use envelope::{Key, MemoryDecision};
use inbox::LogId;
use projector::internal::{Class, Gist, Lead, Recorded};
use projector::{Place, Session};
use rusqlite::{Row, params};
use serde::de::DeserializeOwned;

pub use self::queue::{Group, queue};
use crate::catalog::{from_json, log, to_json};
use crate::{Catalog, Error};

/// `marks` holds what a correction and its decision share, so that a flush finds one from the other.
pub(crate) const SCHEMA: &str = "
    CREATE TABLE leads (log TEXT, at INTEGER, place TEXT NOT NULL, item TEXT NOT NULL, PRIMARY KEY (log, at));
    CREATE TABLE decisions (log TEXT, at INTEGER, place TEXT NOT NULL, item TEXT NOT NULL, PRIMARY KEY (log, at));
    CREATE TABLE review_marks (
        log TEXT, is_decision INTEGER, at INTEGER, mark INTEGER, PRIMARY KEY (log, is_decision, at, mark)
    ) WITHOUT ROWID;
    CREATE INDEX review_marks_by_mark ON review_marks (mark, is_decision);
";

/// A lead or a decision, and where it is.
#[derive(Clone, Debug)]
pub struct Filed<T> {
    /// Its log.
    pub log: LogId,
    /// Where that session ran.
    pub place: Place,
    /// The project's name, if the session is listed.
    pub project: Option<String>,
    /// The lead or decision.
    pub item: T,
}

/// A decision and its event.
pub type Decision = Recorded<MemoryDecision>;

/// One session's rows, which are made outside the catalog's lock.
#[derive(Debug, Default)]
pub struct Findings {
    place: String,
    /// Whether it is a decision, its JSON and its marks.
    rows: Vec<(bool, String, Vec<Key>)>,
}

impl Findings {
    /// The rows of a session with these leads.
    pub fn of(session: &Session, leads: &[Lead]) -> Self {
        let place = to_json(&session.place);
        let topic = |text: &String| Key::of([&place].into_iter().chain(Gist::of(Class::Said, text).words()));
        let leads = leads.iter().map(|lead| {
            let marks = (lead.class == Class::Said).then(|| vec![lead.event.key, topic(&lead.event.payload.text)]);
            (false, to_json(lead), marks.unwrap_or_default())
        });
        let decisions = session.decisions.iter().map(|decision| {
            let MemoryDecision { keys, text, original, .. } = &decision.payload;
            let topics = original.iter().chain([text]).filter(|text| !text.is_empty()).map(topic);
            (true, to_json(decision), keys.iter().filter_map(|key| key.parse().ok()).chain(topics).collect())
        });
        Self { rows: leads.chain(decisions).collect(), place }
    }
}

impl Catalog {
    /// Replaces a log's leads and decisions. Returns the projects that have a correction which it decides.
    pub fn set_findings(&self, log: &LogId, findings: &Findings) -> Result<Vec<String>, Error> {
        let log = log.to_string();
        for table in ["leads", "decisions", "review_marks"] {
            self.run(&format!("DELETE FROM {table} WHERE log = ?"), [&log])?;
        }
        for (at, (is_decision, item, marks)) in (0_i64..).zip(&findings.rows) {
            let table = if *is_decision { "decisions" } else { "leads" };
            self.run(&format!("INSERT INTO {table} VALUES (?, ?, ?, ?)"), params![log, at, findings.place, item])?;
            for mark in marks.iter().map(|key| i64::from_be_bytes(std::array::from_fn(|at| key.as_bytes()[at]))) {
                self.run(
                    "INSERT OR IGNORE INTO review_marks VALUES (?, ?, ?, ?)",
                    params![log, is_decision, at, mark],
                )?;
            }
        }
        let sql = "SELECT DISTINCT project FROM review_marks own
                   CROSS JOIN review_marks said ON said.mark = own.mark AND said.is_decision = 0
                   CROSS JOIN sessions ON sessions.log = said.log WHERE own.log = ? AND own.is_decision = 1";
        self.rows(sql, [&log], |row| row.get(0))
    }

    /// The leads of all projects; or of one, with those of unlisted sessions and those for all projects.
    pub fn leads(&self, project: Option<&str>) -> Result<Vec<Filed<Lead>>, Error> {
        let sql = r#"SELECT log, leads.place, project, item FROM leads LEFT JOIN sessions USING (log)
                     WHERE ?1 IS NULL OR project IS NULL OR project = ?1 OR instr(item, '"all_projects":true')"#;
        self.rows(sql, [project], filed)
    }

    /// Every decision.
    pub fn decisions(&self) -> Result<Vec<Filed<Decision>>, Error> {
        self.rows("SELECT log, place, NULL, item FROM decisions", [], filed)
    }

    /// The prompts of a session whose correction or rule has been decided on.
    pub(crate) fn reviewed_prompts(&self, log: &LogId) -> Result<Vec<String>, Error> {
        let sql = "SELECT item FROM leads WHERE log = ?1 AND at IN (
                       SELECT own.at FROM review_marks own
                       CROSS JOIN review_marks decided ON decided.mark = own.mark AND decided.is_decision = 1
                       WHERE own.log = ?1 AND own.is_decision = 0)";
        let leads: Vec<Lead> = self.rows(sql, [log.to_string()], |row| from_json(row, 0))?;
        Ok(leads.into_iter().filter_map(|lead| Some(lead.event.payload.quotes.into_iter().next()?.text)).collect())
    }
}

fn filed<T: DeserializeOwned>(row: &Row<'_>) -> rusqlite::Result<Filed<T>> {
    Ok(Filed { log: log(row)?, place: from_json(row, 1)?, project: row.get(2)?, item: from_json(row, 3)? })
}
