//! What is indexed of a session or a memory: passages, in chunks that stay the same as a session grows.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use envelope::Key;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use projector::internal::settled_turns;
use projector::{Session, Turn};
use serde::{Deserialize, Serialize};

use super::filter::Facets;
use super::layout::{self, Day, Passage};
use super::tokens;
use crate::Entry;

const PASSAGE_BYTES: usize = 600;
const CHUNK_BYTES: usize = 8 << 10;
/// How much is indexed of one command and of one error.
const CALL_BYTES: usize = 2 << 10;
/// A title that begins as a prompt does, for so long, was made from it.
const TITLE_BYTES: usize = 16;

/// A session or a memory, ready for the [`Indexer`](super::Indexer). Making one needs no access to the index.
#[derive(Debug)]
pub struct Document {
    pub(super) project: Option<String>,
    pub(super) facets: Option<Facets>,
    /// By fingerprint. A chunk that the index has already is `None`.
    pub(super) chunks: Vec<(i64, Option<Chunk>)>,
}

#[derive(Debug)]
pub(super) struct Chunk {
    pub day: Day,
    /// Each term once, between spaces.
    pub terms: String,
    pub codes: Vec<u8>,
    pub text: Vec<u8>,
}

/// How a session's settled turns were cut into chunks.
#[derive(Debug, Serialize, Deserialize)]
pub struct Chunking {
    project: String,
    title: Option<String>,
    /// The fingerprints of the full chunks, and the one that later turns go on with.
    full: Vec<i64>,
    last: Option<(Day, Vec<Passage<String>>)>,
}

impl Chunking {
    /// Whether its chunks are still those of the session.
    pub fn fits(&self, session: &Session, project: &str) -> bool {
        self.project == project && self.title.as_ref() == own_title(session)
    }
}

impl Document {
    /// A session. `indexed` holds the [fingerprints](crate::Index::fingerprints) of the chunks to leave out.
    ///
    /// `settled` stands for its settled turns, if it has any. With a number of turns `to_settle`, the same for those
    /// is returned.
    pub fn of_session(
        session: &Session,
        entry: &Entry,
        zone: &TimeZone,
        indexed: &HashMap<i64, i64>,
        settled: Option<&Chunking>,
        to_settle: Option<usize>,
    ) -> (Self, Option<Chunking>) {
        let title = settled.map_or_else(|| own_title(session), |settled| settled.title.as_ref());
        let (mut chunker, mut cut) = (settled.map(Chunker::after).unwrap_or_default(), None);
        for (number, turn) in (1..).zip(&session.turns).skip(settled_turns(session)) {
            if to_settle == Some(number as usize - 1) {
                let last = chunker.chunks.last().map(|(day, all)| (*day, all.iter().map(Passage::owned).collect()));
                cut = Some((chunker.full.len() + chunker.chunks.len().saturating_sub(1), last));
            }
            let date = zone.to_datetime(turn.started).date();
            title.filter(|_| number == 1).into_iter().for_each(|title| chunker.add(date.into(), number, title));
            texts(turn).for_each(|text| chunker.add(date.into(), number, text));
            if number as usize == session.turns.len() {
                let todos = session.todos.iter().map(|todo| &todo.text);
                let urls = session.pull_requests.iter().map(|request| &request.url);
                todos.chain(urls).for_each(|text| chunker.add(date.into(), number, text));
            }
        }
        let document = chunker.finish(Some(&entry.project), Some(Facets::of(session, &entry.digest)), indexed);
        let chunking = cut.map(|(count, last)| {
            let full = document.chunks[..count].iter().map(|(fingerprint, _)| *fingerprint).collect();
            Chunking { project: entry.project.clone(), title: title.cloned(), full, last }
        });
        (document, chunking)
    }

    /// A memory of one project, or of all.
    pub fn of_memory(project: Option<&str>, title: &str, body: &str) -> Self {
        let mut chunker = Chunker::default();
        let title = Some(title).filter(|title| !body.contains(title));
        title.into_iter().chain([body]).for_each(|text| chunker.add(Day::MEMORIES, 0, text));
        chunker.finish(project, None, &HashMap::new())
    }

    /// What a person added to a generated file. It belongs to no turn.
    pub(super) fn of_my_notes(project: Option<&str>, day: Date, text: &str) -> Self {
        let mut chunker = Chunker::default();
        chunker.add(day.into(), 0, text);
        chunker.finish(project, None, &HashMap::new())
    }
}

fn own_title(session: &Session) -> Option<&String> {
    let start = head(&session.title, TITLE_BYTES).to_lowercase();
    let is_quoted = session.prompts().any(|prompt| head(&prompt.text, CALL_BYTES).to_lowercase().contains(&start));
    (!is_quoted).then_some(&session.title)
}

