//! A file that is not understood stays as it is.

use std::fs;

use setup::{Error, Scope};

use crate::home::{CLAUDE, CODEX_CONFIG, Home, PROGRAM};

fn refusal(harness: &str, file: &str, content: &[u8]) -> String {
    let home = Home::with(harness, file, content);
    assert!(home.harness.remove(&home.host, &Scope::User).is_err());
    assert!(home.harness.inspect(&home.host, &Scope::User).is_err());
    let error = home.harness.install(&home.host, &Scope::User, PROGRAM.into()).unwrap_err();
    assert_eq!(fs::read(home.root.join(file)).unwrap(), content);
    home.shorten(error)
}

#[test]
fn the_error_names_file_line_and_fix() {
    insta::assert_snapshot!(
        refusal("claude", CLAUDE, b"\xef\xbb\xbf{\r\n\"hooks\": \"none\"}"),
        @"~/.claude/settings.json:2: `hooks` must be an object; the file was left as it is. Correct that line and try again"
    );
    for (content, expected) in [
        (&b"{\n\"a\": \"cut"[..], ":2: not valid JSON"),
        (b"{\"a\": 1 \"b\": 2}", ":1: not valid JSON"),
        (b"{}\n{}", ":2: not valid JSON"),
        (b"[]", ":1: the top level must be an object"),
        (b"{\"hooks\": {\n\"Stop\": {}}}", ":2: `Stop` must be a list"),
        (b"{\"hooks\": {\"Stop\": [1]}}", ":1: each entry of `Stop` must be an object"),
        (b"{\"hooks\": {},\n\"hooks\": {}}", ":2: \"hooks\" is given twice"),
        (b"{\"hooks\": {\"Stop\": [],\n\"Stop\": []}}", ":2: \"Stop\" is given twice"),
        (b"{\n\"a\": \"caf\xe9\"}", ":2: the text is not UTF-8"),
        (&[b'['; 100_000], "nesting depth"),
        (&vec![b' '; 5 << 20], "larger than 4 MiB"),
    ] {
        let message = refusal("claude", CLAUDE, content);
        assert!(message.contains(expected), "{message}");
    }
    assert!(refusal("codex", CODEX_CONFIG, b"a = 1\nb = ").contains("config.toml:2: not valid TOML"));
    assert!(refusal("codex", CODEX_CONFIG, b"[hooks]\nStop = 1").contains(":2: `Stop` must be a list of tables"));
}

#[test]
fn a_file_that_changed_after_planning_is_not_overwritten() {
    let home = Home::with("claude", CLAUDE, "{}");
    let plan = home.harness.install(&home.host, &Scope::User, PROGRAM.into()).unwrap();
    home.write(CLAUDE, "{ }");
    assert!(matches!(plan.apply(&home.backups()), Err(Error::Changed(_))));
    assert_eq!(home.read(CLAUDE), "{ }");
}

#[test]
fn nothing_is_written_without_a_receipt() {
    let home = Home::with("claude", CLAUDE, "{}");
    let plan = home.harness.install(&home.host, &Scope::User, PROGRAM.into()).unwrap();
    assert!(matches!(plan.apply(&home.write("backups", "a file")), Err(Error::Io { .. })));
    assert_eq!(home.read(CLAUDE), "{}");
}

#[test]
fn a_program_that_could_not_be_found_again_is_refused() {
    let home = Home::new("claude");
    assert!(matches!(home.harness.install(&home.host, &Scope::User, "/bin/ht".into()), Err(Error::Program(_))));
}
