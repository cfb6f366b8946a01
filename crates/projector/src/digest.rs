//! A session in a few kilobytes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use envelope::{Outcome, StartedBy, Timestamp};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::checkpoint::{answer_marks, call_marks};
use crate::derive::{gist, is_selective, is_substantial, plan_heading, same_hash, unresolved_failure};
use crate::handover::without;
use crate::text::{is_one_line, shorten};
use crate::{Commit, Ending, Handover, Session, TestRun, TreeState, is_absolute};

const REQUESTS: usize = 4;
const COMMITS: usize = 3;
const CORRECTIONS: usize = 5;
const RULES: usize = 10;
const FILES: usize = 10;
const TODOS: usize = 4;
const LINE_CHARS: usize = 120;
const PATH_CHARS: usize = 300;
const COMMAND_BYTES: usize = 240;
const ANSWER_CHARS: usize = 320;

/// What a listing, a daily log or a briefing says of a session. Its texts are shortened to one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Digest {
    /// The harness or producer.
    pub source: String,
    /// The source's own id for the session.
    pub id: String,
    /// Its title.
    pub title: String,
    /// The branch that it was last on.
    pub branch: Option<String>,
    /// When it began.
    pub started: Timestamp,
    /// When something was last asked, said or done.
    pub last_active: Timestamp,
    /// Who started it.
    #[serde(default)]
    pub started_by: StartedBy,
    /// The first request and the last few, without those such as "go on" unless there are no others.
    pub requests: Vec<String>,
    /// The last request, if it got no answer. It is empty where its text was not stored.
    pub unanswered: Option<String>,
    /// How the last turn ended, or `None` if there was none.
    pub ending: Option<Ending>,
    /// The last answer, which is to an earlier request if the last is `unanswered`.
    pub answer: Option<String>,
    /// The heading of the plan that it ends on, which is then the answer. It is empty if the plan has none.
    pub proposed_plan: Option<String>,
    /// The first few to-dos that are not completed.
    #[serde(default)]
    pub open_todos: Vec<String>,
    /// How many are not completed.
    #[serde(default)]
    pub open_todo_count: usize,
    /// The last test run.
    pub last_test: Option<TestRun>,
    /// Whether that run was limited to some of the tests.
    #[serde(default)]
    pub is_selective: bool,
    /// An earlier run that failed, and whose tests no later one covers.
    pub failed_test: Option<TestRun>,
    /// Whether a file other than documentation changed after that run.
    pub edited_since_test: bool,
    /// The last few commits.
    pub commits: Vec<Commit>,
    /// Whether a push followed the last of them.
    #[serde(default)]
    pub is_pushed: bool,
    /// The addresses of its pull requests, oldest first.
    #[serde(default)]
    pub pull_requests: Vec<String>,
    /// Some of the files that changed: the `uncommitted` ones first, and then by how often they were edited.
    pub files: Vec<String>,
    /// How many files changed.
    pub file_count: usize,
    /// How many of them are not committed.
    pub uncommitted: usize,
    /// What git said of the work tree after the last call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<TreeState>,
    /// The correcting sentences of the last few corrections.
    pub corrections: Vec<String>,
    /// The sentences in which the user stated the last few rules.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    /// What else a later session needs to take up the work.
    #[serde(default)]
    pub handover: Handover,
    /// The citation of its first event.
    pub key: String,
    /// The days on which something happened, in order.
    pub days: Vec<Day>,
}

/// A session's work on one day.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Day {
    /// The day, in the zone that the digest was made for.
    pub date: Date,
    /// The first activity.
    pub first: Timestamp,
    /// The last activity.
    pub last: Timestamp,
    /// The gist of the first request that says something.
    pub topic: Option<String>,
    /// How many prompts were sent.
    pub requests: usize,
    /// How many tool calls were made.
    pub calls: usize,
    /// How many files changed.
    pub files: usize,
    /// How many commits were made.
    pub commits: usize,
}

