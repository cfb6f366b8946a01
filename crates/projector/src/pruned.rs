//! The form in which a pruned session is stored.
//!
//! Its events are gone, so this is all there is of it, and every later release must read it. A field here is never
//! renamed, removed or given another type, and a new one needs a default. The conversions name every field of
//! [`Session`], so a change there does not compile until it has a place here.

use camino::Utf8PathBuf;
use envelope::{
    Action, Change, Dialog, Fingerprints, Key, MemoryProposal, Outcome, PlanStatus, StartedBy, Timestamp, TodoStatus,
};
use serde::{Deserialize, Serialize};

use crate::candidate::Recorded;
use crate::{
    Answer, Call, Commit, Correction, Edit, Ending, OtherAuthor, OtherEdit, Place, Plan, Prompt, PullRequest, Push,
    Question, Remark, Session, Subagent, TestRun, Todo, Tokens, TreeState, Turn, Usage,
};

/// Converts between a type and its stored form.
trait Convert<T> {
    fn convert(self) -> T;
}

impl<A: Convert<B>, B> Convert<Vec<B>> for Vec<A> {
    fn convert(self) -> Vec<B> {
        self.into_iter().map(A::convert).collect()
    }
}

impl<A: Convert<B>, B> Convert<Option<B>> for Option<A> {
    fn convert(self) -> Option<B> {
        self.map(A::convert)
    }
}

macro_rules! stored_as_is {
    ($($type:ty),*) => {$(
        impl Convert<$type> for $type {
            fn convert(self) -> Self {
                self
            }
        }
    )*};
}

