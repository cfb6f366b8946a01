//! What a power cut, a damaged file or a jump of the clock leaves behind. `cargo xtask stress` does the rest.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use camino::Utf8PathBuf;
use testkit::{Claude, Sandbox, files};

const HOUR: Duration = Duration::from_secs(60 * 60);
/// The ways in which a power cut can leave a file that was not synced.
const HARMS: [fn(usize) -> Vec<u8>; 2] = [|_| Vec::new(), |len| vec![0; len]];

/// A flushed session with one turn in its transcript, `s.jsonl`.
fn watched() -> (Sandbox, Claude) {
    let (sandbox, mut session) = (Sandbox::new(), Claude::new("s"));
    session.transcript = Some(sandbox.write("s.jsonl", session.turn(1, "Feed the quokka", "Fed.")));
    sandbox.hook(&session.ran(1, "ls", "hay"));
    sandbox.flush();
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
        sandbox.flush();
        assert_eq!(sandbox.notes(), notes);
        damage(&sandbox, "vault", harm);
        assert!(sandbox.note("last").contains("quokka"));
        assert_eq!(sandbox.notes(), notes);
    }
}

#[test]
fn notes_and_briefings_that_a_power_cut_set_back_are_renewed_after_the_restart() {
    let (sandbox, session) = watched();
    let folders = ["vault", "state/briefings"];
    let earlier = folders.iter().flat_map(|folder| paths(&sandbox, folder));
    let earlier = Vec::from_iter(earlier.map(|path| (fs::read(&path).unwrap(), path)));
    sandbox.append("s.jsonl", session.turn(2, "Feed the wombat", "Done."));
    sandbox.flush();
    let notes = sandbox.notes();
    earlier.iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
    ["vault", "state"].iter().for_each(|folder| set_times(&sandbox, folder, SystemTime::UNIX_EPOCH + HOUR));
    sandbox.flush();
    assert_eq!(sandbox.notes(), notes);
    assert!(sandbox.hook(&Claude::new("next").start("startup")).contains("wombat"));
}

#[test]
fn a_note_that_a_power_cut_left_half_written_is_not_kept_as_an_edit() {
    let (sandbox, _) = watched();
    let (notes, note) = (sandbox.notes(), paths(&sandbox, "vault/shop/sessions").remove(0));
    for zeros in [0, 100] {
        fs::write(&note, [&fs::read(&note).unwrap()[..200], &vec![0; zeros]].concat()).unwrap();
        sandbox.engine().rebuild().unwrap();
        assert_eq!(sandbox.notes(), notes);
    }
}

#[test]
fn the_index_that_an_interrupted_removal_left_is_not_trusted() {
    let (sandbox, _) = watched();
    let (index, found) = (sandbox.store.join("state/index.sqlite"), sandbox.find_stored("quokka"));
    let earlier = fs::read(&index).unwrap();
    sandbox.forget("s");
    fs::write(index, earlier).unwrap();
    fs::write(sandbox.store.join("state/removal.running"), "").unwrap();
    sandbox.flush();
    found.assert_gone();
}

#[test]
fn blank_state_neither_loses_nor_repeats_an_event() {
    for (folder, harm) in ["state/cursors", "state"].into_iter().flat_map(|folder| HARMS.map(|harm| (folder, harm))) {
        let (sandbox, session) = watched();
        damage(&sandbox, folder, harm);
        sandbox.append("s.jsonl", session.turn(2, "Again", "Done."));
        assert_eq!(sandbox.facts("s").prompts, ["Feed the quokka", "Again"]);
        let log = fs::read_to_string(&paths(&sandbox, "inbox/log")[0]).unwrap();
        assert_eq!(log.lines().count(), sandbox.events().len());
    }
}

#[test]
fn the_next_hook_fixes_a_blank_watch() {
    for harm in HARMS {
        let (sandbox, session) = watched();
        damage(&sandbox, "inbox/watch", harm);
        sandbox.append("s.jsonl", session.turn(2, "Again", "Done."));
        sandbox.hook(&session.ran(2, "ls", "hay"));
        assert_eq!(sandbox.facts("s").prompts, ["Feed the quokka", "Again"]);
    }
}

#[test]
fn blank_briefings_come_back_with_a_flush_of_any_project() {
    for harm in HARMS {
        let (sandbox, _) = watched();
        damage(&sandbox, "state/briefings", harm);
        sandbox.hook(&Claude::in_folder("other", "/home/dev/zoo").ran(1, "ls", "hay"));
        sandbox.flush();
        assert!(sandbox.hook(&Claude::new("next").start("startup")).contains("quokka"));
    }
}

#[test]
fn a_log_that_ends_in_zeros_takes_new_events() {
    let (sandbox, session) = watched();
    let log = paths(&sandbox, "inbox/log").remove(0);
    sandbox.append(log.as_str(), [0; 300]);
    sandbox.hook(&session.ran(2, "pwd", "/"));
    assert_eq!(sandbox.facts("s").tool_calls.len(), 2);
}

#[test]
fn a_transcript_that_shrinks_to_half_a_line_loses_nothing() {
    let (sandbox, session) = watched();
    let next = session.turn(2, "Again", "Done.");
    sandbox.write("s.jsonl", &next[..40]);
    assert_eq!(sandbox.facts("s").prompts, ["Feed the quokka"]);
    sandbox.append("s.jsonl", &next[40..]);
    assert_eq!(sandbox.facts("s").prompts, ["Feed the quokka", "Again"]);
}

#[test]
fn after_the_clock_is_set_back_sweeps_and_watches_go_on() {
    let (sandbox, session) = watched();
    let note = paths(&sandbox, "vault/shop/sessions").remove(0);
    fs::remove_file(&note).unwrap();
    set_times(&sandbox, ".", SystemTime::now() + 48 * HOUR);
    sandbox.flush();
    assert!(note.exists());
    sandbox.append("s.jsonl", session.turn_at("2026-03-02T07", 2, "Again", "Done."));
    assert_eq!(sandbox.facts("s").prompts, ["Feed the quokka", "Again"]);
}

#[test]
fn after_the_clock_is_set_back_hooks_keep_the_transcripts_order() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.hook(&session.prompt(1, "First"));
    stamp_in_the_future(&sandbox, "inbox/log");
    sandbox.hook(&session.prompt(2, "Second"));
    assert_eq!(sandbox.facts("s").prompts.len(), 2);
    let transcript = session.turn(1, "First", "a") + &session.turn_at("2026-03-02T07", 2, "Second", "b");
    sandbox.import(&[sandbox.write("s.jsonl", transcript)]);
    assert_eq!(sandbox.facts("s").prompts, ["First", "Second"]);
}

#[test]
fn a_pause_in_which_the_clock_was_set_back_keeps_its_turn_out() {
    let (sandbox, session) = watched();
    sandbox.engine().pause().unwrap();
    let machine = fs::read_to_string(sandbox.store.join("machine")).unwrap();
    stamp_in_the_future(&sandbox, &format!("inbox/log/{}/_control", machine.trim()));
    sandbox.append("s.jsonl", session.turn_at("2200-01-01T09", 2, "Ask the nightjar", "Asked."));
    sandbox.hook(&session.ran(2, "ls", "nightjar"));
    sandbox.engine().unpause().unwrap();
    sandbox.hook(&session.ran(3, "pwd", "/"));
    assert_eq!(sandbox.facts("s").tool_calls.len(), 2);
    sandbox.assert_kept_out("nightjar");
}
