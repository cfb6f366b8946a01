//! What `show --json` says of a session.

use envelope::{Outcome, Timestamp};
use projector::{Session, Todo, UsageTotal};
use serde::Serialize;

use super::sessions::SessionInfo;

/// What happened in a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Facts {
    /// Which session it is.
    #[serde(flatten)]
    pub session: SessionInfo,
    /// What the user typed, in order.
    pub prompts: Vec<String>,
    /// Every tool call, in order.
    pub tool_calls: Vec<Call>,
    /// The files that successful edits changed, relative to the work tree.
    pub files_changed: Vec<String>,
    /// Every test run, in order.
    pub test_runs: Vec<TestRun>,
    /// Every commit, in order.
    pub commits: Vec<Commit>,
    /// Every push, in order.
    pub pushes: Vec<Push>,
    /// The pull requests that it opened or worked on.
    pub pull_requests: Vec<PullRequest>,
    /// The text of the last accepted plan, or of the proposed one that it ends on.
    pub plan: Option<String>,
    /// The agent's to-do list as it stood at the end.
    pub todos: Vec<Todo>,
    /// The agent's questions that the user answered.
    pub decisions: Vec<AnsweredQuestion>,
    /// What the agent said between its calls, where that gives a finding or a reason.
    pub remarks: Vec<String>,
    /// The summary that its last compaction left.
    pub compaction_summary: Option<String>,
    /// The tokens that it used.
    pub usage: UsageTotal,
    /// The agent's last answer.
    pub final_answer: Option<String>,
    /// Set if its events up to this time were pruned. The facts up to then are those that were kept for its note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pruned_through: Option<Timestamp>,
}

/// A tool call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The harness's id for it.
    pub id: Option<String>,
    /// The tool.
    pub name: String,
    /// The path, command line, pattern, URL or task.
    pub target: Option<String>,
    /// Whether it worked, if that is known.
    pub ok: Option<bool>,
    /// How it ended.
    pub outcome: Outcome,
}

/// A run of a test suite.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TestRun {
    /// The command line.
    pub command: String,
    /// Whether the tests passed, if that is known.
    pub ok: Option<bool>,
}

/// A commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Commit {
    /// Its hash, if git printed one.
    pub sha: Option<String>,
    /// The first line of its message.
    pub subject: String,
}

/// A push.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Push {
    /// The branch that received it, if git printed that.
    pub branch: Option<String>,
}

/// A pull request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PullRequest {
    /// Its address.
    pub url: String,
}

/// A question of the agent's, and what the user decided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AnsweredQuestion {
    /// What was asked.
    pub question: String,
    /// What the user chose or typed.
    pub answer: String,
}

impl Facts {
    pub(crate) fn of(session: &Session, info: SessionInfo, pruned_through: Option<Timestamp>) -> Self {
        let call = |call: &projector::Call| Call {
            id: call.id.clone(),
            name: call.name.clone(),
            target: call.target.clone(),
            ok: call.outcome.ok(),
            outcome: call.outcome,
        };
        let decision =
            |(question, answer): (&str, &str)| AnsweredQuestion { question: question.into(), answer: answer.into() };
        Self {
            session: info,
            prompts: session.prompts().map(|prompt| prompt.text.clone()).collect(),
            tool_calls: session.calls().map(call).collect(),
            files_changed: session.files_changed().into_iter().map(str::to_owned).collect(),
            test_runs: session
                .test_runs()
                .map(|run| TestRun { command: run.command.clone(), ok: run.outcome.ok() })
                .collect(),
            commits: session.commits().map(|it| Commit { sha: it.sha.clone(), subject: it.subject.clone() }).collect(),
            pushes: session.pushes().map(|push| Push { branch: push.branch.clone() }).collect(),
            pull_requests: session.pull_requests.iter().map(|it| PullRequest { url: it.url.clone() }).collect(),
            plan: session.plan().map(|plan| plan.text.clone()).filter(|text| !text.is_empty()),
            todos: session.todos.clone(),
            decisions: session.answered_questions().map(decision).collect(),
            remarks: session.turns.iter().flat_map(|turn| &turn.remarks).map(|remark| remark.text.clone()).collect(),
            compaction_summary: session.summary().map(|summary| summary.text.clone()),
            usage: session.total_usage(),
            final_answer: session.final_answer().map(str::to_owned),
            pruned_through,
        }
    }
}
