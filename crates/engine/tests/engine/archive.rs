//! Archived logs, through every operation that touches a log.

use std::fs;
use std::time::{Duration, SystemTime};

use engine::Engine;
use serde_json::json;
use testkit::{Claude, Sandbox, files, scrubbing};

fn imported() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("one.jsonl", Claude::new("one").turn(1, "Ship nightjar", "Shipped"));
    sandbox.write("two.jsonl", Claude::new("two").turn(2, "Feed the quokka", "Fed"));
    sandbox.import(&["one.jsonl", "two.jsonl"]);
    sandbox
}

/// What `zstd -d` makes of every archive.
fn unpacked(sandbox: &Sandbox) -> String {
    let archives = files(&sandbox.store).into_iter().filter(|(path, _)| path.contains(".zst"));
    archives.map(|(_, bytes)| String::from_utf8(zstd::decode_all(&bytes[..]).unwrap()).unwrap()).collect()
}

#[test]
fn an_archived_log_reads_rebuilds_and_imports_as_before() {
    let sandbox = imported();
    let (notes, events) = (sandbox.notes(), sandbox.events());
    let logs = ["one.0.jsonl", "two.0.jsonl"].map(|name| fs::read_to_string(sandbox.file(name)).unwrap());
    let flushed = sandbox.flush();
    assert_eq!(sandbox.archive(Engine::ARCHIVE_AFTER_DAYS), 2);
    assert_eq!(unpacked(&sandbox), logs.concat());
    fs::remove_file(sandbox.store.join("state/flush.swept")).unwrap();
    assert_eq!(sandbox.flush(), flushed, "nothing is projected again");
    fs::remove_dir_all(sandbox.store.join("vault")).unwrap();
    sandbox.rebuild();
    sandbox.import(&["one.jsonl"]);
    assert_eq!((sandbox.notes(), sandbox.events()), (notes, events));
    assert_eq!(sandbox.archive(0), 0);
}

#[test]
fn a_flush_archives_only_what_is_idle() {
    let sandbox = imported();
    sandbox.hook(&Claude::new("recent").prompt(1, "Last week"));
    sandbox.hook(&Claude::new("stale").prompt(1, "Last month"));
    for (name, hours) in [("one.0.jsonl", 2), ("recent.0.jsonl", 29 * 24), ("stale.0.jsonl", 31 * 24)] {
        let log = fs::File::options().write(true).open(sandbox.file(name)).unwrap();
        log.set_modified(SystemTime::now() - Duration::from_hours(hours)).unwrap();
    }
    fs::remove_file(sandbox.store.join("state/archive.swept")).unwrap();
    sandbox.flush();
    let archived = ["nightjar", "quokka", "Last week", "Last month"].map(|text| unpacked(&sandbox).contains(text));
    assert_eq!(archived, [true, false, false, true]);
}

#[test]
fn a_resumed_session_keeps_its_scope_and_is_archived_again() {
    let sandbox = Sandbox::new();
    sandbox.configure("capture_events = true\n[[scopes]]\nname = 'work'\npaths = ['/work']\n");
    sandbox.hook(&Claude::in_folder("job", "/work/shop").prompt(1, "Begin"));
    sandbox.archive(0);
    sandbox.hook(&Claude::new("job").prompt(2, "Go on"));
    sandbox.archive(0);
    assert_eq!(sandbox.engine_in("work").facts("job").unwrap().prompts, ["Begin", "Go on"]);
    assert_eq!((unpacked(&sandbox).lines().count(), sandbox.sessions()), (2, vec![]));
}

#[test]
fn the_next_run_removes_the_duplicates_that_a_kill_left() {
    let sandbox = imported();
    let log = sandbox.file("one.0.jsonl");
    let lines = fs::read(&log).unwrap();
    sandbox.archive(0);
    let once = unpacked(&sandbox).lines().count();
    fs::write(&log, lines).unwrap();
    sandbox.hook(&Claude::new("one").prompt(3, "Go on"));
    sandbox.archive(0);
    assert_eq!(unpacked(&sandbox).lines().count(), once + 1);
}

#[test]
fn scrub_forget_and_prune_reach_archives() {
    let sandbox = imported();
    sandbox.archive(0);
    let [nightjar, quokka] = ["nightjar", "quokka"].map(|text| sandbox.find_stored(text));
    sandbox.scrub("nightjar");
    nightjar.assert_gone();
    assert!(unpacked(&sandbox).contains("Ship [REDACTED") && !unpacked(&sandbox).contains("nightjar"));
    sandbox.forget("two");
    quokka.assert_gone();
    let notes = sandbox.notes();
    sandbox.prune(0);
    sandbox.rebuild();
    assert_eq!(sandbox.notes(), notes);
    assert!(!files(&sandbox.store).keys().any(|path| path.contains(".zst")));
}

#[test]
fn a_damaged_archive_is_named_and_costs_only_itself() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [Vec::clear, |bytes| bytes.truncate(bytes.len() / 2), |bytes| *bytes.last_mut().unwrap() ^= 1];
    for damage in damages {
        let sandbox = imported();
        sandbox.archive(0);
        let archive = sandbox.file("one.0.jsonl.zst");
        let mut bytes = fs::read(&archive).unwrap();
        damage(&mut bytes);
        fs::write(&archive, bytes).unwrap();
        sandbox.hook(&Claude::new("one").prompt(3, "Go on, quokka"));
        sandbox.rebuild();
        assert_eq!(sandbox.facts("one").prompts, ["Go on, quokka"]);
        assert_eq!(sandbox.facts("two").prompts, ["Feed the quokka"]);
        let quokka = sandbox.find_stored("quokka");
        let status = json!(sandbox.status()).to_string();
        let archived = sandbox.engine().archive(0).unwrap().failures.concat();
        for message in [status, archived, sandbox.error(sandbox.engine().scrub(&scrubbing("quokka")))] {
            assert!(message.contains(".jsonl.zst is damaged"), "{message}");
        }
        quokka.assert_gone();
        sandbox.forget("one");
        assert_eq!(unpacked(&sandbox).lines().count(), 2);
    }
}
