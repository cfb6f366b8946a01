//! A teammate may propose a memory, and never decide on one.

use envelope::{Envelope, Event, MemoryDecision, MemoryProposal, PromotionStatus, Verdict};

/// The event as this store may keep it: what a teammate accepted is a candidate, and what they rejected is nothing.
pub(super) fn without_authority(event: Envelope, teammate: &str) -> Option<Envelope> {
    let (ts, mut draft) = (event.ts(), event.into_draft());
    match &mut draft.event {
        Event::MemoryDecided(decision) if decision.verdict == Verdict::Accepted => {
            draft.event = Event::MemoryProposed(proposal(decision.clone()));
            draft.actor = Some(teammate.to_owned());
        }
        // It names a file in their vault.
        Event::MemoryProposed(proposal) => proposal.revises = None,
        // By its kind, since a later version may read a payload that this one cannot.
        other if other.kind() == "memory_decided" => return None,
        _ => {}
    }
    if draft.promotion_status > Some(PromotionStatus::Candidate) {
        draft.promotion_status = Some(PromotionStatus::Candidate);
    }
    draft.seal(ts).ok()
}

fn proposal(decision: MemoryDecision) -> MemoryProposal {
    let mut proposal = MemoryProposal::new(decision.text).with_quotes(decision.quotes);
    (proposal.title, proposal.kind, proposal.shelf) = (decision.title, decision.kind, decision.shelf);
    proposal.with_all_projects(decision.all_projects)
}
