//! However a file is laid out, an install only adds to it and a removal gives it back.

use std::fs;

use jsonc_parser::{ParseOptions, parse_to_value};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::home::{CLAUDE, Home, PROGRAM};

/// A container whose gaps are marked with `§`.
fn container(brackets: [char; 2], items: impl Strategy<Value = Vec<String>>) -> impl Strategy<Value = String> {
    (items, prop::bool::weighted(0.2)).prop_map(move |(items, trailing_comma)| {
        let comma = if trailing_comma && !items.is_empty() { "," } else { "" };
        format!("{}§{}{comma}§{}", brackets[0], items.join("§,§"), brackets[1])
    })
}

fn settings() -> impl Strategy<Value = String> {
    let theirs = r#"{§"matcher":§"*",§"hooks":§[§{"type":"command","command":"echo 'café, }'"}§]§}"#;
    let group = select(vec![theirs.to_owned(), r#"{"hooks":[]}"#.to_owned()]);
    let list = container(['[', ']'], prop::collection::vec(group, 0..3));
    let events = (subsequence(vec!["Stop", "Notification", "SessionStart"], 0..=3), prop::collection::vec(list, 3))
        .prop_map(|(names, lists)| names.iter().zip(lists).map(|(name, list)| format!("\"{name}\":§{list}")).collect());
    let properties = container(['{', '}'], events).prop_flat_map(|events| {
        subsequence(vec![r#""z": 1.50"#.to_owned(), format!("\"hooks\":§{events}"), r#""a": {}"#.to_owned()], 0..=3)
    });
    let gap = select(vec!["", "", " ", "\n", "\n  ", "\n\t", "  \n\n    ", " // note, ]\n", "/* note */"]);
    (container(['{', '}'], properties), prop::collection::vec(gap, 1..9), any::<[bool; 2]>()).prop_map(
        |(marked, gaps, [bom, crlf])| {
            let pieces = marked.split('§').zip(gaps.iter().cycle());
            let text: String = pieces.flat_map(|(piece, gap)| [piece, gap]).collect();
            format!("{}{}", if bom { "\u{feff}" } else { "" }, text.replace('\n', if crlf { "\r\n" } else { "\n" }))
        },
    )
}

fn is_subsequence(part: &str, whole: &str) -> bool {
    let mut rest = whole.chars();
    part.chars().filter(|c| *c != ' ').all(|wanted| rest.any(|c| c == wanted))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn install_then_remove_gives_back_every_byte(text in settings()) {
        let home = Home::with("claude", CLAUDE, &text);
        home.install(PROGRAM);
        let installed = home.read(CLAUDE);
        prop_assert_eq!(installed.matches("--harness=claude-code").count(), 13);
        prop_assert!(is_subsequence(&text, &installed));
        prop_assert!(!text.contains('\r') || !installed.replace("\r\n", "").contains('\n'));
        prop_assert!(home.install(PROGRAM).is_empty());
        home.remove();
        prop_assert_eq!(home.read(CLAUDE), text.as_str());

        // Without the backups an empty list may go, but nothing that the user wrote in one.
        home.write(CLAUDE, installed);
        fs::remove_dir_all(home.backups()).unwrap();
        home.remove();
        let left = fs::read_to_string(home.root.join(CLAUDE)).unwrap_or_default();
        let left = left.trim_start_matches('\u{feff}');
        prop_assert!(parse_to_value(left, &ParseOptions::default()).is_ok());
        for word in ["note", "café", "1.50", "hooktrail"] {
            prop_assert_eq!(left.matches(word).count(), text.matches(word).count(), "{}", left);
        }
    }
}

#[test]
fn empty_forms_come_back() {
    for text in ["", "\n", "\u{feff}", "// later", "{}", "{ }\n", r#"{"hooks":{}}"#, r#"{"hooks": {"Stop": [ ]}}"#] {
        let home = Home::with("claude", CLAUDE, text);
        assert!(!home.install(PROGRAM).is_empty());
        home.remove();
        assert_eq!(home.read(CLAUDE), text);
    }
}

#[test]
fn new_entries_are_laid_out_like_the_rest() {
    let home = Home::with("claude", CLAUDE, "{\n    \"model\": \"opus\" // mine\n}");
    home.install(PROGRAM);
    insta::assert_snapshot!(home.read(CLAUDE).lines().take(15).collect::<Vec<_>>().join("\n"), @r#"
    {
        "model": "opus", // mine
        "hooks": {
            "SessionStart": [
                {
                    "hooks": [
                        {
                            "type": "command",
                            "command": "/opt/bin/hooktrail hook SessionStart --harness=claude-code",
                            "timeout": 10
                        }
                    ]
                }
            ],
            "UserPromptSubmit": [
    "#);

    home.write(CLAUDE, r#"{"model":"opus"}"#);
    home.install(PROGRAM);
    assert!(home.read(CLAUDE).starts_with(r#"{"model":"opus","hooks":{"SessionStart":[{"hooks":[{"type":"command","#));
}

#[test]
fn later_edits_survive_a_removal() {
    for text in ["{\r\n\t\"model\": \"opus\" // mine\r\n}", "{\n  \"model\": \"opus\",\n}\n", r#"{ "model": "opus" }"#]
    {
        let home = Home::with("claude", CLAUDE, text);
        home.install(PROGRAM);
        home.write(CLAUDE, home.read(CLAUDE).replace("opus", "haiku"));
        home.remove();
        assert_eq!(home.read(CLAUDE), text.replace("opus", "haiku"));
    }
}
