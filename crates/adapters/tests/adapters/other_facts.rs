//! Plans, to-dos, usage and authors in the other harnesses.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::foreign_hooks::hook;
use crate::gemini_cli::{drafts, model, user};
use crate::{merged, nowhere, read, show, without_calls};

#[test]
fn gemini_cli() {
    let called = |id: &str, tool: &str, arguments: Value, output: &str| {
        let result = json!([{"functionResponse": {"id": id, "response": {"output": output}}}]);
        let call = json!({"id": id, "name": tool, "args": arguments, "status": "success", "result": result});
        merged(model(id, ""), &json!({"toolCalls": [call]}))
    };
    let file = "/h/.gemini/tmp/garden/s/plans/beds.md";
    let counted =
        merged(model("m", "Done."), &json!({"tokens": {"input": 90, "cached": 40, "output": 3, "thoughts": 4}}));
    let questions = json!({"questions": [{"question": "Now?"}, {"question": "Where?"}]});
    let rejected = "Plan rejected. User feedback: no digging\n\nThe plan is stored at: there";
    assert_snapshot!(without_calls(&show(&drafts(&[
        called("a", "ask_user", questions, r#"{"answers": {"0": "Yes", "1": "by the wall"}}"#),
        called("b", "write_file", json!({"file_path": file, "content": "# Dig"}), ""),
        called("c", "exit_plan_mode", json!({"plan_filename": "beds.md"}), rejected),
        called("d", "replace", json!({"file_path": file, "old_string": "Dig", "new_string": "Rake"}), ""),
        called("e", "exit_plan_mode", json!({"plan_path": file}), "Plan approved."),
        called("f", "write_todos", json!({"todos": [{"description": "Rake", "status": "pending"}]}), ""),
        called("g", "tracker_create_task", json!({"title": "Sow"}), "Created task 1a: Sow"),
        called("h", "tracker_update_task", json!({"id": "1a", "status": "closed"}), ""),
        counted.clone(),
        counted,
        user("u", "<state_snapshot>Raked.</state_snapshot>"),
    ]))));
}

#[test]
fn copilot_cli() {
    let used = |output| json!({"modelMetrics": {"big": {"usage": {"inputTokens": 90, "outputTokens": output}}}});
    let totals = json!({"sessionStartTime": "then", "agentMetrics": {"main": used(5), "scout": used(2)}});
    let events = [
        ("session.start", json!({"sessionId": "s"})),
        ("user.message", json!({"content": "A skill's text", "source": "skill-rake"})),
        ("user.message", json!({"content": "Go on", "isAutopilotContinuation": true})),
        ("user.message", json!({"content": "Take the north bed", "source": "agent-7"})),
        ("session.compaction_complete", json!({"summaryContent": "Raked."})),
        ("session.shutdown", json!({"accountingSnapshot": totals})),
    ];
    let lines = events.map(|(kind, data)| {
        json!({"type": kind, "id": "e", "timestamp": "2026-03-02T09:00:00Z", "data": data}).to_string()
    });
    assert_snapshot!(show(&read("copilot-cli", &lines, &nowhere())));
}

#[test]
fn opencode() {
    let called = |tool, state| {
        ("message.part.updated", json!({"part": {"type": "tool", "tool": tool, "callID": "c", "state": state}}))
    };
    let tokens = json!({"input": 1, "output": 3, "reasoning": 4, "cache": {"read": 300, "write": 20}});
    let refusal = "The user rejected permission to use this specific tool call with the following feedback: rake it";
    let asked = json!({"questions": [{"question": "Which?", "options": [{"label": "Oak"}]}]});
    let events = [
        ("message.updated", json!({"info": {"id": "m", "modelID": "big", "cost": 0.5, "tokens": tokens}})),
        ("message.part.updated", json!({"summary": true, "part": {"type": "text", "text": "Raked."}})),
        called(
            "todowrite",
            json!({"status": "completed", "input": {"todos": [{"content": "Sow", "status": "pending"}]}}),
        ),
        called("question", json!({"status": "completed", "input": asked, "metadata": {"answers": [["Oak", "holly"]]}})),
        called("bash", json!({"status": "error", "error": refusal})),
    ];
    assert_snapshot!(without_calls(&show(
        &events.map(|(event, fields)| hook("opencode", event, &fields).drafts).concat()
    )));
}

#[test]
fn a_session_that_opencode_began_headless_is_a_programs() {
    for (headless, resumed, is_program) in [(true, false, true), (true, true, false), (false, false, false)] {
        let started = hook("opencode", "SessionStart", &json!({"headless": headless, "resumed": resumed}));
        assert_eq!(show(&started.drafts).contains("program"), is_program, "{headless} {resumed}");
    }
}

#[test]
fn cursors_background_agent_is_a_programs_session() {
    let started =
        |is_background| show(&hook("cursor", "sessionStart", &json!({"is_background_agent": is_background})).drafts);
    assert!(started(true).contains("program") && !started(false).contains("program"));
}
