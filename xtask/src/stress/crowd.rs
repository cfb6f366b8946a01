//! Many hooks at once, while flushes and rebuilds run.

use std::sync::Barrier;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use serde_json::Value;

use super::session::Session;
use crate::home::{self, Home};

pub(super) const WRITERS: usize = 256;
const CALLS_EACH: usize = 4;

pub(super) fn check(binary: &Utf8Path, sessions: usize) -> Result<()> {
    let (home, start) = (&Home::new(binary)?, &Barrier::new(WRITERS));
    let session = |writer| Session::new(home, writer % sessions);
    let turns = |writer| writer * CALLS_EACH..(writer + 1) * CALLS_EACH;
    let write = |writer| {
        start.wait();
        turns(writer).try_for_each(|turn| home.succeed(&session(writer).call(turn)).map(drop))?;
        home.succeed(&session(writer).stop(writer))
    };
    std::thread::scope(|scope| {
        let writers = Vec::from_iter((0..WRITERS).map(|writer| scope.spawn(move || write(writer))));
        // The last hooks' own flushes have to finish the work, so these stop early.
        for flush in ["flush --rebuild", "flush"].into_iter().cycle() {
            home.run(flush)?;
            if writers.iter().filter(|writer| writer.is_finished()).count() > WRITERS / 2 {
                break;
            }
        }
        writers.into_iter().try_for_each(|writer| writer.join().ok().context("a writer panicked")?.map(drop))
    })?;
    home.ensure_notes_are_current()?;

    // The log itself, since `events` hides repeats and torn lines.
    let (mut answers, mut calls) = (0, Vec::new());
    for (path, bytes) in home::files(&home.store.join("inbox/log"))? {
        for line in String::from_utf8(bytes)?.lines() {
            let event: Value = serde_json::from_str(line).with_context(|| format!("a line of {path} is torn"))?;
            answers += usize::from(event["event"] == "response_completed");
            calls.extend(event["subject"].as_str().filter(|_| event["event"] == "tool_finished").map(String::from));
        }
    }
    let ids = |writer| turns(writer).map(move |turn| session(writer).call_id(turn));
    let mut sent = Vec::from_iter((0..WRITERS).flat_map(ids));
    sent.sort();
    calls.sort();
    ensure!(calls == sent, "the log holds {} calls, which are not the {} that were sent", calls.len(), sent.len());
    ensure!(answers == WRITERS, "the log holds {answers} answers of {WRITERS}");
    let status: Value = serde_json::from_str(&home.run("status --json")?)?;
    ensure!(status["faults"] == Value::Array(Vec::new()), "faults: {}", status["faults"]);
    Ok(())
}
