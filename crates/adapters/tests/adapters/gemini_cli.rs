//! Gemini CLI's records and payloads, one case each.

use adapters::{Detail, Error, Moment, Record, Start};
use envelope::{Draft, Event};
use serde_json::{Value, json};

use crate::{merged, nowhere, read, reader, show};

const TS: &str = "2026-03-02T09:00:00.000Z";

pub(crate) fn drafts(records: &[Value]) -> Vec<Draft> {
    let header = json!({"sessionId": "s", "projectHash": "0", "startTime": TS, "kind": "main"});
    let lines: Vec<String> = [header].iter().chain(records).map(Value::to_string).collect();
    read("gemini-cli", &lines, &nowhere())
}

pub(crate) fn user(id: &str, text: &str) -> Value {
    json!({"id": id, "timestamp": TS, "type": "user", "content": [{"text": text}]})
}

pub(crate) fn model(id: &str, text: &str) -> Value {
    json!({"id": id, "timestamp": TS, "type": "gemini", "content": text, "model": "m"})
}

/// A message that the CLI wrote in the model's role.
fn scripted(id: &str, text: &str) -> Value {
    merged(user(id, text), &json!({"type": "gemini"}))
}

fn ended(tool: &str, status: &str, response: &Value, display: &Value) -> String {
    let call = json!({
        "id": "c", "name": tool, "args": {"command": "make"}, "status": status, "resultDisplay": display,
        "result": [{"functionResponse": {"id": "c", "response": response}}],
    });
    let drafts = drafts(&[merged(model("m", ""), &json!({"toolCalls": [call]}))]);
    let Event::ToolFinished(call) = &drafts[1].event else { panic!("{drafts:?}") };
    format!("{:?} {:?} {:?}", call.outcome, call.exit_code, call.output.as_deref().unwrap_or_default())
}

fn hook(event: &str, fields: &Value) -> adapters::Hook {
    let payload = merged(json!({"session_id": "s", "timestamp": TS}), fields).to_string();
    adapters::named("gemini").unwrap().hook(event, &payload, Detail::Summary).unwrap()
}

