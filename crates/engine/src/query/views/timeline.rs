//! One session, step by step and a page at a time.

use std::collections::{BTreeMap, HashMap};

use envelope::{Key, Timestamp};
use inbox::LogId;
use jiff::tz::TimeZone;
use projector::{Answer, Call, Commit, Edit, Ending, Prompt, Question, Subagent, TestRun, Turn};
use recall::Work;

use super::overview::SessionCard;
use crate::query::sessions::{load_session, session_describer};
use crate::store::{Error, Snapshot, pruned_through};

const PAGE_STEPS: usize = 200;

/// Which steps of a session to show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part {
    /// The page, from 1. One past the end is the last.
    pub page: usize,
    /// The page on which this turn begins, instead.
    pub turn: Option<usize>,
    /// Only what failed, and the requests that led to it.
    pub only_failures: bool,
}

/// A page of a session.
#[derive(Debug)]
pub struct Timeline {
    /// Which session it is.
    pub card: SessionCard,
    /// The sums over all its pages.
    pub work: Work,
    /// The files that it changed, each with the lines added and removed where those are known.
    pub files: BTreeMap<String, (u32, u32)>,
    /// The command that takes it up again.
    pub resume: Option<String>,
    /// Set if its events up to this time were pruned.
    pub pruned_through: Option<Timestamp>,
    /// The zone in which to show its times.
    pub zone: TimeZone,
    /// This page's steps, in order.
    pub steps: Vec<Step>,
    /// This page's number, from 1.
    pub page: usize,
    /// How many pages there are.
    pub pages: usize,
}

/// One thing that happened.
#[derive(Debug)]
pub struct Step {
    /// The number of its turn, from 1.
    pub turn: usize,
    /// When. It never goes back within a turn.
    pub ts: Timestamp,
    /// What.
    pub kind: StepKind,
}

