//! `scrub`, `forget`, `prune` and `archive`: consent, options and reports.

use std::fs;

use camino::Utf8PathBuf;
use serde_json::{Value, json};
use testkit::Server;

use crate::sandbox::{Claude, Sandbox, succeed};

const WORK: &str = "capture_events = true\n[[scopes]]\nname = 'work'\npaths = ['/work']\n";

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

/// Imports the session `job`, which says `nightjar` in `/work/shop`, and returns its transcript.
fn job(config: &str) -> (Sandbox, String) {
    let (sandbox, history) = (Sandbox::bare(), Claude::in_folder("job", "/work/shop").turn(1, "nightjar", "Yes"));
    sandbox.configure(config);
    sandbox.write("job.jsonl", &history);
    sandbox.run(&["import", "job.jsonl"]);
    (sandbox, history)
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

#[test]
fn a_store_whose_scope_has_left_the_config_is_named() {
    let (sandbox, _) = job(WORK);
    assert!(!sandbox.run(&["scrub"]).contains("left out"));
    sandbox.configure("capture_events = true");
    for command in [["scrub", "--value", "nightjar"], ["forget", "--session", "job"]] {
        assert!(sandbox.screen(&command).contains("~/store/scopes/work"));
    }
}

#[test]
fn scrub_previews_reads_its_value_from_a_pipe_and_names_a_persons_files() {
    let sandbox = family();
    let memory = sandbox.write("store/vault/knowledge/nightjar.md", "Ask about nightjar");
    let secret = sandbox.find_stored("nightjar");
    let preview = sandbox.run(&["scrub", "--value", "nightjar", "--my-notes", "--dry-run"]);
    assert!(
        preview.starts_with("Would scrub 1 session, with 2 events.\n") && preview.contains(memory.as_str()),
        "{preview}"
    );
    let report = succeed(&mut sandbox.command(&["scrub", "--value"]), b"nightjar\r\n");
    assert!(report.starts_with("Scrubbed 1 session") && report.contains(memory.as_str()), "{report}");
    assert!(!succeed(&mut sandbox.command(&["scrub", "--value", "--my-notes"]), b"nightjar").contains("nightjar"));
    secret.assert_gone();

    sandbox.write("store/vault/knowledge/latin.md", b"Caf\xe9 quokka");
    let screen = sandbox.screen(&["scrub", "--value", "quokka", "--my-notes"]);
    assert!(screen.starts_with("exit 1") && screen.contains("latin.md"), "{screen}");
}

#[test]
fn forget_counts_its_sessions_mentions_sinks_and_says_when_it_failed() {
    let (sandbox, server) = (family(), Server::start());
    sandbox.import(&["fork.jsonl"]);
    server.configure(&sandbox, "hindsight", "");
    let report = sandbox.run(&["forget", "--session", "fork", "--yes"]);
    assert!(report.contains("Forgot 1 session.") && report.contains("Your sinks may hold copies"), "{report}");

    fs::remove_dir_all(sandbox.store.join("state/briefings")).unwrap();
    sandbox.write("store/state/briefings", "");
    let screen = sandbox.screen(&["forget", "--session", "parent", "--yes"]);
    assert!(screen.starts_with("exit 1") && screen.contains("is still visible in the index"), "{screen}");
}

#[test]
fn prune_takes_an_age_or_its_default() {
    let sandbox = family();
    sandbox.say("old", "Long ago", json!({"ts": "2020-01-01T00:00:00Z"}));
    sandbox.forget("parent");
    sandbox.say("new", "Today", Value::Null);
    assert!(sandbox.run(&["prune", "--older-than", "100000", "--yes"]).starts_with("No session"));
    assert!(sandbox.run(&["prune", "--yes"]).contains("of 1 session idle for more than 90 days"));
    assert_eq!(sandbox.events().len(), 1);
}

#[test]
fn archive_counts_its_sessions_and_every_command_names_a_damaged_archive() {
    let sandbox = family();
    sandbox.import(&["fork.jsonl"]);
    assert!(sandbox.run(&["archive"]).starts_with("Archived 2 sessions"));
    assert_eq!(sandbox.run(&["archive", "--older-than", "0"]), "Found nothing to archive.\n");
    fs::write(sandbox.file("parent.0.jsonl.zst"), "").unwrap();
    sandbox.hook(&Claude::new("parent").prompt(3, "Go on, quokka"));
    sandbox.run(&["flush", "--rebuild"]);
    for command in [&["status"][..], &["archive", "--older-than", "0"], &["scrub", "--value", "quokka"]] {
        let screen = sandbox.screen(command);
        assert!(screen.contains(".jsonl.zst is damaged"), "{screen}");
    }
}
