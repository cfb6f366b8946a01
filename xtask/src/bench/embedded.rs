//! Capture from inside a Rust program.

use std::process::Command;

use anyhow::{Result, ensure};

use super::report::{Report, Target};
use super::rig::{Rig, medians, timed};
use crate::workspace;

pub(super) fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let build = ["build", "--release", "--package", "hooktrail-capture", "--example", "batches"];
    workspace::run(Command::new(env!("CARGO")).args(build).current_dir(workspace::root()))?;
    let (user, batches) = (rig.user("embedded")?, rig.scaled(100));
    let [rate] = medians(5, |_| {
        user.reset_store()?;
        let mut program = user.command(workspace::target().join("release/examples/batches"));
        let run = timed(program.arg(user.store()).arg(batches.to_string()))?;
        let stored: usize = run.stdout.trim().parse()?;
        ensure!(stored == batches * 1000, "{batches} batches stored {stored} events");
        Ok([stored as f64 / run.seconds])
    })?;
    report.add("`capture` embedded, in batches of 1000", Target::AtLeast(50_000.0), rate, " events/s", "");
    Ok(())
}
