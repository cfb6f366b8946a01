//! Recordings of the real harnesses, through the binary.

use serde_json::Value;

use crate::sandbox::{Sandbox, files, fixture, succeed};

fn lay_transcripts(sandbox: &Sandbox, recording: &str) {
    let (recorded, usual) =
        if recording.starts_with("codex") { ("sessions", ".codex") } else { ("projects", ".claude") };
    for (path, bytes) in files(&fixture(recording).join(recorded)) {
        sandbox.write(&format!("{usual}/{recorded}/{path}"), bytes);
    }
}

fn fire_hooks(sandbox: &Sandbox, recording: &str) {
    for line in std::fs::read_to_string(fixture(recording).join("hooks.jsonl")).unwrap().lines() {
        let line = line.replace("/home/dev/.c", &format!("{}/.c", sandbox.home));
        let harness = recording.split('/').next().unwrap();
        sandbox.hook_with(harness, &serde_json::from_str::<Value>(&line).unwrap()["payload"], &[]);
    }
}

fn facts(sandbox: &Sandbox) -> Vec<Value> {
    let sessions = sandbox.rows(&["sessions"]);
    let shown = sessions.iter().map(|session| sandbox.show(session["id"].as_str().unwrap()));
    let keys = ["id", "prompts", "tool_calls", "files_changed", "test_runs", "commits", "final_answer"];
    shown.map(|facts| keys.iter().map(|key| facts[key].clone()).collect()).collect()
}

#[test]
fn hooks_and_a_second_import_add_nothing_to_what_the_transcripts_say() {
    for recording in ["claude-code/lifecycle", "claude-code/messy", "codex/lifecycle", "codex/messy"] {
        let (imported, live) = (Sandbox::new(), Sandbox::new());
        lay_transcripts(&imported, recording);
        imported.run(&["import"]);
        lay_transcripts(&live, recording);
        fire_hooks(&live, recording);
        assert_eq!(facts(&live), facts(&imported), "{recording}");
        assert!(live.run(&["import"]).contains(" 0 new events"), "{recording}");

        let expected: Value =
            serde_json::from_slice(&std::fs::read(fixture(recording).join("expected.json")).unwrap()).unwrap();
        assert!(facts(&live).iter().any(|facts| facts[6] == expected["final_answer"]), "{recording}");
        let notes = live.notes();
        succeed(live.command(&["flush", "--rebuild"]).env("TZ", "Pacific/Kiritimati"), b"");
        assert_eq!(live.notes(), notes, "{recording}");
    }
}

#[test]
fn the_demo_leaves_the_users_store_alone() {
    let sandbox = Sandbox::bare();
    insta::assert_snapshot!(sandbox.screen(&["demo"]));
    assert!(files(&sandbox.home).is_empty());
}
