//! `hooktrail hook`: exits 0 in time whatever happens, and prints only what the harness accepts.

mod deadline;
mod detach;
mod input;

use std::io::Write;
use std::time::{Duration, Instant};

use capture::Home;
use engine::Faults;

pub(crate) use self::detach::{DETACHED_FLUSH, run_detached_flush, start_flush};
use crate::context;

/// How long the harness may send nothing. A payload that comes in pieces starts the wait again with each.
const SILENCE_SECONDS: u32 = 3;
/// After this, further pieces no longer extend the wait.
const INPUT_TIME: Duration = Duration::from_secs(5);
const STORE_SECONDS: u32 = 6;

pub(crate) fn run(args: &[String]) {
    let Ok(home) = Home::from_env() else { return };
    // A panic's message could quote the payload.
    std::panic::set_hook(Box::new(|_| {}));
    let handled = std::panic::catch_unwind(|| handle(&home, args));
    if let Err(cause) = handled.unwrap_or_else(|_| Err("hooktrail crashed; please report this".into())) {
        lost(&home, &cause);
    }
}

fn handle(home: &Home, args: &[String]) -> Result<(), String> {
    let began = Instant::now();
    deadline::set(SILENCE_SECONDS);
    // Read first, so that even after a usage error the harness does not write into a closed pipe.
    let payload = input::read_value(std::io::stdin().lock(), |_| {
        if began.elapsed() < INPUT_TIME {
            deadline::set(SILENCE_SECONDS);
        }
    })?;
    deadline::set(STORE_SECONDS);
    let (event, harness) =
        parse(args).ok_or("wrong usage, which is `hook EVENT --harness NAME`; run `hooktrail install`")?;
    let adapter = adapters::named(harness).ok_or("the hook names an unknown harness; run `hooktrail install`")?;

    let outcome = engine::run_hook(home, context::variables(), adapter, event, &payload);
    if let Some(text) = outcome.stdout {
        let _ = writeln!(std::io::stdout(), "{text}");
    }
    if let Some(Err(error)) = outcome.flush.map(|request| start_flush(home, &request)) {
        Faults::of(home).record("the notes were not brought up to date", &format!("cannot start a flush: {error}"));
    }
    Ok(())
}

fn parse(args: &[String]) -> Option<(&str, &str)> {
    let args: Vec<&str> = args.iter().flat_map(|arg| arg.splitn(2, '=')).collect();
    match args[..] {
        [event, "--harness", harness] | ["--harness", harness, event] => Some((event, harness)),
        _ => None,
    }
}

/// Someone who never turned capture on gets no files.
fn lost(home: &Home, cause: &str) {
    if home.config_file().exists() {
        Faults::of(home).record("a hook's event was lost", cause);
    }
}
