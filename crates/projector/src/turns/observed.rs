//! Adds what git showed of the work tree. A change is the agent's only if one of its calls was running when it was made.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use envelope::{Action, Change, Fingerprints, Key, LineChange, ObservedChange, ObservedCommit, Timestamp, WorkTree};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::Turns;
use super::work::{edit, is_inside, outdates_tests};
use crate::header::Header;
use crate::observe::Context;
use crate::text::neutralised;
use crate::{Call, Commit, Edit, OtherAuthor, OtherEdit, TreeState, derive, path};

/// How long before a call is reported it may have written. Git's times, and some file systems', are whole seconds.
const SLACK: SignedDuration = SignedDuration::from_millis(200);

/// One observation of the work tree.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Observed {
    pub key: Key,
    pub ts: Timestamp,
    pub context: Arc<Context>,
    pub tree: WorkTree,
}

impl Observed {
    fn since(&self) -> Timestamp {
        self.tree.since.unwrap_or(self.ts)
    }

    /// Git is asked just after the hook, by when the next call may have begun.
    fn until(&self) -> Timestamp {
        self.tree.changes.iter().filter_map(|change| change.ts).fold(self.ts, Timestamp::max)
    }

    fn is_complete(&self) -> bool {
        self.tree.failure.is_none() && !self.tree.partial
    }

    /// One of the tree's files, as the session's edits name it.
    fn locate(&self, header: &Header, file: &str) -> String {
        header.locate(&self.context, &in_tree(self, file))
    }

    /// Whether an edit is a part of the change that was found.
    fn includes(&self, found: &Edit, edit: &Edit) -> bool {
        edit.ts >= self.since() && is_same_file(found, edit)
    }
}

/// The time in which a call could write files.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Run {
    pub turn: usize,
    /// Its place among the turn's calls.
    pub call: usize,
    pub began: Timestamp,
    /// When it returned. One that never did has no time, since the person may have worked on after it was killed.
    pub ended: Timestamp,
    /// Whether it can put lines that were written elsewhere into the tree, as `git stash pop` does.
    pub brings_changes: bool,
}

/// How far the observations of the tree have been followed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Watch {
    /// In order of time. Each waits for the end of the turn that it was made in.
    queued: VecDeque<Observed>,
    last: Option<Observed>,
    last_changed: BTreeMap<String, Option<Timestamp>>,
    /// The commits that no call made.
    by_others: Vec<Commit>,
    /// When the latest run began.
    pub last_began: Option<Timestamp>,
    /// When the last of the runs ended that a checkpoint left out.
    pub left_out_until: Option<Timestamp>,
}

impl Watch {
    pub(super) fn queue(&mut self, mut observed: Vec<Observed>) {
        observed.sort_by_key(|seen| (seen.ts, seen.key));
        self.queued.extend(observed);
    }
}

impl Turns {
    /// Adds what was observed before a turn that `begins` then, or else all the rest.
    pub(crate) fn add_observed(&mut self, header: &Header, begins: Option<Timestamp>) {
        while let Some(mut seen) = self.watch.queued.pop_front_if(|seen| begins.is_none_or(|at| seen.until() < at)) {
            let (since, until) = (seen.since(), seen.until());
            let runs = Vec::from_iter(self.runs.iter().filter(|run| run.began <= until && run.ended >= since).copied());
            runs.first().into_iter().for_each(|run| self.reach.change(run.turn));
            if Some(since) <= self.watch.left_out_until {
                self.reach.change(0);
            }
            for change in std::mem::take(&mut seen.tree.changes) {
                for file in [&change.file.path].into_iter().chain(&change.file.moved_to) {
                    self.watch.last_changed.insert(seen.locate(header, file.as_str()), change.ts.max(Some(seen.ts)));
                }
                self.add_change(header, &seen, &runs, change);
            }
            if seen.tree.in_turn && seen.is_complete() && is_inside(&seen.locate(header, "x")) {
                self.empty_idle_overwrites(&seen, &runs);
            }
            for commit in std::mem::take(&mut seen.tree.commits) {
                let by_other = self.add_observed_commit(&seen, &runs, commit);
                self.watch.by_others.extend(by_other);
            }
            self.watch.last = Some(seen);
        }
    }

    /// Returns the commits that no call made, and the last state of the tree.
    pub(crate) fn finish(&mut self, header: &Header) -> (Vec<Commit>, Option<TreeState>) {
        self.add_observed(header, None);
        self.turns.iter_mut().for_each(|turn| turn.edits.sort_by_key(|edit| edit.ts));
        let no_repository = || TreeState { head: None, unpushed: None, failure: Some("no git repository".into()) };
        let state = self.watch.last.take().and_then(|last| self.settle(header, last));
        (std::mem::take(&mut self.watch.by_others), state.or(self.ran_outside_repository.then(no_repository)))
    }