/// The output of a call that worked is left out: it is most of a history, and seldom what someone looks for.
fn texts(turn: &Turn) -> impl Iterator<Item = &str> {
    let calls = turn.calls.iter().flat_map(|call| {
        [call.reason.as_ref(), call.target.as_ref(), call.output.as_ref().filter(|_| call.outcome.ok() == Some(false))]
    });
    let work = calls
        .chain(turn.edits.iter().flat_map(|edit| [Some(&edit.path), edit.moved_to.as_ref()]))
        .chain(turn.test_runs.iter().map(|run| run.error.as_ref()))
        .chain(turn.commits.iter().flat_map(|commit| [commit.sha.as_ref(), Some(&commit.subject)]))
        .chain(turn.questions.iter().flat_map(|asked| [asked.text.as_ref(), asked.reply.as_ref()]))
        .chain(turn.subagents.iter().flat_map(|agent| [agent.task.as_ref(), agent.report.as_ref()]))
        .chain(turn.pushes.iter().map(|push| push.branch.as_ref()))
        .chain([turn.error.as_ref()]);
    // An error's cause is as often at its end as at its start.
    let ends = work.flatten().flat_map(|text| {
        let start = head(text, CALL_BYTES / 2);
        let end = text.ceil_char_boundary(text.len().saturating_sub(CALL_BYTES / 2));
        if text.len() <= CALL_BYTES { [text.as_str(), ""] } else { [start, &text[end..]] }
    });
    let prompts = turn.prompts.iter().map(|prompt| prompt.text.as_str());
    let plans = turn.plans.iter().filter(|plan| turn.answers.iter().all(|answer| answer.key != plan.key));
    let written = turn.handoff.iter().chain(&turn.remarks).chain(&turn.summary).map(|remark| &remark.text);
    let written = written.chain(plans.map(|plan| &plan.text)).chain(turn.answers.iter().map(|answer| &answer.text));
    prompts.chain(ends).chain(written.map(String::as_str))
}

fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

#[derive(Default)]
struct Chunker<'a> {
    /// The fingerprints of the chunks that came before these.
    full: &'a [i64],
    chunks: Vec<(Day, Vec<Passage<&'a str>>)>,
    /// The texts of the last chunk, and their size.
    seen: HashSet<&'a str>,
    bytes: usize,
}

impl<'a> Chunker<'a> {
    fn after(settled: &'a Chunking) -> Self {
        let mut chunker = Self { full: &settled.full, ..Self::default() };
        if let Some((day, passages)) = &settled.last {
            passages.iter().for_each(|passage| chunker.add(*day, passage.turn, &passage.text));
        }
        chunker
    }

    fn add(&mut self, day: Day, turn: u32, mut rest: &'a str) {
        while !rest.is_empty() {
            let text;
            (text, rest) = rest.split_at(passage_length(rest));
            if self.bytes >= CHUNK_BYTES || self.chunks.last().is_none_or(|(last, _)| *last != day) {
                self.chunks.push((day, Vec::new()));
                self.seen.clear();
                self.bytes = 0;
            }
            if let Some((_, passages)) = self.chunks.last_mut().filter(|_| self.seen.insert(text)) {
                passages.push(Passage { turn, text });
                self.bytes += text.len();
            }
        }
    }

    fn finish(self, project: Option<&str>, facets: Option<Facets>, indexed: &HashMap<i64, i64>) -> Document {
        let chunks = self.chunks.into_iter().map(|(day, passages)| {
            let json = serde_json::to_vec(&passages).unwrap_or_default();
            let key = Key::of([project.unwrap_or_default().as_bytes(), &day.0.to_le_bytes(), &json]);
            let fingerprint = i64::from_le_bytes(std::array::from_fn(|at| key.as_bytes()[at]));
            let chunk = (!indexed.contains_key(&fingerprint)).then(|| Chunk::new(project, day, &passages, &json));
            (fingerprint, chunk)
        });
        let chunks = self.full.iter().map(|fingerprint| (*fingerprint, None)).chain(chunks);
        Document { project: project.map(str::to_owned), facets, chunks: chunks.collect() }
    }
}

/// Up to a line's end, or else a sentence's, or else a word's.
fn passage_length(text: &str) -> usize {
    if text.len() <= PASSAGE_BYTES {
        return text.len();
    }
    let most = head(text, PASSAGE_BYTES);
    let end = |mark: &&str| most.rfind(mark).map(|at| at + mark.len()).filter(|at| *at > PASSAGE_BYTES / 3);
    ["\n", ". ", "。", " ", "，", ",", "/"].iter().find_map(end).unwrap_or(most.len())
}

impl Chunk {
    fn new(project: Option<&str>, day: Day, passages: &[Passage<&str>], json: &[u8]) -> Self {
        let (mut terms, mut codes, mut seen) = (layout::project_term(project), Vec::new(), HashSet::new());
        for passage in passages {
            tokens::scan(passage.text, |term, _| {
                codes.extend(term.code.0.to_le_bytes());
                if seen.insert(term.code) {
                    let _ = write!(terms, " {}", term.text);
                }
            });
            codes.extend(layout::END_OF_PASSAGE.0.to_le_bytes());
        }
        Self { day, terms, codes, text: layout::compress(json) }
    }
}