#[test]
fn a_commands_outcome_is_read_from_its_report() {
    let wrapped = |text| format!("<untrusted_context>\n{text}\nProcess Group PGID: 7\n</untrusted_context>");
    let early = |code| {
        format!(
            "Command: make\nDirectory: (root)\nOutput: done\nError: (none)\nExit Code: {code}\nSignal: (none)\n\
             Background PIDs: (none)\nProcess Group PGID: 7"
        )
    };
    let cells = json!([[{"text": "no", "bold": true}]]);
    let cases = [
        (wrapped("Output: (empty)"), json!(""), r#"Succeeded Some(0) """#),
        (wrapped("Output: no\nExit Code: 2"), cells, r#"Failed Some(2) "no""#),
        (wrapped("Output: a\nExit Code: 2"), json!("a\nExit Code: 2"), r#"Succeeded Some(0) "a\nExit Code: 2""#),
        (wrapped("Output: a\nExit Code: 2\nBackground PIDs: 8"), json!("a"), r#"Failed Some(2) "a""#),
        (wrapped("Output: a\nSignal: 9"), json!("a"), r#"Failed None "a""#),
        (
            wrapped("Output: a\nExit Code: 1") + "\n\n<hook_context>x</hook_context>",
            json!("a"),
            r#"Failed Some(1) "a""#,
        ),
        (
            format!("Output too large. See x\n{}", wrapped("Output: a…z")),
            json!("a to the z"),
            r#"Succeeded Some(0) "a to the z""#,
        ),
        (early("0"), json!("done"), r#"Succeeded Some(0) "done""#),
        (early("1"), json!("done"), r#"Failed Some(1) "done""#),
        (
            "Command moved to background (PID: 7).".into(),
            json!(""),
            r#"Unknown None "Command moved to background (PID: 7).""#,
        ),
        ("Command was cancelled by user.".into(), json!(""), r#"Interrupted None "Command was cancelled by user.""#),
    ];
    for (report, display, wanted) in cases {
        assert_eq!(ended("run_shell_command", "success", &json!({"output": report}), &display), wanted, "{report}");
    }
}

#[test]
fn calls_that_never_ran_say_why() {
    let cases = [
        ("error", "Tool execution denied by policy.", "", "Denied"),
        ("error", "not today", "Tool execution blocked: not today", "Denied"),
        ("error", "params must have required property 'command'", "", "Invalid"),
        ("error", "spawn failed", "", "Failed"),
        ("cancelled", "[Operation Cancelled] Reason: User denied execution.", "", "Denied"),
        ("cancelled", "[Operation Cancelled] Reason: Operation cancelled", "", "Interrupted"),
    ];
    for (status, error, display, outcome) in cases {
        let found = ended("run_shell_command", status, &json!({"error": error}), &json!(display));
        assert_eq!(found, format!("{outcome} None {error:?}"));
    }
}

#[test]
fn files_and_recalled_memory_are_not_kept() {
    for tool in ["read_file", "read_many_files", "grep_search", "mcp_hooktrail_search", "read_background_output"] {
        assert_eq!(ended(tool, "success", &json!({"output": "text"}), &json!("text")), r#"Succeeded None """#);
    }
    assert!(ended("mcp_other_search", "success", &json!({"output": "text"}), &json!("")).ends_with(r#""text""#));
}

#[test]
fn only_what_was_typed_is_a_prompt() {
    let typed = "<hook_context>&lt;hooktrail-briefing&gt;\nold</hook_context>\n\nSee @a.py\n\
                 --- Content from referenced files ---\nbody<hook_context>more</hook_context>";
    let found = drafts(&[
        user("1", "<session_context>\n- **Workspace Directories:**\n  - /home/dev/my shop\n</session_context>"),
        user("2", "<hook_context>old</hook_context>"),
        user("3", "System: Potential loop detected. Details: none"),
        user("4", "I ran the following shell command:\n```sh\nls\n```"),
        user("5", "Here is the user's editor context as a JSON object."),
        user("6", typed),
    ]);
    assert_eq!(show(&found), "6 prompt_submitted {\"text\":\"See @a.py\"}\n");
    assert_eq!(found[0].cwd.as_ref().unwrap(), "/home/dev/my shop");
    assert_eq!(hook("before-agent", &json!({"prompt": typed})).drafts[0].event, found[0].event);
}

#[test]
fn a_history_that_is_written_again_counts_once() {
    let context = "<session_context>\n</session_context>";
    let patch = json!({"$patch": {"removeIds": ["1", "2"]}});
    let found = drafts(&[
        user("0", context),
        user("1", "first"),
        model("2", "answer"),
        model("2", "answer"),
        user("3", "<state_snapshot>so far</state_snapshot>"),
        scripted("4", "Got it. Thanks for the additional context!"),
        user("5", "first"),
        scripted("6", "answer"),
        patch.clone(),
        user("7", context),
        user("8", "first"),
        patch,
        user("9", "first"),
        json!({"$set": {"messages": [user("9", "first"), model("10", "again")]}}),
    ]);
    let kinds: Vec<_> = found.iter().map(|draft| draft.event.kind().split('_').next().unwrap()).collect();
    assert_eq!(kinds, ["prompt", "response", "compaction", "compaction", "prompt", "response"]);
}

#[test]
fn rewinds_revisions_errors_and_titles_are_told() {
    let notice = |id, kind, text| json!({"id": id, "timestamp": TS, "type": kind, "content": text});
    let found = drafts(&[
        user("1", "first"),
        model("2", "half"),
        model("2", "half and whole"),
        user("3", "second"),
        notice("4", "error", "[API Error: quota]"),
        json!({"$rewindTo": "3"}),
        json!({"$rewindTo": "unheard of"}),
        notice("5", "info", "Request cancelled."),
        notice("6", "info", "Update available"),
        json!({"$set": {"summary": "Two requests"}}),
    ]);
    insta::assert_snapshot!(show(&found), @r#"
    1 prompt_submitted {"text":"first"}
    2 response_completed {"text":"half"}
    2 response_completed {"text":"half and whole"}
    4 prompt_submitted {"text":"second"}
    5 turn_ended {"detail":"[API Error: quota]","reason":"failed"}
    6 turn_ended {"reason":"rewound","rewound_to":4}
    7 turn_ended {"reason":"interrupted"}
    9 session_titled {"title":"Two requests"}
    "#);
    assert_eq!(found[1].key(), found[2].key());
    assert!(found[2].provenance_ref.as_ref().unwrap().revision.is_some());
}

#[test]
fn a_hooks_key_tells_a_repeat_from_a_second_run() {
    let key = |event, timestamp| {
        let fields = json!({"timestamp": timestamp, "tool_name": "glob", "tool_input": {"pattern": "*"}});
        hook(event, &fields).drafts[0].key()
    };
    let later = "2026-03-02T09:00:00.001Z";
    assert_eq!(key("BeforeTool", TS), key("BeforeTool", TS));
    assert_ne!(key("BeforeTool", TS), key("BeforeTool", later));
    assert_eq!(key("SessionEnd", TS), key("SessionEnd", later));
}

#[test]
fn the_check_before_every_request_is_no_compaction() {
    let told = |event, fields| {
        let hook = hook(event, &fields);
        (hook.drafts.len(), hook.moment)
    };
    assert_eq!(told("PreCompress", json!({"trigger": "auto"})), (0, Moment::Work));
    assert_eq!(told("PreCompress", json!({"trigger": "manual"})), (1, Moment::Pause));
    assert_eq!(told("AfterModel", json!({})), (0, Moment::Work));
    assert_eq!(told("SessionStart", json!({"source": "clear"})), (1, Moment::Start(Start::Fresh)));
    assert_eq!(told("SessionStart", json!({"source": "resume"})), (1, Moment::Start(Start::Resume)));
}

#[test]
fn what_a_later_version_may_write_is_counted_as_unknown() {
    let mut reader = reader("gemini-cli", None);
    let mut read = |line: Value| reader.read(&line.to_string(), &nowhere(), &mut Vec::new());
    assert_eq!(read(user("1", "no header yet")), Err(Error::Missing("session id")));
    assert_eq!(read(json!({"sessionId": "s", "projectHash": "0"})), Ok(Record::Known));
    assert_eq!(read(json!({"$fold": "1"})), Ok(Record::Unknown));
    let call = json!({"toolCalls": [{"id": "c", "name": "glob", "status": "parked"}]});
    assert_eq!(read(merged(model("2", ""), &call)), Ok(Record::Unknown));
}
