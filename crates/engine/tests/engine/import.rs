//! Transcripts as they are really found on disk.

use testkit::{Claude, Sandbox, files, fixture};

#[test]
fn a_rollout_that_was_compressed_and_archived_is_the_same_session() {
    let sandbox = Sandbox::new();
    let (_, rollout) = files(&fixture("codex/fix-bug/sessions")).pop_first().unwrap();
    sandbox.write(".codex/archived_sessions/rollout.jsonl.zst", zstd::encode_all(&rollout[..], 1).unwrap());
    sandbox.import_history();
    let notes = sandbox.notes();
    assert_eq!(sandbox.facts("last").tool_calls.len(), 8);
    sandbox.write(".codex/sessions/2026/rollout.jsonl", rollout);
    let again = sandbox.import_history();
    assert_eq!((again.files, again.events), (2, 0));
    assert_eq!(sandbox.notes(), notes);
}

#[test]
fn a_transcript_read_a_line_at_a_time_gives_the_same_notes() {
    for recording in ["claude-code/fix-bug/projects", "codex/fix-bug-0.77.0/sessions"] {
        let (whole, piecemeal) = (Sandbox::new(), Sandbox::new());
        whole.import(&[fixture(recording)]);
        piecemeal.write("in/t.jsonl", "");
        for line in files(&fixture(recording)).pop_first().unwrap().1.split_inclusive(|&byte| byte == b'\n') {
            piecemeal.append("in/t.jsonl", line);
            piecemeal.import(&["in"]);
        }
        assert_eq!(piecemeal.notes(), whole.notes(), "{recording}");
    }
}

#[test]
fn a_transcript_that_is_replaced_is_read_again_and_one_that_is_deleted_is_not_missed() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    for contents in
        [session.turn(1, "a long first prompt", "a"), session.turn(2, "b", "b"), session.turn(3, "c", "c").repeat(2)]
    {
        sandbox.import(&[sandbox.write("s.jsonl", contents)]);
    }
    std::fs::remove_file(sandbox.home.join("s.jsonl")).unwrap();
    sandbox.rebuild();
    assert_eq!(sandbox.facts("s").prompts, ["a long first prompt", "b", "c"]);
}

#[test]
fn reading_goes_on_past_a_line_over_the_limit() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.write(
        "s.jsonl",
        [session.turn(1, "before", "a"), "x".repeat(33 << 20) + "\n", session.turn(2, "after", "b")].concat(),
    );
    assert!(sandbox.import(&["s.jsonl"]).skipped[0].to_string().contains("s.jsonl:3: the line is longer than 32 MiB"));
    assert_eq!(sandbox.facts("s").prompts, ["before", "after"]);
}

#[test]
fn a_transcript_of_several_batches_is_stored_in_order_and_read_on_from_its_end() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    let filler = format!("{}\n", serde_json::json!({"type": "progress", "data": "x".repeat(5 << 20)}));
    let part = |turn| [&session.turn(turn, &format!("step {turn}"), "Done."), "{broken\n", &filler].concat();
    sandbox.write("s.jsonl", [part(1), part(2), part(3), "{\"type\":".into()].concat());
    let imported = sandbox.import(&["s.jsonl"]);
    assert_eq!(Vec::from_iter(imported.skipped.iter().map(|skipped| skipped.line)), [3, 7, 11]);
    assert_eq!(imported.unfinished[0].line, 13);

    sandbox.append("s.jsonl", format!("\"progress\"}}\n{}", session.turn(4, "step 4", "Done.")));
    assert_eq!(sandbox.import(&["s.jsonl"]).skipped_lines, 0);
    assert_eq!(sandbox.facts("s").prompts, ["step 1", "step 2", "step 3", "step 4"]);
}

#[test]
fn an_import_counts_only_the_sessions_that_are_then_listed() {
    let sandbox = Sandbox::new();
    let idle = serde_json::json!({"type": "session_meta", "timestamp": "2026-03-02T09:00:00Z",
                                  "payload": {"id": "idle", "cwd": "/home/dev/shop"}});
    sandbox.write("history/rollout-idle.jsonl", format!("{idle}\n"));
    sandbox.write("history/busy.jsonl", testkit::Claude::new("busy").turn(1, "Fix the totals", "Done."));
    let imported = sandbox.import(&[sandbox.home.join("history")]);
    assert!(!sandbox.events_of("idle").is_empty());
    let by_agent: usize = imported.agents.values().map(|found| found.sessions.len()).sum();
    assert_eq!([imported.flushed.sessions, by_agent, sandbox.sessions().len()], [1; 3]);
}
