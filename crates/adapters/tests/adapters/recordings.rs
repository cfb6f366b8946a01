//! Every recording against what is known to have happened in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;

use adapters::{Detail, Record};
use camino::{Utf8Path, Utf8PathBuf};
use envelope::{Action, Author, Draft, Event, Outcome, ToolUse};
use serde_json::Value;

use crate::{Beside, read, reader};

struct Recording {
    harness: &'static str,
    folder: Utf8PathBuf,
    expected: Value,
}

fn files(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let paths = folder.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
    let mut files: Vec<_> = paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

fn lines(path: &Utf8Path) -> Vec<String> {
    read_to_string(path).unwrap().lines().map(Into::into).collect()
}

fn recordings() -> Vec<Recording> {
    let fixtures = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures");
    let mut all = Vec::new();
    for harness in ["claude-code", "codex"] {
        for path in files(&fixtures.join(harness)).iter().filter(|path| path.ends_with("expected.json")) {
            let expected = serde_json::from_str(&read_to_string(path).unwrap()).unwrap();
            all.push(Recording { harness, folder: path.parent().unwrap().into(), expected });
        }
    }
    assert!(all.len() >= 8);
    all
}

impl Recording {
    fn transcripts(&self) -> impl Iterator<Item = Utf8PathBuf> {
        files(&self.folder)
            .into_iter()
            .filter(|path| path.extension() == Some("jsonl") && !path.ends_with("hooks.jsonl"))
    }

    fn read_transcripts(&self) -> Vec<Draft> {
        distinct(self.transcripts().flat_map(|path| read(self.harness, &lines(&path), &Beside(path))))
    }

    fn read_hooks(&self) -> Vec<Draft> {
        let calls = files(&self.folder).into_iter().filter(|path| path.ends_with("hooks.jsonl"));
        distinct(calls.flat_map(|path| lines(&path)).flat_map(|line| {
            let call: Value = serde_json::from_str(&line).unwrap();
            let (event, payload) = (call["event"].as_str().unwrap(), call["payload"].to_string());
            adapters::named(self.harness).unwrap().hook(event, &payload, Detail::Summary).unwrap().drafts
        }))
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.expected[key].as_array().into_iter().flatten()
    }

    fn texts(&self, key: &str) -> BTreeSet<&str> {
        self.list(key).map(|text| text.as_str().unwrap()).collect()
    }
}

/// The first draft for each key, as the log would count them.
fn distinct(drafts: impl Iterator<Item = Draft>) -> Vec<Draft> {
    let mut keys = BTreeSet::new();
    drafts.filter(|draft| keys.insert(draft.key().unwrap())).collect()
}

/// The last word on each call, where unknown never overwrites known.
fn calls(drafts: &[Draft]) -> BTreeMap<&str, (&Draft, &ToolUse)> {
    let mut calls: BTreeMap<&str, (&Draft, &ToolUse)> = BTreeMap::new();
    for draft in drafts {
        if let Event::ToolCalled(call) | Event::ToolFinished(call) = &draft.event {
            let last = calls.entry(draft.subject.as_deref().unwrap()).or_insert((draft, call));
            if call.outcome != Outcome::Unknown {
                *last = (draft, call);
            }
        }
    }
    calls
}

fn is_users(draft: &Draft) -> bool {
    matches!(&draft.event, Event::PromptSubmitted(prompt) if prompt.author == Author::User)
}

/// The turn and text of each prompt or response, by `kind`.
fn messages<'a>(drafts: &'a [Draft], kind: &str) -> Vec<(Option<&'a str>, &'a str)> {
    let message = |draft: &'a Draft| match &draft.event {
        Event::PromptSubmitted(prompt) => (draft.source_turn_id.as_deref(), prompt.text.as_str()),
        Event::ResponseCompleted(response) => (draft.source_turn_id.as_deref(), response.text.as_str()),
        _ => unreachable!(),
    };
    drafts.iter().filter(|draft| draft.event.kind() == kind).map(message).collect()
}

#[test]
fn transcripts_give_each_prompt_and_the_final_answer_once() {
    for recording in recordings() {
        let drafts = recording.read_transcripts();
        let mut typed = drafts.clone();
        typed.retain(|draft| draft.event.kind() != "prompt_submitted" || is_users(draft));
        let mut prompts: Vec<_> = messages(&typed, "prompt_submitted").into_iter().map(|(_, text)| text).collect();
        prompts.retain(|text| !text.starts_with('/'));
        prompts.sort_unstable();
        assert_eq!(prompts, Vec::from_iter(recording.texts("prompts")), "{}", recording.folder);
        let responses = messages(&drafts, "response_completed");
        let answers = responses.iter().filter(|(_, text)| recording.expected["final_answer"] == *text);
        assert_eq!(answers.count(), 1, "{}", recording.folder);
    }
}

