//! The commands that have worked in each project.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use envelope::Timestamp;
use inbox::LogId;
use projector::Session;
use projector::internal::{CommandRun, command_runs, settled_turns};
use rusqlite::params;

use crate::index::damaged;
use crate::{Error, Index};

/// `worked` and `failed` are the times of the last such runs in the turn.
pub(crate) const SCHEMA: &str = "
    CREATE TABLE commands (
        log TEXT, turn INTEGER, command TEXT, kind TEXT NOT NULL, worked INTEGER, failed INTEGER,
        PRIMARY KEY (log, turn, command)
    ) WITHOUT ROWID;
";

/// A command that has worked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownCommand {
    /// As it can be pasted.
    pub command: String,
    /// In how many sessions it worked.
    pub sessions: u32,
    /// When it last worked.
    pub worked: Timestamp,
    /// Whether it has failed since.
    pub has_failed_since: bool,
}

/// A session's runs, turn by turn.
#[derive(Debug, Default)]
pub struct CommandRows {
    first: usize,
    turns: Vec<Vec<CommandRun>>,
}

impl CommandRows {
    /// Those after the settled turns of `session`.
    pub fn of(session: &Session) -> Self {
        let first = settled_turns(session);
        Self { first, turns: session.turns[first..].iter().map(|turn| command_runs(session, turn)).collect() }
    }
}

impl Index {
    /// Replaces a session's runs.
    pub fn set_commands(&self, log: &LogId, new: &CommandRows) -> Result<(), Error> {
        let (log, mut latest) = (log.to_string(), BTreeMap::new());
        for (turn, run) in
            (new.first as i64..).zip(&new.turns).flat_map(|(turn, runs)| runs.iter().map(move |it| (turn, it)))
        {
            let (_, times) = latest.entry((turn, &run.command)).or_insert((&run.kind, [None; 2]));
            times[usize::from(run.worked)] = Some(run.ts.as_microsecond());
        }
        self.remove_turns("commands", &log, new.first)?;
        latest.into_iter().try_for_each(|((turn, command), (kind, [failed, worked]))| {
            self.run(
                "INSERT INTO commands VALUES (?, ?, ?, ?, ?, ?)",
                params![log, turn, command, kind, worked, failed],
            )
        })
    }

    /// The commands that have worked in a project and hold all of `words`, by kind. Those that worked in the most
    /// sessions come first.
    pub fn commands(&self, project: &str, words: &str) -> Result<Vec<Vec<KnownCommand>>, Error> {
        let sql = "SELECT kind, command, count(DISTINCT log) FILTER (WHERE worked IS NOT NULL), max(worked),
                          coalesce(max(failed) > max(worked), 0),
                          group_concat(log, ' ') FILTER (WHERE worked IS NOT NULL)
                   FROM sessions CROSS JOIN commands USING (log) WHERE project = ?
                   GROUP BY kind, command HAVING count(worked) ORDER BY 3 DESC, 4 DESC, command";
        let rows: Vec<(String, KnownCommand, String)> = self.rows(sql, [project], |row| {
            let worked = Timestamp::from_microsecond(row.get(3)?).map_err(damaged)?;
            let known =
                KnownCommand { command: row.get(1)?, sessions: row.get(2)?, worked, has_failed_since: row.get(4)? };
            Ok((row.get(0)?, known, row.get(5)?))
        })?;
        let (words, mut kinds) = (words.to_lowercase(), BTreeMap::<_, (HashSet<&str>, Vec<_>)>::new());
        for (kind, known, logs) in &rows {
            if words.split_whitespace().all(|word| known.command.to_lowercase().contains(word)) {
                let (sessions, commands) = kinds.entry(kind).or_default();
                sessions.extend(logs.split(' '));
                commands.push(known.clone());
            }
        }
        let mut kinds = Vec::from_iter(kinds.into_values());
        kinds.sort_by_key(|(sessions, commands)| Reverse((sessions.len(), commands.iter().map(|it| it.worked).max())));
        Ok(kinds.into_iter().map(|(_, commands)| commands).collect())
    }
}
