//! Crowds, kills and starves the real binary, and checks that nothing is lost. It needs Linux 5.5 and util-linux.

mod calls;
mod crash;
mod crowd;
mod disk;
mod ending;
mod image;
mod power;
mod scenario;
mod session;

use std::process::ExitCode;

use anyhow::Result;
use camino::Utf8Path;
use clap::ValueEnum;

use self::crash::Crash;
use self::disk::DiskFault;
use self::scenario::Operation;
use crate::workspace;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many times to kill, over all operations
    #[arg(long, default_value_t = 10_000)]
    points: usize,
    /// How many times to cut the power, over all operations
    #[arg(long, default_value_t = 2_000)]
    cuts: usize,
    /// Crash only these operations, and skip the other checks
    #[arg(long, value_delimiter = ',')]
    only: Vec<Operation>,
    /// Decides the stores, and the points at which to crash
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run one disk check; this process has a mount namespace of its own
    #[arg(long, hide = true)]
    in_namespace: Option<DiskFault>,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let binary = workspace::binary()?;
    if let Some(fault) = args.in_namespace {
        return disk::check_in_namespace(&binary, fault).map(|()| ExitCode::SUCCESS);
    }
    let mut tally = Tally::default();
    if args.only.is_empty() {
        check_once(&binary, &mut tally);
    }
    let operations = if args.only.is_empty() { Operation::value_variants() } else { &args.only };
    let mut seeds = fastrand::Rng::with_seed(args.seed);
    let mut rounds = crash::rounds(operations, Crash::Kill, args.points, &mut seeds);
    rounds.extend(crash::rounds(operations, Crash::PowerCut, args.cuts, &mut seeds));
    for ((crash, operation), outcomes) in crash::check(&binary, &rounds)? {
        println!("{crash:?} in {operation:?}: {} points", outcomes.len());
        outcomes.into_iter().for_each(|outcome| tally.count(&format!("{operation:?}"), outcome));
    }
    Ok(workspace::verdict(tally.passed, tally.failed))
}

/// The checks that have no seed.
fn check_once(binary: &Utf8Path, tally: &mut Tally) {
    for fault in [DiskFault::Full, DiskFault::ReadOnly] {
        tally.report(&format!("disk: {fault:?}"), disk::check(binary, fault));
    }
    for sessions in [1, crowd::WRITERS] {
        tally.report(&format!("{} writers to {sessions} session(s)", crowd::WRITERS), crowd::check(binary, sessions));
    }
    for (operation, complaint) in [(Operation::FirstHook, "differs"), (Operation::Forget, "which was removed")] {
        let name = format!("a disk that ignores syncs is found out in {operation:?}");
        tally.report(&name, crash::check_that_a_cut_can_fail(binary, operation, complaint));
    }
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

impl Tally {
    fn report(&mut self, name: &str, outcome: Result<()>) {
        if outcome.is_ok() {
            println!("ok: {name}");
        }
        self.count(name, outcome);
    }

    fn count(&mut self, name: &str, outcome: Result<()>) {
        match outcome {
            Ok(()) => self.passed += 1,
            Err(error) => {
                println!("FAILED: {name}: {error:#}");
                self.failed += 1;
            }
        }
    }
}
