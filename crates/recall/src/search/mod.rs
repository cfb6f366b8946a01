//! Finds sessions and memories by their words. `docs/architecture.md` says how.

mod dates;
mod document;
mod english;
mod filter;
mod indexer;
mod layout;
mod my_notes;
mod phrase;
mod question;
mod rank;
mod shortlist;
mod snippet;
mod tokens;

use std::ops::Range;

use jiff::civil::Date;

pub use self::dates::Period;
pub use self::document::{Chunking, Document};
pub use self::filter::{Filter, SessionOutcome};
pub use self::indexer::Indexer;
use self::layout::Day;
pub(crate) use self::layout::SCHEMA;
pub use self::my_notes::GeneratedFile;
pub(crate) use self::my_notes::SCHEMA as PAGES_SCHEMA;
use self::question::Question;
pub use self::tokens::keywords;
pub(crate) use self::tokens::scan_codes;
use crate::index::damaged;
use crate::{Error, Index};

/// What a hit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A session.
    Session,
    /// A memory.
    Memory,
    /// A day, by its best session.
    Day,
}

/// What to look for, and where.
#[derive(Clone, Debug)]
pub struct Request<'a> {
    /// Any text. A blank one matches everything.
    pub text: &'a str,
    /// The day from which `yesterday` is counted.
    pub today: Date,
    /// One project's name. The memories of all projects belong to each.
    pub project: Option<&'a str>,
    /// Any filter leaves memories out, as `since` and `until` do.
    pub filter: Filter<'a>,
    /// The first day.
    pub since: Option<Date>,
    /// The last day.
    pub until: Option<Date>,
    /// By default, sessions and memories.
    pub only: Option<Kind>,
    /// Which of the hits, counting from the best.
    pub hits: Range<usize>,
}

impl Request<'_> {
    /// Whether its text holds anything that is indexed.
    pub fn has_words(&self) -> bool {
        self.text.trim().is_empty() || !Question::new(self.text, self.today).terms.is_empty()
    }
}

/// A passage that matched.
#[derive(Clone, Debug)]
pub struct Match {
    /// The session's log, or the memory's file. It is empty for a daily log's `## My notes`.
    pub owner: String,
    /// The generated file, if the passage is of its `## My notes`.
    pub my_notes: Option<String>,
    /// Its day and turn, unless it is of a memory.
    pub turn: Option<(Date, u32)>,
    /// One line of it.
    pub snippet: String,
    /// Where the query's words are in that line, in bytes.
    pub highlights: Vec<Range<usize>>,
    /// Higher is better.
    pub score: f64,
}

impl Index {
    /// The best passage of each hit, best first.
    pub fn search(&self, request: &Request<'_>) -> Result<Vec<Match>, Error> {
        let question = Question::new(request.text, request.today);
        let shortlist = shortlist::shortlist(self, request, &question)?;
        let ranked = rank::rank(&shortlist, &question).into_iter().take(request.hits.end).skip(request.hits.start);
        let describe = |hit: rank::Ranked<'_>| {
            let passage = self.row("SELECT text FROM passages WHERE id = ?", [hit.chunk.id], |row| {
                let passages = layout::passages(row.get_ref(0)?.as_blob()?)?;
                passages.into_iter().nth(hit.passage).ok_or_else(|| damaged("a passage is missing"))
            })?;
            let (snippet, highlights) = snippet::snippet(&passage.text, &question);
            let turn = Day::of_chunk(hit.chunk.id).date().map(|date| (date, passage.turn));
            let (owner, file) = my_notes::split_owner(&hit.chunk.owner);
            Ok(Match {
                owner: owner.to_owned(),
                my_notes: file.map(str::to_owned),
                turn,
                snippet,
                highlights,
                score: hit.score,
            })
        };
        ranked.map(describe).collect()
    }
}
