//! What must hold on every way out: commands, their JSON, the vault, the briefing, MCP and the page.

use serde_json::{Value, json};

use crate::mcp::with_client;
use crate::sandbox::{Claude, Sandbox, succeed};
use crate::served::Served;

/// A session at 22:00 UTC on 2 March, imported in `zone`, with `text` in every part of it. It gives two candidates,
/// of which one is accepted.
fn store_with(text: &str, zone: &str) -> Sandbox {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    let at = |minute: u32| format!("2026-03-02T22:{minute:02}:00Z");
    let call = |minute: u32, name: &str, input: Value, is_error: bool| {
        let id = format!("toolu_{minute}");
        let result = json!([{"type": "tool_result", "tool_use_id": id, "content": format!("Error: {text}"), "is_error": is_error}]);
        session.record(
            &at(minute),
            1,
            "assistant",
            json!([{"type": "tool_use", "id": id, "name": name, "input": input}]),
        ) + &session.record(&at(minute), 1, "user", result)
    };
    let transcript = [
        session.record(&at(0), 1, "user", json!(format!("Never ship {text} on Fridays"))),
        call(1, "Bash", json!({"command": format!("ship '{text}'"), "description": text}), true),
        call(2, "Write", json!({"file_path": format!("{}/src/{text}.py", session.cwd), "content": "x"}), false),
        session.turn_at(
            "2026-03-02T22",
            3,
            &format!("Always ship {text} from a signed tag"),
            &format!("I ship {text}"),
        ),
    ];
    sandbox.write("s.jsonl", transcript.concat());
    succeed(sandbox.command(&["import", "s.jsonl"]).env("TZ", zone), b"");
    sandbox.run(&["review", "accept", &candidates(&sandbox)[0]]);
    sandbox
}

fn candidates(sandbox: &Sandbox) -> Vec<String> {
    sandbox.rows(&["review", "list", "--all"]).iter().map(|row| row["id"].as_str().unwrap().into()).collect()
}

/// Each way out of that store, with what came out. None is empty.
fn outputs(sandbox: &Sandbox) -> Vec<(String, String)> {
    let memory =
        sandbox.rows(&["search", "ship", "--all"]).iter().find_map(|hit| Some(hit["memory"].as_str()?.to_owned()));
    let (memory, candidate) = (memory.unwrap(), candidates(sandbox).remove(0));
    let commands: [&[&str]; 10] = [
        &["sessions"],
        &["show"],
        &["events", "--session", "s"],
        &["search", "ship", "--all"],
        &["ask", "ship", "--all"],
        &["log", "--all", "--failed"],
        &["log", "--all", "--file", "src"],
        &["review", "list", "--all"],
        &["why", &candidate],
        &["why", &memory],
    ];
    let more: [&[&str]; 2] = [&["brief", "--project", "shop"], &["export", "--format", "memory-events"]];
    let as_json = commands.map(|command| [command, &["--json"]].concat());
    let commands = commands.into_iter().chain(as_json.iter().map(Vec::as_slice)).chain(more);
    let mut outputs = Vec::from_iter(commands.map(|command| (command.join(" "), sandbox.run(command))));
    outputs.push(("SessionStart".into(), sandbox.hook(&Claude::new("next").start("startup"))));

    with_client(sandbox, ".", |client| {
        let asked = json!({"query": "ship", "session": "s", "path": "src", "last_n_days": 60000, "all_projects": true});
        for tool in [
            "search_sessions",
            "search_daily_logs",
            "search_knowledge",
            "read_session",
            "file_history",
            "list_articles",
        ] {
            outputs.push((tool.into(), client.call(tool, asked.clone())));
        }
        outputs.push(("read_article".into(), client.call("read_article", json!({"path": memory}))));
    });

    let (served, article) = (Served::of(sandbox), format!("/knowledge/{memory}"));
    for path in [
        "/",
        "/sessions",
        "/sessions/s",
        "/search?q=ship",
        "/files",
        "/files?path=src",
        "/review",
        "/knowledge",
        &article,
    ] {
        outputs.push((path.into(), served.html(path)));
    }
    outputs.extend(sandbox.notes().into_iter().filter(|(path, _)| path.contains("2026-03-0")));
    assert_none(&outputs, |text| text.trim().is_empty() || text.starts_with("error: "));
    outputs
}

#[track_caller]
fn assert_none(outputs: &[(String, String)], is_wrong: impl Fn(&str) -> bool) {
    let wrong = Vec::from_iter(outputs.iter().filter(|(_, text)| is_wrong(text)));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_new_rule_holds_on_every_way_out() {
    let sandbox = store_with("nightjar", "UTC");
    // `events` alone lists no text.
    let mut before = outputs(&sandbox);
    before.retain(|(way, _)| way != "events --session s");
    assert_none(&before, |text| !text.contains("nightjar"));
    sandbox.configure("capture_events = true\n[redact]\npatterns = ['night[a-z]+']\n");
    assert_none(&outputs(&sandbox), |text| text.contains("nightjar"));
}

#[test]
fn no_way_out_carries_an_escape_or_an_override() {
    let sandbox = store_with("a\u{1b}]0;title\u{7}b\u{202e}c\u{9b}2Jd\u{2066}e", "UTC");
    assert_none(&outputs(&sandbox), |text| text.contains(['\u{1b}', '\u{7}', '\u{202e}', '\u{9b}', '\u{2066}']));
}

#[test]
fn every_way_out_names_the_same_day_and_no_id_follows_the_zone() {
    let [east, utc] = ["MSK-3", "UTC"].map(|zone| store_with("boxes", zone));
    // An instant in UTC is marked as one, and names no day.
    let instant = regex::Regex::new(r"2026-03-02T[\d:.]+Z").unwrap();
    let shown = outputs(&east);
    assert_none(&shown, |text| instant.replace_all(text, "").contains("2026-03-02") || text.contains(">2 Mar"));
    for way in ["sessions", "search_sessions", "file_history", "/sessions/s", "/search?q=ship", "/review"] {
        assert!(shown.iter().any(|(name, text)| name == way && text.contains("2026-03-03")), "{way}");
    }
    let ids = |sandbox: &Sandbox| {
        let events = sandbox.rows(&["events", "--session", "s"]);
        (Vec::from_iter(events.iter().map(|event| event["idempotency_key"].to_string())), candidates(sandbox))
    };
    assert_eq!(ids(&east), ids(&utc));
}
