//! Merges two observations of one thing.

use std::mem::replace;

use envelope::{Action, Outcome, PlanStatus};

use crate::observe::{Body, Observation, Tool};

/// Leaves nothing of `follower` but its time and place.
pub(crate) fn merge(leader: &mut Observation, follower: &mut Observation) {
    let same_side = leader.is_hook() == follower.is_hook();
    let is_copy = same_side && leader.is_main() && !follower.is_main();
    if leader.turn.is_none() {
        leader.turn.clone_from(&follower.turn);
    }
    match (&mut leader.body, replace(&mut follower.body, Body::Nothing)) {
        (Body::Tool(_), _) if is_copy && !follower.is_hook() => {}
        (Body::Tool(tool), Body::Tool(other)) => merge_call(tool, *other, same_side),
        (Body::Prompt { text, keyword, .. }, Body::Prompt { text: hooked, keyword: other, .. }) => {
            prefer_hooked(text, hooked);
            fill(keyword, other, false);
        }
        (Body::Response { text, phase }, Body::Response { text: hooked, phase: other }) => {
            prefer_hooked(text, hooked);
            fill(phase, other, false);
        }
        (Body::Subagent(agent), Body::Subagent(other)) => {
            fill(&mut agent.role, other.role, false);
            fill(&mut agent.task, other.task, false);
            fill(&mut agent.report, other.report, same_side);
        }
        (Body::Question(_, asked), Body::Question(_, other)) => {
            fill(&mut asked.server, other.server, false);
            fill(&mut asked.question, other.question, false);
            fill(&mut asked.status, other.status, same_side);
            fill(&mut asked.answer, other.answer, same_side);
        }
        (Body::Plan(_, plan), Body::Plan(_, other)) => {
            if other.status != PlanStatus::Proposed && (same_side || plan.status == PlanStatus::Proposed) {
                plan.status = other.status;
            }
            if !other.text.is_empty() && (same_side || plan.text.is_empty()) {
                plan.text = other.text;
            }
        }
        (Body::Usage(_, used), Body::Usage(_, other)) => {
            used.input_tokens = used.input_tokens.max(other.input_tokens);
            used.cached_input_tokens = used.cached_input_tokens.max(other.cached_input_tokens);
            used.output_tokens = used.output_tokens.max(other.output_tokens);
            used.cost_micro_usd = used.cost_micro_usd.max(other.cost_micro_usd);
            fill(&mut used.model, other.model, false);
        }
        _ => {}
    }
}

/// A hook knows the secrets of the agent's environment, so its text is the safer, unless it holds all of the other.
fn prefer_hooked(text: &mut String, hooked: String) {
    if !hooked.is_empty() && (text.is_empty() || !hooked.contains(text.trim())) {
        *text = hooked;
    }
}

fn merge_call(call: &mut Tool, other: Tool, same_side: bool) {
    let (known, other_known) = (call.outcome != Outcome::Unknown, other.outcome != Outcome::Unknown);
    let decides = if same_side { other_known || !known } else { other_known && !known };
    if decides {
        call.outcome = other.outcome;
        call.exit_code = other.exit_code;
    }
    if call.action == Action::Other && call.target.is_none() {
        call.action = other.action;
    }
    let has_lines = |tool: &Tool| tool.changes.iter().any(|change| change.fingerprints.is_some());
    let says_more = (decides && same_side) || (has_lines(&other) && !has_lines(call));
    if !other.changes.is_empty() && (call.changes.is_empty() || says_more) {
        call.changes = other.changes;
    }
    call.began = call.began.into_iter().chain(other.began).min();
    call.ended = call.ended.max(other.ended);
    fill(&mut call.output, other.output, decides);
    fill(&mut call.name, other.name, false);
    fill(&mut call.target, other.target, false);
    fill(&mut call.reason, other.reason, false);
}

fn fill<T>(slot: &mut Option<T>, value: Option<T>, overwrite: bool) {
    if value.is_some() && (overwrite || slot.is_none()) {
        *slot = value;
    }
}
