//! The index's tables of the lines that each edit changed, so that blame reads no session.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use envelope::{Action, Change, Fingerprint, Fingerprints, Timestamp};
use inbox::LogId;
use projector::internal::{path, settled_turns};
use projector::{Session, shorten};
use rusqlite::params;

use super::answers::asked;
use super::tables::time;
use crate::index::{from_json, log, to_json};
use crate::{Error, Index};

/// `samples` has a few lines of each file that was written whole, by which it is found under another name.
pub(crate) const SCHEMA: &str = "
    CREATE TABLE edits (
        name TEXT NOT NULL, path TEXT NOT NULL, log TEXT NOT NULL, turn INTEGER NOT NULL, ts INTEGER NOT NULL,
        key TEXT NOT NULL, reason TEXT, is_gone INTEGER NOT NULL, fingerprints TEXT NOT NULL
    );
    CREATE INDEX edits_by_name ON edits (name, path);
    CREATE INDEX edits_by_log ON edits (log, turn);
    CREATE TABLE turns (log TEXT, turn INTEGER, asked TEXT NOT NULL, answer TEXT, PRIMARY KEY (log, turn)) WITHOUT ROWID;
    CREATE TABLE samples (line INTEGER, path TEXT, log TEXT, turn INTEGER, PRIMARY KEY (line, path, log, turn)) WITHOUT ROWID;
    CREATE INDEX samples_by_log ON samples (log, turn);
";
const SAMPLES: usize = 6;
const REASON_REACH: usize = 4;
const REASON_CHARS: usize = 200;

/// One session's change to one file.
#[derive(Clone, Debug)]
pub struct IndexedEdit {
    /// The session.
    pub log: LogId,
    /// The number of its turn, from 1.
    pub turn: u32,
    /// When it was made.
    pub ts: Timestamp,
    /// The citation of its evidence.
    pub key: String,
    /// Why the agent said that it made the call.
    pub reason: Option<String>,
    /// Whether it deleted the file or moved it away.
    pub is_gone: bool,
    /// Its lines, if they are known.
    pub fingerprints: Option<Fingerprints>,
}

/// What the tables keep of one session.
#[derive(Debug, Default)]
pub(super) struct EditRows {
    edits: Vec<(String, IndexedEdit)>,
    turns: BTreeMap<u32, (String, Option<String>)>,
}

impl EditRows {
    pub(super) fn of(session: &Session) -> Self {
        let (mut rows, log) = (Self::default(), LogId::new(&session.source, &session.id));
        for (number, (index, turn)) in (1..)
            .zip(session.turns.iter().enumerate())
            .skip(settled_turns(session))
            .filter(|(_, (_, it))| !it.edits.is_empty())
        {
            let answer =
                turn.answer().map(|answer| shorten(&answer.text, REASON_CHARS)).filter(|text| !text.is_empty());
            rows.turns.insert(number, (asked(&session.turns[..=index]), answer));
            // An agent says what it will do once, and then makes several calls.
            let reason = |at: usize| {
                turn.calls[..=at].iter().rev().take(REASON_REACH).find_map(|call| {
                    call.reason.as_ref().filter(|_| call.key == turn.calls[at].key || call.action != Action::Command)
                })
            };
            let reasons = HashMap::<_, _>::from_iter((0..).zip(&turn.calls).map(|(at, call)| (call.key, reason(at))));
            for edit in &turn.edits {
                let row = |is_gone, fingerprints| IndexedEdit {
                    log: log.clone(),
                    turn: number,
                    ts: edit.ts,
                    key: edit.key.citation(),
                    reason: reasons.get(&edit.key).and_then(|reason| Some(shorten(reason.as_ref()?, REASON_CHARS))),
                    is_gone,
                    fingerprints,
                };
                rows.edits.extend(edit.moved_to.as_ref().map(|_| (edit.path.clone(), row(true, None))));
                let path = edit.moved_to.as_ref().unwrap_or(&edit.path);
                rows.edits.push((path.clone(), row(edit.change == Change::Deleted, edit.fingerprints.clone())));
            }
        }
        rows
    }
}

impl IndexedEdit {
    /// Its lines, if it wrote the whole file.
    pub fn whole_file(&self) -> Option<impl Iterator<Item = Fingerprint>> {
        let lines = self.fingerprints.as_ref()?.whole_files().next()?.iter().map(|(_, line)| *line);
        Some(lines.filter(|line| *line != Fingerprint::BLANK))
    }
}

impl Index {
    pub(super) fn set_edit_rows(&self, log: &str, first: usize, new: &EditRows) -> Result<(), Error> {
        // These count turns from 1.
        ["edits", "turns", "samples"].iter().try_for_each(|table| self.remove_turns(table, log, first + 1))?;
        for (turn, (asked, answer)) in &new.turns {
            self.run("INSERT INTO turns VALUES (?, ?, ?, ?)", params![log, turn, asked, answer])?;
        }
        for (file, edit) in &new.edits {
            let IndexedEdit { turn, ts, key, reason, is_gone, fingerprints, .. } = edit;
            let (name, ts, lines) = (path::name(file), ts.as_microsecond(), to_json(fingerprints)?);
            let values = params![name, file, log, turn, ts, key, reason, is_gone, lines];
            self.run("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?;
            for line in BTreeSet::from_iter(edit.whole_file().into_iter().flatten()).into_iter().take(SAMPLES) {
                self.run(
                    "INSERT OR IGNORE INTO samples VALUES (?, ?, ?, ?)",
                    params![u32::from(line), file, log, turn],
                )?;
            }
        }
        Ok(())
    }

    /// The edits that may be of the file at `path` in the work tree at `root`.
    ///
    /// A session whose repository was gone when it was read may be of any project, and its paths may start at any
    /// folder, so it counts if one path ends in the other.
    pub fn edits_of(&self, project: &str, root: &str, path: &str) -> Result<Vec<IndexedEdit>, Error> {
        let sql = "SELECT log, turn, ts, key, reason, is_gone, fingerprints FROM edits CROSS JOIN sessions USING (log)
                   WHERE name = ?1 AND (
                       path = ?2 AND project = ?3 OR path = ?4 || '/' || ?2
                       OR (instr(?2 || '//', '/' || path || '//') OR instr('/' || path || '//', '/' || ?2 || '//'))
                          AND place ->> 'root' IS NULL
                   )";
        self.rows(sql, params![path::name(path), path, project, root], |row| {
            Ok(IndexedEdit {
                log: log(row)?,
                turn: row.get(1)?,
                ts: time(row.get(2)?)?,
                key: row.get(3)?,
                reason: row.get(4)?,
                is_gone: row.get(5)?,
                fingerprints: from_json(row, 6)?,
            })
        })
    }

    /// The paths at which a file was written that has several of these lines.
    pub fn files_like(&self, lines: &[Fingerprint]) -> Result<BTreeSet<String>, Error> {
        let sql = "SELECT path FROM samples WHERE line IN (SELECT value FROM json_each(?))
                   GROUP BY path, log HAVING count(DISTINCT line) >= 3";
        self.rows(sql, [to_json(&lines)?], |row| row.get(0))
    }

    /// What had been asked in a turn that edited something, and how it was answered.
    pub fn turn_of(&self, edit: &IndexedEdit) -> Result<(String, Option<String>), Error> {
        let sql = "SELECT asked, answer FROM turns WHERE log = ? AND turn = ?";
        self.row(sql, params![edit.log.to_string(), edit.turn], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}
