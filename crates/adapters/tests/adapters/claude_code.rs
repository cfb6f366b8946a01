//! What Claude Code's transcripts can hold beyond the recordings.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{merged, nowhere, read, show};

pub(crate) fn transcript(records: &[Value]) -> String {
    let line = |(at, record): (usize, &Value)| {
        let base = json!({"sessionId": "s", "uuid": format!("u{at}"), "timestamp": "2026-03-02T09:14:07Z"});
        merged(base, record).to_string()
    };
    show(&read("claude", &Vec::from_iter(records.iter().enumerate().map(line)), &nowhere()))
}

pub(crate) fn user(text: &str) -> Value {
    json!({"type": "user", "message": {"content": text}})
}

pub(crate) fn say(text: &str) -> Value {
    json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}})
}

pub(crate) fn call(id: &str, tool: &str, input: Value) -> Value {
    json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": id, "name": tool, "input": input}]}})
}

pub(crate) fn result(id: &str, text: &str, is_error: bool) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error});
    json!({"type": "user", "message": {"content": [block]}})
}

pub(crate) fn queue(operation: &str, content: Option<&str>) -> Value {
    json!({"type": "queue-operation", "operation": operation, "content": content})
}

#[test]
fn wrappers_go_and_the_persons_words_stay() {
    let texts = [
        "<command-name>/clear</command-name>\n<command-message>clear</command-message>",
        "<local-command-caveat>Not a request.</local-command-caveat>",
        "<bash-input>ls</bash-input>",
        "<task-notification>\n<status>completed</status>\n</task-notification>",
        "<hooktrail-briefing>\nlast time…\n</hooktrail-briefing>",
        "SessionStart:startup says: capture is failing",
        "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>a b</command-args>",
        "<system-reminder>\nBe careful.\n</system-reminder>\nafter a reminder",
        "<ide_opened_file>a.rs</ide_opened_file> beside an editor's note",
        "<pasted_content id=\"1\">\na log\n</pasted_content id=\"1\">\nwhy?",
        "<system-reminder>\nThe user sent a new message while you were working:\nrelayed\n</system-reminder>",
        "<div>my markup</div> and a <system-reminder> that I only mention",
    ];
    assert_snapshot!(transcript(&texts.map(user)));
}

#[test]
fn a_queued_prompt_counts_once_whichever_records_exist() {
    let attached = || json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "wait"}});
    let (enqueue, remove) = (|| queue("enqueue", Some("wait")), || queue("remove", None));
    let done = || result("t", "", false);
    let count = |records: &[Value]| transcript(records).matches(r#""text":"wait""#).count();
    assert_eq!(count(&[attached()]), 1);
    assert_eq!(count(&[enqueue(), remove(), attached(), say("ok")]), 1);
    assert_eq!(count(&[enqueue(), attached(), remove(), say("ok")]), 1);
    assert_eq!(count(&[enqueue(), remove(), say("ok")]), 1);
    assert_eq!(count(&[enqueue(), done(), say("ok")]), 1);
    assert_eq!(count(&[enqueue(), done(), say("ok"), attached(), say("ok")]), 1);
    assert_eq!(count(&[enqueue(), say("ok"), user("next")]), 1);
    assert_eq!(count(&[enqueue(), say("ok"), queue("dequeue", None), user("wait"), say("ok")]), 1);
    assert_eq!(count(&[enqueue(), queue("popAll", Some("wait")), done(), say("ok")]), 0);
    assert_eq!(count(&[enqueue(), remove(), attached(), enqueue(), remove(), attached(), say("ok")]), 2);
}

#[test]
fn a_prompt_beside_an_earlier_one_is_a_rewind() {
    let after = |parent: &str, uuid: &str| merged(user(uuid), &json!({"parentUuid": parent, "uuid": uuid}));
    assert_snapshot!(transcript(&[after("a", "one"), after("b", "two"), after("b", "two"), after("b", "instead")]));
}

#[test]
fn a_background_command_is_unknown_until_its_end_is_told() {
    let told = "<task-notification><task-id>b2</task-id><tool-use-id>t3</tool-use-id><status>failed</status>\
                <summary>Background command \"x\" failed with exit code 2</summary></task-notification>";
    assert_snapshot!(transcript(&[
        call("t1", "Bash", json!({"command": "make test"})),
        result("t1", "Command running in background with ID: b1. Output is elsewhere.", false),
        call("t2", "BashOutput", json!({"bash_id": "b1"})),
        result("t2", "<status>completed</status><exit_code>0</exit_code><stdout>3 passed</stdout>", false),
        user(told),
    ]));
}

#[test]
fn memory_file_contents_and_unexplained_output_are_not_kept() {
    assert_snapshot!(transcript(&[
        call("own", "mcp__plugin_hooktrail_hooktrail__search", json!({"query": "x"})),
        result("own", "LEAK", false),
        call("cli", "Bash", json!({"command": "cd a && ~/bin/hooktrail show last | head"})),
        result("cli", "LEAK", false),
        call("cat", "Bash", json!({"command": "cat log"})),
        result("cat", "a<hooktrail-briefing>LEAK</hooktrail-briefing>b<hooktrail-briefing>\nLEAK", false),
        call("edit", "Edit", json!({"file_path": "a", "old_string": "x\nLEAK", "new_string": "x\ny\nz"})),
        result("edit", "<tool_use_error>String not found.\nString: LEAK</tool_use_error>", true),
        call("write", "Write", json!({"file_path": "b", "content": "LEAK\\n\nLEAK"})),
        result("write", "File created successfully", false),
        result("unseen", "LEAK", true),
    ]));
}

#[test]
fn titles_questions_errors_and_old_sidechains() {
    let side = |record: Value, parent: Value| merged(record, &json!({"isSidechain": true, "parentUuid": parent}));
    assert_snapshot!(transcript(&[
        json!({"type": "ai-title", "aiTitle": "First", "timestamp": null}),
        json!({"type": "ai-title", "aiTitle": "First"}),
        json!({"type": "custom-title", "customTitle": "Mine"}),
        json!({"type": "ai-title", "aiTitle": "Later"}),
        call("q", "AskUserQuestion", json!({"questions": [{"question": "Which?"}]})),
        merged(result("q", "answered", false), &json!({"toolUseResult": {"answers": {"Which?": "Both"}}})),
        side(user("look around"), Value::Null),
        side(say("found it"), json!("u6")),
        merged(say("API Error: 500"), &json!({"isApiErrorMessage": true})),
        user("[Request interrupted by user]"),
    ]));
}

#[test]
fn older_versions_tell_a_refusal_by_its_text_alone() {
    for (text, outcome) in [
        ("This Bash command contains multiple operations. One needs approval.", "denied"),
        ("Output redirection to '/a' was blocked. For security, Claude Code may not.", "denied"),
        ("<tool_use_error>InputValidationError: no command</tool_use_error>", "invalid"),
        ("Exit code 137\n[Request interrupted by user for tool use]", "interrupted"),
        ("Exit code 1\nPermission to use the port is missing", "failed"),
    ] {
        let shown = transcript(&[call("t", "Bash", json!({"command": "x"})), result("t", text, true)]);
        assert!(shown.contains(&format!(r#""outcome":"{outcome}""#)), "{shown}");
    }
}
