//! One session, step by step and a page at a time.

use std::collections::{BTreeMap, HashMap};

use envelope::{Key, Timestamp};
use inbox::LogId;
use jiff::tz::TimeZone;
use projector::{Answer, Call, Commit, Edit, Ending, Prompt, Question, Subagent, TestRun, Turn};
use recall::Work;

use super::SessionCard;
use crate::{Engine, Error};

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
    pub deed: Deed,
}

/// What happened in a step.
#[derive(Debug)]
pub enum Deed {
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

impl Deed {
    fn is_failure(&self) -> bool {
        match self {
            Self::Call(call) => call.outcome.ok() == Some(false),
            Self::Test(run) => run.outcome.ok() == Some(false),
            Self::Stop(ending, _) => *ending == Ending::Failed,
            _ => false,
        }
    }
}

#[doc(hidden)]
impl Engine {
    /// A page of the session that `name` stands for. With a `source` that has a session of this id, it is that one.
    pub fn timeline(&self, name: &str, source: Option<&str>, part: Part) -> Result<Timeline, Error> {
        let (entry, session) = self.read(|index| {
            let exact = source.map(|source| index.entry(&LogId::new(source, name))).transpose()?.flatten();
            self.load_session(index, exact.as_ref().map_or(name, |entry| &entry.stem))
        })?;
        let (zone, mut work, mut files) = (self.zone()?, Work::default(), BTreeMap::<_, (u32, u32)>::new());
        Work::by_day(&session, &zone).into_values().for_each(|day| work += day);
        for edit in session.turns.iter().flat_map(|turn| &turn.edits) {
            let (added, removed) = files.entry(edit.moved_to.as_ref().unwrap_or(&edit.path).clone()).or_default();
            *added = added.saturating_add(edit.added.unwrap_or(0));
            *removed = removed.saturating_add(edit.removed.unwrap_or(0));
        }
        let resume = self.adapter(&session.source).and_then(|adapter| adapter.resume_command(&session.id));

        let mut all = Vec::new();
        for (number, turn) in (1..).zip(session.turns) {
            let mut steps = steps(number, turn);
            if part.only_failures {
                let has_failure = steps.iter().any(|step| step.deed.is_failure());
                steps.retain(|step| step.deed.is_failure() || has_failure && matches!(step.deed, Deed::Prompt(_)));
            }
            all.append(&mut steps);
        }
        let pages = all.len().div_ceil(PAGE_STEPS).max(1);
        let page_of = |turn| all.partition_point(|step: &Step| step.turn < turn) / PAGE_STEPS + 1;
        let page = part.turn.map_or(part.page, page_of).clamp(1, pages);
        Ok(Timeline {
            pruned_through: self.pruned_through(&entry.log)?,
            card: SessionCard { info: self.describer()?(&entry), digest: entry.digest },
            steps: all.into_iter().skip((page - 1) * PAGE_STEPS).take(PAGE_STEPS).collect(),
            work,
            files,
            resume,
            zone,
            page,
            pages,
        })
    }
}

/// Calls keep the order that the transcript gave them, and the rest falls in between by its time.
fn steps(number: usize, turn: Turn) -> Vec<Step> {
    let mut results = HashMap::<Key, Vec<_>>::new();
    let edits = turn.edits.into_iter().map(|edit| (edit.key, edit.ts, Deed::Edit(edit)));
    let runs = turn.test_runs.into_iter().map(|run| (run.key, run.ts, Deed::Test(run)));
    let commits = turn.commits.into_iter().map(|commit| (commit.key, commit.ts, Deed::Commit(commit)));
    edits.chain(runs).chain(commits).for_each(|(key, ts, deed)| results.entry(key).or_default().push((ts, deed)));

    let when = |prompt: &Prompt| if prompt.mid_turn { prompt.ts } else { turn.started };
    let mut deeds: Vec<_> = turn.prompts.into_iter().map(|prompt| (when(&prompt), Deed::Prompt(prompt))).collect();
    let is_answer = |key| turn.answers.iter().any(|answer| answer.key == key);
    let plans = turn.plans.into_iter().filter(|plan| !is_answer(plan.key));
    deeds.extend(turn.handoff.map(|it| (turn.started, Deed::Remark("Request from an agent", it.text))));
    deeds.extend(plans.map(|plan| (plan.ts, Deed::Remark("Plan", plan.text))));
    deeds.extend(turn.remarks.into_iter().map(|it| (it.ts, Deed::Remark("Noted", it.text))));
    deeds.extend(turn.summary.map(|it| (it.ts, Deed::Remark("Summary", it.text))));
    let (mut subagents, mut now) = (turn.subagents, turn.started);
    for call in turn.calls {
        now = now.max(call.ts);
        let begun = subagents.extract_if(.., |agent| agent.id.is_some() && agent.id == call.agent);
        deeds.extend(begun.map(|agent| (now, Deed::Subagent(agent))));
        let own = results.remove(&call.key).unwrap_or_default();
        deeds.push((now, Deed::Call(call)));
        deeds.extend(own.into_iter().map(|(_, deed)| (now, deed)));
    }
    // What a producer stated has no call of its own.
    deeds.extend(BTreeMap::from_iter(results).into_values().flatten());
    deeds.extend(subagents.into_iter().map(|agent| (now, Deed::Subagent(agent))));
    deeds.extend(turn.questions.into_iter().map(|question| (now, Deed::Question(question))));
    deeds.extend(turn.answers.into_iter().map(|answer| (answer.ts, Deed::Answer(answer))));
    deeds.iter_mut().for_each(|(ts, _)| *ts = turn.started.max(*ts));
    deeds.sort_by_key(|(ts, _)| *ts);

    let end = deeds.last().map_or(now, |(ts, _)| *ts);
    deeds.extend((turn.ending != Ending::Answered).then_some((end, Deed::Stop(turn.ending, turn.error))));
    deeds.extend(turn.compacted.then_some((end, Deed::Compaction)));
    deeds.into_iter().map(|(ts, deed)| Step { turn: number, ts, deed }).collect()
}
