//! Pauses during which, or after which, the clock is set back.

use std::fs;

use serde_json::{Value, json};
use testkit::{Claude, Sandbox};

const HISTORY: &str = ".pi/agent/sessions/--shop--";

fn at(time: &str) -> String {
    format!("2026-02-01T{time}:00Z")
}

/// Pauses when the clock shows `time`, and lets `minutes` of real time go by. Fewer than none stand for a restart.
fn pause(sandbox: &Sandbox, time: &str, minutes: i64) {
    sandbox.engine_at(&at(time)).pause().unwrap();
    let path = sandbox.file("pauses.jsonl");
    let mut switch: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    switch["uptime"] = json!(switch["uptime"].as_i64().unwrap() - minutes * 60_000);
    fs::write(path, format!("{switch}\n")).unwrap();
}

fn unpause(sandbox: &Sandbox, time: &str) {
    assert!(sandbox.engine_at(&at(time)).unpause().unwrap());
}

/// Adds prompts to a session of an agent that has no hooks.
fn ask(sandbox: &Sandbox, id: &str, prompts: &[(&str, &str)]) {
    let file = format!("{HISTORY}/{id}.jsonl");
    if !sandbox.home.join(&file).exists() {
        let header = json!({"type": "session", "id": id, "timestamp": at(prompts[0].0), "cwd": "/home/dev/shop"});
        sandbox.write(&file, format!("{header}\n"));
    }
    for (time, text) in prompts {
        let record = json!({"type": "message", "timestamp": at(time), "message": {"role": "user", "content": text}});
        sandbox.append(&file, format!("{record}\n"));
    }
}

fn lose_cursors(sandbox: &Sandbox) {
    fs::remove_dir_all(sandbox.store.join("state")).unwrap();
}

#[test]
fn a_history_that_is_first_read_later_keeps_out_the_times_before_and_after_the_change() {
    // The pause lasts an hour, and half way through the clock loses 40 minutes or three hours.
    for (after_change, end) in [("10:55", "11:20"), ("08:40", "09:00")] {
        let sandbox = Sandbox::new();
        pause(&sandbox, "11:00", 60);
        unpause(&sandbox, end);
        let paused = [("11:25", "Zanzibar"), (after_change, "Timbuktu")];
        ask(&sandbox, "s", &[&[("07:00", "First")], &paused[..], &[("12:01", "Second")]].concat());
        sandbox.import_history();
        assert_eq!(sandbox.facts("s").prompts, ["First", "Second"]);
        paused.iter().for_each(|(_, word)| sandbox.assert_kept_out(word));
    }
}

#[test]
fn the_times_that_the_clock_skipped_are_not_kept_out() {
    let sandbox = Sandbox::new();
    pause(&sandbox, "20:00", 60);
    unpause(&sandbox, "09:00");
    ask(&sandbox, "s", &[("08:30", "Zanzibar"), ("09:01", "First"), ("19:59", "Second")]);
    sandbox.import_history();
    assert_eq!(sandbox.facts("s").prompts, ["First", "Second"]);
}

#[test]
fn a_flush_in_the_pause_keeps_out_what_seems_older_than_the_pause() {
    let sandbox = Sandbox::new();
    ask(&sandbox, "s", &[("07:00", "First")]);
    sandbox.import_history();
    pause(&sandbox, "11:00", 60);
    ask(&sandbox, "s", &[("08:30", "Zanzibar")]);
    ask(&sandbox, "new", &[("08:40", "Timbuktu")]);
    sandbox.engine_at(&at("09:00")).flush().unwrap();
    // The clock is put right, so the two ends of the pause show nothing.
    unpause(&sandbox, "12:00");
    lose_cursors(&sandbox);
    sandbox.import_history();
    assert_eq!(sandbox.facts("s").prompts, ["First"]);
    ["Zanzibar", "Timbuktu"].into_iter().for_each(|word| sandbox.assert_kept_out(word));
}

#[test]
fn a_followed_session_stays_out_if_a_restart_set_the_clock_back() {
    let sandbox = Sandbox::new();
    ask(&sandbox, "s", &[("07:00", "First")]);
    sandbox.import_history();
    pause(&sandbox, "11:00", -1);
    let later = json!({"type": "message", "timestamp": "2046-01-01T00:00:00Z", "message": {"role": "user", "content": "Zanzibar"}});
    ask(&sandbox, "new", &[("11:01", "Timbuktu")]);
    sandbox.append(&format!("{HISTORY}/new.jsonl"), format!("{later}\n"));
    unpause(&sandbox, "11:05");
    lose_cursors(&sandbox);
    sandbox.import_history();
    ["Zanzibar", "Timbuktu"].into_iter().for_each(|word| sandbox.assert_kept_out(word));
}

#[test]
fn a_session_with_hooks_stays_out_whatever_its_times_are() {
    let (sandbox, mut session) = (Sandbox::new(), Claude::new("s"));
    sandbox.engine().pause().unwrap();
    let paused = session.turn_at("2001-01-01T09", 1, "Zanzibar", "Done.")
        + &session.turn_at("2200-01-01T09", 2, "Timbuktu", "Done.");
    session.transcript = Some(sandbox.write("s.jsonl", paused));
    sandbox.hook(&session.ran(1, "ls", "hay"));
    sandbox.engine().unpause().unwrap();
    sandbox.hook(&session.prompt(3, "Go on"));
    lose_cursors(&sandbox);
    assert_eq!(sandbox.facts("s").prompts, ["Go on"]);
    ["Zanzibar", "Timbuktu"].into_iter().for_each(|word| sandbox.assert_kept_out(word));
}

#[test]
fn a_clock_set_back_after_the_pause_admits_nothing_and_hooks_go_on() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("live"));
    pause(&sandbox, "11:00", 60);
    ask(&sandbox, "s", &[("07:00", "First"), ("11:30", "Zanzibar")]);
    unpause(&sandbox, "12:00");
    ask(&sandbox, "s", &[("10:00", "Second")]);
    sandbox.import_history();
    assert_eq!(sandbox.facts("s").prompts, ["First", "Second"]);
    let capture = sandbox.engine_at(&at("11:30")).capture().clone();
    let payload = session.prompt(1, "Go on").to_string();
    let adapter = adapters::named("claude-code").unwrap();
    assert_eq!(capture.record_hook(adapter, "UserPromptSubmit", payload.as_bytes()).unwrap().receipt.withheld, 0);
    sandbox.assert_kept_out("Zanzibar");
}
