//! Archived logs, through every command that touches a log.

use std::fs;
use std::time::{Duration, SystemTime};

use camino::Utf8PathBuf;
use serde_json::json;

use crate::sandbox::{Claude, Sandbox, files};

fn imported() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("one.jsonl", Claude::new("one").turn(1, "Ship nightjar", "Shipped"));
    sandbox.write("two.jsonl", Claude::new("two").turn(2, "Feed the quokka", "Fed"));
    sandbox.run(&["import", "one.jsonl", "two.jsonl"]);
    sandbox
}

fn archive_all(sandbox: &Sandbox) -> String {
    sandbox.run(&["archive", "--older-than", "0"])
}

fn file(sandbox: &Sandbox, name: &str) -> Utf8PathBuf {
    sandbox.store.join(files(&sandbox.store).into_keys().find(|path| path.ends_with(name)).unwrap())
}

/// What `zstd -d` makes of every archive.
fn unpacked(sandbox: &Sandbox) -> String {
    let archives = files(&sandbox.store).into_iter().filter(|(path, _)| path.contains(".zst"));
    archives.map(|(_, bytes)| String::from_utf8(zstd::decode_all(&bytes[..]).unwrap()).unwrap()).collect()
}

#[test]
fn an_archived_log_reads_rebuilds_and_imports_as_before() {
    let sandbox = imported();
    let (notes, events) = (sandbox.notes(), sandbox.run(&["events", "--json"]));
    let logs = ["one.0.jsonl", "two.0.jsonl"].map(|name| fs::read_to_string(file(&sandbox, name)).unwrap());
    let flushed = sandbox.run(&["flush"]);
    assert!(sandbox.run(&["archive"]).starts_with("Archived 2 sessions"));
    assert_eq!(unpacked(&sandbox), logs.concat());
    fs::remove_file(sandbox.store.join("state/flush.swept")).unwrap();
    assert_eq!(sandbox.run(&["flush"]), flushed, "nothing is projected again");
    fs::remove_dir_all(sandbox.store.join("vault")).unwrap();
    sandbox.run(&["flush", "--rebuild"]);
    sandbox.run(&["import", "one.jsonl"]);
    assert_eq!((sandbox.notes(), sandbox.run(&["events", "--json"])), (notes, events));
    assert_eq!(archive_all(&sandbox), "Found nothing to archive.\n");
}

#[test]
fn a_flush_archives_only_what_is_idle() {
    let sandbox = imported();
    sandbox.hook(&Claude::new("recent").prompt(1, "Last week"));
    sandbox.hook(&Claude::new("stale").prompt(1, "Last month"));
    for (name, hours) in [("one.0.jsonl", 2), ("recent.0.jsonl", 29 * 24), ("stale.0.jsonl", 31 * 24)] {
        let log = fs::File::options().write(true).open(file(&sandbox, name)).unwrap();
        log.set_modified(SystemTime::now() - Duration::from_hours(hours)).unwrap();
    }
    fs::remove_file(sandbox.store.join("state/archive.swept")).unwrap();
    sandbox.run(&["flush"]);
    let archived = ["nightjar", "quokka", "Last week", "Last month"].map(|text| unpacked(&sandbox).contains(text));
    assert_eq!(archived, [true, false, false, true]);
}

#[test]
fn a_resumed_session_keeps_its_scope_and_is_archived_again() {
    let sandbox = Sandbox::new();
    sandbox.configure("capture_events = true\n[[scopes]]\nname = 'work'\npaths = ['/work']\n");
    sandbox.hook(&Claude::in_folder("job", "/work/shop").prompt(1, "Begin"));
    archive_all(&sandbox);
    sandbox.hook(&Claude::new("job").prompt(2, "Go on"));
    archive_all(&sandbox);
    assert_eq!(sandbox.rows(&["show", "job", "--scope", "work"])[0]["prompts"], json!(["Begin", "Go on"]));
    assert_eq!((unpacked(&sandbox).lines().count(), sandbox.run(&["sessions", "--json"])), (2, String::new()));
}

#[test]
fn the_next_run_removes_the_duplicates_that_a_kill_left() {
    let sandbox = imported();
    let log = file(&sandbox, "one.0.jsonl");
    let lines = fs::read(&log).unwrap();
    archive_all(&sandbox);
    let once = unpacked(&sandbox).lines().count();
    fs::write(&log, lines).unwrap();
    sandbox.hook(&Claude::new("one").prompt(3, "Go on"));
    archive_all(&sandbox);
    assert_eq!(unpacked(&sandbox).lines().count(), once + 1);
}

#[test]
fn scrub_forget_and_prune_reach_archives() {
    let sandbox = imported();
    archive_all(&sandbox);
    let [nightjar, quokka] = ["nightjar", "quokka"].map(|text| sandbox.find_stored(text));
    sandbox.run(&["scrub", "--value", "nightjar"]);
    nightjar.assert_gone();
    assert!(unpacked(&sandbox).contains("Ship [REDACTED") && !unpacked(&sandbox).contains("nightjar"));
    sandbox.run(&["forget", "--session", "two", "--yes"]);
    quokka.assert_gone();
    let notes = sandbox.notes();
    sandbox.run(&["prune", "--older-than", "0", "--yes"]);
    sandbox.run(&["flush", "--rebuild"]);
    assert_eq!(sandbox.notes(), notes);
    assert!(!files(&sandbox.store).keys().any(|path| path.contains(".zst")));
}

#[test]
fn a_damaged_archive_is_named_and_costs_only_itself() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [Vec::clear, |bytes| bytes.truncate(bytes.len() / 2), |bytes| *bytes.last_mut().unwrap() ^= 1];
    for damage in damages {
        let sandbox = imported();
        archive_all(&sandbox);
        let archive = file(&sandbox, "one.0.jsonl.zst");
        let mut bytes = fs::read(&archive).unwrap();
        damage(&mut bytes);
        fs::write(&archive, bytes).unwrap();
        sandbox.hook(&Claude::new("one").prompt(3, "Go on, quokka"));
        sandbox.run(&["flush", "--rebuild"]);
        assert_eq!(sandbox.show("one")["prompts"], json!(["Go on, quokka"]));
        assert_eq!(sandbox.show("two")["prompts"], json!(["Feed the quokka"]));
        let quokka = sandbox.find_stored("quokka");
        for command in [&["status"][..], &["archive", "--older-than", "0"], &["scrub", "--value", "quokka"]] {
            let screen = sandbox.screen(command);
            assert!(screen.contains(".jsonl.zst is damaged"), "{screen}");
        }
        quokka.assert_gone();
        sandbox.run(&["forget", "--session", "one", "--yes"]);
        assert_eq!(unpacked(&sandbox).lines().count(), 2);
    }
}
