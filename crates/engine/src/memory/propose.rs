//! Records what an agent or a routine thinks worth remembering.

use envelope::{Event, MemoryProposal, PromotionStatus};

use super::candidates::{Candidate, candidate_groups, describe_candidate};
use super::placement::{Placement, placement_of_project};
use crate::flush;
use crate::store::{BadRequest, Error, WriteLock};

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

/// What to [propose](crate::Engine::propose).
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

pub(crate) fn propose(lock: &WriteLock, proposal: &Proposal) -> Result<Option<Candidate>, Error> {
    let mut placement =
        flush::read_locked(lock, |snapshot| placement_of_project(snapshot, proposal.project.as_deref()))?;
    placement.is_private |= proposal.is_private;
    propose_at(lock, &placement, proposal.memory.clone(), &proposal.actor)
}

pub(super) fn propose_at(
    lock: &WriteLock,
    placement: &Placement,
    mut memory: MemoryProposal,
    actor: &Actor,
) -> Result<Option<Candidate>, Error> {
    check_text(&memory.text)?;
    if let Some(why) = lock.why_not_capturing()?.filter(|_| *actor == Actor::Agent) {
        return Err(BadRequest::NotCapturing(why).into());
    }
    memory.all_projects |= placement.project.is_none();
    let identity = lock.capture().redactor().text(&memory.text).into_owned();
    let draft = placement.draft(Event::MemoryProposed(memory), &[&identity], lock.now());
    if !lock.capture().policy(draft.cwd.as_deref()).keeps_text() {
        return Err(BadRequest::NoTextAllowed.into());
    }
    let draft = draft.with_actor(actor.name()).with_promotion_status(PromotionStatus::Candidate);
    let key = lock.capture().record_own(draft)?.key();
    let groups = flush::read_locked(lock, |snapshot| candidate_groups(snapshot, placement.project.as_deref()))?;
    let own = groups.iter().find(|group| group.occurrences.iter().any(|occurrence| occurrence.item.event.key == key));
    own.filter(|group| group.decision.is_none()).map(|group| describe_candidate(lock, group)).transpose()
}

pub(super) fn check_text(text: &str) -> Result<(), Error> {
    if text.len() > MAX_TEXT_BYTES {
        Err(BadRequest::LongMemory(MAX_TEXT_BYTES >> 10).into())
    } else if projector::neutralise(text).trim().is_empty() {
        Err(BadRequest::EmptyMemory.into())
    } else {
        Ok(())
    }
}
