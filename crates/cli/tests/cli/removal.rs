//! `scrub`, `forget`, `prune` and `redact`.

use std::fs;

use camino::Utf8PathBuf;
use serde_json::json;

use crate::sandbox::{Claude, Sandbox, feed, files, succeed};

/// A parent that says `nightjar`, and the transcript of a fork of it that is not imported yet.
fn family() -> Sandbox {
    let sandbox = Sandbox::new();
    let history = Claude::new("parent").turn(1, "Ship nightjar", "Shipped nightjar");
    let copy = history.replace(r#""sessionId":"parent""#, r#""sessionId":"fork""#);
    sandbox.write("parent.jsonl", history);
    sandbox.write("fork.jsonl", copy + &Claude::new("fork").turn(2, "Feed the quokka", "Fed"));
    sandbox.run(&["import", "parent.jsonl"]);
    sandbox
}

fn note(sandbox: &Sandbox, session: &str) -> Utf8PathBuf {
    sandbox.show(session)["note"].as_str().unwrap().into()
}

fn first_log(sandbox: &Sandbox, session: &str) -> Utf8PathBuf {
    sandbox.file(&format!("{session}.0.jsonl"))
}

fn start_afresh(sandbox: &Sandbox) {
    fs::remove_dir_all(sandbox.store.join("state")).unwrap();
    sandbox.run(&["import", "parent.jsonl", "fork.jsonl"]);
    sandbox.run(&["flush", "--rebuild"]);
}

#[test]
fn a_scrubbed_value_stays_out_of_imports_and_forks() {
    let sandbox = family();
    fs::write(
        first_log(&sandbox, "parent"),
        fs::read_to_string(first_log(&sandbox, "parent")).unwrap() + "{torn nightjar",
    )
    .unwrap();
    let nightjar = sandbox.find_stored("nightjar");
    let before = sandbox.files_holding("nightjar");
    assert_eq!(sandbox.run(&["scrub", "--value", "nightjar", "--dry-run"]), "Would scrub 1 session, with 3 events.\n");
    assert_eq!(sandbox.files_holding("nightjar"), before);
    succeed(&mut sandbox.command(&["scrub", "--value"]), b"nightjar\r\n");
    nightjar.assert_gone();
    assert_eq!(sandbox.files_holding("{torn [REDACTED").len(), 1);
    start_afresh(&sandbox);
    nightjar.assert_gone();
    assert_eq!(sandbox.show("fork")["prompts"], json!(["Feed the quokka"]));
}

#[test]
fn a_scrub_rewrites_a_persons_text_only_on_request() {
    let sandbox = family();
    let note = note(&sandbox, "parent");
    fs::write(&note, fs::read_to_string(&note).unwrap() + "\n## My notes\nAsk about nightjar\n").unwrap();
    let nightjar = sandbox.find_stored("nightjar");
    assert!(sandbox.run(&["scrub", "--value", "nightjar"]).contains(note.as_str()));
    assert_eq!(sandbox.files_holding("nightjar").len(), 1);
    sandbox.run(&["scrub", "--value", "nightjar", "--my-notes"]);
    nightjar.assert_gone();
    let notes = sandbox.notes();
    sandbox.run(&["flush", "--rebuild"]);
    assert_eq!(sandbox.notes(), notes);
}

#[test]
fn a_flush_empties_the_generation_that_a_killed_rewrite_left() {
    let sandbox = family();
    let log = first_log(&sandbox, "parent");
    let old = fs::read(&log).unwrap();
    let nightjar = sandbox.find_stored("nightjar");
    sandbox.run(&["scrub", "--value", "nightjar"]);
    fs::write(&log, old).unwrap();
    sandbox.run(&["flush", "--rebuild"]);
    nightjar.assert_gone();
}

#[test]
fn a_new_rule_applies_on_the_way_out_and_then_by_a_scrub() {
    let sandbox = family();
    sandbox.configure("capture_events = true\n[redact]\npatterns = ['night[a-z]+']\n");
    let mut shown = vec![sandbox.hook(&Claude::new("next").start("startup"))];
    let commands: [&[&str]; 4] = [&["show"], &["events", "--json"], &["sessions"], &["brief", "--project", "shop"]];
    shown.extend(commands.map(|command| sandbox.run(command)));
    for text in shown {
        assert!(text.contains("Ship") && !text.contains("nightjar"), "{text}");
    }
    assert_eq!(sandbox.files_holding("nightjar").len(), 1);
    let nightjar = sandbox.find_stored("nightjar");
    sandbox.run(&["scrub"]);
    nightjar.assert_gone();
}

#[test]
fn a_forgotten_parent_goes_from_its_fork_and_stays_out() {
    for is_fork_stored in [true, false] {
        let sandbox = family();
        if is_fork_stored {
            sandbox.run(&["import", "fork.jsonl"]);
        }
        let nightjar = sandbox.find_stored("nightjar");
        sandbox.run(&["forget", "--session", "parent", "--yes"]);
        nightjar.assert_gone();
        start_afresh(&sandbox);
        nightjar.assert_gone();
        assert_eq!(sandbox.show("fork")["prompts"], json!(["Feed the quokka"]));
    }
}

#[test]
fn forgetting_a_fork_leaves_its_parent_whole() {
    let sandbox = family();
    let notes = sandbox.notes();
    sandbox.run(&["import", "fork.jsonl"]);
    let quokka = sandbox.find_stored("quokka");
    sandbox.run(&["forget", "--session", "fork", "--yes"]);
    start_afresh(&sandbox);
    quokka.assert_gone();
    assert_eq!(sandbox.notes(), notes);
}

#[test]
fn forget_names_what_a_person_wrote_and_needs_consent() {
    let sandbox = family();
    let note = note(&sandbox, "parent");
    fs::write(&note, fs::read_to_string(&note).unwrap().replace("# Ship", "# Sink") + "\n## My notes\nMine\n").unwrap();
    sandbox.run(&["flush", "--rebuild"]);
    let key = sandbox.rows(&["events"])[0]["idempotency_key"].as_str().unwrap()[..12].to_owned();
    sandbox.write("store/vault/shop/knowledge/ship.md", format!("caused_by_event: [{key}]"));
    let nightjar = sandbox.find_stored("nightjar");
    let refusal = sandbox.screen(&["forget", "--date", "2026-03-02"]);
    for part in ["exit 1", "add --yes", ".edited-", ".my-notes.md", "knowledge/ship.md"] {
        assert!(refusal.contains(part), "{part}: {refusal}");
    }
    assert_eq!(sandbox.run(&["forget", "--before", "2026-03-02", "--yes"]), "No stored session matches.\n");
    sandbox.run(&["forget", "--project", "shop", "--yes", "--dry-run"]);
    assert!(note.exists());
    sandbox.run(&["forget", "--project", "shop", "--yes"]);
    nightjar.assert_gone();
    assert_eq!(fs::read_to_string(note.with_extension("my-notes.md")).unwrap(), "## My notes\nMine\n");
}

#[test]
fn a_forgotten_log_that_arrives_from_another_machine_is_purged() {
    let sandbox = family();
    let events = fs::read(first_log(&sandbox, "parent")).unwrap();
    sandbox.run(&["forget", "--session", "parent", "--yes"]);
    sandbox.write("store/inbox/log/laptop/claude-code/parent.0.jsonl", events);
    let nightjar = sandbox.find_stored("nightjar");
    sandbox.run(&["flush"]);
    nightjar.assert_gone();
}

#[test]
fn a_pruned_session_keeps_its_notes_and_can_resume() {
    let sandbox = family();
    sandbox.run(&["import", "fork.jsonl"]);
    let (notes, sessions) = (sandbox.notes(), sandbox.rows(&["sessions"]));
    assert!(sandbox.run(&["prune", "--older-than", "100000", "--yes"]).starts_with("No session"));
    sandbox.run(&["prune", "--older-than", "0", "--yes"]);
    fs::remove_dir_all(sandbox.store.join("vault")).unwrap();
    start_afresh(&sandbox);
    assert_eq!(sandbox.run(&["events"]), "");
    assert_eq!((sandbox.notes(), sandbox.rows(&["sessions"])), (notes, sessions));
    assert_eq!(sandbox.show("parent")["pruned_through"], "2026-03-02T09:01:30Z");

    sandbox.hook(&Claude::new("parent").prompt(3, "Go on"));
    assert_eq!(sandbox.show("parent")["prompts"], json!(["Ship nightjar", "Go on"]));
    let nightjar = sandbox.find_stored("nightjar");
    let quokka = sandbox.find_stored("quokka");
    sandbox.run(&["scrub", "--value", "nightjar"]);
    sandbox.run(&["forget", "--session", "fork", "--yes"]);
    nightjar.assert_gone();
    quokka.assert_gone();
}

#[test]
fn a_retention_prunes_only_what_is_old() {
    let sandbox = Sandbox::new();
    sandbox.configure("capture_events = true\nretention_days = 30\n");
    sandbox.write("old.jsonl", Claude::new("old").turn_at("2020-01-01T09", 1, "Long ago", "Yes"));
    sandbox.hook(&Claude::new("new").prompt(1, "Today"));
    sandbox.run(&["import", "old.jsonl"]);
    assert_eq!((sandbox.rows(&["events"]).len(), sandbox.rows(&["sessions"]).len()), (1, 2));
}

#[test]
fn redact_filters_text_and_json_without_a_config() {
    let sandbox = Sandbox::bare();
    let text = succeed(&mut sandbox.command(&["redact"]), b"a\r\n<private>one\ntwo</private>\nb");
    assert_eq!(text, "a\r\n[REDACTED:private]\nb");
    let output = feed(&mut sandbox.command(&["redact", "--json"]), b"{\"password\": \"swordfish\"}\n\n{swordfish\n1");
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!((output.status.code(), out.as_str()), (Some(1), "{\"password\":\"[REDACTED:password]\"}\n1\n"));
    assert!(err.contains("line 3") && !err.contains("swordfish"), "{err}");
    assert!(files(&sandbox.store).is_empty());
}

#[test]
fn scrub_and_forget_reach_every_scope() {
    let sandbox = Sandbox::new();
    sandbox.configure("capture_events = true\n[[scopes]]\nname = 'work'\npaths = ['/work']\n");
    sandbox.hook(&Claude::in_folder("job", "/work/shop").prompt(1, "Ship nightjar and the quokka"));
    let nightjar = sandbox.find_stored("nightjar");
    let quokka = sandbox.find_stored("quokka");
    sandbox.run(&["scrub", "--value", "nightjar"]);
    nightjar.assert_gone();
    assert!(sandbox.files_holding("quokka").iter().any(|file| file.contains("work/")));
    sandbox.run(&["forget", "--session", "job", "--yes"]);
    quokka.assert_gone();
}