impl Session {
    /// Its digest, with days as they fall in `zone`.
    pub fn digest(&self, zone: &TimeZone) -> Digest {
        let line = |text: &str| shorten(text, LINE_CHARS);
        let any_substantial = self.requests().any(|text| is_substantial(&text));
        let mut told =
            self.requests().filter(|text| !text.trim().is_empty() && (!any_substantial || is_substantial(text)));
        let requests = Vec::from_iter(told.next().into_iter().chain(last(told, REQUESTS - 1)));
        let last_turn = self.telling_turns().next_back();
        let open = last_turn.filter(|turn| turn.is_unanswered());
        let short_run = |run: &TestRun| TestRun {
            command: line(&run.command),
            // A part of it would not run, so it is whole or left out.
            runner: if is_one_line(&run.runner, COMMAND_BYTES) { run.runner.clone() } else { String::new() },
            summary: run.summary.as_deref().map(line),
            ..run.clone()
        };
        let changed = self.files_changed();
        let (rules, corrections): (Vec<_>, Vec<_>) =
            self.instructions().into_iter().partition(|said| said.kind() == "rule");
        let correcting = BTreeSet::from_iter(corrections.iter().map(|said| said.event.key));
        let correcting = self.prompts().filter(|said| correcting.contains(&said.key));
        let correcting = BTreeSet::from_iter(correcting.map(|said| said.text.as_str()));
        let commits = self
            .commits()
            .filter(|commit| !commit.is_aside)
            .map(|commit| Commit { subject: line(&commit.subject), ..commit.clone() });
        Digest {
            source: self.source.clone(),
            id: self.id.clone(),
            title: self.title.clone(),
            branch: self.branch.clone(),
            started: self.started,
            last_active: self.last_active,
            started_by: self.started_by,
            requests: requests.iter().map(|text| line(text)).collect(),
            unanswered: open.and_then(|turn| turn.request()).map(|text| line(&text)),
            ending: last_turn.map(|turn| if open.is_some() { turn.ending } else { Ending::Answered }),
            answer: self.final_answer().map(|answer| shorten(answer, ANSWER_CHARS)),
            proposed_plan: self.closing_plan().map(|plan| plan_heading(&plan.text).unwrap_or_default()),
            open_todos: self.open_todos().take(TODOS).map(|todo| line(&todo.text)).collect(),
            open_todo_count: self.open_todos().count(),
            last_test: self.test_runs().next_back().map(short_run),
            is_selective: self.test_runs().next_back().is_some_and(is_selective),
            failed_test: unresolved_failure(self.test_runs().rev()).map(short_run),
            is_pushed: self.commits().rfind(|commit| !commit.is_aside).is_some_and(|commit| self.is_pushed(commit)),
            pull_requests: self.pull_requests.iter().map(|request| shorten(&request.url, ANSWER_CHARS)).collect(),
            edited_since_test: self.edited_since_test,
            commits: last(commits, COMMITS),
            files: self.by_weight(&changed).iter().take(FILES).map(|file| shorten(file, PATH_CHARS)).collect(),
            file_count: changed.len(),
            uncommitted: self.uncommitted.len(),
            tree: self.tree.clone(),
            corrections: last(corrections.into_iter().map(|said| said.event.payload.text), CORRECTIONS),
            rules: last(rules.into_iter().map(|said| said.event.payload.text), RULES),
            handover: Handover::of(self, |request| correcting.contains(request)),
            key: self.key.citation(),
            days: self.days(zone),
        }
    }

