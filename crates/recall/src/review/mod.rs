//! The occurrences that sessions hold and the decisions on them, from which the queue of candidates is made.

mod neighbours;
mod offer;
mod queue;

use std::collections::HashSet;

use envelope::{Key, MemoryDecision, Verdict};
use inbox::LogId;
use projector::internal::{CandidateOccurrence, Class, Recorded, settled_turns};
use projector::{Place, Session};
use rusqlite::{Row, params};
use serde::de::DeserializeOwned;

pub use self::offer::offered;
pub use self::queue::{Group, queue, words_key};
use crate::briefing_cache::Reviewed;
use crate::index::{from_json, log, to_json};
use crate::{Error, Index};

/// An occurrence that depends on the whole session counts as after all its turns, and so is replaced every time.
pub(crate) const SCHEMA: &str = "
    CREATE TABLE occurrences (log TEXT NOT NULL, place TEXT NOT NULL, item TEXT NOT NULL, turn INTEGER NOT NULL);
    CREATE INDEX occurrences_by_log ON occurrences (log, turn);
    CREATE TABLE decisions (log TEXT NOT NULL, place TEXT NOT NULL, item TEXT NOT NULL);
    CREATE INDEX decisions_by_log ON decisions (log);
";

/// A occurrence or a decision, and where it is.
#[derive(Clone, Debug)]
pub struct Filed<T> {
    /// Its log.
    pub log: LogId,
    /// Where that session ran.
    pub place: Place,
    /// The project's name, if the session is listed.
    pub project: Option<String>,
    /// The occurrence or decision.
    pub item: T,
}

/// A decision and its event.
pub type Decision = Recorded<MemoryDecision>;

/// The decisions that hold. One is undone by a rejection that names its key, and then neither counts.
pub fn standing(decisions: &[Filed<Decision>]) -> Vec<&Filed<Decision>> {
    let own = HashSet::<_>::from_iter(decisions.iter().map(|it| it.item.key.to_string()));
    let undoes = |it: &Filed<Decision>| match &it.item.payload.keys[..] {
        [key] if it.item.payload.verdict == Verdict::Rejected => own.get(key),
        _ => None,
    };
    let undone = HashSet::<_>::from_iter(decisions.iter().filter_map(undoes));
    decisions.iter().filter(|it| undoes(it).is_none() && !undone.contains(&it.item.key.to_string())).collect()
}

/// One session's rows, which are made outside the index's lock.
#[derive(Debug, Default)]
pub struct ReviewRows {
    place: String,
    first: usize,
    occurrences: Vec<(i64, String)>,
    decisions: Vec<String>,
}

impl ReviewRows {
    /// The rows of a session with these occurrences.
    pub fn of(session: &Session, occurrences: &[CandidateOccurrence]) -> Result<Self, Error> {
        let row = |it: &CandidateOccurrence| Ok((it.turn.map_or(i64::MAX, |turn| turn as i64), to_json(it)?));
        Ok(Self {
            place: to_json(&session.place)?,
            first: settled_turns(session),
            occurrences: occurrences.iter().map(row).collect::<Result<_, Error>>()?,
            decisions: session.decisions.iter().map(to_json).collect::<Result<_, _>>()?,
        })
    }

    /// Whether it holds a decision, which any project's briefing may have to follow.
    pub fn decides(&self) -> bool {
        !self.decisions.is_empty()
    }
}

impl Index {
    /// Replaces a log's occurrences and decisions.
    pub fn set_review_rows(&self, log: &LogId, findings: &ReviewRows) -> Result<(), Error> {
        let log = log.to_string();
        let ReviewRows { place, first, occurrences, decisions } = findings;
        self.remove_turns("occurrences", &log, *first)?;
        self.run("UPDATE occurrences SET place = ?2 WHERE log = ?1 AND place != ?2", [&log, place])?;
        for (turn, item) in occurrences {
            self.run("INSERT INTO occurrences VALUES (?, ?, ?, ?)", params![log, place, item, turn])?;
        }
        self.run("DELETE FROM decisions WHERE log = ?", [&log])?;
        decisions.iter().try_for_each(|item| self.run("INSERT INTO decisions VALUES (?, ?, ?)", [&log, place, item]))
    }

    /// The occurrences of all projects; or of one, with those of unlisted sessions and those for all projects.
    pub fn occurrences(&self, project: Option<&str>) -> Result<Vec<Filed<CandidateOccurrence>>, Error> {
        let sql = r#"SELECT log, occurrences.place, project, item FROM occurrences LEFT JOIN sessions USING (log)
                     WHERE ?1 IS NULL OR project IS NULL OR project = ?1 OR instr(item, '"all_projects":true')"#;
        self.rows(sql, [project], filed)
    }

    /// Every decision, [`standing`] or not.
    pub fn decisions(&self) -> Result<Vec<Filed<Decision>>, Error> {
        self.rows("SELECT log, place, NULL, item FROM decisions", [], filed)
    }

    /// The prompts in some of a project's sessions whose correction or rule has been decided on.
    pub(crate) fn reviewed_prompts(&self, project: &str, logs: &[&LogId]) -> Result<Vec<(LogId, Reviewed)>, Error> {
        let decided = self.decided(project, logs, Class::Said)?.into_iter();
        let prompt = |occurrence: Filed<CandidateOccurrence>| {
            let proposal = occurrence.item.event.payload;
            let said = Vec::from_iter(occurrence.item.briefed.into_iter().chain([proposal.text])).join("\n");
            Some((occurrence.log, Reviewed { prompt: proposal.quotes.into_iter().next()?.text, said }))
        };
        Ok(decided.flat_map(|group| group.occurrences).filter_map(prompt).collect())
    }

    /// The failures in some of a project's sessions whose workaround was rejected, or deleted as a memory.
    pub(crate) fn rejected_workarounds(&self, project: &str, logs: &[&LogId]) -> Result<Vec<Key>, Error> {
        let mut groups = self.decided(project, logs, Class::Workaround)?;
        groups.retain(|group| group.decision.as_ref().is_some_and(|it| it.payload.verdict == Verdict::Rejected));
        Ok(groups.iter().flat_map(|group| &group.occurrences).map(|it| it.item.event.key).collect())
    }

    fn decided(&self, project: &str, logs: &[&LogId], class: Class) -> Result<Vec<Group>, Error> {
        let mut found = Vec::new();
        for log in logs {
            let sql = "SELECT log, place, ?, item FROM occurrences WHERE log = ?";
            let occurrences: Vec<Filed<CandidateOccurrence>> = self.rows(sql, [project, &log.to_string()], filed)?;
            found.extend(occurrences.into_iter().filter(|occurrence| occurrence.item.class == class));
        }
        if found.is_empty() {
            return Ok(Vec::new());
        }
        // A decision from a place with no session can still share an event with these.
        let sql = r#"SELECT * FROM (
                         SELECT log, place, CASE WHEN instr(item, '"all_projects":true') THEN NULL ELSE
                             coalesce((SELECT project FROM sessions WHERE place = decisions.place), '') END AS project, item
                         FROM decisions
                     ) WHERE project IS NULL OR project IN (?, '')"#;
        let decisions: Vec<_> = self.rows(sql, [project], filed)?;
        Ok(queue(found, &decisions).into_iter().filter(|group| group.decision.is_some()).collect())
    }
}

fn filed<T: DeserializeOwned>(row: &Row<'_>) -> rusqlite::Result<Filed<T>> {
    Ok(Filed { log: log(row)?, place: from_json(row, 1)?, project: row.get(2)?, item: from_json(row, 3)? })
}
