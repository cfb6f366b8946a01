//! Records what an agent or a routine thinks worth remembering.

use envelope::{Event, MemoryProposal, PromotionStatus};

use super::site::Site;
use crate::{Candidate, Engine, Error};

/// Well below what is read of a memory's file.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// Who acts. Only the user decides; what anyone else would accept is only proposed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Actor {
    /// A person.
    #[default]
    User,
    /// A coding agent. What it proposes is capture, so it needs the gate.
    Agent,
    /// A program that the user ran or scheduled, by its name, such as `hooktrail/compile`.
    Routine(String),
}

impl Actor {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::User => "user",
            Self::Agent => "agent",
            Self::Routine(name) => name,
        }
    }
}

/// What to [propose](Engine::propose).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proposal {
    /// The memory, with its title, shelf and evidence. For a change, set `revises` to an [`Article::revision`](crate::Article::revision).
    pub memory: MemoryProposal,
    /// Its project, by name or folder. Without one it is for all projects.
    pub project: Option<String>,
    /// Who proposes it.
    pub actor: Actor,
    /// Whether it draws on something private, whatever its project's visibility.
    pub is_private: bool,
}

impl Proposal {
    /// Makes one from its fields.
    pub fn new(memory: MemoryProposal, project: Option<&str>, actor: Actor) -> Self {
        Self { memory, project: project.map(str::to_owned), actor, is_private: false }
    }
}

impl Engine {
    /// Puts a memory in the queue for review, and returns its candidate: or `None` if the user has already decided on
    /// these words. Proposing the same again adds no candidate.
    ///
    /// # Errors
    ///
    /// If the text is empty or over 64 KiB, there is no such project, the project's level stores no text, or an agent
    /// proposes while capture is off.
    pub fn propose(&self, proposal: &Proposal) -> Result<Option<Candidate>, Error> {
        let mut site = self.read(|index| self.site_of_project(index, proposal.project.as_deref()))?;
        site.is_private |= proposal.is_private;
        self.propose_at(&site, proposal.memory.clone(), &proposal.actor)
    }

    pub(super) fn propose_at(
        &self,
        site: &Site,
        mut memory: MemoryProposal,
        actor: &Actor,
    ) -> Result<Option<Candidate>, Error> {
        check_text(&memory.text)?;
        if let Some(why) = self.why_not_capturing()?.filter(|_| *actor == Actor::Agent) {
            return Err(Error::Refused(format!("nothing was proposed: {why}")));
        }
        memory.all_projects |= site.project.is_none();
        let identity = self.capture().redactor().text(&memory.text).into_owned();
        let draft = site.draft(Event::MemoryProposed(memory), &[&identity], self.capture().now());
        if !self.capture().terms_of(&draft).keep_text() {
            return Err(Error::Refused("nothing was proposed: the config allows no text to be stored here".into()));
        }
        let draft = draft.with_actor(actor.name()).with_promotion_status(PromotionStatus::Candidate);
        let key = self.capture().record_own(draft)?.key();
        let groups = self.read(|index| self.groups(index, site.project.as_deref()))?;
        let own =
            groups.iter().find(|group| group.occurrences.iter().any(|occurrence| occurrence.item.event.key == key));
        Ok(own.filter(|group| group.decision.is_none()).map(|group| self.describe(group)))
    }
}

pub(super) fn check_text(text: &str) -> Result<(), Error> {
    if text.len() > MAX_TEXT_BYTES {
        Err(Error::Refused(format!("a memory may be up to {} KiB; split it", MAX_TEXT_BYTES >> 10)))
    } else if projector::neutralise(text).trim().is_empty() {
        Err(Error::Refused("a memory needs some text".into()))
    } else {
        Ok(())
    }
}
