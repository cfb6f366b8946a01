//! `sessions`, `show` and `events`.

use crate::sandbox::{Claude, Sandbox, succeed};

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
fn a_listed_id_opens_its_session() {
    let sandbox = Sandbox::new();
    for id in ["conversation-2026-12-01-a", "conversation-2026-12-01-b", "5b1d7c1e-8a52-4c0b-9d1e-2f6a7c3b9e10"] {
        sandbox.hook(&Claude::new(id).prompt(1, "Work"));
    }
    let listed = sandbox.run(&["sessions"]);
    let opened = listed.lines().map(|row| sandbox.show(row.split_whitespace().nth(2).unwrap())["id"].to_string());
    assert_eq!(opened.collect::<std::collections::BTreeSet<_>>().len(), 3);
}
