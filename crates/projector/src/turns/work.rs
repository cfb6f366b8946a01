//! Adds calls to a turn, with the edits, test runs, commits and pushes that follow from them.

use std::mem::take;

use envelope::{Action, FileChange, Key, Outcome, Timestamp};

use super::{Run, Turns, owned};
use crate::derive::{self, Git, Line};
use crate::header::Header;
use crate::observe::{Context, Fact, Stated, Tool};
use crate::text::neutralised;
use crate::{Call, Commit, Correction, Edit, Ending, Push, TestRun, path};

/// Files whose change leaves a test result standing.
const PROSE: [&str; 3] = [".md", ".rst", ".adoc"];

impl Turns {
    pub(super) fn add_call(&mut self, header: &Header, tool: Tool, context: &Context, key: Key, ts: Timestamp) {
        if context.agent.is_none() {
            take(&mut self.undecided).into_iter().for_each(|remark| self.add_remark(remark, None));
            self.turn.ending = Ending::Open;
            self.ends_on_plan &= self.turn.plans.last().is_some_and(|plan| plan.call.as_deref() == tool.id.as_deref());
        }
        let intention = self.intentions.remove(&context.agent);
        let names_file = |target: &str| matches!(tool.action, Action::Read | Action::Edit) && path::is_absolute(target);
        let folder = context.cwd.as_ref().filter(|_| tool.action == Action::Command && context.cwd != header.cwd);
        let mut call = Call {
            id: tool.id.map(Into::into),
            name: tool.name.as_deref().unwrap_or("tool").into(),
            action: tool.action,
            target: tool.target.map(|to| if names_file(&to) { header.locate(context, &to) } else { to.into() }),
            folder: folder.map(|folder| neutralised(folder.to_string())),
            reason: tool.reason.map(Into::into).or(intention),
            outcome: tool.outcome,
            exit_code: tool.exit_code,
            output: tool.output.map(Into::into),
            agent: context.agent.clone(),
            key,
            ts,
        };
        // An outline tells no outcomes, and nearly every edit works or is made again.
        let is_presumed = call.outcome == Outcome::Unknown && call.action == Action::Edit && context.is_outline();
        if is_presumed || (call.outcome == Outcome::Succeeded && call.action != Action::Other) {
            tool.changes.into_iter().for_each(|change| self.add_edit(edit(header, change, context, key, ts), context));
        }
        let home = header.cwd.as_ref().map(|cwd| cwd.as_str());
        let line = derive::command_line(&call).map(|text| Line::new(text, home, call.folder.as_deref()));
        let mut brings_changes = false;
        self.opened.extend(derive::pull_request(&call, line.as_ref()));
        if let Some(line) = line {
            derive::test_run(&call, &line, self.last_test.as_ref()).into_iter().for_each(|run| self.add_test_run(run));
            let is_inside = |folder: &str| !path::is_absolute(&header.locate(context, &format!("{folder}/x")));
            let git = Git::of(&call, &line, is_inside, self.works_inside);
            brings_changes = git.brings_changes;
            if git.undoes_commit {
                self.undo_commit();
            }
            if git.may_have_committed {
                self.uncommitted.clear();
            }
            git.commits.into_iter().for_each(|commit| self.add_commit(commit));
            self.turn.pushes.extend(git.pushes);
            if derive::found_nothing(&call, &line) {
                call.outcome = Outcome::Succeeded;
            }
        }
        if call.action == Action::Command && call.target.is_none() && call.outcome.ok() != Some(false) {
            self.doubt_state(&call);
        }
        if call.action == Action::Command {
            self.ran_outside_repository = context.plain_folder.is_some();
        }
        if can_write(&call) {
            // Where only its end was seen, it began some time after the last thing that was.
            let began = tool.began.or(self.span.map(|(_, last)| last)).map_or(ts, |began| began.min(ts));
            let ended = tool.ended.unwrap_or(began);
            self.watch.last_began = self.watch.last_began.max(Some(began));
            self.runs.push(Run { turn: self.turns.len(), call: self.turn.calls.len(), began, ended, brings_changes });
        }
        self.turn.calls.push(call);
    }

    fn undo_commit(&mut self) {
        let stands = |commit: &Commit| !commit.is_aside;
        let earlier = || self.turns.iter().rposition(|turn| turn.commits.iter().any(stands));
        let Some(number) = self.turn.commits.iter().any(stands).then_some(self.turns.len()).or_else(earlier) else {
            return;
        };
        self.reach.change(number);
        let commits = &mut self.turns.get_mut(number).unwrap_or(&mut self.turn).commits;
        commits.iter_mut().rfind(|commit| stands(commit)).into_iter().for_each(|commit| commit.is_aside = true);
    }