#[test]
fn transcripts_give_every_call_its_outcome() {
    for recording in recordings() {
        let drafts = recording.read_transcripts();
        let mut calls = calls(&drafts);
        let mut nested = Vec::new();
        for want in recording.list("tool_calls").chain(recording.list("subagent_tool_calls").filter(|c| c.is_object()))
        {
            let (draft, call) = calls.remove(want["id"].as_str().unwrap()).unwrap();
            assert_eq!(
                (draft.source_tool.as_deref(), call.outcome.ok()),
                (want["name"].as_str(), want["ok"].as_bool())
            );
            nested.extend(want["nested"].as_array().into_iter().flatten().map(|inner| inner["ok"].as_bool()));
        }
        let mut rest: Vec<_> = calls.into_values().collect();
        rest.sort_by_key(|(draft, _)| draft.provenance_ref.as_ref().unwrap().position);
        assert_eq!(Vec::from_iter(rest.iter().map(|(_, call)| call.outcome.ok())), nested, "{}", recording.folder);
    }
}

#[test]
fn successful_edits_name_the_changed_files() {
    for recording in recordings() {
        let drafts = recording.read_transcripts();
        let mut changed = recording.texts("files_changed_by_shell");
        for (draft, call) in calls(&drafts).into_values().filter(|(_, call)| call.outcome == Outcome::Succeeded) {
            assert_eq!(call.action == Action::Edit, !call.changes.is_empty());
            for path in call.changes.iter().flat_map(|file| [Some(&file.path), file.moved_to.as_ref()]).flatten() {
                changed.insert(path.strip_prefix(draft.cwd.as_ref().unwrap()).unwrap_or(path).as_str());
            }
        }
        assert_eq!(changed, recording.texts("files_changed"), "{}", recording.folder);
    }
}

#[test]
fn hooks_join_the_transcript_and_never_contradict_it() {
    let mut compared = 0;
    for recording in recordings() {
        let (hooks, transcripts) = (recording.read_hooks(), recording.read_transcripts());
        for kind in ["prompt_submitted", "response_completed"] {
            let written = messages(&transcripts, kind);
            for message in messages(&hooks, kind) {
                assert!(written.contains(&message), "{}: {message:?}", recording.folder);
            }
        }
        let written = calls(&transcripts);
        for (id, (draft, call)) in calls(&hooks) {
            let (true_draft, truth) = written[id];
            assert!(call.outcome == Outcome::Unknown || call.outcome == truth.outcome, "{id}");
            assert_eq!((call.action, &draft.agent), (truth.action, &true_draft.agent), "{id}");
            compared += 1;
        }
    }
    assert!(compared > 50);
}

#[test]
fn every_record_is_known_and_only_its_own_adapter_recognises_a_file() {
    for recording in recordings() {
        for path in recording.transcripts() {
            let (lines, mut reader) = (lines(&path), reader(recording.harness, None));
            for adapter in adapters::builtin() {
                assert_eq!(adapter.recognises(&lines[0]), adapter.source() == recording.harness, "{path}");
            }
            for line in &lines {
                assert_eq!(reader.read(line, &Beside(path.clone()), &mut Vec::new()), Ok(Record::Known), "{line}");
                let saved = reader.checkpoint().unwrap_or_default().to_string();
                assert!(recording.texts("secrets").iter().all(|secret| !saved.contains(secret)));
            }
            assert!(reader.checkpoint().is_some(), "{path}");
        }
    }
}

#[test]
fn a_persisted_output_has_its_end() {
    let messy = recordings().into_iter().find(|recording| recording.folder.ends_with("claude-code/messy")).unwrap();
    let drafts = messy.read_transcripts();
    let output = calls(&drafts)["toolu_01GDXuV9vwujhMlcyO9Qcdq5"].1.output.clone().unwrap();
    assert!(output.starts_with("row 1 synced") && output.contains("last row used"));
}

#[test]
fn codex_reverts_forks_and_compaction_are_told() {
    let lifecycle = recordings().into_iter().find(|recording| recording.folder.ends_with("codex/lifecycle")).unwrap();
    let mut drafts = lifecycle.read_transcripts();
    drafts.retain(|draft| {
        !matches!(draft.event, Event::ToolCalled(_) | Event::ToolFinished(_) | Event::UsageReported(_))
    });
    insta::assert_snapshot!(crate::show(&drafts));
}
