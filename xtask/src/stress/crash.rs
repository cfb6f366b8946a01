//! Kills operations, or cuts their power, at seeded points.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};
use camino::Utf8Path;
use fastrand::Rng;

use super::calls::{self, Call, Fate, Kind};
use super::ending::Ending;
use super::power::{Disk, Loss};
use super::scenario::{Operation, Scenario};

/// The most points that are tried in one store.
const ROUND_POINTS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Crash {
    /// SIGKILL for one process, just before a call that changes a file.
    Kill,
    PowerCut,
}

/// Some points of one operation.
pub(super) struct Round {
    operation: Operation,
    crash: Crash,
    points: usize,
    seed: u64,
}

/// Shares `points` among the operations.
pub(super) fn rounds(operations: &[Operation], crash: Crash, points: usize, seeds: &mut Rng) -> Vec<Round> {
    // A first hook has few points, and the same ones in every store.
    let weight = |operation: Operation| if operation == Operation::FirstHook { 1 } else { 4 };
    let (mut points, mut weights) = (points, operations.iter().copied().map(weight).sum::<usize>());
    let mut rounds = Vec::new();
    for &operation in operations {
        let share = points * weight(operation) / weights;
        (points, weights) = (points - share, weights - weight(operation));
        for done in (0..share).step_by(ROUND_POINTS) {
            rounds.push(Round { operation, crash, points: ROUND_POINTS.min(share - done), seed: seeds.u64(..) });
        }
    }
    rounds
}

pub(super) type Outcomes = BTreeMap<(Crash, Operation), Vec<Result<()>>>;

/// Plays the rounds on every core. Each point gives one outcome, and so does a round that cannot go on.
pub(super) fn check(binary: &Utf8Path, rounds: &[Round]) -> Result<Outcomes> {
    let next = &AtomicUsize::new(0);
    let work = |core| {
        calls::keep_to_core(core)?;
        let unplayed = std::iter::from_fn(|| rounds.get(next.fetch_add(1, Ordering::Relaxed)));
        anyhow::Ok(Vec::from_iter(unplayed.map(|round| ((round.crash, round.operation), round.play(binary)))))
    };
    let (cores, mut outcomes) = (thread::available_parallelism()?.get(), Outcomes::new());
    thread::scope(|scope| {
        for worker in Vec::from_iter((0..cores).map(|core| scope.spawn(move || work(core)))) {
            for (name, more) in worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))? {
                outcomes.entry(name).or_default().extend(more);
            }
        }
        Ok(outcomes)
    })
}

/// On a disk that ignores syncs, the checks of a power cut must find that the operation was undone.
pub(super) fn check_that_a_cut_can_fail(binary: &Utf8Path, operation: Operation, complaint: &str) -> Result<()> {
    let random = &mut Rng::with_seed(0);
    let trial = Trial::new(binary, operation, random)?;
    trial.scenario.reset()?;
    let disk = Disk::of(&trial.scenario.home.path)?;
    trial.scenario.home.succeed(&trial.scenario.invocation)?;
    disk.cut(Loss::All, random)?;
    match trial.judge(true, true) {
        Ok(()) => bail!("nothing was found"),
        Err(error) if format!("{error:#}").contains(complaint) => Ok(()),
        Err(error) => Err(error),
    }
}

impl Round {
    fn play(&self, binary: &Utf8Path) -> Vec<Result<()>> {
        let (mut random, mut outcomes) = (Rng::with_seed(self.seed), Vec::new());
        while outcomes.len() < self.points {
            if let Err(error) = self.play_in_a_new_store(binary, &mut random, &mut outcomes) {
                outcomes.push(Err(error));
                break;
            }
        }
        outcomes
    }

