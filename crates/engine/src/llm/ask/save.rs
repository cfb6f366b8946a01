//! Proposes an answer as an article.

use envelope::{MemoryProposal, Shelf};
use projector::internal::inline;

use super::{Answer, Passage, file_of};
use crate::flush;
use crate::llm::compile::link;
use crate::memory::{Actor, Candidate, Proposal, propose};
use crate::store::{BadRequest, Error, Store};

const TITLE_CHARS: usize = 120;

pub(crate) fn propose_answer(store: &Store, answer: &Answer) -> Result<Option<Candidate>, Error> {
    let cited: Vec<_> = answer.cited().collect();
    if cited.is_empty() {
        return Err(BadRequest::NoAnswer.into());
    }
    let source = |passage: &Passage| link(&file_of(store, &passage.hit));
    let item = |text: &str, sources: Vec<String>| format!("- {} {}", inline(text), sources.join(" "));
    let said = answer.statements.iter().map(|said| {
        let passages = cited.iter().filter(|passage| said.passages.contains(&passage.number));
        item(&said.text, passages.filter_map(|passage| source(passage)).collect())
    });
    let quoted = cited.iter().map(|passage| item(&passage.text, source(passage).into_iter().collect()));
    let lines: Vec<_> = if answer.statements.is_empty() { quoted.collect() } else { said.collect() };

    let memory = MemoryProposal::new(lines.join("\n"))
        .with_title(projector::shorten(&answer.question, TITLE_CHARS))
        .with_kind("answer")
        .with_shelf(Shelf::Qa)
        .with_quotes(Vec::from_iter(cited.iter().flat_map(|passage| passage.quotes.clone())));
    let project = cited.iter().map(|passage| passage.hit.project.as_str()).find(|project| !project.is_empty());
    let mut proposal = Proposal::new(memory, project, Actor::Routine("hooktrail/ask".into()));
    proposal.is_private = cited.iter().any(|passage| passage.is_private);
    flush::exclusively(store, |lock| propose(lock, &proposal))
}
