//! Transcripts as they are really found on disk.

use serde_json::json;

use crate::sandbox::{Claude, Sandbox, files, fixture};

#[test]
fn a_broken_line_costs_only_itself_and_a_half_line_waits() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    let last = session.turn(3, "third", "c");
    let (first, second) = (session.turn(1, "first", "a"), session.turn(2, "second", "b"));
    sandbox.write("s.jsonl", format!("{first}{{\"type\": oops\n{{\"type\":\"novel\"}}\n{second}{}", &last[..50]));
    insta::assert_snapshot!(sandbox.screen(&["import", "s.jsonl"]));
    sandbox.append("s.jsonl", &last[50..]);
    assert!(sandbox.run(&["import", "s.jsonl"]).contains("2 new events"));
    assert_eq!(sandbox.show("s")["prompts"], json!(["first", "second", "third"]));
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_holds_up_no_other() {
    let sandbox = Sandbox::new();
    let transcript = Claude::new("s").turn(1, "first", "a");
    sandbox.write("good.jsonl", transcript.trim_end());
    sandbox.write("notes.txt", "hello\n");
    let wide: Vec<u8> = format!("\u{feff}{transcript}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("wide.jsonl", wide);
    let screens =
        ["notes.txt", "missing.jsonl", "wide.jsonl"].map(|bad| sandbox.screen(&["import", bad, "good.jsonl"]));
    insta::assert_snapshot!(screens.concat());
    assert_eq!(sandbox.show("s")["final_answer"], "a");
}

#[test]
fn a_rollout_that_was_compressed_and_archived_is_the_same_session() {
    let sandbox = Sandbox::new();
    let (_, rollout) = files(&fixture("codex/fix-bug/sessions")).pop_first().unwrap();
    sandbox.write(".codex/archived_sessions/rollout.jsonl.zst", zstd::encode_all(&rollout[..], 1).unwrap());
    sandbox.run(&["import"]);
    let notes = sandbox.notes();
    assert_eq!(sandbox.show("last")["tool_calls"].as_array().unwrap().len(), 8);
    sandbox.write(".codex/sessions/2026/rollout.jsonl", rollout);
    assert!(sandbox.run(&["import"]).contains("2 files: 0 new events"));
    assert_eq!(sandbox.notes(), notes);
}

#[test]
fn a_transcript_read_a_line_at_a_time_gives_the_same_notes() {
    for recording in ["claude-code/fix-bug/projects", "codex/fix-bug-0.77.0/sessions"] {
        let (whole, piecemeal) = (Sandbox::new(), Sandbox::new());
        whole.run(&["import", fixture(recording).as_str()]);
        piecemeal.write("in/t.jsonl", "");
        for line in files(&fixture(recording)).pop_first().unwrap().1.split_inclusive(|&byte| byte == b'\n') {
            piecemeal.append("in/t.jsonl", line);
            piecemeal.run(&["import", "in"]);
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
        sandbox.run(&["import", sandbox.write("s.jsonl", contents).as_str()]);
    }
    std::fs::remove_file(sandbox.home.join("s.jsonl")).unwrap();
    sandbox.run(&["flush", "--rebuild"]);
    assert_eq!(sandbox.show("s")["prompts"], json!(["a long first prompt", "b", "c"]));
}

#[test]
fn reading_goes_on_past_a_line_over_the_limit() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.write(
        "s.jsonl",
        [session.turn(1, "before", "a"), "x".repeat(33 << 20) + "\n", session.turn(2, "after", "b")].concat(),
    );
    assert!(sandbox.screen(&["import", "s.jsonl"]).contains("s.jsonl:3: the line is longer than 32 MiB"));
    assert_eq!(sandbox.show("s")["prompts"], json!(["before", "after"]));
}
