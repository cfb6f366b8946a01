//! The vault follows the log, and keeps what a person wrote.

use std::fs;

use serde_json::json;

use crate::sandbox::{Claude, Sandbox, succeed};

fn with_one_session() -> (Sandbox, Claude) {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.run(&["import", sandbox.write("s.jsonl", session.turn(1, "Fix the totals", "Fixed.")).as_str()]);
    (sandbox, session)
}

#[test]
fn a_session_in_which_nothing_happened_has_no_note() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.hook(&session.start("startup"));
    sandbox.hook(&session.event("SessionEnd", json!({"reason": "other"})));
    assert_eq!((sandbox.rows(&["sessions"]).len(), sandbox.notes().len()), (0, 0));
    assert_eq!(sandbox.rows(&["events", "--session", "s"]).len(), 2);
}

#[test]
fn an_edited_note_is_saved_and_my_notes_are_carried_over() {
    let (sandbox, session) = with_one_session();
    let path = sandbox.show("s")["note"].as_str().unwrap().to_owned();
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("Fixed.", "Not fixed!") + "\n## My notes\nmine\n")
        .unwrap();
    sandbox.append("s.jsonl", session.turn(2, "And the tax?", "Too."));
    assert!(sandbox.run(&["import", "s.jsonl"]).contains("had been edited by hand"));
    assert!(sandbox.run(&["status"]).contains("a note that you had edited was replaced"));
    sandbox.run(&["flush", "--rebuild"]);
    assert!(sandbox.run(&["show"]).ends_with("## My notes\nmine\n"));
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
        assert_eq!(sandbox.rows(&["sessions"]).len(), 1);
        assert_eq!(sandbox.notes(), notes);
    }
}

#[test]
fn every_listing_names_the_day_in_the_stores_zone() {
    let sandbox = Sandbox::new();
    sandbox.write("s.jsonl", Claude::new("s").turn_at("2026-03-02T22", 1, "Late work", "Done."));
    succeed(sandbox.command(&["import", "s.jsonl"]).env("TZ", "MSK-3"), b"");
    assert_eq!(sandbox.show("s")["started"], "2026-03-03T01:01:00+03:00");
    assert!(sandbox.notes().keys().all(|path| path.contains("2026-03-03")));
    assert!(sandbox.run(&["sessions"]).starts_with("2026-03-03 01:01"));
    assert!(sandbox.run(&["brief", "--project", "shop"]).contains("2026-03-03"));
}

#[test]
fn captured_text_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.hook(
        &Claude::in_folder("s\u{202e}", "/a/\u{1b}[2Jshop").prompt(1, "a \u{1b}]0;title\u{7} b \u{202e} c \u{9b}2J"),
    );
    for args in
        [&["sessions"][..], &["sessions", "--json"], &["show"], &["show", "--json"], &["events"], &["events", "--json"]]
    {
        let printed = sandbox.run(args);
        assert!(!printed.is_empty() && !printed.contains(['\u{1b}', '\u{7}', '\u{202e}', '\u{9b}']), "{args:?}");
    }
}

#[test]
fn a_name_that_fits_no_session_or_several_is_explained() {
    let sandbox = Sandbox::new();
    for id in ["abc1", "abc2"] {
        sandbox
            .run(&["import", sandbox.write("t.jsonl", Claude::new(id).turn(1, "Fix the totals", "Fixed.")).as_str()]);
    }
    let calls = [
        &["sessions"][..],
        &["show", "abc"],
        &["show", "x"],
        &["sessions", "--project", "shpo"],
        &["events", "--session", "abc1"],
    ];
    insta::assert_snapshot!(calls.map(|args| sandbox.screen(args)).concat());
}

#[test]
fn a_note_that_a_person_copied_or_renamed_is_theirs() {
    let (sandbox, _) = with_one_session();
    let note = camino::Utf8PathBuf::from(sandbox.show("s")["note"].as_str().unwrap());
    fs::rename(&note, note.with_file_name("Keep this.md")).unwrap();
    sandbox.run(&["flush", "--rebuild"]);
    assert_eq!(fs::read(note.with_file_name("Keep this.md")).unwrap(), fs::read(&note).unwrap());
}

#[test]
fn a_note_that_cannot_be_written_holds_up_no_other() {
    let (sandbox, _) = with_one_session();
    let note = sandbox.show("s")["note"].as_str().unwrap().to_owned();
    fs::remove_file(&note).and_then(|()| fs::create_dir(&note)).unwrap();
    sandbox.hook(&Claude::new("s").prompt(2, "More"));
    sandbox.hook(&Claude::new("t").prompt(1, "Other work"));
    assert!(sandbox.run(&["show", "t"]).contains("Other work"));
    assert!(sandbox.screen(&["flush"]).starts_with("exit 1\nerror: 1 note could not be written"));
    fs::remove_dir(&note).unwrap();
    assert!(sandbox.run(&["show", "s"]).contains("More"));
}

#[test]
fn a_lost_log_is_fixed_by_a_rebuild_and_an_import() {
    let (sandbox, _) = with_one_session();
    fs::remove_dir_all(sandbox.store.join("inbox/log")).unwrap();
    sandbox.run(&["flush", "--rebuild"]);
    assert!(sandbox.run(&["import", "s.jsonl"]).contains("2 new events"));
}

#[test]
fn a_listed_id_opens_its_session() {
    let sandbox = Sandbox::new();
    for id in ["conversation-2026-12-01-a", "conversation-2026-12-01-b", "5b1d7c1e-8a52-4c0b-9d1e-2f6a7c3b9e10"] {
        sandbox.hook(&Claude::new(id).prompt(1, "Work"));
    }
    let listed = sandbox.run(&["sessions"]);
    let opened = listed.lines().map(|row| sandbox.show(row.split_whitespace().nth(2).unwrap())["id"].to_string());
    assert_eq!(opened.collect::<std::collections::BTreeSet<_>>().len(), 3);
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
        succeed(&mut sandbox.command(&["emit"]), calls.map(call).collect::<Vec<_>>().join("\n").as_bytes());
        sandbox.run(&["flush"]);
    }
    let notes = sandbox.notes();
    assert!(notes.values().any(|page| page.contains("make part0") && page.contains("make part1101")));
    assert_eq!(sandbox.rows(&["search", "part1101", "--all"]).len(), 1);
    sandbox.run(&["flush", "--rebuild"]);
    assert_eq!(sandbox.notes(), notes);
}
