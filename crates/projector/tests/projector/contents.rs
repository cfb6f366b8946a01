//! Plans, to-dos, decisions, pull requests, usage and summaries.

use envelope::Outcome::{Denied, Succeeded};
use envelope::PlanStatus::{Accepted, Proposed, Rejected};
use envelope::TodoStatus::{Cancelled, Completed, InProgress, Pending};
use envelope::{
    Action, Author, CompactionSummary, Draft, Elicitation, Event, PullRequest, Todo, TodoList, TodoStatus, ToolUse,
    TurnEnd, TurnEndReason, Usage,
};
use projector::project;

use crate::support::*;

const PLAN: &str = "# Plan: Round each refund once\n\n## Steps\n\n1. Keep cents whole.";

fn todos(partial: bool, items: &[(&str, &str, TodoStatus)]) -> Draft {
    let todo =
        |&(id, text, status): &(&str, &str, TodoStatus)| Todo::new().with_id(id).with_text(text).with_status(status);
    event(Event::TodosUpdated(TodoList::new(Vec::from_iter(items.iter().map(todo))).with_partial(partial)))
}

pub(crate) fn eventful() -> Vec<Draft> {
    vec![
        prompt_by(Author::Agent, "Implement the plan"),
        plan("p", Accepted, PLAN).with_ts(at(0)),
        todos(false, &[("1", "Round once", Pending), ("2", "Add a test", Pending), ("3", "Tell finance", Pending)]),
        event(Event::Elicitation(
            Elicitation::new().with_question("Which way?").with_status("accept").with_answer("Half up"),
        )),
        said("The basket rounds each line, and the refund rounds their sum again. Let me fix that."),
        edited("a", "refund.py", Succeeded),
        used("r1", 5),
        used("r1", 40),
        used("r2", 7).with_agent("helper"),
        event(Event::UsageReported(Usage::new().with_cost_micro_usd(12_500_u64))),
        event(Event::CompactionFinished(CompactionSummary::new("Refunds round once. A test is missing."))),
        todos(true, &[("1", "", Completed), ("2", "", InProgress), ("3", "", Cancelled), ("9", "", Completed)]),
        ran(
            "b",
            "git commit -m 'Round once' && git push",
            Succeeded,
            "[fix 1a2b3c4] Round once\n * [new branch]  fix -> fix",
        ),
        ran("c", "gh pr create --fill", Succeeded, "https://example.com/acme/shop/pull/7"),
        event(Event::PullRequestLinked(PullRequest::new("https://example.com/acme/shop/pull/7"))),
        said("Refunds round once."),
    ]
}

#[test]
fn a_note_gives_the_state_first_and_the_detail_after() {
    insta::assert_snapshot!(note(&session(transcript(eventful()))));
}

#[test]
fn a_plan_that_the_session_ends_on_is_its_answer() {
    let dialog = event(Event::ToolFinished(ToolUse::new(Action::Other).with_outcome(Denied))).with_subject("p");
    let interrupted = event(Event::TurnEnded(TurnEnd::new(TurnEndReason::Interrupted)));
    let left =
        [prompt("How do we fix refunds?"), plan("p", Proposed, PLAN), dialog, plan("p", Rejected, ""), interrupted];
    let session = session(transcript(left.clone()));
    assert_eq!((session.final_answer(), session.plan().map(|plan| &*plan.text)), (Some(PLAN), Some(PLAN)));
    assert_eq!(status_line(left), "It ends on a proposed plan: “Round each refund once”.");
}

#[test]
fn the_plan_is_the_last_that_was_accepted() {
    let session = session(transcript([
        prompt("How do we fix refunds?"),
        plan("p", Proposed, PLAN),
        plan("p", Accepted, ""),
        edited("a", "refund.py", Succeeded),
        plan("q", Proposed, "# Rewrite the whole shop"),
        plan("q", Rejected, ""),
        said("I left the rest alone."),
    ]));
    assert_eq!((session.plan().map(|plan| &*plan.text), &*session.title), (Some(PLAN), "Round each refund once"));
}

#[test]
fn a_pull_request_that_is_only_mentioned_is_not_the_sessions() {
    let listed = ran("a", "gh pr list", Succeeded, "https://example.com/acme/shop/pull/7");
    assert_eq!(session(transcript([listed])).pull_requests, []);
}

#[test]
fn a_forks_copied_tokens_count_once() {
    let history = || [prompt("Fix the totals"), said("Fixed."), used("r1", 40)];
    let fork = history().into_iter().chain([prompt("Add a test"), used("r2", 7)]).map(|mut draft| {
        draft.source_session_id = "s2".into();
        draft
    });
    let sessions = project(observe([transcript(history()), transcript(fork)].concat()));
    assert_eq!(Vec::from_iter(sessions.iter().map(|it| it.total_usage().tokens.output_tokens)), [40, 7]);
}

#[test]
fn calls_that_share_an_id_stay_apart() {
    let session = session(transcript([
        called("call_0", "pytest"),
        called("call_0", "ls"),
        ran("call_0", "pytest", envelope::Outcome::Failed, ""),
        ran("call_0", "ls", Succeeded, ""),
        called("call_0", "pytest"),
        ran("call_0", "pytest", Succeeded, ""),
    ]));
    assert_eq!(Vec::from_iter(session.calls().map(|call| call.outcome.ok())), [Some(false), Some(true), Some(true)]);
}

#[test]
fn a_command_with_another_id_in_its_hook_counts_once() {
    let mut events = transcript([ran("script:1", "pytest", Succeeded, "").with_source_turn_id("t")]);
    events.extend(hooks([ran("exec-7", "pytest", Succeeded, "").with_source_turn_id("t")]));
    assert_eq!(session(events).calls().count(), 1);
}
