//! Proposes an answer as an article.

use envelope::{MemoryProposal, Shelf};
use projector::internal::inline;

use super::{Answer, Passage};
use crate::compile::link;
use crate::{Actor, Candidate, Engine, Error, Proposal};

const TITLE_CHARS: usize = 120;

impl Engine {
    /// Proposes an answer as a Q&A article, in the project of the first passage that it cites. An answer that is only
    /// passages quotes them. Returns `None` if the user has already decided on these words.
    ///
    /// # Errors
    ///
    /// If nothing was found, or as for [`propose`](Self::propose).
    pub fn propose_answer(&self, answer: &Answer) -> Result<Option<Candidate>, Error> {
        let cited: Vec<_> = answer.cited().collect();
        if cited.is_empty() {
            return Err(Error::Refused("there is no answer to save".into()));
        }
        let source = |passage: &Passage| link(&self.file_of(&passage.hit));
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
        self.propose(&proposal)
    }
}
