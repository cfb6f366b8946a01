//! `hooktrail hook`: exits 0 in time whatever happens, and prints only what the harness accepts.

mod detach;
mod input;

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use capture::Home;
use engine::Faults;

pub(crate) use self::detach::{DETACHED_FLUSH, run_detached_flush};
use crate::context;

/// How long the harness may send nothing. A payload that comes in pieces starts the wait again with each.
const PATIENCE: Duration = Duration::from_millis(2500);
/// The whole deadline, in spells of patience.
const SPELLS: u32 = 3;
const INPUT_COMPLETE: u64 = u64::MAX;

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
    let received = Arc::new(AtomicU64::new(0));
    start_watchdog(home.clone(), Arc::clone(&received));
    // Read first, so that even after a usage error the harness does not write into a closed pipe.
    let payload = input::read_value(std::io::stdin().lock(), |bytes| received.store(bytes, Ordering::Relaxed))?;
    received.store(INPUT_COMPLETE, Ordering::Relaxed);
    let (event, harness) =
        parse(args).ok_or("wrong usage, which is `hook EVENT --harness NAME`; run `hooktrail install`")?;
    let adapter = adapters::named(harness).ok_or("the hook names an unknown harness; run `hooktrail install`")?;

    let outcome = engine::run_hook(home, context::variables(), adapter, event, &payload);
    if let Some(text) = outcome.stdout {
        let _ = writeln!(std::io::stdout(), "{text}");
    }
    if let Some(Err(error)) = outcome.flush.map(|request| detach::spawn(home, &request)) {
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

fn start_watchdog(home: Home, received: Arc<AtomicU64>) {
    let watch = move || {
        let mut last = 0;
        let silent = (0..SPELLS).any(|_| {
            std::thread::sleep(PATIENCE);
            let now = received.load(Ordering::Relaxed);
            now != INPUT_COMPLETE && std::mem::replace(&mut last, now) == now
        });
        // The store may be what hangs, so noting the fault gets a deadline too.
        let _ = std::thread::Builder::new().spawn(|| {
            std::thread::sleep(PATIENCE / 5);
            std::process::exit(0)
        });
        lost(
            &home,
            if silent { "the harness sent no complete JSON value in time" } else { "the store did not answer in time" },
        );
        std::process::exit(0)
    };
    // With no thread to spare, the harness's own time-out is the deadline.
    let _ = std::thread::Builder::new().spawn(watch);
}

/// Someone who never turned capture on gets no files.
fn lost(home: &Home, cause: &str) {
    if home.config_file().exists() {
        Faults::of(home).record("a hook's event was lost", cause);
    }
}