    fn add_change(&mut self, header: &Header, seen: &Observed, runs: &[Run], change: ObservedChange) {
        let ObservedChange { mut file, ts, .. } = change;
        file.path = in_tree(seen, file.path.as_str()).into();
        file.moved_to = file.moved_to.map(|to| in_tree(seen, to.as_str()).into());
        let mut found = edit(header, file, &seen.context, seen.key, ts.unwrap_or(seen.ts).min(seen.ts));
        // Between turns the person may have written in the file too.
        let in_turn = seen.tree.in_turn && ts.is_none_or(|ts| ts <= seen.ts);
        let has_other_lines = !in_turn || seen.tree.shared || runs.iter().any(|run| run.brings_changes);
        found.fingerprints.take_if(|_| has_other_lines);

        let mut writers = runs.iter().filter(|run| self.could_write(run, &found));
        let cause = match ts {
            Some(ts) => running_at(writers, ts),
            None => writers.rfind(|run| in_turn && run.began <= seen.ts).copied(),
        };
        let last_turn = || self.turns.iter().rposition(|turn| turn.started <= found.ts);
        let Some(turn) = cause.map(|run| run.turn).or_else(last_turn) else { return };
        let author = match (cause, seen.tree.shared) {
            (Some(cause), false) => return self.add_own_change(seen, runs, &cause, found),
            _ if in_turn && self.turns[turn].edits.iter().any(|edit| seen.includes(&found, edit)) => return,
            (Some(_), true) => OtherAuthor::Shared,
            (None, true) if self.any_command_names(runs, &found) => OtherAuthor::Shared,
            // It is the other session's or the person's, and no part of this session either way.
            (None, true) => return,
            (None, false) if in_turn => OtherAuthor::Unknown,
            (None, false) => OtherAuthor::Person,
        };
        self.reach.change(turn);
        self.turns[turn].other_edits.push(OtherEdit { edit: Edit { fingerprints: None, ..found }, author });
    }

    /// Adds what the edit tools did not tell of a file that `cause` was the last to write.
    fn add_own_change(&mut self, seen: &Observed, runs: &[Run], cause: &Run, mut found: Edit) {
        // What an edit tool found in the file is the person's, unless an earlier command may have put it there.
        let only_edits = self.call(cause).action == Action::Edit && !self.any_command_names(runs, &found);
        let (key, ts) = (self.call(cause).key, self.call(cause).ts);
        let edits = &mut self.turns[cause.turn].edits;
        let mut told = Vec::from_iter(edits.iter_mut().filter(|edit| seen.includes(&found, edit)));
        let rest = found.fingerprints.take().map(|lines| share_lines(lines, found.change, &mut told, only_edits));
        if let Some(edit) = told.iter_mut().rfind(|edit| edit.key == key) {
            return rest.into_iter().for_each(|rest| edit.fingerprints.get_or_insert_default().0.extend(rest.0));
        }
        if !told.is_empty() {
            if found.moved_to.is_none() && rest.as_ref().is_none_or(Fingerprints::is_empty) {
                return;
            }
            (found.added, found.removed) = (None, None);
        }
        let edit = Edit { key, ts, fingerprints: rest, ..found };
        self.edited_since_test |= outdates_tests(&edit) && self.last_test.as_ref().is_none_or(|run| run.ts < ts);
        self.uncommitted.extend(edit.paths().map(|file| (file.into(), ts)));
        edits.push(edit);
    }

    /// A tool that overwrites a file with what it held has written none of its lines.
    fn empty_idle_overwrites(&mut self, seen: &Observed, runs: &[Run]) {
        let is_unchanged = |file: &str| self.watch.last_changed.get(file).is_none_or(|ts| *ts <= seen.tree.since);
        let Some((first, last)) = runs.first().zip(runs.last()) else { return };
        for edit in self.turns[first.turn..=last.turn].iter_mut().flat_map(|turn| &mut turn.edits) {
            let is_overwrite = edit.change != Change::Created
                && edit.fingerprints.as_ref().is_some_and(|lines| lines.whole_files().next().is_some());
            let was_watched = (seen.since()..=seen.ts).contains(&edit.ts) && is_inside(&edit.path);
            if is_overwrite && was_watched && is_unchanged(&edit.path) {
                edit.fingerprints = Some(Fingerprints::default());
            }
        }
    }

    fn call(&self, run: &Run) -> &Call {
        &self.turns[run.turn].calls[run.call]
    }

    /// Whether a command names the file, and so may have changed it before whatever wrote it last.
    fn any_command_names(&self, runs: &[Run], found: &Edit) -> bool {
        let mut commands = runs.iter().map(|run| self.call(run)).filter(|call| call.action != Action::Edit);
        commands.any(|call| found.paths().any(|file| derive::may_write(call, file)))
    }