    /// The uncommitted files, then the others of those that `changed`, each group with the most edited first.
    fn by_weight<'a>(&'a self, changed: &[&'a str]) -> Vec<&'a str> {
        let mut edits = HashMap::<&str, usize>::new();
        self.turns.iter().flat_map(|turn| &turn.edits).for_each(|edit| *edits.entry(&edit.path).or_default() += 1);
        let is_committed = |file: &str| self.uncommitted.binary_search_by(|open| open.as_str().cmp(file)).is_err();
        let committed = changed.iter().copied().filter(|file| is_committed(file));
        let mut files = Vec::from_iter(self.uncommitted.iter().map(String::as_str).chain(committed));
        files.sort_by_cached_key(|file| (is_committed(file), is_absolute(file), Reverse(edits.get(file).copied())));
        files
    }

    /// Whether a later push sent the branch that `commit` is on.
    fn is_pushed(&self, commit: &Commit) -> bool {
        let is_head =
            |tree: &&TreeState| tree.head.as_ref().zip(commit.sha.as_ref()).is_some_and(|(a, b)| same_hash(a, b));
        if let Some(unpushed) = self.tree.as_ref().filter(is_head).and_then(|tree| tree.unpushed) {
            return unpushed == 0;
        }
        let printed = self.calls().rfind(|call| call.key == commit.key).and_then(|call| call.output.as_deref());
        let is_its_branch = |branch: &String| {
            self.branch.as_ref() == Some(branch) || printed.is_some_and(|text| text.contains(&format!("[{branch} ")))
        };
        self.pushes().any(|push| push.ts >= commit.ts && push.branch.as_ref().is_none_or(is_its_branch))
    }

    fn days(&self, zone: &TimeZone) -> Vec<Day> {
        let mut days = Calendar { zone, days: BTreeMap::new() };
        let mut files = BTreeSet::new();
        for turn in &self.turns {
            let day = days.on(turn.started);
            if day.topic.is_none() {
                day.topic = turn.request().filter(|text| is_substantial(text)).and_then(|text| gist(&text));
            }
            turn.prompts.iter().for_each(|prompt| days.on(prompt.ts).requests += 1);
            for edit in &turn.edits {
                let day = days.on(edit.ts);
                day.files += edit.paths().filter(|&file| files.insert((day.date, file))).count();
            }
            turn.commits.iter().for_each(|commit| days.on(commit.ts).commits += 1);
        }
        call_marks(self).for_each(|call| days.on(call.ts).calls += 1);
        answer_marks(self).for_each(|answer| _ = days.on(answer.ts));
        days.days.into_values().collect()
    }
}

struct Calendar<'a> {
    zone: &'a TimeZone,
    days: BTreeMap<Date, Day>,
}

impl Calendar<'_> {
    /// The day of `ts`, stretched to include it.
    fn on(&mut self, ts: Timestamp) -> &mut Day {
        let date = self.zone.to_datetime(ts).date();
        let blank = Day { date, first: ts, last: ts, topic: None, requests: 0, calls: 0, files: 0, commits: 0 };
        let day = self.days.entry(date).or_insert(blank);
        (day.first, day.last) = (day.first.min(ts), day.last.max(ts));
        day
    }
}

impl Digest {
    /// Lays the digest of the log's latest events over this one, keeping the title and the start.
    ///
    /// The two may overlap, so counts are lower bounds until the session is projected whole.
    pub fn overlay(&mut self, newer: Digest) {
        if newer.ending.is_none() {
            return;
        }
        self.overlay_files(&newer);
        self.tree = newer.tree.filter(|_| self.uncommitted == newer.uncommitted);
        self.last_active = self.last_active.max(newer.last_active);
        self.branch = newer.branch.or(self.branch.take());
        if newer.unanswered.is_some() || newer.ending == Some(Ending::Answered) {
            self.unanswered = newer.unanswered;
        }
        // Calls with no request of their own may be late reports from a turn that has ended.
        if newer.ending != Some(Ending::Open) || self.unanswered.is_some() {
            self.ending = newer.ending;
        }
        self.answer = newer.answer.or(self.answer.take());
        self.proposed_plan = newer.proposed_plan;
        if newer.handover.todo_count > 0 {
            (self.open_todos, self.open_todo_count) = (newer.open_todos, newer.open_todo_count);
        }
        self.handover.overlay(newer.handover, newer.file_count > 0);
        self.pull_requests.retain(|url| !newer.pull_requests.contains(url));
        self.pull_requests.extend(newer.pull_requests);
        if !newer.commits.is_empty() {
            self.is_pushed = newer.is_pushed;
        }

        self.edited_since_test = newer.edited_since_test || (self.edited_since_test && newer.last_test.is_none());
        let knows_better = |new: &TestRun| {
            new.outcome == Outcome::Unknown
                && self.last_test.as_ref().is_some_and(|old| new.call.is_some() && old.call == new.call)
        };
        if let Some(new) = newer.last_test.filter(|new| !knows_better(new)) {
            let runs = [&newer.failed_test, &self.last_test, &self.failed_test].into_iter().flatten();
            self.failed_test = unresolved_failure([&new].into_iter().chain(runs)).cloned();
            (self.last_test, self.is_selective) = (Some(new), newer.is_selective);
        }

        append(&mut self.requests, newer.requests, String::eq);
        keep_first_and_last(&mut self.requests, REQUESTS);
        append(&mut self.commits, newer.commits, Commit::is);
        self.commits = last(self.commits.drain(..), COMMITS);
        append(&mut self.corrections, newer.corrections, String::eq);
        self.corrections = last(self.corrections.drain(..), CORRECTIONS);
        append(&mut self.rules, newer.rules, String::eq);
        self.rules = last(self.rules.drain(..), RULES);
        for new in newer.days {
            match self.days.binary_search_by_key(&new.date, |day| day.date) {
                Ok(at) => self.days[at].overlay(new),
                Err(at) => self.days.insert(at, new),
            }
        }
    }

