//! Gemini CLI, whose hooks share no id with its transcripts.

use serde_json::{Value, json};
use testkit::{Sandbox, files, fixture};

const HARNESS: &str = "gemini-cli";

fn lay_transcripts(sandbox: &Sandbox, recording: &str) {
    for (path, bytes) in files(&fixture(HARNESS).join(recording).join("transcripts")) {
        sandbox.write(&format!(".gemini/tmp/{path}"), bytes);
    }
}

fn fire_hooks(sandbox: &Sandbox, recording: &str, times: usize) {
    for line in std::fs::read_to_string(fixture(HARNESS).join(recording).join("hooks.jsonl")).unwrap().lines() {
        let line = line.replace("/home/dev/.gemini", &format!("{}/.gemini", sandbox.home));
        let payload = &serde_json::from_str::<Value>(&line).unwrap()["payload"];
        (0..times).for_each(|_| drop(sandbox.hook_with(HARNESS, payload, &[])));
    }
}

fn expected(recording: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture(HARNESS).join(recording).join("expected.json")).unwrap()).unwrap()
}

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn assert_as_recorded(sandbox: &Sandbox, recording: &str) {
    assert_eq!(sandbox.sessions().len(), 1, "{recording}");
    let (shown, expected) = (json!(sandbox.facts("last")), expected(recording));
    let starts = |facts: &Value| -> Vec<String> {
        facts["prompts"].as_array().unwrap().iter().map(|text| format!("{:.60}", text.as_str().unwrap())).collect()
    };
    assert_eq!(starts(&shown), starts(&expected), "{recording}");
    for (list, key) in [("tool_calls", "id"), ("tool_calls", "ok"), ("test_runs", "ok")] {
        assert_eq!(column(&shown[list], key), column(&expected[list], key), "{recording}: {list}");
    }
    assert_eq!(Value::from(column(&shown["commits"], "subject")), expected["commits"], "{recording}");
    let mut changed = shown["files_changed"].as_array().unwrap().clone();
    changed.sort_by_key(Value::to_string);
    assert_eq!((&changed.into(), &shown["final_answer"]), (&expected["files_changed"], &expected["final_answer"]));
    for secret in expected["secrets"].as_array().into_iter().flatten() {
        sandbox.assert_kept_out(secret.as_str().unwrap());
    }
}

/// A session in which one command is run once for each of `outputs`, or is killed.
fn reruns(sandbox: &Sandbox, command: &str, outputs: &[Option<&str>], variables: &[(&str, &str)]) {
    let (ts, input) = (|second| format!("2026-03-02T09:00:{second:02}.000Z"), json!({"command": command}));
    let mut log = format!("{}\n", json!({"sessionId": "s", "projectHash": "0", "startTime": ts(0)}));
    for (index, output) in outputs.iter().enumerate() {
        let mut payload = json!({
            "session_id": "s", "hook_event_name": "BeforeTool", "timestamp": ts(2 * index),
            "tool_name": "run_shell_command", "tool_input": input,
        });
        sandbox.hook_with(HARNESS, &payload, variables);
        let mut call = json!({"id": index, "name": "run_shell_command", "args": input, "status": "scheduled"});
        if let Some(report) = output.map(|output| format!("Output: {output}")) {
            (payload["hook_event_name"], payload["timestamp"]) = ("AfterTool".into(), ts(2 * index + 1).into());
            payload["tool_response"] = json!({"llmContent": report});
            sandbox.hook_with(HARNESS, &payload, variables);
            call["status"] = "success".into();
            call["result"] = json!([{"functionResponse": {"response": {"output": report}}}]);
        }
        let message = json!({"id": index, "timestamp": ts(2 * index), "type": "gemini", "toolCalls": [call]});
        log += &format!("{message}\n");
    }
    sandbox.write(".gemini/tmp/shop/chats/session-s.jsonl", log);
    sandbox.import_history();
}

#[test]
fn recordings_read_the_same_by_import_and_by_hooks_that_fire_twice() {
    for recording in ["fix-bug", "messy", "lifecycle"] {
        let (imported, live) = (Sandbox::new(), Sandbox::new());
        lay_transcripts(&imported, recording);
        imported.import_history();
        assert_as_recorded(&imported, recording);
        lay_transcripts(&live, recording);
        fire_hooks(&live, recording, 2);
        assert_as_recorded(&live, recording);
        assert_eq!(live.import_history().events, 0, "{recording}");
    }
}

#[test]
fn hooks_alone_count_each_run_of_a_command() {
    let sandbox = Sandbox::new();
    fire_hooks(&sandbox, "messy", 2);
    assert_eq!(column(&json!(sandbox.facts("last"))["test_runs"], "ok"), [false, false, true]);
}

#[test]
fn an_earlier_versions_document_and_the_log_made_from_it_are_one_session() {
    let (recording, sandbox) = ("fix-bug-0.25.0", Sandbox::new());
    lay_transcripts(&sandbox, recording);
    sandbox.import_history();
    assert_as_recorded(&sandbox, recording);

    let (path, bytes) = files(&fixture(HARNESS).join(recording).join("transcripts")).pop_first().unwrap();
    let mut header: Value = serde_json::from_slice(&bytes).unwrap();
    let messages = header.as_object_mut().unwrap().remove("messages").unwrap();
    let lines: String =
        [&header].into_iter().chain(messages.as_array().unwrap()).map(|line| format!("{line}\n")).collect();
    sandbox.write(&format!(".gemini/tmp/{path}l"), lines);
    assert_eq!(sandbox.import_history().events, 0);
}

#[test]
fn a_killed_call_does_not_take_the_outcome_of_its_rerun() {
    let sandbox = Sandbox::new();
    reruns(&sandbox, "make", &[None, Some("built")], &[]);
    assert_eq!(column(&json!(sandbox.facts("s"))["tool_calls"], "ok"), [Value::Null, true.into()]);
}

#[test]
fn the_transcript_does_not_bring_back_a_value_that_only_the_hook_knew() {
    let (sandbox, value) = (Sandbox::new(), ["w4lrus", "T3apot", "91x"].concat());
    let outputs = [format!("sent {value}"), "nothing sent".into()];
    let outputs = outputs.each_ref().map(|output| Some(output.as_str()));
    reruns(&sandbox, &format!("deploy {value} now"), &outputs, &[("DEPLOY_TOKEN", &value)]);
    assert_eq!(column(&json!(sandbox.facts("s"))["tool_calls"], "id"), ["0", "1"]);
    sandbox.assert_kept_out(&value);
    sandbox.assert_stored("nothing sent");
}
