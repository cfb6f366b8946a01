//! `emit`, the spool, and what becomes of envelopes that are refused.

use std::fs;
use std::io::Write;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, feed, files};

fn prompt(text: &str) -> Value {
    json!({"source": "my-agent", "source_session_id": "run-1", "event": "prompt_submitted", "payload": {"text": text}})
}

fn with(mut envelope: Value, field: &str, value: impl Into<Value>) -> Value {
    envelope[field] = value.into();
    envelope
}

fn token() -> String {
    ["gh", "p_", "Zx8Qm2Lk9Vb4Nc7Rt1Yw6Ej3Hs5Ud0PaGf2K"].concat()
}

fn emit(sandbox: &Sandbox, input: impl ToString) -> String {
    let output = feed(&mut sandbox.command(&["emit"]), sandbox.note_input(input.to_string()).as_bytes());
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    format!("exit {}\n{err}{out}", output.status.code().unwrap())
}

fn held(sandbox: &Sandbox, folder: &str) -> Vec<Value> {
    let files = files(&sandbox.store.join("inbox").join(folder));
    files.values().map(|bytes| serde_json::from_slice(bytes).unwrap()).collect()
}

fn prompts(sandbox: &Sandbox) -> Value {
    sandbox.show("run-1")["prompts"].clone()
}

#[test]
fn every_layout_gives_the_same_prompts_in_order() {
    let texts = ["one", "two", "three", "four", "cut \u{fffd}"];
    let all = Value::from_iter(texts.map(prompt));
    let lines = texts.map(|text| prompt(text).to_string()).join("\r\n\r\n");
    let objects = texts.map(|text| format!("{:#}", prompt(text))).join("\n");
    for input in [format!("\u{feff}{lines}"), all.to_string(), format!("{all:#}"), objects] {
        let sandbox = Sandbox::new();
        assert_eq!(emit(&sandbox, input.replace('\u{fffd}', r"\ud83d")), "exit 0\nStored 5 events.\n");
        assert_eq!(prompts(&sandbox), json!(texts));
    }
}

#[test]
fn a_producer_that_stays_open_has_its_events_stored_and_the_note_follows_by_itself() {
    let sandbox = Sandbox::new();
    let wait_for = |folder: &str| {
        let holds = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains("still running");
        let is_there = || files(&sandbox.store.join(folder)).values().any(holds);
        assert!((0..1200).any(|_| is_there() || (std::thread::sleep(Duration::from_millis(50)), false).1), "{folder}");
    };
    let mut child = sandbox.command(&["emit"]).spawn().unwrap();
    writeln!(child.stdin.as_mut().unwrap(), "{}\n", prompt("still running")).unwrap();
    wait_for("inbox/log");
    assert!(child.wait_with_output().unwrap().status.success());
    wait_for("vault");
}

#[test]
fn the_current_folder_stands_in_only_for_an_event_with_no_place() {
    let sandbox = Sandbox::new();
    emit(&sandbox, json!([prompt("here"), with(prompt("named"), "project_hint", "shop")]));
    let folders: Vec<_> = sandbox.rows(&["events"]).iter().map(|event| event["cwd"].clone()).collect();
    assert_eq!(folders, [json!(sandbox.home), Value::Null]);
}

#[test]
fn a_retry_with_a_key_or_subject_counts_once() {
    let sandbox = Sandbox::new();
    let batch = json!([with(prompt("a"), "idempotency_key", "k"), with(prompt("b"), "subject", "s"), prompt("c")]);
    emit(&sandbox, &batch);
    emit(&sandbox, &batch);
    assert_eq!(prompts(&sandbox), json!(["a", "b", "c", "c"]));
}

#[test]
fn refusals_name_line_and_path_and_are_kept_redacted() {
    let sandbox = Sandbox::new();
    let secret = prompt(&format!("use {}", token()));
    let lines = [
        prompt("before").to_string(),
        with(secret.clone(), "promotion_status", "accepted").to_string(),
        with(prompt(""), "payload", json!({"text": 7})).to_string(),
        secret.to_string().replace("run-1\"}", "run"),
        with(secret, "envelope_version", 2).to_string(),
        prompt("after").to_string(),
    ];
    insta::assert_snapshot!(emit(&sandbox, lines.join("\n")));
    assert_eq!(prompts(&sandbox), json!(["before", "after"]));
    assert_eq!((held(&sandbox, "rejected").len(), held(&sandbox, "later").len()), (3, 1));
    assert_eq!(sandbox.files_holding("use [REDACTED").len(), 3);
    sandbox.assert_kept_out(&token());
}

#[test]
fn a_refusal_keeps_no_text_that_an_event_would_not() {
    for (config, cwd) in [("level = \"pointer\"", "/a"), ("exclude = [\"/private\"]", "/private/shop")] {
        let sandbox = Sandbox::new();
        sandbox.configure(&format!("capture_events = true\n{config}"));
        let event = with(prompt("zebrafish"), "cwd", cwd);
        let (invalid, newer) = (with(event.clone(), "ts", 7), with(event, "envelope_version", 2));
        emit(&sandbox, format!("{invalid}\n{newer}\n{{\"payload\": {{\"text\": \"zebrafish"));
        assert_eq!(held(&sandbox, "rejected").len(), 3);
        sandbox.assert_kept_out("zebrafish");
    }
}

