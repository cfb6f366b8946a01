//! Plans, to-dos, questions, usage and the other facts in Claude Code's records.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::claude_code::{call, queue, result, say, transcript, user};
use crate::foreign_hooks::hook;
use crate::{merged, nowhere, reader, without_calls};

fn returned(id: &str, response: Value) -> Value {
    merged(result(id, "", false), &json!({"toolUseResult": response}))
}

fn reply(id: &str, model: &str, output: u64) -> Value {
    let usage = json!({"input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300, "output_tokens": output});
    json!({"type": "assistant", "message": {"id": id, "model": model, "usage": usage}})
}

#[test]
fn plans_and_to_dos_follow_their_calls() {
    let shown = transcript(&[
        call("p1", "ExitPlanMode", json!({"plan": "# Dig"})),
        result("p1", "The user doesn't want to proceed.", true),
        call("p2", "ExitPlanMode", json!({})),
        returned("p2", json!({"plan": "# Rake"})),
        call("t1", "TodoWrite", json!({"todos": [{"content": "Rake", "status": "in_progress"}]})),
        returned("t1", json!({})),
        call("t2", "TaskCreate", json!({"subject": "Sow"})),
        result("t2", "Task #4 created successfully: Sow", false),
        call("t3", "TaskUpdate", json!({"taskId": "4", "status": "deleted"})),
        returned("t3", json!({"success": true})),
        call("t4", "TaskUpdate", json!({"taskId": "9", "status": "completed"})),
        result("t4", "Task not found", true),
    ]);
    assert!(!shown.contains(r#""input":{"plan""#) && !shown.contains(r#""input":{"todos""#));
    assert_snapshot!(without_calls(&shown));
}

#[test]
fn drafting_a_plan_changes_no_file_unless_the_project_holds_it() {
    for (path, is_change) in [
        ("/home/dev/.claude/plans/beds.md", false),
        (r"C:\Users\dev\.claude\plans\beds.md", false),
        ("/home/dev/garden/.claude/plans/beds.md", true),
        ("/home/dev/plans/beds.md", true),
    ] {
        let (input, cwd) = (json!({"file_path": path, "content": "# Dig"}), json!({"cwd": "/home/dev/garden"}));
        let read = transcript(&[merged(call("w", "Write", input.clone()), &cwd)]);
        let fields = merged(json!({"tool_name": "Write", "tool_use_id": "w", "tool_input": input}), &cwd);
        let hooked = serde_json::to_string(&hook("claude", "PreToolUse", &fields).drafts).unwrap();
        assert_eq!([read, hooked].map(|shown| shown.contains(r#""changes""#)), [is_change; 2], "{path}");
    }
}

#[test]
fn a_verdict_from_a_hook_has_another_key_than_its_plan() {
    let fields = json!({"tool_name": "ExitPlanMode", "tool_use_id": "p", "tool_input": {"plan": "# Dig"}});
    let drafts = ["PreToolUse", "PostToolUse"].map(|event| hook("claude", event, &fields).drafts).concat();
    assert_eq!(BTreeSet::from_iter(drafts.iter().map(|draft| draft.key().unwrap())).len(), 4);
}

#[test]
fn each_question_has_its_own_answer() {
    let ask = |text| json!({"question": text, "options": [{"label": "Oak"}, {"label": "Ash, young"}]});
    let answers = json!({"Hedge?": "Oak, and some holly", "Shade?": "Oak, Ash, young", "Gate?": "Oak"});
    assert_snapshot!(without_calls(&transcript(&[
        call("q", "AskUserQuestion", json!({"questions": [ask("Shade?"), ask("Hedge?"), ask("Gate?")]})),
        returned("q", json!({"answers": answers, "annotations": {"Gate?": {"notes": "oiled"}}})),
    ])));
}

#[test]
fn a_reply_counts_once() {
    assert_snapshot!(transcript(&[
        reply("a", "big", 2),
        reply("a", "big", 50),
        reply("a", "big", 50),
        reply("x", "<synthetic>", 1),
        merged(reply("b", "small", 7), &json!({"isSidechain": true, "agentId": "a1"})),
        json!({"type": "cost-state", "totalCostUSD": 0.25}),
    ]));
}

#[test]
fn a_reply_that_grows_after_a_read_is_counted_under_a_new_key() {
    let (mut reader, mut drafts) = (reader("claude", None), Vec::new());
    for (uuid, output) in [("u1", 2), ("u2", 50)] {
        let base = json!({"sessionId": "s", "uuid": uuid, "timestamp": "2026-03-02T09:14:07Z"});
        reader.read(&merged(base, &reply("a", "big", output)).to_string(), &nowhere(), &mut drafts).unwrap();
        reader.finish("", &mut drafts).unwrap();
        reader.finish("", &mut drafts).unwrap();
    }
    assert!(matches!(&drafts[..], [first, second] if first.subject == second.subject && first.key() != second.key()));
}

#[test]
fn starters_links_summaries_and_old_titles() {
    let link = || json!({"type": "pr-link", "prUrl": "https://example.com/garden/pull/3"});
    let side = |record, agent| merged(record, &json!({"isSidechain": true, "agentId": agent}));
    let summary = "This session is being continued from a previous conversation.\n\nAnalysis:\nHmm.\n\nSummary:\n\
                   Two beds are dug.\n\nPlease continue the conversation from where we left off.";
    assert_snapshot!(transcript(&[
        merged(user("Sort the seeds"), &json!({"entrypoint": "sdk-py"})),
        link(),
        link(),
        merged(user(summary), &json!({"isCompactSummary": true})),
        json!({"type": "summary", "summary": "Seed sorting", "leafUuid": "u0"}),
        json!({"type": "summary", "summary": "Another session", "leafUuid": "elsewhere"}),
        side(user("Sum it up"), "acompact-12"),
        side(say("A summary"), "acompact-12"),
        side(user("Warmup"), "a34"),
        side(say("Ready"), "a34"),
    ]));
}

#[test]
fn a_background_command_may_end_in_a_later_turn() {
    let told = "<task-notification><task-id>b1</task-id><status>failed</status>\
                <summary>It failed with exit code 2</summary></task-notification>";
    let shown = transcript(&[
        call("t", "Bash", json!({"command": "make"})),
        result("t", "Command running in background with ID: b1.", false),
        user("meanwhile"),
        queue("enqueue", Some(told)),
    ]);
    assert!(
        shown.ends_with("4 tool_finished t {\"action\":\"command\",\"exit_code\":2,\"outcome\":\"failed\"}\n"),
        "{shown}"
    );
}
