//! Plans, to-dos, usage, threads and scripts in Codex's rollouts.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::codex::{call, drafts, event, item, output, rollout, typed};
use crate::{nowhere, reader, show, without_calls};

fn turn(id: &str, mode: &str) -> Value {
    event("task_started", json!({"turn_id": id, "collaboration_mode_kind": mode}))
}

fn counted(total: u64, last: u64) -> Value {
    let tokens = |output| json!({"input_tokens": output * 10, "cached_input_tokens": 5, "output_tokens": output});
    event("token_count", json!({"info": {"total_token_usage": tokens(total), "last_token_usage": tokens(last)}}))
}

fn script(id: &str, source: &str) -> Value {
    item(json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source}))
}

fn printed(id: &str, status: &str, texts: &[&str]) -> Value {
    let head = format!("Script {status}\nWall time 1 seconds\nOutput:\n");
    let parts = Vec::from_iter([&*head].iter().chain(texts).map(|text| json!({"text": text})));
    item(json!({"type": "custom_tool_call_output", "call_id": id, "output": parts}))
}

#[test]
fn plans_to_dos_answers_and_summaries() {
    let questions = json!([
        {"id": "bed", "question": "Which bed?", "options": [{"label": "North"}]},
        {"id": "code", "question": "The gate's code?", "isSecret": true},
    ]);
    let answers =
        json!({"answers": {"code": {"answers": ["LEAK"]}, "bed": {"answers": ["North", "user_note: if dry"]}}});
    let summary =
        "Another language model started to solve this problem. Use it to assist with your own analysis:\nDug.";
    assert_snapshot!(without_calls(&rollout(&[
        turn("t1", "plan"),
        call("q", "request_user_input", json!({"questions": questions})),
        output("q", &answers.to_string()),
        event("item_completed", json!({"item": {"type": "Plan", "id": "p", "text": "# Dig"}})),
        event("agent_message", json!({"message": "Here it is.\n<proposed_plan>\n# Dig\n</proposed_plan>"})),
        turn("t2", "plan"),
        turn("t3", "default"),
        call("u", "update_plan", json!({"plan": [{"step": "Dig", "status": "completed"}]})),
        output("u", "Plan updated"),
        call("e", "apply_patch", json!({"input": "*** Begin Patch\n*** Add File: bed.txt\n+dug\n*** End Patch"})),
        json!({"type": "compacted", "payload": {"message": summary}}),
    ])));
}

#[test]
fn a_repeated_count_is_left_out() {
    let usage = json!({"input_tokens": 9, "output_tokens": 1});
    assert_snapshot!(rollout(&[
        json!({"type": "turn_context", "payload": {"turn_id": "t1", "model": "big"}}),
        counted(4, 4),
        turn("t2", "default"),
        counted(4, 4),
        counted(7, 3),
        json!({"type": "token_usage_record", "payload": {"usage": usage, "thread_token_usage": usage}}),
        counted(8, 1),
    ]));
}

