//! Mishaps of hooks and transcripts that are known from other tools of this kind, each through the real binary.

use std::io::Write;

use serde_json::{Value, json};

use crate::sandbox::{Claude, Sandbox, feed, fixture, succeed};

fn with_transcript(sandbox: &Sandbox, id: &str) -> Claude {
    Claude { transcript: Some(sandbox.write(&format!("{id}.jsonl"), "")), ..Claude::new(id) }
}

#[test]
fn under_codex_a_capturing_hook_prints_nothing_at_all() {
    let sandbox = Sandbox::new();
    for line in std::fs::read_to_string(fixture("codex/fix-bug/hooks.jsonl")).unwrap().lines() {
        let payload = &serde_json::from_str::<Value>(line).unwrap()["payload"];
        let event = payload["hook_event_name"].as_str().unwrap();
        let output = feed(&mut sandbox.command(&["hook", event, "--harness=codex"]), payload.to_string().as_bytes());
        assert_eq!((output.status.code(), output.stdout, output.stderr), (Some(0), vec![], vec![]), "{event}");
    }
    assert_eq!(sandbox.rows(&["sessions"]).len(), 1);
}

#[test]
fn an_answer_that_reaches_the_transcript_after_stop_is_there_at_once_and_told_once() {
    let sandbox = Sandbox::new();
    let session = with_transcript(&sandbox, "s");
    sandbox.hook(&session.prompt(1, "Why?"));
    sandbox.hook(&session.stop(1, "A quokka did it."));
    let told = || sandbox.run(&["show", "s"]).matches("A quokka did it.").count();
    let before = told();
    assert_eq!(sandbox.show("s")["final_answer"], "A quokka did it.");
    sandbox.append("s.jsonl", session.turn(1, "Why?", "A quokka did it."));
    assert!(sandbox.run(&["events"]).contains("transcript"));
    assert_eq!(told(), before);
}

#[test]
fn a_session_whose_last_hook_is_killed_is_completed_by_the_next_run() {
    let sandbox = Sandbox::new();
    let session = with_transcript(&sandbox, "s");
    sandbox.hook(&session.prompt(1, "Migrate the table"));
    sandbox.append("s.jsonl", session.turn(1, "Migrate the table", "Migrated."));
    let mut hook = sandbox.command(&["hook", "SessionEnd", "--harness=claude-code"]).spawn().unwrap();
    let payload = session.event("SessionEnd", json!({"reason": "exit"})).to_string();
    hook.stdin.as_mut().unwrap().write_all(&payload.as_bytes()[..20]).unwrap();
    hook.kill().unwrap();
    hook.wait().unwrap();
    assert!(sandbox.run(&["brief", "--project", "shop"]).contains("Migrated."));
}

#[test]
fn half_a_surrogate_pair_in_a_transcript_costs_one_character() {
    let sandbox = Sandbox::new();
    sandbox.write("s.jsonl", Claude::new("s").turn(1, "cut HALF here", "Seen.").replace("HALF", r"\ud83d"));
    sandbox.run(&["import", "s.jsonl"]);
    assert_eq!(sandbox.show("s")["prompts"], json!(["cut \u{fffd} here"]));
}

#[test]
fn a_briefing_that_turns_up_in_a_transcript_is_not_captured_again() {
    let sandbox = Sandbox::new();
    sandbox.hook(&Claude::new("first").prompt(1, "Feed the quokka"));
    let briefing = sandbox.run(&["brief", "--project", "shop"]);
    assert!(briefing.contains("quokka"));
    let next = Claude::new("next");
    let echoes = [
        next.turn(1, "SessionStart:startup says: quokka", "Hm."),
        next.turn(2, &format!("{briefing}Go on"), &briefing),
    ];
    sandbox.run(&["import", sandbox.write("next.jsonl", echoes.concat()).as_str()]);
    assert_eq!(sandbox.show("next")["prompts"], json!(["Go on"]));
    assert!(!sandbox.run(&["events", "--session", "next", "--json"]).contains("quokka"));
}

