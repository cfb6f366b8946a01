//! The vault follows the log, and keeps what a person wrote.

use std::fs;

use serde_json::json;
use testkit::{Claude, Sandbox};

fn with_one_session() -> (Sandbox, Claude) {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.import(&[sandbox.write("s.jsonl", session.turn(1, "Fix the totals", "Fixed."))]);
    (sandbox, session)
}

#[test]
fn a_session_in_which_nothing_happened_has_no_note() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.hook(&session.start("startup"));
    sandbox.hook(&session.event("SessionEnd", json!({"reason": "other"})));
    assert_eq!((sandbox.sessions().len(), sandbox.notes().len()), (0, 0));
    assert_eq!(sandbox.events_of("s").len(), 2);
}

#[test]
fn an_edited_note_is_saved_and_my_notes_are_carried_over() {
    let (sandbox, session) = with_one_session();
    let path = sandbox.facts("s").session.note;
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("Fixed.", "Not fixed!") + "\n## My notes\nmine\n")
        .unwrap();
    sandbox.append("s.jsonl", session.turn(2, "And the tax?", "Too."));
    assert_eq!(sandbox.import(&["s.jsonl"]).flushed.saved_edits.len(), 1);
    assert!(sandbox.status().faults[0].what.contains("a note that you had edited was replaced"));
    sandbox.rebuild();
    assert!(sandbox.note("last").ends_with("## My notes\nmine\n"));
    let kept = sandbox.files_holding("Not fixed!");
    assert!(kept.len() == 1 && kept[0].contains(".edited-"), "{kept:?}");
}

#[test]
fn a_lost_index_state_folder_or_vault_comes_back_unasked() {
    let (sandbox, _) = with_one_session();
    let notes = sandbox.notes();
    let index = sandbox.store.join("state/index.sqlite");
    let harms: [&dyn Fn(); 4] = [
        &|| fs::write(&index, "not a database, not even nearly").unwrap(),
        &|| fs::write(&index, &fs::read(&index).unwrap()[..9000]).unwrap(),
        &|| fs::remove_dir_all(sandbox.store.join("state")).unwrap(),
        &|| fs::remove_dir_all(sandbox.store.join("vault")).unwrap(),
    ];
    for harm in harms {
        harm();
        assert_eq!(sandbox.sessions().len(), 1);
        assert_eq!(sandbox.notes(), notes);
    }
}

#[test]
fn a_note_that_a_person_copied_or_renamed_is_theirs() {
    let (sandbox, _) = with_one_session();
    let note = sandbox.facts("s").session.note;
    fs::rename(&note, note.with_file_name("Keep this.md")).unwrap();
    sandbox.rebuild();
    assert_eq!(fs::read(note.with_file_name("Keep this.md")).unwrap(), fs::read(&note).unwrap());
}

#[test]
fn a_note_that_cannot_be_written_holds_up_no_other() {
    let (sandbox, _) = with_one_session();
    let note = sandbox.facts("s").session.note;
    fs::remove_file(&note).and_then(|()| fs::create_dir(&note)).unwrap();
    sandbox.hook(&Claude::new("s").prompt(2, "More"));
    sandbox.hook(&Claude::new("t").prompt(1, "Other work"));
    assert!(sandbox.note("t").contains("Other work"));
    assert_eq!(sandbox.engine().flush().unwrap().failures.len(), 1);
    fs::remove_dir(&note).unwrap();
    assert!(sandbox.note("s").contains("More"));
}

#[test]
fn a_lost_log_is_fixed_by_a_rebuild_and_an_import() {
    let (sandbox, _) = with_one_session();
    fs::remove_dir_all(sandbox.store.join("inbox/log")).unwrap();
    sandbox.rebuild();
    assert_eq!(sandbox.import(&["s.jsonl"]).events, 2);
}

#[test]
fn a_long_session_that_grows_has_the_notes_of_a_rebuild() {
    let sandbox = Sandbox::new();
    let call = |number: u32| {
        let payload = json!({"action": "command", "target": format!("make part{number}"), "outcome": "succeeded"});
        json!({"source": "agent", "source_session_id": "long", "event": "tool_finished", "payload": payload})
            .to_string()
    };
    for calls in [0..1100, 1100..1101, 1101..1102] {
        assert_eq!(sandbox.emit(calls.map(call).collect::<Vec<_>>().join("\n")).refused, []);
        sandbox.flush();
    }
    let notes = sandbox.notes();
    assert!(notes.values().any(|page| page.contains("make part0") && page.contains("make part1101")));
    assert_eq!(sandbox.search("part1101").len(), 1);
    sandbox.rebuild();
    assert_eq!(sandbox.notes(), notes);
}

#[test]
fn the_hourly_check_rewrites_lost_pages_and_no_others() {
    let sandbox = Sandbox::new();
    (2..7).for_each(|day| sandbox.work("shop", day, &[testkit::MONEY]));
    sandbox.say("chat", "No calls, so no ledger", json!({}));
    sandbox.flush();
    let notes = sandbox.notes();
    let note = |session| sandbox.engine().find_session(session).unwrap().note;
    fs::remove_file(note("shop-2")).unwrap();
    fs::write(note("shop-3"), "").unwrap();
    fs::write(note("shop-4"), "---\n\0\0\0").unwrap();
    fs::remove_file(sandbox.store.join("vault/daily/2026-03-05.md")).unwrap();
    // It notes their sizes and times as they are now.
    sandbox.search("totals");

    for sessions in [4, 0] {
        fs::remove_file(sandbox.store.join("state/flush.swept")).unwrap();
        assert_eq!(sandbox.flush().sessions, sessions);
        assert_eq!(sandbox.notes(), notes);
    }
}
