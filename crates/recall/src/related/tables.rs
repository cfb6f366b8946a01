//! The small tables that a hook looks things up in, since a search would take it too long.

use std::cmp::Reverse;
use std::collections::HashMap;

use envelope::{Key, StartedBy};
use inbox::LogId;
use projector::internal::{fixes_in, path, settled_turns};
use projector::{Digest, Fix, Session, is_absolute};
use rusqlite::params;

use super::terms::Terms;
use crate::index::{from_json, log, number, to_json};
use crate::{Error, Index};

/// A prompt is compared with a project's last sessions, so their topics lie side by side.
pub(crate) const SCHEMA: &str = "
    CREATE TABLE topics (
        project TEXT, last_active INTEGER, log TEXT UNIQUE, files TEXT NOT NULL, terms BLOB NOT NULL,
        PRIMARY KEY (project, last_active, log)
    ) WITHOUT ROWID;
    CREATE TABLE memory_topics (file TEXT PRIMARY KEY, project TEXT, terms BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE fixes (
        signature INTEGER, log TEXT, turn INTEGER, ts INTEGER NOT NULL, fix TEXT NOT NULL, PRIMARY KEY (signature, log, turn)
    ) WITHOUT ROWID;
    CREATE INDEX fixes_by_log ON fixes (log, turn);
";
const MAX_TERMS: usize = 300;
const MAX_FILES: usize = 60;
const MAX_PROMPTS: usize = 30;
const HEADING_BYTES: usize = 400;
const PROMPT_BYTES: usize = 1000;
const PLAN_BYTES: usize = 6000;

/// What the tables keep of one session.
#[derive(Debug, Default)]
pub struct RelatedRows {
    /// Its files, the most edited first, and its packed terms.
    topic: Option<(String, Vec<u8>)>,
    /// The index of the first turn that is not settled, and the fixes in each from there on.
    first: usize,
    fixes: Vec<Vec<Fix>>,
}

/// What last fixed an error.
#[derive(Debug)]
pub struct KnownFix {
    /// The fix.
    pub fix: Fix,
    /// The session that it was found in.
    pub found_in: Digest,
    /// How many sessions met and fixed the error.
    pub sessions: usize,
}

impl RelatedRows {
    /// The rows of `session`.
    pub fn of(session: &Session) -> Self {
        let mut edits = HashMap::<&str, usize>::new();
        for edit in session.turns.iter().flat_map(|turn| &turn.edits) {
            let count = edits.remove(&*edit.path).unwrap_or(0) + 1;
            let file = edit.moved_to.as_ref().unwrap_or(&edit.path);
            if edit.change != envelope::Change::Deleted && !is_absolute(file) && !file.contains('\n') {
                edits.insert(file, count);
            }
        }
        let mut edits = Vec::from_iter(edits.into_iter().map(|(file, count)| (Reverse(count), file)));
        edits.sort_unstable();
        let files = Vec::from_iter(edits.into_iter().take(MAX_FILES).map(|(_, file)| file));

        let mut terms = Terms::default();
        let (plan, prompts) = (session.plan().map(|plan| &*plan.text), session.prompts().map(|prompt| &*prompt.text));
        let subjects = session.commits().rev().take(MAX_PROMPTS).map(|commit| &*commit.subject);
        let headings = [&*session.title]
            .into_iter()
            .chain(session.prompts().next().map(|it| &*it.text))
            .chain(plan)
            .chain(subjects);
        headings.chain(files.iter().map(|file| path::name(file))).for_each(|text| terms.add(text, HEADING_BYTES, true));
        let folders = files.iter().filter_map(|file| Some(file.rsplit_once('/')?.0));
        prompts
            .take(MAX_PROMPTS)
            .chain(session.final_answer())
            .chain(folders)
            .for_each(|text| terms.add(text, PROMPT_BYTES, false));
        terms.add(plan.unwrap_or_default(), PLAN_BYTES, false);
        let counts = !files.is_empty() || session.started_by == StartedBy::Person && session.final_answer().is_some();
        let first = settled_turns(session);
        let fixes = (first..session.turns.len()).map(|index| fixes_in(session, index)).collect();
        Self { topic: counts.then(|| (files.join("\n"), terms.pack(MAX_TERMS))), first, fixes }
    }
}

impl Index {
    /// Replaces the rows of a session, which has been listed or taken off the list already.
    pub fn set_related_rows(&self, log: &LogId, new: &RelatedRows) -> Result<(), Error> {
        let log = log.to_string();
        let RelatedRows { topic, first, fixes } = new;
        self.run("DELETE FROM topics WHERE log = ?", [&log])?;
        self.remove_turns("fixes", &log, *first)?;
        let insert = "INSERT INTO topics SELECT project, last_active, log, ?2, ?3 FROM sessions WHERE log = ?1";
        topic.iter().try_for_each(|(files, terms)| self.run(insert, params![log, files, terms]))?;
        for (turn, fixes) in (*first as i64..).zip(fixes) {
            for fix in fixes {
                let values = params![number(fix.signature), log, turn, fix.ts.as_microsecond(), to_json(fix)?];
                self.run("REPLACE INTO fixes VALUES (?, ?, ?, ?, ?)", values)?;
            }
        }
        Ok(())
    }

    /// Replaces the terms of a memory, given its project and its text, or removes them.
    pub fn set_memory_topic(&self, file: &str, new: Option<(Option<&str>, &str)>) -> Result<(), Error> {
        self.run("DELETE FROM memory_topics WHERE file = ?", [file])?;
        let Some((project, text)) = new else { return Ok(()) };
        let mut terms = Terms::of(text, PROMPT_BYTES);
        terms.0.retain(|_, used| used.is_topical);
        self.run("INSERT INTO memory_topics VALUES (?, ?, ?)", params![file, project, terms.pack(MAX_TERMS)])
    }

    /// What last fixed the first of these errors that the project has met.
    pub fn known_fix(&self, project: &str, signatures: &[Key]) -> Result<Option<KnownFix>, Error> {
        let sql = "SELECT log, fix, max(turn) FROM fixes CROSS JOIN sessions USING (log)
                   WHERE signature = ? AND project = ? GROUP BY log ORDER BY ts DESC LIMIT 100";
        for signature in signatures {
            let mut all: Vec<(LogId, Fix)> =
                self.rows(sql, params![number(*signature), project], |row| Ok((log(row)?, from_json(row, 1)?)))?;
            let rejected = self.rejected_workarounds(project, &Vec::from_iter(all.iter().map(|(log, _)| log)))?;
            all.retain(|(_, fix)| !rejected.contains(&fix.keys[0]));
            // Another session can repeat a command, and not an edit.
            all.sort_by_key(|(_, fix)| !fix.files.is_empty());
            let sessions = all.len();
            if let Some((log, fix)) = all.into_iter().next() {
                return Ok(self.entry(&log)?.map(|entry| KnownFix { fix, found_in: entry.digest, sessions }));
            }
        }
        Ok(None)
    }
}