#[test]
fn the_history_that_a_fork_repeats_is_counted_once() {
    let sandbox = Sandbox::new();
    let shared = Claude::new("parent").turn(1, "shared", "a");
    let copied = shared.replace(r#""sessionId":"parent""#, r#""sessionId":"fork""#);
    sandbox.write("in/parent.jsonl", shared + &Claude::new("parent").turn(2, "went on", "b"));
    sandbox.write("in/fork.jsonl", copied + &Claude::new("fork").turn(3, "forked", "c"));
    sandbox.run(&["import", "in"]);
    let prompts = ["parent", "fork"].map(|id| sandbox.show(id)["prompts"].clone());
    assert_eq!(prompts, [json!(["shared", "went on"]), json!(["forked"])]);
}

#[test]
fn the_history_that_a_codex_fork_repeats_under_new_times_is_counted_once() {
    let line = |minute: u32, kind: &str, payload: Value| {
        format!(
            "{}\n",
            json!({"timestamp": format!("2026-03-02T09:{minute:02}:00Z"), "type": kind, "payload": payload})
        )
    };
    let meta = |minute: u32, id: &str, parent: Option<&str>| {
        let began = format!("2026-03-02T09:{:02}:00Z", if parent.is_some() { 30 } else { 0 });
        line(minute, "session_meta", json!({"id": id, "forked_from_id": parent, "timestamp": began, "cwd": "/shop"}))
    };
    let turn = |minute: u32, text: &str| {
        let events = [
            json!({"type": "task_started", "turn_id": text}),
            json!({"type": "user_message", "message": text}),
            json!({"type": "task_complete", "turn_id": text, "last_agent_message": "Done."}),
        ];
        events.map(|event| line(minute, "event_msg", event)).concat()
    };
    let sandbox = Sandbox::new();
    sandbox.write("in/rollout-parent.jsonl", meta(0, "parent", None) + &turn(1, "shared") + &turn(2, "went on"));
    let copied = meta(30, "parent", None) + &turn(30, "shared");
    sandbox.write("in/rollout-fork.jsonl", meta(30, "fork", Some("parent")) + &copied + &turn(31, "forked"));
    sandbox.run(&["import", "in"]);
    let prompts = ["parent", "fork"].map(|id| sandbox.show(id)["prompts"].clone());
    assert_eq!(prompts, [json!(["shared", "went on"]), json!(["forked"])]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_transcript_larger_than_the_memory_allowed_is_streamed_past_its_long_lines() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    let picture =
        json!([{"type": "image", "source": {"data": "A".repeat(15 << 20)}}, {"type": "text", "text": "look"}]);
    let path = sandbox.write("s.jsonl", session.record("2026-03-02T09:00:00Z", 0, "user", picture));
    // A hole takes no disk space, and reads as one very long line.
    std::fs::File::options().append(true).open(path).unwrap().set_len(400 << 20).unwrap();
    sandbox.append("s.jsonl", format!("\n{}", session.turn(1, "after", "b")));
    let script = "ulimit -d 300000 && exec \"$0\" import s.jsonl";
    succeed(sandbox.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_hooktrail")]), b"");
    assert_eq!(sandbox.show("s")["prompts"].as_array().unwrap().len(), 2);
}

#[test]
fn what_was_read_of_a_transcript_is_not_read_again() {
    let sandbox = Sandbox::new();
    let session = with_transcript(&sandbox, "s");
    let mut turns = Vec::from_iter((1..=50).map(|turn| session.turn(turn, &"word ".repeat(100), "Done.")));
    sandbox.write("s.jsonl", turns.concat());
    sandbox.hook(&session.prompt(50, &"word ".repeat(100)));
    sandbox.run(&["flush"]);
    turns[25] = "x".repeat(turns[25].len() - 1) + "\n";
    sandbox.write("s.jsonl", turns.concat() + &session.turn(51, "new", "Read on."));
    assert_eq!(sandbox.show("s")["final_answer"], "Read on.");
    assert_eq!(sandbox.rows(&["status"])[0]["faults"], json!([]));
}

#[test]
fn a_harnesss_folder_variable_moves_install_and_import_unless_it_is_empty() {
    let sandbox = Sandbox::bare();
    sandbox.write("else where/projects/shop/s.jsonl", Claude::new("s").turn(1, "Earlier", "Done."));
    let install = |folder: &str| {
        let mut command = sandbox.command(&["install", "--harness", "claude-code", "--import"]);
        succeed(command.env("CLAUDE_CONFIG_DIR", folder), b"")
    };
    install("");
    assert!(sandbox.home.join(".claude/settings.json").exists() && sandbox.rows(&["sessions"]).is_empty());
    install(sandbox.home.join("else where").as_str());
    assert!(sandbox.home.join("else where/settings.json").exists() && sandbox.rows(&["sessions"]).len() == 1);
}