    /// Leaves out a prompt whose words `said` have been decided on. If the session began with it, the rest of it stays,
    /// since that says what the session was for.
    pub fn omit(&mut self, prompt: &str, said: &str) {
        let line = shorten(prompt, LINE_CHARS);
        let is_first = self.requests.iter().find(|asked| is_substantial(asked)) == Some(&line);
        let rest = shorten(&without(prompt, said), LINE_CHARS);
        for texts in [&mut self.corrections, &mut self.rules] {
            texts.iter_mut().for_each(|text| *text = without(text, said));
            texts.retain(|text| !text.is_empty());
        }
        self.handover.omit(said);
        self.unanswered.iter_mut().filter(|asked| **asked == line).for_each(|asked| asked.clone_from(&rest));
        if is_first && !rest.is_empty() {
            self.requests.iter_mut().filter(|asked| **asked == line).for_each(|asked| asked.clone_from(&rest));
        } else {
            self.requests.retain(|asked| *asked != line);
        }
        self.title = without(&self.title, said);
    }

    /// `text` without the words `said`, which have been decided on.
    pub fn rest_of(text: &str, said: &str) -> String {
        without(text, said)
    }

    fn overlay_files(&mut self, newer: &Digest) {
        let unseen = |files: &[String], known: &[String]| files.iter().filter(|file| !known.contains(file)).count();
        let (old, new) = (self.uncommitted_files(), newer.uncommitted_files());
        let still_open = if newer.commits.is_empty() { old } else { &[] };
        let mut files: Vec<String> = Vec::new();
        for file in [new, still_open, &newer.files, &self.files].into_iter().flatten() {
            if files.len() < FILES && !files.contains(file) {
                files.push(file.clone());
            }
        }
        let carried = if newer.commits.is_empty() { self.uncommitted + unseen(new, old) } else { 0 };
        self.uncommitted = carried.max(newer.uncommitted);
        self.file_count = (self.file_count + unseen(&newer.files, &self.files)).max(newer.file_count);
        self.files = files;
    }

    pub(crate) fn uncommitted_files(&self) -> &[String] {
        &self.files[..self.uncommitted.min(self.files.len())]
    }
}

impl Day {
    fn overlay(&mut self, newer: Day) {
        self.last = self.last.max(newer.last);
        self.topic = self.topic.take().or(newer.topic);
        self.requests = self.requests.max(newer.requests);
        self.calls = self.calls.max(newer.calls);
        self.files = self.files.max(newer.files);
        self.commits = self.commits.max(newer.commits);
    }
}

pub(crate) fn append<T>(items: &mut Vec<T>, newer: Vec<T>, same: impl Fn(&T, &T) -> bool) {
    items.retain(|old| !newer.iter().any(|new| same(old, new)));
    items.extend(newer);
}

pub(crate) fn keep_first_and_last<T>(items: &mut Vec<T>, count: usize) {
    if items.len() > count {
        items.drain(1..=items.len() - count);
    }
}

pub(crate) fn last<T>(items: impl DoubleEndedIterator<Item = T>, count: usize) -> Vec<T> {
    let mut kept: Vec<T> = items.rev().take(count).collect();
    kept.reverse();
    kept
}