    fn play_in_a_new_store(&self, binary: &Utf8Path, random: &mut Rng, outcomes: &mut Vec<Result<()>>) -> Result<()> {
        let (trial, before) = (Trial::new(binary, self.operation, random)?, outcomes.len());
        let mut points = Vec::from_iter(0..trial.calls);
        random.shuffle(&mut points);
        for point in points {
            if outcomes.len() == self.points {
                break;
            }
            trial.scenario.reset()?;
            outcomes.extend(match self.crash {
                Crash::Kill => trial.kill(point)?,
                Crash::PowerCut => Some(trial.cut_power(point, &mut random.fork())?),
            });
        }
        ensure!(outcomes.len() > before, "no point was reached");
        Ok(())
    }
}

/// A scenario, and how it goes undisturbed.
struct Trial {
    scenario: Scenario,
    calls: usize,
    expected: Ending,
}

impl Trial {
    fn new(binary: &Utf8Path, operation: Operation, random: &mut Rng) -> Result<Self> {
        let scenario = Scenario::new(binary, operation, random)?;
        let calls = Run::of(&scenario, |_| false, None)?.calls;
        Ok(Self { expected: Ending::expected(&scenario).context("undisturbed")?, calls, scenario })
    }

    /// `None` if this run made fewer calls.
    fn kill(&self, point: usize) -> Result<Option<Result<()>>> {
        let Run { is_done, killed_before, .. } = Run::of(&self.scenario, |call| call == point, None)?;
        Ok(killed_before.map(|call| self.judge(is_done, false).with_context(|| format!("killed before {call}"))))
    }

    /// The power goes at the point, or just after the operation, or after one that was killed there has run again.
    fn cut_power(&self, point: usize, random: &mut Rng) -> Result<Result<()>> {
        let (scenario, loss) = (&self.scenario, Loss::ALL[random.usize(..Loss::ALL.len())]);
        let mut disk = Disk::of(&scenario.home.path)?;
        let mut run = |kills: &dyn Fn(usize) -> bool| Run::of(scenario, kills, Some(&mut disk));
        let (is_done, moment) = match random.usize(..4) {
            0 => (run(&|_| false)?.is_done, "at the end".into()),
            // A forget that is run again may find nothing to do, and fail.
            1 if scenario.operation != Operation::Forget => {
                let call = run(&|call| call == point)?.killed_before.unwrap_or_default();
                (run(&|_| false)?.is_done, format!("after a second run, the first being killed before {call}"))
            }
            _ => {
                let Run { is_done, killed_before, .. } = run(&|call| call >= point)?;
                (is_done, format!("before {}", killed_before.unwrap_or_default()))
            }
        };
        disk.cut(loss, random)?;
        Ok(self.judge(is_done, true).with_context(|| format!("{loss:?} lost {moment}")))
    }

    fn judge(&self, is_done: bool, lost_power: bool) -> Result<()> {
        Ending::after(&self.scenario, is_done, lost_power)?.ensure_is(&self.expected, lost_power)
    }
}

/// One run of a scenario's operation.
struct Run {
    /// How many calls that change a file it began.
    calls: usize,
    /// Whether the process that was started exited 0. One that it started may have been killed all the same.
    is_done: bool,
    killed_before: Option<String>,
}

impl Run {
    /// Kills the makers of the calls whose numbers `kills` picks, and tells `disk` of each sync.
    fn of(scenario: &Scenario, kills: impl Fn(usize) -> bool, mut disk: Option<&mut Disk>) -> Result<Self> {
        let (mut calls, mut killed_before) = (0, None);
        let decide = |call: &Call| {
            calls += 1;
            if kills(calls - 1) {
                killed_before.get_or_insert_with(|| format!("call {calls}, {call}"));
                return Ok(Fate::Kill);
            }
            disk.iter_mut().filter(|_| call.kind == Kind::Sync).try_for_each(|disk| disk.sync(&call.file()))?;
            Ok(Fate::Proceed)
        };
        let output = calls::watch(|| scenario.home.run_under(&[], &scenario.invocation), decide)?;
        if !output.status.success() && killed_before.is_none() {
            return Err(anyhow!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok(Self { calls, is_done: output.status.success(), killed_before })
    }
}
