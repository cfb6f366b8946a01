//! Records tool calls in batches, on one thread: `batches FOLDER BATCHES`. `cargo xtask bench embedded` times it.

use std::error::Error;

use camino::Utf8PathBuf;
use capture::{Capture, Home};
use envelope::{Action, Draft, Event, Outcome, ToolUse};

const EVENTS_A_BATCH: usize = 1000;

fn main() -> Result<(), Box<dyn Error>> {
    let [folder, batches] = <[String; 2]>::try_from(Vec::from_iter(std::env::args().skip(1)))
        .map_err(|_| "give a store's folder, whose config opens the gate, and a number of batches")?;
    let capture = Capture::open(Home::at(Utf8PathBuf::from(folder)))?;
    let mut stored = 0;
    for batch in 0..batches.parse()? {
        stored += capture.record_all((0..EVENTS_A_BATCH).map(|call| test_run(batch, call)))?.stored;
    }
    println!("{stored}");
    Ok(())
}

fn test_run(batch: usize, call: usize) -> Draft {
    let run = ToolUse::new(Action::Command)
        .with_target(format!("cargo test --quiet invoice_{call}"))
        .with_output(format!("running {call} tests\n\ntest result: ok. {call} passed; 0 failed; finished in 0.02s"))
        .with_outcome(Outcome::Succeeded);
    Draft::new("my-agent", format!("run-{}", batch / 10), Event::ToolFinished(run))
        .with_subject(format!("call-{batch}-{call}"))
        .with_source_tool("shell")
        .with_cwd("/home/dev/shop")
}
