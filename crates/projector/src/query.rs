//! The questions that a [`Session`] answers about itself.

use std::borrow::Cow;

use envelope::{Action, PlanStatus, TodoStatus};

use crate::derive::{from_folder, is_command, plan_heading};
use crate::{Answer, Call, Commit, Correction, Edit, Ending, Plan, Prompt, Push, Remark, Session, TestRun, Todo, Turn};

impl Session {
    /// Whether nothing happened in it, so that it needs no note.
    pub fn is_empty(&self) -> bool {
        self.turns.is_empty()
    }

    /// The user's prompts, in order.
    pub fn prompts(&self) -> impl DoubleEndedIterator<Item = &Prompt> {
        self.turns.iter().flat_map(|turn| &turn.prompts)
    }

    /// Its calls, in order.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = &Call> {
        self.turns.iter().flat_map(|turn| &turn.calls)
    }

    /// Its test runs, in order.
    pub fn test_runs(&self) -> impl DoubleEndedIterator<Item = &TestRun> {
        self.turns.iter().flat_map(|turn| &turn.test_runs)
    }

    /// Its commits, in order.
    pub fn commits(&self) -> impl DoubleEndedIterator<Item = &Commit> {
        self.turns.iter().flat_map(|turn| &turn.commits)
    }

    /// Its pushes, in order.
    pub fn pushes(&self) -> impl DoubleEndedIterator<Item = &Push> {
        self.turns.iter().flat_map(|turn| &turn.pushes)
    }

    /// The corrections that the user gave, in order.
    pub fn corrections(&self) -> impl DoubleEndedIterator<Item = &Correction> {
        self.turns.iter().flat_map(|turn| &turn.corrections)
    }

    /// The agent's questions that the user answered, each with the answer.
    pub fn answered_questions(&self) -> impl Iterator<Item = (&str, &str)> {
        let decided = self.kept_turns().flat_map(|turn| &turn.questions).filter(|asked| asked.is_decided);
        decided.filter_map(|asked| Some((asked.text.as_deref().unwrap_or_default(), asked.reply.as_deref()?)))
    }

    /// The files that it changed, sorted, each once. A move changes both names.
    pub fn files_changed(&self) -> Vec<&str> {
        let mut files: Vec<&str> = self.turns.iter().flat_map(|turn| &turn.edits).flat_map(Edit::paths).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    /// The last answer that was not undone, even if a later request got none.
    pub fn final_answer(&self) -> Option<&str> {
        let last = self.telling_turns().rev().find_map(Turn::answer);
        last.map(|answer| answer.text.as_str()).filter(|text| !text.is_empty())
    }

    /// The last accepted plan, unless the session ends on one that awaits an answer. With none accepted, it is the
    /// last that was proposed.
    pub fn plan(&self) -> Option<&Plan> {
        let last = |status| self.plans().rfind(|plan| plan.status == status);
        let pending = self.closing_plan().filter(|plan| plan.status == PlanStatus::Proposed);
        pending.or_else(|| last(PlanStatus::Accepted)).or(self.closing_plan()).or_else(|| last(PlanStatus::Proposed))
    }

    /// The to-dos that are not completed.
    pub fn open_todos(&self) -> impl Iterator<Item = &Todo> {
        self.todos.iter().filter(|todo| todo.status != TodoStatus::Completed)
    }

    /// The summary that its last compaction left.
    pub fn summary(&self) -> Option<&Remark> {
        self.turns.iter().rev().find_map(|turn| turn.summary.as_ref())
    }

    /// A call's target. A command comes with the `cd` that it needs in the session's folder.
    pub fn shown_target<'a>(&self, call: &'a Call) -> Option<Cow<'a, str>> {
        let (target, home) = (call.target.as_deref()?, self.cwd.as_ref().map(|cwd| cwd.as_str()));
        Some(from_folder(home, call.folder.as_deref().filter(|_| call.action == Action::Command), target))
    }

    /// Adds what happened later in the same session, which was projected on its own.
    pub fn append(&mut self, later: Self) {
        self.proposals.extend(later.proposals.iter().cloned());
        if later.is_empty() {
            return;
        }
        if later.commits().next().is_some() {
            self.uncommitted.clear();
        }
        // What git said was matched only against the later files.
        let is_all_committed = self.uncommitted.is_empty();
        self.edited_since_test =
            later.edited_since_test || (self.edited_since_test && later.test_runs().next().is_none());
        self.uncommitted.extend(later.uncommitted);
        self.uncommitted.sort_unstable();
        self.uncommitted.dedup();
        self.branch = later.branch.or(self.branch.take());
        self.left_branch = later.left_branch.or(self.left_branch.take());
        self.last_active = later.last_active;
        self.tree = later.tree.filter(|_| is_all_committed);
        if !later.todos.is_empty() {
            self.todos = later.todos;
        }
        self.pull_requests.retain(|known| later.pull_requests.iter().all(|new| new.url != known.url));
        self.pull_requests.extend(later.pull_requests);
        self.usage.extend(later.usage);
        self.heads.extend(later.heads);
        self.turns.extend(later.turns);
    }

    pub(crate) fn kept_turns(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.turns.iter().filter(|turn| !turn.is_reverted())
    }

    /// The kept turns, without those in which another agent or a schedule woke a user's session and nothing changed.
    pub(crate) fn telling_turns(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        let is_users = self.is_users();
        self.kept_turns().filter(move |turn| !(is_users && turn.is_idle()))
    }

    /// Whether the user asked for anything in it, if only by accepting a plan.
    pub(crate) fn is_users(&self) -> bool {
        self.turns.iter().any(|turn| !turn.prompts.is_empty() || turn.opening_plan().is_some())
    }

    pub(crate) fn plans(&self) -> impl DoubleEndedIterator<Item = &Plan> {
        self.kept_turns().flat_map(|turn| &turn.plans)
    }

    pub(crate) fn closing_plan(&self) -> Option<&Plan> {
        self.telling_turns().next_back()?.closing_plan()
    }

    /// What was asked, in order, without what was undone or typed into a dialog. An agent's requests count only where
    /// the user made none.
    pub(crate) fn requests(&self) -> impl DoubleEndedIterator<Item = Cow<'_, str>> {
        let is_users = self.is_users();
        self.kept_turns().flat_map(move |turn| {
            let typed = turn.prompts.iter().filter(|said| !said.reverted && said.dialog.is_none());
            let typed = typed.filter(|said| !(said.mid_turn && is_command(&said.text)));
            let handed = match &turn.handoff {
                Some(handoff) if turn.is_from_agent() => (!is_users).then(|| handoff.text.as_str().into()),
                planned => planned.as_ref().and_then(|_| turn.request()),
            };
            handed.into_iter().chain(typed.map(|said| said.text.as_str().into()))
        })
    }
}

