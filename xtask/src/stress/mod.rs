//! Crowds, kills and starves the real binary, and checks that nothing is lost. It needs Linux, strace and util-linux.

mod crowd;
mod disk;
mod kill;
mod order;
mod scenario;
mod session;
mod trace;

use std::process::ExitCode;

use anyhow::Result;

use self::disk::DiskFault;
use self::scenario::Operation;
use crate::workspace;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many times to kill, over all operations
    #[arg(long, default_value_t = 1000)]
    points: usize,
    /// Decides the stores, and the points at which to kill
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
    for fault in [DiskFault::Full, DiskFault::ReadOnly] {
        tally.report(&format!("disk: {fault:?}"), disk::check(&binary, fault));
    }
    for operation in Operation::ALL {
        tally.report(&format!("order of syncs: {operation:?}"), order::check(&binary, operation, args.seed));
    }
    tally.report("order of syncs: an import after a killed one", order::check_after_kill(&binary, args.seed));
    for sessions in [1, crowd::WRITERS] {
        let name = format!("{} writers to {sessions} session(s)", crowd::WRITERS);
        tally.report(&name, crowd::check(&binary, sessions));
    }
    for (operation, outcomes) in kill::check(&binary, args.points, args.seed) {
        println!("killed {operation:?} at {} points", outcomes.len());
        outcomes.into_iter().for_each(|outcome| tally.count(&format!("{operation:?}"), outcome));
    }
    Ok(workspace::verdict(tally.passed, tally.failed))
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