    /// A command that is not known may have committed the changes, and may have run the failing tests again.
    fn doubt_state(&mut self, call: &Call) {
        self.uncommitted.clear();
        if self.last_test.as_ref().is_some_and(|run| run.outcome == Outcome::Failed) {
            let (command, runner, summary, error) = Default::default();
            let (outcome, key, ts) = (Outcome::Unknown, call.key, call.ts);
            self.add_test_run(TestRun { command, runner, outcome, summary, error, call: call.id.clone(), key, ts });
        }
    }

    /// A producer's word replaces what was derived from the call or prompt that it names.
    pub(super) fn add_stated(
        &mut self,
        header: &Header,
        Stated { causes, fact }: Stated,
        context: &Context,
        key: Key,
        ts: Timestamp,
    ) {
        let cause = derive::cause(&self.turn, &causes);
        match fact {
            Fact::File(change) => {
                let edit = edit(header, change, context, key, ts);
                remove_derived(&mut self.turn.edits, |old| Some(old.key) == cause && old.path == edit.path);
                self.add_edit(edit, context);
            }
            Fact::Test(run) => {
                let command = neutralised(run.command);
                let (runner, summary) = (command.clone(), owned(run.summary));
                remove_derived(&mut self.turn.test_runs, |old| Some(old.key) == cause);
                let outcome = run.outcome;
                self.add_test_run(TestRun { command, runner, outcome, summary, error: None, call: None, key, ts });
            }
            Fact::Commit(commit) => {
                let commit =
                    Commit { sha: owned(commit.sha), subject: neutralised(commit.subject), is_aside: false, key, ts };
                remove_derived(&mut self.turn.commits, |old| Some(old.key) == cause || old.is(&commit));
                self.add_commit(commit);
            }
            Fact::Push(push) => {
                remove_derived(&mut self.turn.pushes, |old| Some(old.key) == cause);
                self.turn.pushes.push(Push { branch: owned(push.branch), key, ts });
            }
            Fact::Correction(said) => {
                let (text, corrections) = (neutralised(said.text), &mut self.turn.corrections);
                remove_derived(corrections, |old| Some(old.key) == cause || (!text.is_empty() && old.text == text));
                corrections.push(Correction { text, keyword: owned(said.keyword), key });
            }
        }
    }

    fn add_edit(&mut self, edit: Edit, context: &Context) {
        // No commit could hold a file outside the work tree, or in a folder that is in no repository.
        for file in edit.paths().filter(|file| is_inside(file)) {
            self.uncommitted.extend(context.plain_folder.is_none().then(|| (file.into(), edit.ts)));
            self.works_inside = true;
        }
        self.edited_since_test |= outdates_tests(&edit);
        self.is_notified = false;
        self.turn.edits.push(edit);
    }

    fn add_test_run(&mut self, run: TestRun) {
        (self.edited_since_test, self.last_test) = (false, Some(run.clone()));
        self.turn.test_runs.push(run);
    }

    fn add_commit(&mut self, commit: Commit) {
        self.uncommitted.retain(|_, _| commit.is_aside);
        self.is_notified = false;
        self.turn.commits.push(commit);
    }
}

fn can_write(call: &Call) -> bool {
    let has_run = !matches!(call.outcome, Outcome::Denied | Outcome::Invalid);
    has_run
        && match call.action {
            Action::Read | Action::Search | Action::Web => false,
            Action::Other => !derive::is_bookkeeping(&call.name),
            _ => true,
        }
}

pub(super) fn is_inside(file: &str) -> bool {
    !path::is_absolute(file) && !file.starts_with("~/")
}

pub(super) fn outdates_tests(edit: &Edit) -> bool {
    edit.paths().any(|file| is_inside(file) && !PROSE.iter().any(|extension| file.ends_with(extension)))
}

pub(super) fn edit(header: &Header, change: FileChange, context: &Context, key: Key, ts: Timestamp) -> Edit {
    Edit {
        path: header.locate(context, change.path.as_str()),
        moved_to: change.moved_to.map(|to| header.locate(context, to.as_str())),
        change: change.change,
        added: change.added,
        removed: change.removed,
        fingerprints: change.fingerprints,
        key,
        ts,
    }
}

fn remove_derived<T>(facts: &mut Vec<T>, is_twin: impl Fn(&T) -> bool) {
    if let Some(back) = facts.iter().rev().take(derive::CAUSE_REACH).position(is_twin) {
        facts.remove(facts.len() - 1 - back);
    }
}
