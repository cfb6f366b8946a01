//! A session as it happened: each thing once, in order, with the key that cites it.

use camino::Utf8PathBuf;
use envelope::{
    Action, Change, Dialog, Fingerprints, Key, MemoryDecision, MemoryProposal, Outcome, PlanStatus, StartedBy,
    Timestamp, TodoStatus,
};
use serde::{Deserialize, Serialize};

use crate::candidate::Recorded;
use crate::checkpoint::Settled;
use crate::{Place, Usage};

/// One conversation with an agent. Its texts are [neutralised](crate::neutralise); its names and folders are as given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Session {
    /// The harness or producer.
    pub source: String,
    /// The source's own id for it.
    pub id: String,
    /// The project that it began in.
    pub place: Place,
    /// The folder that it began in.
    pub cwd: Option<Utf8PathBuf>,
    /// The branch that it was last on.
    pub branch: Option<String>,
    /// The last other branch that it was on, apart from `main` and its like, and when it was last seen there.
    #[serde(skip)]
    pub left_branch: Option<(String, Timestamp)>,
    /// When it began. A fork begins with the first event of its own.
    pub started: Timestamp,
    /// When something was last asked, said or done.
    pub last_active: Timestamp,
    /// Who started it.
    pub started_by: StartedBy,
    /// The name that it was given, or else its plan's heading, or else one made from its prompts.
    pub title: String,
    /// The id of the session whose history it goes on from.
    pub forked_from: Option<String>,
    /// Its turns.
    pub turns: Vec<Turn>,
    /// The agent's to-do list as it stood at the end.
    pub todos: Vec<Todo>,
    /// The pull requests that it opened or worked on, each once.
    pub pull_requests: Vec<PullRequest>,
    /// The tokens that it used.
    pub usage: Vec<Usage>,
    /// Those of its files that are not committed, sorted: by git's word if `tree` has it, and else by its calls.
    pub uncommitted: Vec<String>,
    /// What git said of the work tree after its last call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<TreeState>,
    /// Whether a file other than documentation changed after its last test run.
    pub edited_since_test: bool,
    /// The commits that `HEAD` was seen to move to on one branch, whoever made them. One that only hooks saw has no
    /// subject, and the time of the last hook before the move.
    pub heads: Vec<Commit>,
    /// The memories that were proposed in it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<Recorded<MemoryProposal>>,
    /// The decisions on memories, which only hooktrail's own logs hold.
    #[serde(skip)]
    pub decisions: Vec<Recorded<MemoryDecision>>,
    /// The key of its first event.
    pub key: Key,
    #[serde(skip)]
    pub(crate) settled: Settled,
}

/// A request and all that followed it, up to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    /// When it began.
    pub started: Timestamp,
    /// The request, if it was an agent's and not the user's.
    pub handoff: Option<Remark>,
    /// The user's request, if it was recorded, then whatever they typed while the agent worked.
    pub prompts: Vec<Prompt>,
    /// The plans that were proposed or accepted.
    pub plans: Vec<Plan>,
    /// What the agent said between its calls, where that gives a finding or a reason.
    pub remarks: Vec<Remark>,
    /// The calls of the agent and its subagents.
    pub calls: Vec<Call>,
    /// The changes to files, one for each file of each call.
    pub edits: Vec<Edit>,
    /// The changes during or after it that are not known to be the agent's.
    pub other_edits: Vec<OtherEdit>,
    /// The test runs.
    pub test_runs: Vec<TestRun>,
    /// The commits.
    pub commits: Vec<Commit>,
    /// The pushes.
    pub pushes: Vec<Push>,
    /// The corrections.
    pub corrections: Vec<Correction>,
    /// The subagents that began.
    pub subagents: Vec<Subagent>,
    /// What tools asked the user.
    pub questions: Vec<Question>,
    /// The answers. There are several when background work woke the agent again.
    pub answers: Vec<Answer>,
    /// Whether the conversation was compacted during or after it.
    pub compacted: bool,
    /// The summary that its last compaction left.
    pub summary: Option<Remark>,
    /// How it ended.
    pub ending: Ending,
    /// The error that ended it.
    pub error: Option<String>,
}

/// How a turn ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// No end was recorded: it is still running, or was killed.
    #[default]
    Open,
    /// The agent finished.
    Answered,
    /// The user stopped it.
    Interrupted,
    /// The model or the harness failed.
    Failed,
}

/// Something that the user typed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prompt {
    /// The text, which is empty where it was not stored.
    pub text: String,
    /// Its citation.
    pub key: Key,
    /// When it was sent.
    pub ts: Timestamp,
    /// Whether the user later went back to before it.
    pub reverted: bool,
    /// Whether it was typed while the agent was working.
    pub mid_turn: bool,
    /// The dialog that it was typed into.
    pub dialog: Option<Dialog>,
}

/// Something that an agent wrote, other than an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Remark {
    /// The text, which is empty where it was not stored.
    pub text: String,
    /// Its citation.
    pub key: Key,
    /// When it was written.
    pub ts: Timestamp,
}

/// A plan that the agent put to the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// The text, which is empty where it was not stored.
    pub text: String,
    /// What the user made of it.
    pub status: PlanStatus,
    /// The id of the call that proposed it.
    pub call: Option<String>,
    /// Its citation, which it shares with the answer if its turn ends on it.
    pub key: Key,
    /// When it was proposed.
    pub ts: Timestamp,
}