    /// An edit tool writes only the files that it names.
    fn could_write(&self, run: &Run, found: &Edit) -> bool {
        let (call, mut edits) = (self.call(run), self.turns[run.turn].edits.iter());
        call.action != Action::Edit || edits.any(|edit| edit.key == call.key && is_same_file(found, edit))
    }

    /// Returns the commit if it is not this session's.
    fn add_observed_commit(&mut self, seen: &Observed, runs: &[Run], commit: ObservedCommit) -> Option<Commit> {
        let (sha, subject) = (Some(neutralised(commit.sha)), neutralised(commit.subject));
        let found = Commit { sha, subject, is_aside: false, key: seen.key, ts: commit.ts };
        let commands = runs.iter().filter(|run| self.call(run).action != Action::Edit);
        let Some(run) = running_at(commands, commit.ts) else { return Some(found) };
        let turn = &mut self.turns[run.turn];
        let call = &turn.calls[run.call];
        let is_quiet_one = |it: &Commit| it.sha.is_none() && it.subject.is_empty();
        match turn.commits.iter_mut().find(|known| known.is(&found) || is_quiet_one(known)) {
            Some(known) if known.sha.is_none() => (known.sha, known.subject) = (found.sha, found.subject),
            Some(_) => {}
            None if seen.tree.shared => return Some(found),
            None => turn.commits.push(Commit { key: call.key, ts: call.ts, ..found }),
        }
        None
    }

    /// Git's word on what is uncommitted replaces what the calls suggested, unless the agent has worked on since.
    fn settle(&mut self, header: &Header, last: Observed) -> Option<TreeState> {
        let locate = |file: &str| last.locate(header, file);
        if self.watch.last_began > Some(last.ts) || path::is_absolute(&locate("x")) {
            return None;
        }
        if last.is_complete() {
            let dirty = HashSet::<String>::from_iter(last.tree.uncommitted.iter().map(|file| locate(file.as_str())));
            let files = self.turns.iter().flat_map(|turn| &turn.edits).flat_map(Edit::paths);
            self.uncommitted = files.filter(|file| dirty.contains(*file)).map(|file| (file.into(), last.ts)).collect();
        }
        let too_many = || last.tree.partial.then(|| "too many files have changed".into());
        Some(TreeState {
            head: last.context.git.as_ref().and_then(|git| git.commit.clone()).map(neutralised),
            unpushed: last.tree.unpushed,
            failure: last.tree.failure.clone().map(neutralised).or_else(too_many),
        })
    }
}

fn is_same_file(one: &Edit, other: &Edit) -> bool {
    one.paths().any(|name| other.paths().any(|it| it == name))
}

fn in_tree(seen: &Observed, file: &str) -> String {
    path::resolve(seen.context.git.as_ref().and_then(|git| git.root.as_ref()).map(|root| root.as_str()), file)
}

/// The call that began last among those that were running.
fn running_at<'a>(runs: impl Iterator<Item = &'a Run> + Clone, ts: Timestamp) -> Option<Run> {
    let mut open = runs.filter(|run| ts <= run.ended);
    let running = open.clone().filter(|run| run.began <= ts).last();
    let slack = if ts.subsec_nanosecond() == 0 { SignedDuration::from_secs(1) } else { SLACK };
    running.or_else(|| open.find(|run| run.began.duration_since(ts) <= slack)).copied()
}

/// Leaves each line that git found new with the edit that wrote it, and returns the rest of the agent's.
///
/// If the agent `only_edits` and its edits are all there as it made them, what they do not name is somebody else's.
fn share_lines(mut found: Fingerprints, change: Change, edits: &mut [&mut Edit], only_edits: bool) -> Fingerprints {
    let mut new = HashMap::<_, usize>::new();
    found.lines(LineChange::Added).for_each(|line| *new.entry(line).or_default() += 1);
    let are_known = edits.iter().all(|edit| edit.fingerprints.is_some());
    let [mut added, mut removed, mut overwritten] = [(); 3].map(|()| HashSet::new());
    for lines in edits.iter_mut().filter_map(|edit| edit.fingerprints.as_mut()) {
        // A tool that overwrites a file names all its lines, though some were there already.
        if change != Change::Created && lines.whole_files().next().is_some() {
            overwritten.extend(std::mem::take(lines).lines(LineChange::Added));
        }
        added.extend(lines.lines(LineChange::Added));
        removed.extend(lines.lines(LineChange::Removed));
    }
    if only_edits && are_known && added.difference(&removed).all(|line| new.contains_key(line)) {
        found.retain(|how, line| overwritten.contains(&line) || how == LineChange::Removed && !overwritten.is_empty());
    }
    let is_told = |line: &_| added.contains(line) || removed.contains(line);
    found.0.retain(|hunk| hunk.iter().any(|(how, line)| *how != LineChange::Context && !is_told(line)));
    found.retain(|how, line| how != LineChange::Added || !added.contains(&line) || new[&line] > 1);
    found
}