/// Declares the stored form of a struct. The fields under `added` are absent from older files.
macro_rules! stored {
    (
        $(#[$meta:meta])* $vis:vis $name:ident for $live:ident { $($field:ident: $type:ty,)* }
        $(added { $($added:ident: $added_type:ty,)* })?
        $(dropped { $($dropped:ident,)* })?
    ) => {
        $(#[$meta])*
        #[derive(Debug, Serialize, Deserialize)]
        $vis struct $name {
            $($field: $type,)*
            $($(#[serde(default)] $added: $added_type,)*)?
        }

        impl Convert<$name> for $live {
            fn convert(self) -> $name {
                let $live { $($field,)* $($($added,)*)? $($($dropped: _,)*)? } = self;
                $name { $($field: $field.convert(),)* $($($added: $added.convert(),)*)? }
            }
        }

        impl Convert<$live> for $name {
            fn convert(self) -> $live {
                let $name { $($field,)* $($($added,)*)? } = self;
                $live {
                    $($field: $field.convert(),)*
                    $($($added: $added.convert(),)*)?
                    $($($dropped: Default::default(),)*)?
                }
            }
        }
    };
}

stored_as_is!(bool, i64, u32, String, Utf8PathBuf, Timestamp, Key, Action, Change, Outcome, Ending, Place);
stored_as_is!(u64, Dialog, PlanStatus, StartedBy, TodoStatus, Tokens, Recorded<MemoryProposal>);
stored_as_is!((String, Timestamp));
stored_as_is!(Fingerprints, OtherAuthor);

stored! {
    /// A [`Session`] as it is stored once its events have been pruned.
    pub PrunedSession for Session {
        source: String,
        id: String,
        place: Place,
        cwd: Option<Utf8PathBuf>,
        branch: Option<String>,
        started: Timestamp,
        last_active: Timestamp,
        title: String,
        forked_from: Option<String>,
        turns: Vec<PrunedTurn>,
        uncommitted: Vec<String>,
        edited_since_test: bool,
        key: Key,
    }
    added {
        heads: Vec<PrunedCommit>,
        proposals: Vec<Recorded<MemoryProposal>>,
        started_by: StartedBy,
        todos: Vec<PrunedTodo>,
        pull_requests: Vec<PrunedPullRequest>,
        usage: Vec<PrunedUsage>,
        tree: Option<PrunedTreeState>,
        left_branch: Option<(String, Timestamp)>,
    }
    dropped {
        decisions,
        settled,
    }
}

impl From<Session> for PrunedSession {
    fn from(session: Session) -> Self {
        session.convert()
    }
}

impl PrunedSession {
    /// The session that it stands for.
    pub fn into_session(self) -> Session {
        self.convert()
    }
}

stored! {
    PrunedTurn for Turn {
        started: Timestamp,
        prompts: Vec<PrunedPrompt>,
        calls: Vec<PrunedCall>,
        edits: Vec<PrunedEdit>,
        test_runs: Vec<PrunedTestRun>,
        commits: Vec<PrunedCommit>,
        corrections: Vec<PrunedCorrection>,
        subagents: Vec<PrunedSubagent>,
        questions: Vec<PrunedQuestion>,
        answers: Vec<PrunedAnswer>,
        compacted: bool,
        ending: Ending,
        error: Option<String>,
    }
    added {
        handoff: Option<PrunedRemark>,
        plans: Vec<PrunedPlan>,
        remarks: Vec<PrunedRemark>,
        pushes: Vec<PrunedPush>,
        summary: Option<PrunedRemark>,
        other_edits: Vec<PrunedOtherEdit>,
    }
}

stored! {
    PrunedPrompt for Prompt { text: String, key: Key, ts: Timestamp, reverted: bool, mid_turn: bool, }
    added { dialog: Option<Dialog>, }
}

stored! {
    PrunedAnswer for Answer { text: String, key: Key, ts: Timestamp, }
    added { is_aside: bool, }
}

stored! {
    PrunedCall for Call {
        id: Option<String>,
        name: String,
        action: Action,
        target: Option<String>,
        reason: Option<String>,
        outcome: Outcome,
        exit_code: Option<i64>,
        output: Option<String>,
        agent: Option<String>,
        key: Key,
        ts: Timestamp,
    }
    added {
        folder: Option<String>,
    }
}

stored! {
    PrunedEdit for Edit {
        path: String,
        moved_to: Option<String>,
        change: Change,
        added: Option<u32>,
        removed: Option<u32>,
        key: Key,
        ts: Timestamp,
    }
    added {
        fingerprints: Option<Fingerprints>,
    }
}

stored! {
    PrunedOtherEdit for OtherEdit { edit: PrunedEdit, author: OtherAuthor, }
}

stored! {
    PrunedTreeState for TreeState { head: Option<String>, unpushed: Option<u32>, failure: Option<String>, }
}

stored! {
    PrunedTestRun for TestRun {
        command: String,
        runner: String,
        outcome: Outcome,
        summary: Option<String>,
        error: Option<String>,
        call: Option<String>,
        key: Key,
        ts: Timestamp,
    }
}

stored! {
    PrunedCommit for Commit { sha: Option<String>, subject: String, key: Key, ts: Timestamp, }
    added { is_aside: bool, }
}

stored! {
    PrunedCorrection for Correction { text: String, keyword: Option<String>, key: Key, }
}

stored! {
    PrunedSubagent for Subagent {
        id: Option<String>,
        role: Option<String>,
        task: Option<String>,
        report: Option<String>,
        key: Key,
    }
}

stored! {
    PrunedQuestion for Question { text: Option<String>, reply: Option<String>, key: Key, }
    added { is_decided: bool, }
}

stored! {
    PrunedRemark for Remark { text: String, key: Key, ts: Timestamp, }
}

stored! {
    PrunedPlan for Plan { text: String, status: PlanStatus, call: Option<String>, key: Key, ts: Timestamp, }
}

stored! {
    PrunedTodo for Todo { text: String, status: TodoStatus, }
}

stored! {
    PrunedPush for Push { branch: Option<String>, key: Key, ts: Timestamp, }
}

stored! {
    PrunedPullRequest for PullRequest { url: String, key: Key, ts: Timestamp, }
}

stored! {
    PrunedUsage for Usage {
        ts: Timestamp,
        model: Option<String>,
        by_subagents: bool,
        tokens: Tokens,
        cost_micro_usd: Option<u64>,
    }
}
