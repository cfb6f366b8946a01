//! Recordings of the real harnesses.

use std::collections::BTreeSet;

use serde_json::Value;
use testkit::{Sandbox, files, fixture};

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

#[test]
fn files_imported_one_at_a_time_in_either_order_give_the_same_notes() {
    for recording in ["claude-code/lifecycle/projects", "codex/lifecycle/sessions", "codex/messy/sessions"] {
        let paths: Vec<_> = files(&fixture(recording)).into_keys().filter(|path| path.ends_with(".jsonl")).collect();
        let backwards = paths.iter().rev().cloned().collect();
        let vaults = [paths, backwards].map(|order| {
            let sandbox = Sandbox::new();
            order.iter().for_each(|path| drop(sandbox.import(&[fixture(recording).join(path)])));
            sandbox.notes()
        });
        assert!(!vaults[0].is_empty());
        assert_eq!(BTreeSet::from(vaults).len(), 1, "{recording}");
    }
}

#[test]
fn the_tokens_pasted_in_the_recordings_reach_no_file() {
    for recording in ["claude-code/messy", "codex/messy"] {
        let sandbox = Sandbox::new();
        lay_transcripts(&sandbox, recording);
        fire_hooks(&sandbox, recording);
        sandbox.flush();
        let expected: Value =
            serde_json::from_slice(&std::fs::read(fixture(recording).join("expected.json")).unwrap()).unwrap();
        let pasted = expected["secrets"][0].as_str().unwrap();
        assert!(expected["prompts"][0].as_str().unwrap().contains(pasted));
        sandbox.assert_kept_out(pasted);
    }
}
