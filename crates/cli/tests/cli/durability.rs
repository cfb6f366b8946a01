//! What a power cut, a damaged file, a jump of the clock or a busy flush leaves behind. `cargo xtask stress` does the rest.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use camino::Utf8PathBuf;
use serde_json::json;

use crate::sandbox::{Claude, Sandbox, files};

const HOUR: Duration = Duration::from_secs(60 * 60);
/// The ways in which a power cut can leave a file that was not synced.
const HARMS: [fn(usize) -> Vec<u8>; 2] = [|_| Vec::new(), |len| vec![0; len]];

/// A flushed session with one turn in its transcript, `s.jsonl`.
fn watched() -> (Sandbox, Claude) {
    let (sandbox, mut session) = (Sandbox::new(), Claude::new("s"));
    session.transcript = Some(sandbox.write("s.jsonl", session.turn(1, "Feed the quokka", "Fed.")));
    sandbox.hook(&session.ran(1, "ls", "hay"));
    sandbox.run(&["flush"]);
    (sandbox, session)
}

fn paths(sandbox: &Sandbox, folder: &str) -> Vec<Utf8PathBuf> {
    let folder = sandbox.store.join(folder);
    let paths = Vec::from_iter(files(&folder).into_keys().map(|name| folder.join(name)));
    assert!(!paths.is_empty(), "{folder} is empty");
    paths
}

fn damage(sandbox: &Sandbox, folder: &str, harm: fn(usize) -> Vec<u8>) {
    for path in paths(sandbox, folder) {
        fs::write(&path, harm(fs::read(&path).unwrap().len())).unwrap();
    }
}

fn set_times(sandbox: &Sandbox, folder: &str, time: SystemTime) {
    for path in paths(sandbox, folder) {
        File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    }
}

/// Makes what is in the log look written before the clock was set back.
fn stamp_in_the_future(sandbox: &Sandbox, folder: &str) {
    for path in paths(sandbox, folder) {
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(r#""ts":"20"#, r#""ts":"21"#)).unwrap();
    }
}

#[test]
fn blank_notes_are_written_again_by_a_sweep_or_when_shown() {
    let (sandbox, _) = watched();
    let notes = sandbox.notes();
    for harm in HARMS {
        damage(&sandbox, "vault", harm);
        set_times(&sandbox, "state", SystemTime::now() - 2 * HOUR);
        sandbox.run(&["flush"]);
        assert_eq!(sandbox.notes(), notes);
        damage(&sandbox, "vault", harm);
        assert!(sandbox.run(&["show"]).contains("quokka"));
        assert_eq!(sandbox.notes(), notes);
    }
}

#[test]
fn blank_state_neither_loses_nor_repeats_an_event() {
    for (folder, harm) in ["state/cursors", "state"].into_iter().flat_map(|folder| HARMS.map(|harm| (folder, harm))) {
        let (sandbox, session) = watched();
        damage(&sandbox, folder, harm);
        sandbox.append("s.jsonl", session.turn(2, "Again", "Done."));
        assert_eq!(sandbox.show("s")["prompts"], json!(["Feed the quokka", "Again"]));
        let log = fs::read_to_string(&paths(&sandbox, "inbox/log")[0]).unwrap();
        assert_eq!(log.lines().count(), sandbox.rows(&["events"]).len());
    }
}

#[test]
fn the_next_hook_mends_a_blank_watch() {
    for harm in HARMS {
        let (sandbox, session) = watched();
        damage(&sandbox, "inbox/watch", harm);
        sandbox.append("s.jsonl", session.turn(2, "Again", "Done."));
        sandbox.hook(&session.ran(2, "ls", "hay"));
        assert_eq!(sandbox.show("s")["prompts"], json!(["Feed the quokka", "Again"]));
    }
}

#[test]
fn blank_briefings_come_back_with_a_flush_of_any_project() {
    for harm in HARMS {
        let (sandbox, _) = watched();
        damage(&sandbox, "state/briefings", harm);
        sandbox.hook(&Claude::in_folder("other", "/home/dev/zoo").ran(1, "ls", "hay"));
        sandbox.run(&["flush"]);
        assert!(sandbox.hook(&Claude::new("next").start("startup")).contains("quokka"));
    }
}

#[test]
fn a_log_that_ends_in_zeros_takes_new_events() {
    let (sandbox, session) = watched();
    let log = paths(&sandbox, "inbox/log").remove(0);
    sandbox.append(log.as_str(), [0; 300]);
    sandbox.hook(&session.ran(2, "pwd", "/"));
    assert_eq!(sandbox.show("s")["tool_calls"].as_array().unwrap().len(), 2);
}

#[test]
fn a_transcript_that_shrinks_to_half_a_line_loses_nothing() {
    let (sandbox, session) = watched();
    let next = session.turn(2, "Again", "Done.");
    sandbox.write("s.jsonl", &next[..40]);
    assert_eq!(sandbox.show("s")["prompts"], json!(["Feed the quokka"]));
    sandbox.append("s.jsonl", &next[40..]);
    assert_eq!(sandbox.show("s")["prompts"], json!(["Feed the quokka", "Again"]));
}

#[test]
fn after_the_clock_is_set_back_sweeps_and_watches_go_on() {
    let (sandbox, session) = watched();
    let note = paths(&sandbox, "vault/shop/sessions").remove(0);
    fs::remove_file(&note).unwrap();
    set_times(&sandbox, ".", SystemTime::now() + 48 * HOUR);
    sandbox.run(&["flush"]);
    assert!(note.exists());
    sandbox.append("s.jsonl", session.turn_at("2026-03-02T07", 2, "Again", "Done."));
    assert_eq!(sandbox.show("s")["prompts"], json!(["Feed the quokka", "Again"]));
}

#[test]
fn after_the_clock_is_set_back_hooks_keep_the_transcripts_order() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.hook(&session.prompt(1, "First"));
    stamp_in_the_future(&sandbox, "inbox/log");
    sandbox.hook(&session.prompt(2, "Second"));
    assert_eq!(sandbox.show("s")["prompts"].as_array().unwrap().len(), 2);
    let transcript = session.turn(1, "First", "a") + &session.turn_at("2026-03-02T07", 2, "Second", "b");
    sandbox.run(&["import", sandbox.write("s.jsonl", transcript).as_str()]);
    assert_eq!(sandbox.show("s")["prompts"], json!(["First", "Second"]));
}

