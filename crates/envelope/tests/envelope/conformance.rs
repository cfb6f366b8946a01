//! The cases in `schema/conformance`, and generated ones. The `producers` end-to-end suite gives the same to ajv and
//! Python's jsonschema, and names in `GENERATED_CASES` the file where it wants the generated ones with their verdicts.

use std::{env, fs};

use envelope::{Draft, Envelope, Error, Event, Key, Timestamp};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
const GENERATED: usize = 2000;

#[derive(Deserialize)]
struct Case {
    name: String,
    envelope: Option<Box<RawValue>>,
    path: Option<String>,
    newer: Option<u32>,
    parts: Option<Vec<String>>,
    key: Option<Key>,
}

impl Case {
    fn json(&self) -> &str {
        self.envelope.as_deref().map_or("null", RawValue::get)
    }
}

fn cases(file: &str) -> Vec<Case> {
    let text = fs::read_to_string(format!("{}/../../schema/conformance/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert!(!text.is_empty());
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn valid_cases_are_read_and_cover_every_kind() {
    let drafts: Vec<_> =
        cases("valid.jsonl").iter().map(|case| Draft::from_json(case.json()).expect(&case.name)).collect();
    assert!(drafts.iter().all(|draft| draft.redaction_status.is_none()));
    for definition in envelope::schema::input()["$defs"].as_object().unwrap().values() {
        if let Some(kind) = definition["allOf"][1]["properties"]["event"]["const"].as_str() {
            assert!(drafts.iter().any(|draft| draft.event.kind() == kind), "no valid case is a {kind}");
        }
    }
}

#[test]
fn invalid_cases_are_refused_at_their_path() {
    for case in cases("invalid.jsonl") {
        match Draft::from_json(case.json()).expect_err(&case.name) {
            Error::Invalid { path, .. } => assert_eq!(Some(path), case.path, "{}", case.name),
            error => assert_eq!(Some(error), case.newer.map(Error::NewerVersion), "{}", case.name),
        }
    }
}

#[test]
fn keys_match_their_vectors() {
    for case in cases("keys.jsonl") {
        let sealed = || Draft::from_json(case.json()).unwrap().seal(NOW).unwrap().key();
        assert_eq!(Some(case.parts.as_ref().map_or_else(sealed, Key::of)), case.key, "{}", case.name);
    }
}

#[test]
fn the_schemas_examples_are_read() {
    for example in envelope::schema::input()["examples"].as_array().unwrap() {
        Draft::from_json(&format!("\u{feff}{example:#}\r\n")).unwrap();
    }
    let stored = Envelope::deserialize(&envelope::schema::stored()["examples"][0]).unwrap();
    assert!(matches!(stored.event(), Event::PromptSubmitted(_)));
}

#[test]
fn generated_envelopes_are_stored_whole_or_refused_without_being_quoted() {
    let (strategy, mut runner) = (mutant(), TestRunner::deterministic());
    let (mut verdicts, mut accepted) = (String::new(), 0);
    for number in 0..GENERATED {
        let envelope = strategy.new_tree(&mut runner).unwrap().current();
        let stored = Draft::from_json(&envelope.to_string()).map(|draft| draft.seal(NOW).unwrap());
        match &stored {
            Ok(stored) => {
                accepted += 1;
                let read: Envelope = serde_json::from_str(&json!(stored).to_string()).unwrap();
                assert_eq!(&read, stored);
            }
            Err(error) => {
                let message = error.to_string();
                assert!(!message.contains("hunter2"), "{message}");
                assert!(!message.contains("is not an envelope"), "the schema passes what serde refuses: {envelope}");
            }
        }
        verdicts += &format!("{}\n", json!({"name": number, "envelope": envelope, "stored": stored.ok()}));
    }
    assert!((GENERATED / 4..GENERATED * 3 / 4).contains(&accepted), "{accepted} accepted");
    if let Some(file) = env::var_os("GENERATED_CASES") {
        fs::write(file, verdicts).unwrap();
    }
}

/// A valid case with up to two values replaced or removed, and often a time or an id near the edge of validity.
fn mutant() -> impl Strategy<Value = Value> {
    let seeds: Vec<Value> =
        cases("valid.jsonl").iter().map(|case| serde_json::from_str(case.json()).unwrap()).collect();
    let edits = prop::collection::vec((any::<Index>(), prop::option::weighted(0.8, odd_value())), 0..3);
    let time = "(18|19|20|20|29|30)[0-9]{2}-(0[0-9]|12)-[0-3][019][TTTt ][0-2][0-4]:[0-6]0:[0-6]0(\\.[0-9]{0,10})?\
                (Z|z|[+-][0-2][0-4]:[0-6]0)";
    let id = "[0-9a-fA-F]{8}(-[0-9a-f]{4}){3}-?[0-9a-g]{12}";
    let fields = (prop::option::weighted(0.25, time), prop::option::weighted(0.1, id));
    (select(seeds), edits, fields).prop_map(|(mut envelope, edits, (time, id))| {
        for (name, text) in [("ts", time), ("id", id)] {
            if let Some(text) = text {
                envelope[name] = text.into();
            }
        }
        for (place, replacement) in edits {
            let places = pointers(&envelope, "");
            let pointer = place.get(&places);
            let (parent, name) = pointer.rsplit_once('/').unwrap();
            match (replacement, envelope.pointer_mut(parent).unwrap()) {
                (None, Value::Object(fields)) => drop(fields.remove(name)),
                (replacement, _) => *envelope.pointer_mut(pointer).unwrap() = replacement.unwrap_or_default(),
            }
        }
        envelope
    })
}

fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(name, field)| (format!("{at}/{name}"), field)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (format!("{at}/{index}"), item)).collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(at, child)| pointers(child, &at).into_iter().chain([at])).collect()
}

fn odd_value() -> impl Strategy<Value = Value> {
    let known = json!([
        null, true, 0, 1, 2, -1, 1.0, 0.5, 1e20, u32::MAX, 1_u64 << 32, 1_u64 << 53, u64::MAX, i64::MIN,
        "", "hunter2", "failed", "accepted", "control", "hooktrail", "session_ended", "tool_called",
        [], ["hunter2"], [{"path": "a"}], {}, {"failed": null}, {"hunter2": 1},
    ]);
    prop_oneof![
        8 => select(known.as_array().unwrap().clone()),
        2 => ".{0,8}".prop_map(Value::from),
        1 => "[a🦀]{255,258}".prop_map(Value::from),
    ]
}
