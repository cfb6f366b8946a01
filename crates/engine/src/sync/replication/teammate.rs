//! A teammate may propose a memory, and never decide on one.

use envelope::{Envelope, Event, MemoryDecision, MemoryProposal, PromotionStatus, Verdict};

/// The event as this store may keep it: what a teammate accepted is a candidate. What they rejected is nothing, and
/// so is an acceptance without its words, which `forget` and the `pointer` level leave.
pub(super) fn without_authority(event: Envelope, teammate: &str) -> Option<Envelope> {
    let (ts, mut draft) = (event.ts(), event.into_draft());
    match &mut draft.event {
        Event::MemoryDecided(decision) if decision.verdict == Verdict::Accepted && !decision.text.trim().is_empty() => {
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

#[cfg(test)]
mod tests {
    use envelope::{Draft, OWN_SOURCE, Timestamp};

    use super::*;

    #[test]
    fn only_an_acceptance_with_words_becomes_a_proposal() {
        let arrives_as = |verdict, text| {
            let decided = Event::MemoryDecided(MemoryDecision::new(verdict, "0123456789ab", text));
            let event = Draft::new(OWN_SOURCE, "decided", decided).seal(Timestamp::UNIX_EPOCH).unwrap();
            without_authority(event, "bob").map(|event| format!("{} by {}", event.event().kind(), event.actor()))
        };
        assert_eq!(arrives_as(Verdict::Accepted, "Round once").unwrap(), "memory_proposed by bob");
        assert_eq!(arrives_as(Verdict::Accepted, " "), None);
        assert_eq!(arrives_as(Verdict::Rejected, "Round once"), None);
    }
}