#[test]
fn a_pause_in_which_the_clock_was_set_back_keeps_its_turn_out() {
    let (sandbox, session) = watched();
    sandbox.run(&["pause"]);
    let machine = fs::read_to_string(sandbox.store.join("machine")).unwrap();
    stamp_in_the_future(&sandbox, &format!("inbox/log/{}/_control", machine.trim()));
    sandbox.append("s.jsonl", session.turn_at("2200-01-01T09", 2, "Ask the nightjar", "Asked."));
    sandbox.hook(&session.ran(2, "ls", "nightjar"));
    sandbox.run(&["unpause"]);
    sandbox.hook(&session.ran(3, "pwd", "/"));
    assert_eq!(sandbox.show("s")["tool_calls"].as_array().unwrap().len(), 2);
    sandbox.assert_kept_out("nightjar");
}

#[cfg(unix)]
#[test]
fn a_turn_that_ends_during_a_flush_is_projected_by_it_and_no_process_stays() {
    let sandbox = Sandbox::new();
    sandbox.hook(&Claude::new("early").prompt(1, "Feed the quokka"));
    // A flush locks each log after it has written the notes, so this holds it when it can see no more work.
    let log = File::open(&paths(&sandbox, "inbox/log")[0]).unwrap();
    log.lock().unwrap();
    let mut flush = sandbox.command(&["flush"]).spawn().unwrap();
    while sandbox.notes().is_empty() {
        assert!(flush.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }

    // The hook's flush inherits descriptor 3, so the output ends only when that process has.
    let mut hook = sandbox.program("sh");
    hook.args(["-c", r#"exec "$0" hook Stop --harness claude-code 3>&1"#, env!("CARGO_BIN_EXE_hooktrail")]);
    crate::sandbox::succeed(&mut hook, Claude::new("late").stop(1, "The wombat is fed.").to_string().as_bytes());
    let is_projected = || sandbox.notes().values().any(|note| note.contains("wombat"));
    assert!(!is_projected());
    drop(log);
    assert!(flush.wait().unwrap().success());
    assert!(is_projected());
}
