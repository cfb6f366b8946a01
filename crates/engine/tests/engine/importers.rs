//! Import of what is not a transcript, and export.

use serde_json::json;
use testkit::{Claude, Sandbox, files, fixture};

/// Imports a copy of the fixture that was saved on Windows, then the fixture itself, which must add nothing.
fn import_twice(sandbox: &Sandbox, name: &str) -> String {
    let folder = fixture("neighbours").join(name);
    for (path, bytes) in files(&folder) {
        let text = String::from_utf8(bytes).unwrap().replace('\n', "\r\n");
        sandbox.write(&format!("{name}/{path}"), format!("\u{feff}{text}"));
    }
    let (first, notes) = (sandbox.import(&[name]), sandbox.notes());
    assert_eq!(sandbox.import(&[folder]).events, 0);
    assert_eq!(sandbox.notes(), notes);
    let warnings = String::from_iter(first.skipped.iter().map(|line| sandbox.tidy(line) + "\n"));
    let engine::Imported { files, events, skipped_lines, flushed: engine::Flushed { sessions, .. }, .. } = first;
    format!("{warnings}files: {files}, events: {events}, skipped lines: {skipped_lines}, sessions: {sessions}\n")
}

#[test]
fn events_that_are_printed_and_imported_give_the_same_notes() {
    for level in ["summary", "pointer"] {
        let (first, second) = (Sandbox::new(), Sandbox::new());
        let config = format!("capture_events = true\nlevel = \"{level}\"");
        first.configure(&config);
        second.configure(&config);
        first.import(&[fixture("claude-code").as_str(), fixture("codex").as_str()]);
        first.hook(&Claude::new("live").prompt(1, "no, use tabs"));
        let events =
            second.write("events.txt", String::from_iter(first.events().iter().map(|event| format!("{event}\n"))));
        second.import(&[events]);
        assert!(first.notes().len() > 4);
        assert_eq!(first.notes(), second.notes());
    }
}

#[test]
fn envelopes_with_no_key_are_imported_once_and_cannot_claim_a_decision() {
    let sandbox = Sandbox::bare();
    let event =
        json!({"source": "a", "source_session_id": "s", "event": "prompt_submitted", "payload": {"text": "Go"}});
    let mut claim = event.clone();
    claim["promotion_status"] = "accepted".into();
    sandbox.write("a.jsonl", format!("{event}\n{claim}\n{event}\n"));
    sandbox.write("b.json", format!("{:#}", json!([event, event])));
    assert!(sandbox.tidy(&sandbox.import(&["a.jsonl"]).skipped[0]).contains("~/a.jsonl:2: $.promotion_status"));
    assert_eq!(sandbox.import(&["b.json"]).events, 0);
    assert_eq!(sandbox.facts("s").prompts, ["Go", "Go"]);
}

#[test]
fn a_basic_memory_inbox_is_read_with_what_it_has_processed() {
    let sandbox = Sandbox::bare();
    sandbox.write("basic-memory/config.json", "{\"projects\": {}}");
    sandbox.write("basic-memory/inbox/019cade1-0000-7e55-8a17-d43c5e90b7f2.json", "{\"id\":");
    let report = import_twice(&sandbox, "basic-memory");
    assert!(report.contains("d43c5e90b7f2.json:1: $: is not valid JSON"), "{report}");
    let kinds: Vec<_> = sandbox.events().iter().map(|event| event["event"].clone()).collect();
    assert!(kinds.len() == 2 && kinds.contains(&"session_started".into()), "{kinds:?}");
}

#[test]
fn memory_events_become_a_session() {
    let sandbox = Sandbox::bare();
    sandbox.write("memory-events/events/laptop/2026-03-03_5d1e7a90.jsonl", "{\"ts\":\n\n{\"kind\":\"nap\"}\n");
    insta::assert_snapshot!(import_twice(&sandbox, "memory-events") + &sandbox.note("5d1e7a90"));
}

#[test]
fn a_compilers_logs_become_sessions_and_its_articles_only_proposals() {
    let sandbox = Sandbox::bare();
    sandbox.write("compiler/daily/archive/2026-01-05.md", "# Daily Log: 2026-01-05\n\n### Session (noon)\n\nLost\n");
    insta::assert_snapshot!(import_twice(&sandbox, "compiler") + &sandbox.note("rounding-1"));
    assert_eq!(sandbox.facts("search-2").session.title, "Slow search");
    let [proposal] = sandbox.events_of("knowledge").try_into().unwrap();
    assert_eq!((&proposal["event"], &proposal["promotion_status"]), (&json!("memory_proposed"), &json!("candidate")));
    assert_eq!(proposal["payload"]["title"], "Money: always Decimal");
    assert!(sandbox.notes().keys().all(|path| !path.contains("knowledge/")));
}

#[test]
fn an_export_holds_no_text_and_its_import_doubles_nothing() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("6f1c2a9e-0000-4000-8000-000000000000"));
    sandbox.hook(&session.prompt(1, "No, zebrafish"));
    sandbox.hook(&session.ran(1, "PW=\"a zebrafish\" git commit -m zebrafish", "zebrafish"));
    sandbox.hook(&session.stop(1, "zebrafish"));
    sandbox.engine().export_memory_events().unwrap().write(&sandbox.home.join("out")).unwrap();
    let [(path, bytes)] = Vec::from_iter(files(&sandbox.home.join("out"))).try_into().unwrap();
    assert!(path.starts_with("events/hooktrail-") && path.ends_with("_6f1c2a9e.jsonl"), "{path}");
    let written = String::from_utf8(bytes).unwrap();
    let after_times: Vec<_> = written.lines().map(|line| line.split_once("+00:00\",").unwrap().1).collect();
    let tool = r#""kind":"tool","name":"Bash","target":"git commit","ok":true}"#;
    assert_eq!(after_times, [r#""kind":"correction","name":"no"}"#, tool, r#""kind":"turn","name":"answer"}"#]);

    sandbox.import(&["out"]);
    assert_eq!(sandbox.sessions().len(), 1);
    sandbox.forget("last");
    sandbox.import(&["out"]);
    assert_eq!(sandbox.sessions().len(), 0);

    let elsewhere = Sandbox::new();
    elsewhere.import(&[sandbox.home.join("out")]);
    assert_eq!(elsewhere.facts("6f1c2a9e").tool_calls[0].target.as_deref(), Some("git commit"));
    assert!(elsewhere.engine().export_memory_events().unwrap().files.is_empty());
}