/// An item of the agent's to-do list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Todo {
    /// What is to be done.
    pub text: String,
    /// How far it has come.
    pub status: TodoStatus,
}

/// A reply that ended the agent's work on a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    /// The text, which is empty where it was not stored.
    pub text: String,
    /// Its citation.
    pub key: Key,
    /// When it was given.
    pub ts: Timestamp,
    /// Whether it only acknowledges a notification, so that an earlier answer still stands.
    pub is_aside: bool,
}

/// A tool call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Call {
    /// The source's own id for it.
    pub id: Option<String>,
    /// The source's own name for the tool, or `tool`.
    pub name: String,
    /// What it does.
    pub action: Action,
    /// What it is applied to. A file in the work tree is relative to it.
    pub target: Option<String>,
    /// The folder that a command started in, if that is not the session's.
    pub folder: Option<String>,
    /// Why the agent said that it made the call.
    pub reason: Option<String>,
    /// How it ended.
    pub outcome: Outcome,
    /// A command's exit status.
    pub exit_code: Option<i64>,
    /// What was stored of its output.
    pub output: Option<String>,
    /// The id of the subagent that made it.
    pub agent: Option<String>,
    /// Its citation, which the edits, test runs and commits derived from it share.
    pub key: Key,
    /// When it was made.
    pub ts: Timestamp,
}

/// A change to one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edit {
    /// The file: relative to the work tree, or absolute if it is outside.
    pub path: String,
    /// Its new name, if it was moved.
    pub moved_to: Option<String>,
    /// What happened to it.
    pub change: Change,
    /// Lines added.
    pub added: Option<u32>,
    /// Lines removed.
    pub removed: Option<u32>,
    /// Which lines, if that is known.
    #[serde(skip)]
    pub fingerprints: Option<Fingerprints>,
    /// Its citation.
    pub key: Key,
    /// When it was made.
    pub ts: Timestamp,
}

/// A change that was found in the work tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OtherEdit {
    /// The change.
    pub edit: Edit,
    /// What is known of who made it.
    pub author: OtherAuthor,
}

/// Who made a change that is not known to be the agent's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OtherAuthor {
    /// The person, since it was made between turns.
    Person,
    /// It was made during the turn, while none of the agent's calls ran.
    Unknown,
    /// This session or another that worked in the same tree.
    Shared,
}

impl OtherAuthor {
    /// The words that follow a change to say whose it is.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Person => "by the person, after this turn",
            Self::Unknown => "outside the agent's calls, so the author is not known",
            Self::Shared => "while another session worked in this tree, so the author is not known",
        }
    }
}

/// What git said of a work tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TreeState {
    /// The commit that was checked out.
    pub head: Option<String>,
    /// How many of its commits no remote had, if there is a remote.
    pub unpushed: Option<u32>,
    /// Why it is not known what changed and what is uncommitted.
    pub failure: Option<String>,
}

/// A run of a test suite.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestRun {
    /// The whole command line.
    pub command: String,
    /// The part of the line that runs the tests, as it can be pasted in the session's folder.
    pub runner: String,
    /// How it ended.
    pub outcome: Outcome,
    /// The runner's own summary.
    pub summary: Option<String>,
    /// The first error of a run that failed.
    pub error: Option<String>,
    /// The id of the call that ran it.
    pub call: Option<String>,
    /// Its citation.
    pub key: Key,
    /// When it began.
    pub ts: Timestamp,
}

/// A commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Commit {
    /// Its hash, if git printed one.
    pub sha: Option<String>,
    /// The first line of its message, which is empty where it was not stored.
    pub subject: String,
    /// Whether it says nothing of where the work stands, because it was reset or is in another repository.
    #[serde(default)]
    pub is_aside: bool,
    /// Its citation.
    pub key: Key,
    /// When it was made.
    pub ts: Timestamp,
}

/// A push.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Push {
    /// The branch that received it, if git printed that.
    pub branch: Option<String>,
    /// Its citation.
    pub key: Key,
    /// When it was made.
    pub ts: Timestamp,
}

/// A pull request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PullRequest {
    /// Its address.
    pub url: String,
    /// Its citation.
    pub key: Key,
    /// When it was first named.
    pub ts: Timestamp,
}

/// The user told the agent that it had done something wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Correction {
    /// What they said, which is empty where it was not stored.
    pub text: String,
    /// The word that marks it as a correction.
    pub keyword: Option<String>,
    /// Its citation.
    pub key: Key,
}

/// An agent that was handed a part of the work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subagent {
    /// The id that its calls carry.
    pub id: Option<String>,
    /// Its type or name.
    pub role: Option<String>,
    /// What it was asked to do.
    pub task: Option<String>,
    /// What it reported.
    pub report: Option<String>,
    /// Its citation.
    pub key: Key,
}

/// Something that a tool asked the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Question {
    /// What was asked.
    pub text: Option<String>,
    /// What the user chose, or else whether they accepted, declined or cancelled.
    pub reply: Option<String>,
    /// Whether `reply` is what they chose.
    pub is_decided: bool,
    /// Its citation.
    pub key: Key,
}
