//! Workspace chores, run as `cargo xtask`.

mod e2e;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Workspace chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run hooktrail under the real harnesses, against mock models
    E2e(e2e::Args),
}

fn main() -> anyhow::Result<ExitCode> {
    match Task::parse() {
        Task::E2e(args) => e2e::run(&args),
    }
}