impl Turn {
    /// Whether the user later went back to before it.
    pub fn is_reverted(&self) -> bool {
        self.handoff.is_none() && self.prompts.first().is_some_and(|prompt| prompt.reverted)
    }

    /// What it was asked to do, by the user or by an agent.
    pub fn request(&self) -> Option<Cow<'_, str>> {
        let Some(handoff) = &self.handoff else { return self.prompts.first().map(|said| said.text.as_str().into()) };
        Some(match self.opening_plan().map(|plan| plan_heading(&plan.text)) {
            Some(Some(heading)) => format!("Carry out the plan: {heading}").into(),
            Some(None) => "Carry out the plan".into(),
            None => format!("From an agent: {}", handoff.text).into(),
        })
    }

    /// The answer that stands.
    pub fn answer(&self) -> Option<&Answer> {
        self.answers.iter().rfind(|answer| !answer.is_aside)
    }

    /// Whether the user's last words in it came to no answer.
    pub(crate) fn is_unanswered(&self) -> bool {
        let is_last = |answer: &Answer| self.prompts.last().is_none_or(|said| said.ts <= answer.ts);
        self.ending != Ending::Answered && !self.answer().is_some_and(is_last)
    }

    /// Whether another agent or a schedule began it, and nothing changed.
    pub(crate) fn is_idle(&self) -> bool {
        self.is_from_agent() && self.prompts.is_empty() && self.edits.is_empty() && self.commits.is_empty()
    }

    pub(crate) fn is_from_agent(&self) -> bool {
        self.handoff.is_some() && self.opening_plan().is_none()
    }

    /// The accepted plan that it was handed.
    pub(crate) fn opening_plan(&self) -> Option<&Plan> {
        let handoff = self.handoff.as_ref()?;
        self.plans.first().filter(|plan| plan.status == PlanStatus::Accepted && plan.ts <= handoff.ts)
    }

    /// The plan that is its answer.
    pub(crate) fn closing_plan(&self) -> Option<&Plan> {
        self.plans.last().filter(|plan| self.answer().is_some_and(|answer| answer.key == plan.key))
    }
}

impl Edit {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.path.as_str()).chain(self.moved_to.as_deref())
    }
}