/// What happened in a step.
#[derive(Debug)]
pub enum StepKind {
    /// The user typed something.
    Prompt(Prompt),
    /// An agent wrote a request, a plan or a finding, as the label says.
    Remark(&'static str, String),
    /// A tool was called. What came of it follows.
    Call(Call),
    /// A file changed.
    Edit(Edit),
    /// Tests ran.
    Test(TestRun),
    /// A commit was made.
    Commit(Commit),
    /// A subagent began. Its calls follow.
    Subagent(Subagent),
    /// A tool asked the user something.
    Question(Question),
    /// The agent answered.
    Answer(Answer),
    /// The turn came to no answer, with the error if there was one.
    Stop(Ending, Option<String>),
    /// The conversation was compacted.
    Compaction,
}

impl StepKind {
    fn is_failure(&self) -> bool {
        match self {
            Self::Call(call) => call.outcome.ok() == Some(false),
            Self::Test(run) => run.outcome.ok() == Some(false),
            Self::Stop(ending, _) => *ending == Ending::Failed,
            _ => false,
        }
    }
}

pub(crate) fn timeline(snapshot: &Snapshot, name: &str, source: Option<&str>, part: Part) -> Result<Timeline, Error> {
    let exact = source.map(|source| snapshot.index.entry(&LogId::new(source, name))).transpose()?.flatten();
    let (entry, session) = load_session(snapshot, exact.as_ref().map_or(name, |entry| &entry.stem))?;
    let (zone, mut work, mut files) = (snapshot.zone()?, Work::default(), BTreeMap::<_, (u32, u32)>::new());
    Work::by_day(&session, &zone).into_values().for_each(|day| work += day);
    for edit in session.turns.iter().flat_map(|turn| &turn.edits) {
        let (added, removed) = files.entry(edit.moved_to.as_ref().unwrap_or(&edit.path).clone()).or_default();
        *added = added.saturating_add(edit.added.unwrap_or(0));
        *removed = removed.saturating_add(edit.removed.unwrap_or(0));
    }
    let resume = snapshot.adapter(&session.source).and_then(|adapter| adapter.resume_command(&session.id));

    let mut all = Vec::new();
    for (number, turn) in (1..).zip(session.turns) {
        let mut steps = steps(number, turn);
        if part.only_failures {
            let has_failure = steps.iter().any(|step| step.kind.is_failure());
            steps.retain(|step| step.kind.is_failure() || has_failure && matches!(step.kind, StepKind::Prompt(_)));
        }
        all.append(&mut steps);
    }
    let pages = all.len().div_ceil(PAGE_STEPS).max(1);
    let page_of = |turn| all.partition_point(|step: &Step| step.turn < turn) / PAGE_STEPS + 1;
    let page = part.turn.map_or(part.page, page_of).clamp(1, pages);
    Ok(Timeline {
        pruned_through: pruned_through(snapshot, &entry.log)?,
        card: SessionCard { info: session_describer(snapshot)?(&entry), digest: entry.digest },
        steps: all.into_iter().skip((page - 1) * PAGE_STEPS).take(PAGE_STEPS).collect(),
        work,
        files,
        resume,
        zone,
        page,
        pages,
    })
}

/// Calls keep the order that the transcript gave them, and the rest falls in between by its time.
fn steps(number: usize, turn: Turn) -> Vec<Step> {
    let mut results = HashMap::<Key, Vec<_>>::new();
    let edits = turn.edits.into_iter().map(|edit| (edit.key, edit.ts, StepKind::Edit(edit)));
    let runs = turn.test_runs.into_iter().map(|run| (run.key, run.ts, StepKind::Test(run)));
    let commits = turn.commits.into_iter().map(|commit| (commit.key, commit.ts, StepKind::Commit(commit)));
    edits.chain(runs).chain(commits).for_each(|(key, ts, kind)| results.entry(key).or_default().push((ts, kind)));

    let when = |prompt: &Prompt| if prompt.mid_turn { prompt.ts } else { turn.started };
    let mut steps: Vec<_> = turn.prompts.into_iter().map(|prompt| (when(&prompt), StepKind::Prompt(prompt))).collect();
    let is_answer = |key| turn.answers.iter().any(|answer| answer.key == key);
    let plans = turn.plans.into_iter().filter(|plan| !is_answer(plan.key));
    steps.extend(turn.handoff.map(|it| (turn.started, StepKind::Remark("Request from an agent", it.text))));
    steps.extend(plans.map(|plan| (plan.ts, StepKind::Remark("Plan", plan.text))));
    steps.extend(turn.remarks.into_iter().map(|it| (it.ts, StepKind::Remark("Noted", it.text))));
    steps.extend(turn.summary.map(|it| (it.ts, StepKind::Remark("Summary", it.text))));
    let (mut subagents, mut now) = (turn.subagents, turn.started);
    for call in turn.calls {
        now = now.max(call.ts);
        let begun = subagents.extract_if(.., |agent| agent.id.is_some() && agent.id == call.agent);
        steps.extend(begun.map(|agent| (now, StepKind::Subagent(agent))));
        let own = results.remove(&call.key).unwrap_or_default();
        steps.push((now, StepKind::Call(call)));
        steps.extend(own.into_iter().map(|(_, kind)| (now, kind)));
    }
    // What a producer stated has no call of its own.
    steps.extend(BTreeMap::from_iter(results).into_values().flatten());
    steps.extend(subagents.into_iter().map(|agent| (now, StepKind::Subagent(agent))));
    steps.extend(turn.questions.into_iter().map(|question| (now, StepKind::Question(question))));
    steps.extend(turn.answers.into_iter().map(|answer| (answer.ts, StepKind::Answer(answer))));
    steps.iter_mut().for_each(|(ts, _)| *ts = turn.started.max(*ts));
    steps.sort_by_key(|(ts, _)| *ts);

    let end = steps.last().map_or(now, |(ts, _)| *ts);
    steps.extend((turn.ending != Ending::Answered).then_some((end, StepKind::Stop(turn.ending, turn.error))));
    steps.extend(turn.compacted.then_some((end, StepKind::Compaction)));
    steps.into_iter().map(|(ts, kind)| Step { turn: number, ts, kind }).collect()
}