#[test]
fn only_the_newest_refusals_stay() {
    let sandbox = Sandbox::new();
    emit(&sandbox, "{}\n".repeat(300));
    emit(&sandbox, json!({"newest": true}));
    assert_eq!((held(&sandbox, "rejected").len(), sandbox.files_holding("newest").len()), (200, 1));
}

#[test]
fn a_closed_gate_and_a_pause_are_said_and_keep_nothing() {
    let (closed, paused) = (Sandbox::bare(), Sandbox::new());
    paused.run(&["pause"]);
    for (sandbox, why) in [(closed, "capture is off"), (paused, "capture is paused")] {
        let screen = emit(&sandbox, prompt("zebrafish"));
        assert!(screen.starts_with(&format!("exit 0\nwarning: {why}")), "{screen}");
        assert!(emit(&sandbox, with(prompt("zebrafish"), "ts", 7)).starts_with("exit 1"));
        sandbox.assert_kept_out("zebrafish");
    }
}

#[test]
fn scrub_and_forget_reach_what_is_set_aside() {
    let sandbox = Sandbox::new();
    let event = prompt("zebrafish and nightjar");
    emit(&sandbox, json!([with(event.clone(), "ts", 7), with(event, "envelope_version", 2)]));
    let zebrafish = sandbox.find_stored("zebrafish");
    let nightjar = sandbox.find_stored("nightjar");
    sandbox.run(&["scrub", "--value", "zebrafish"]);
    zebrafish.assert_gone();
    assert_eq!(sandbox.files_holding("nightjar").len(), 2);
    sandbox.run(&["forget", "--session", "run-1", "--yes"]);
    emit(&sandbox, with(prompt("nightjar"), "ts", 7));
    nightjar.assert_gone();
}

#[test]
fn what_was_kept_for_this_version_is_taken_in() {
    let sandbox = Sandbox::new();
    emit(&sandbox, with(prompt("from the future"), "envelope_version", 2));
    sandbox.run(&["flush"]);
    let mut kept = held(&sandbox, "later").remove(0);
    kept["envelope"]["envelope_version"] = 1.into();
    sandbox.write("store/inbox/later/v1-0.json", kept.to_string());
    assert_eq!(prompts(&sandbox), json!(["from the future"]));
    assert_eq!(held(&sandbox, "later").len(), 1);
}

#[test]
fn the_spool_is_taken_in_once_even_if_a_crash_leaves_its_files() {
    let sandbox = Sandbox::new();
    let event = prompt(&format!("use {}", token()));
    sandbox.write("store/inbox/spool/.half.json", "{");
    for _ in 0..2 {
        let path = sandbox.write("store/inbox/spool/a.json", json!([event, event]).to_string());
        let file = fs::File::options().write(true).open(&path).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_772_442_000)).unwrap();
        sandbox.run(&["flush"]);
    }
    let session = sandbox.show("run-1");
    assert_eq!(session["prompts"].as_array().unwrap().len(), 2);
    assert_eq!(session["started"], "2026-03-02T09:00:00+00:00");
    assert_eq!(Vec::from_iter(files(&sandbox.store.join("inbox/spool")).into_keys()), [".half.json"]);
    sandbox.assert_kept_out(&token());
}

#[test]
fn what_is_spooled_while_capture_is_off_never_comes_in() {
    let sandbox = Sandbox::new();
    let spool = || sandbox.write("store/inbox/spool/a.json", prompt("zebrafish").to_string());
    sandbox.run(&["pause"]);
    spool();
    sandbox.run(&["unpause"]);
    sandbox.configure("capture_events = false");
    sandbox.run(&["flush"]);
    spool();
    // File times move in ticks of some milliseconds.
    std::thread::sleep(Duration::from_millis(50));
    sandbox.configure("capture_events = true");
    sandbox.run(&["flush"]);
    sandbox.assert_kept_out("zebrafish");
    spool();
    assert_eq!(prompts(&sandbox), json!(["zebrafish"]));
}

#[cfg(unix)]
#[test]
fn the_spool_refuses_links_pipes_and_huge_files_and_status_says_so() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "--harness", "codex"]);
    let (spool, target) = (sandbox.store.join("inbox/spool"), sandbox.write("a.json", prompt("linked").to_string()));
    std::os::unix::fs::symlink(&target, spool.join("link.json")).unwrap();
    assert!(sandbox.program("mkfifo").arg(spool.join("pipe.json")).status().unwrap().success());
    fs::File::create(spool.join("huge.json")).unwrap().set_len(33 << 20).unwrap();
    assert!(sandbox.run(&["status"]).contains("a spooled event was refused"));
    assert_eq!((held(&sandbox, "rejected").len(), spool.read_dir().unwrap().count()), (3, 0));
    assert!(target.exists() && sandbox.rows(&["events"]).is_empty());
}