#[test]
fn a_thread_says_who_started_it() {
    let thread = |meta: Value| show(&drafts(&meta, &[typed("Weed")]));
    let guardian = json!({"subagent": {"other": "guardian"}});
    assert_eq!(thread(json!({"source": guardian})), "1 session_started {\"started_by\":\"harness\"}\n");
    assert_eq!(
        thread(json!({"source": guardian, "parent_thread_id": "root"})),
        "1 session_started @s {\"started_by\":\"harness\"}\n"
    );
    assert!(thread(json!({"source": "cli", "thread_source": "memory_consolidation"})).contains("harness"));
    assert!(thread(json!({"source": {"subagent": "review"}, "parent_thread_id": "root"})).contains(r#""task":"Weed""#));
    assert!(thread(json!({"source": "exec"})).contains("program"));
    assert!(thread(json!({"source": "vscode", "thread_source": "subagent"})).contains("program"));
    assert!(!thread(json!({"source": "cli"})).contains("started_by"));
}

#[test]
fn an_imported_history_keeps_only_what_was_said() {
    let said = |text| event("agent_message", json!({"message": text}));
    assert_snapshot!(rollout(&[
        turn("external-import-turn-1", "default"),
        typed("<system-reminder>Careful.</system-reminder>\nWeed"),
        said("Looking.\n[external_agent_tool_call: Read]\nfile: a\n[/external_agent_tool_call]"),
        said("[external_agent_tool_result]\nLEAK\n[/external_agent_tool_result]"),
        turn("external-import-turn-2", "default"),
        said("<EXTERNAL SESSION IMPORTED>"),
        counted(4, 4),
    ]));
}

#[test]
fn the_index_names_a_thread_once_for_each_renaming() {
    let index = adapters::named("codex").unwrap().session_index("/h/archived_sessions/r.jsonl".into());
    assert_eq!(index.unwrap(), "/h/session_index.jsonl");
    let meta = json!({"timestamp": "2026-03-01T09:00:00Z", "type": "session_meta", "payload": {"id": "s"}});
    let (mut reader, mut drafts, mut index) = (reader("codex", None), Vec::new(), String::new());
    reader.read(&meta.to_string(), &nowhere(), &mut Vec::new()).unwrap();
    for (id, name, day) in [("s", "Beds", 2), ("other", "s", 3), ("s", "Paths", 4), ("s", "Beds", 5)] {
        index +=
            &format!("{}\n", json!({"id": id, "thread_name": name, "updated_at": format!("2026-03-0{day}T09:00:00Z")}));
        reader.finish(&index, &mut drafts).unwrap();
    }
    let titled = |name| format!("1 session_titled {{\"title\":\"{name}\"}}\n");
    assert_eq!(show(&drafts), ["Beds", "Paths", "Beds"].map(titled).concat());
    assert_ne!(drafts[0].key(), drafts[2].key());
    assert_eq!(drafts[2].ts.unwrap().to_string(), "2026-03-05T09:00:00Z");
}

#[test]
fn a_command_in_another_folder_can_be_pasted() {
    let target = |record| {
        let drafts = drafts(&json!({"cwd": "/app"}), &[record]);
        serde_json::to_value(&drafts[1]).unwrap()["payload"]["target"].clone()
    };
    for (folder, command) in [("/app/", "make"), ("/app/a b", "cd 'a b' && make"), ("/apple", "cd /apple && make")] {
        assert_eq!(target(call("c", "exec_command", json!({"cmd": "make", "workdir": folder}))), command);
        let url = format!("file://{}", folder.replace(' ', "%20"));
        assert_eq!(target(event("exec_command_end", json!({"call_id": "c", "command": "make", "cwd": url}))), command);
    }
}

#[test]
fn a_scripts_calls_are_recovered_as_far_as_they_are_certain() {
    let shown = rollout(&[
        script("a", "const r = await tools.exec_command({cmd: 'git commit -m \"It\\'s dug\"',}); text(r.output)"),
        printed("a", "completed", &["[main 1234567] It's dug"]),
        script("b", r#"text(JSON.stringify(await tools.exec_command({"cmd": "make test"})))"#),
        printed("b", "running with cell ID 3", &[]),
        call("w", "wait", json!({"cell_id": "3"})),
        printed("w", "completed", &[r#"{"chunk_id": "1", "session_id": 7, "output": "building\n"}"#]),
        script("c", "text(await tools.write_stdin({session_id: 7}))"),
        printed("c", "completed", &[r#"{"chunk_id": "2", "exit_code": 2, "output": "1 failed"}"#]),
        script(
            "d",
            "await tools.update_plan({plan: [{step: `Dig`, status: 'pending'}]}) // tools.exec_command({cmd: 'no'})",
        ),
        printed("d", "completed", &[]),
        script(
            "e",
            "const p = '*** Begin Patch\\n*** Add File: a\\n+x'; await tools.apply_patch(p); await tools.exec_command({cmd: 'ls'})",
        ),
        printed("e", "completed", &["whose output?"]),
        script(
            "f",
            "await tools.exec_command({cmd: `rm ${x}`}); await tools.exec_command({cmd: 'rm ' + x}); if (x) await tools.exec_command({cmd: 'rm'})",
        ),
        printed("f", "completed", &[]),
        script("g", "oops(); await tools.exec_command({cmd: 'never'})"),
        printed("g", "failed", &["Script error:\noops is not defined"]),
    ]);
    assert_snapshot!(String::from_iter(
        shown.split_inclusive('\n').filter(|line| !line.contains(r#""action":"other""#))
    ));
}

#[test]
fn a_command_that_has_an_item_is_not_read_from_its_script() {
    let shown = rollout(&[
        script("a", "await tools.exec_command({cmd: 'make'})"),
        event("item_completed", json!({"item": {"type": "CommandExecution", "id": "exec-1", "command": "make"}})),
        printed("a", "completed", &[]),
    ]);
    assert!(shown.contains("tool_finished exec-1") && !shown.contains("a:1"), "{shown}");
}

#[test]
fn a_tools_structured_result_is_kept() {
    let result =
        json!({"Ok": {"content": [{"text": "Done."}], "structuredContent": {"url": "https://example.com/pull/7"}}});
    let asked = json!({"server": "forge", "tool": "create_pull_request"});
    let shown = rollout(&[event("mcp_tool_call_end", json!({"call_id": "c", "invocation": asked, "result": result}))]);
    assert!(shown.contains("example.com/pull/7"), "{shown}");
}
