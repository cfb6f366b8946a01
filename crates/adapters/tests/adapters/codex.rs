//! What Codex's rollouts can hold beyond the recordings.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{merged, nowhere, read, show};

pub(crate) fn drafts(meta: &Value, records: &[Value]) -> Vec<envelope::Draft> {
    let meta = json!({"type": "session_meta", "payload": merged(json!({"id": "s"}), meta)});
    let line = |record| merged(json!({"timestamp": "2026-03-02T09:14:07Z"}), record).to_string();
    read("codex", &Vec::from_iter([&meta].into_iter().chain(records).map(line)), &nowhere())
}

pub(crate) fn rollout(records: &[Value]) -> String {
    show(&drafts(&json!({}), records)[1..])
}

pub(crate) fn event(kind: &str, fields: Value) -> Value {
    json!({"type": "event_msg", "payload": merged(json!({"type": kind}), &fields)})
}

pub(crate) fn item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

pub(crate) fn for_model(text: &str) -> Value {
    item(json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}))
}

pub(crate) fn typed(text: &str) -> Value {
    event("user_message", json!({"message": text}))
}

pub(crate) fn call(id: &str, name: &str, arguments: Value) -> Value {
    item(json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}))
}

pub(crate) fn output(id: &str, text: &str) -> Value {
    item(json!({"type": "function_call_output", "call_id": id, "output": text}))
}

#[test]
fn a_prompt_counts_once_in_any_forms_and_order() {
    let completed = event("item_completed", json!({"item": {"type": "UserMessage", "content": [{"text": "go"}]}}));
    let forms = [for_model("go"), typed("go"), completed];
    for order in [&[0][..], &[1], &[2], &[0, 1], &[1, 0], &[0, 2], &[2, 0], &[2, 1, 0]] {
        let once = Vec::from_iter(order.iter().map(|&at| forms[at].clone()));
        assert_eq!(rollout(&once).lines().count(), 1, "{order:?}");
        assert_eq!(rollout(&[once.clone(), once].concat()).lines().count(), 2, "{order:?}");
    }
}

#[test]
fn wrappers_steering_rollbacks_and_names() {
    assert_snapshot!(rollout(&[
        event("task_started", json!({"turn_id": "t1"})),
        for_model("# AGENTS.md instructions for /app\n\nBe good."),
        for_model("<a_future_wrapper>text</a_future_wrapper>"),
        typed("<environment_context>\n<cwd>/app</cwd>\n</environment_context>"),
        typed("# Context from my IDE setup:\n\n## Open tabs:\n- a.rs\n\n## My request for Codex:\nfix it\n"),
        typed("and hurry"),
        event("task_complete", json!({"last_agent_message": "Done."})),
        event("thread_rolled_back", json!({"num_turns": 2})),
        event("thread_name_updated", json!({"thread_name": "Fixing"})),
        event("error", json!({"message": "quota"})),
        event("task_complete", json!({})),
    ]));
}

#[test]
fn polls_end_the_command_that_they_follow() {
    assert_snapshot!(rollout(&[
        call("run", "exec_command", json!({"cmd": "cargo test"})),
        output("run", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\nbuilding\n"),
        call("poll", "write_stdin", json!({"session_id": 7})),
        output("poll", "Chunk ID: 2\nProcess exited with code 101\nOutput:\n1 failed\n"),
    ]));
}

#[test]
fn outcomes_of_calls_without_an_item() {
    let script =
        "cd app && apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: a\n*** Move to: b\n+x\n*** End Patch\nEOF";
    let mcp = json!({"call_id": "call_mcp", "result": {"Ok": {"content": [{"text": "no"}], "isError": true}}});
    assert_snapshot!(rollout(&[
        call("patch", "shell", json!({"command": ["bash", "-lc", script]})),
        output("patch", r#"{"output": "Success.", "metadata": {"exit_code": 0}}"#),
        call("denied", "shell", json!({"command": ["rm", "a b"], "justification": "Tidy up"})),
        output("denied", "exec command rejected by user"),
        call("stopped", "shell_command", json!({"command": "sleep 9"})),
        output("stopped", "Wall time: 1 seconds\naborted by user"),
        item(json!({"type": "web_search_call", "id": "ws", "status": "completed", "action": {"query": "jiff"}})),
        call("call_mcp", "mcp__notes__add", json!({})),
        event("mcp_tool_call_end", mcp),
        output("call_mcp", "no"),
        call(
            "ask",
            "request_user_input",
            json!({"questions": [{"id": "q", "question": "Which?", "options": [{"label": "Both"}]}]})
        ),
        output("ask", r#"{"answers": {"q": {"answers": ["Both"]}}}"#),
    ]));
}

#[test]
fn an_older_subagent_skips_the_turns_that_predate_it() {
    let spawned = json!({"id": "019e03b2-11a2-7320", "forked_from_id": "root",
                         "source": {"subagent": {"thread_spawn": {"parent_thread_id": "root"}}}});
    let records = [
        json!({"type": "session_meta", "payload": {"id": "root"}}),
        event("task_started", json!({"turn_id": "019e03b1-0000-7000"})),
        typed("the parent's prompt"),
        event("task_started", json!({"turn_id": "019e03b2-2000-7000"})),
        typed("the task"),
        event("agent_message", json!({"message": "the report"})),
        event("task_complete", json!({"last_agent_message": "the report"})),
    ];
    let drafts = drafts(&spawned, &records);
    assert!(drafts.iter().all(|draft| draft.source_session_id == "root"));
    assert_snapshot!(show(&drafts));
}

#[test]
fn the_first_versions_wrote_bare_payloads() {
    let header = json!({"id": "s", "timestamp": "2025-08-01T10:00:00Z", "instructions": null}).to_string();
    assert!(adapters::named("codex").unwrap().recognises(&header));
    let lines = [header, r#"{"record_type": "state"}"#.into(), for_model("go")["payload"].to_string()];
    assert_eq!(show(&read("codex", &lines, &nowhere())[1..]), "3 prompt_submitted {\"text\":\"go\"}\n");
}
