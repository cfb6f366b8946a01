//! What holds for any input.

use envelope::{Action, Outcome, ToolUse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use redact::{Level, Redactor};
use serde_json::Value;

use crate::events::{finished, store};
use crate::synthetic::Random;

/// Pieces of the corpus, cut anywhere and joined by the characters that rules care about.
fn text() -> impl Strategy<Value = String> {
    let files = [include_str!("passwords.txt"), include_str!("tokens.txt"), include_str!("harmless.txt")];
    let lines: Vec<_> = files.iter().flat_map(|file| file.lines()).collect();
    let line =
        (prop::sample::select(lines), any::<u64>(), 0..40_usize, 0..160_usize).prop_map(|(line, seed, skip, take)| {
            let line = Random::new(seed).expand(&line.replace('§', "{a24}").replace('¶', "\n"));
            line.chars().skip(skip.saturating_sub(25)).take(take).collect::<String>()
        });
    let glue = prop::sample::select(vec![
        "\n",
        " ",
        "\"",
        "'",
        "\\",
        "\\n",
        "%3D",
        "%",
        "=",
        ":",
        "é",
        "密",
        "\x1b[0m",
        "\x1b",
        "[REDACTED:secret]",
        "<<E\n",
        "\nE\n",
        "<private>",
        "</private>",
        "-----END PRIVATE KEY",
        "BEGIN PRIVATE KEY--",
        " .env ",
        "\x03",
        "&amp;",
    ]);
    prop::collection::vec(prop_oneof![line, glue.prop_map(String::from)], 0..12).prop_map(|parts| parts.concat())
}

fn json() -> impl Strategy<Value = Value> {
    let key = || {
        prop_oneof![text(), prop::sample::select(vec!["password", "name", "value", "cookie"]).prop_map(String::from)]
    };
    prop_oneof![Just(Value::Null), any::<bool>().prop_map(Value::from), key().prop_map(Value::from)].prop_recursive(
        3,
        12,
        4,
        move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((key(), inner), 0..4).prop_map(Value::from_iter),
            ]
        },
    )
}

fn shape(value: &Value) -> String {
    match value {
        Value::String(_) => "text".into(),
        Value::Array(items) => format!("{:?}", items.iter().map(shape).collect::<Vec<_>>()),
        Value::Object(fields) => {
            let mut shapes: Vec<_> = fields.values().map(shape).collect();
            shapes.sort();
            format!("{{{}}}", shapes.join(","))
        }
        other => other.to_string(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_is_redacted_once_and_for_all(text in text()) {
        let once = Redactor::default().text(&text);
        prop_assert_eq!(Redactor::default().text(&once), &*once);
    }

    #[test]
    fn json_keeps_its_shape_and_is_redacted_once_and_for_all(value in json()) {
        let mut once = value.clone();
        Redactor::default().json(&mut once);
        prop_assert_eq!(shape(&once), shape(&value));
        let mut twice = once.clone();
        Redactor::default().json(&mut twice);
        prop_assert_eq!(twice, once);
    }

    #[test]
    fn a_rescan_changes_nothing(
        target in text(),
        output in text(),
        level in prop::sample::select(vec![Level::Pointer, Level::Summary, Level::Full]),
    ) {
        let call = ToolUse::new(Action::Command).with_target(target).with_output(output.repeat(5));
        let stored = store(&Redactor::default(), finished(call), level);
        prop_assert_eq!(Redactor::default().rescan(stored.clone()).unwrap().into_envelope(), stored);
    }
}

#[test]
fn no_position_against_a_clip_boundary_leaks_part_of_a_secret() {
    let mut random = Random::new(1);
    let (token, key) = (random.expand("{a36}"), random.expand("{b64}\n{b64}"));
    let armoured = format!("-----BEGIN PRIVATE {0}-----\n{key}\n-----END PRIVATE {0}-----", "KEY");
    for (secret, text) in [(&token, format!("gh{}_{token}", 'p')), (&key, armoured)] {
        for offset in (100..320).chain(400..620) {
            let (pad, middle) = (".".repeat(offset), ".".repeat(900));
            let call = ToolUse::new(Action::Command).with_outcome(Outcome::Succeeded);
            let call = call.with_output(format!("{pad} {text} {middle} {text} {pad}"));
            let stored = serde_json::to_string(&store(&Redactor::default(), finished(call), Level::Summary)).unwrap();
            assert!(stored.contains("bytes clipped"));
            assert!((0..secret.len() - 6).all(|at| !stored.contains(&secret[at..at + 6])), "{stored}");
        }
    }
}
