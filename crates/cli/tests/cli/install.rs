//! `install` and `remove` as a user sees them.

use std::fs;

use crate::sandbox::{Claude, Sandbox, succeed};

#[test]
fn install_says_what_it_did_and_remove_undoes_it() {
    let sandbox = Sandbox::bare();
    let theirs = "{\n\t\"model\": \"opus\"\n}";
    let settings = sandbox.write(".claude/settings.json", theirs);
    sandbox.write(".codex/config.toml", "");
    let calls = [&["install"][..], &["install", "--harness", "claude-code"], &["status"], &["remove"]];
    insta::assert_snapshot!(calls.map(|args| sandbox.screen(args)).join("\n"));
    assert_eq!(fs::read_to_string(settings).unwrap(), theirs);
}

#[cfg(unix)]
#[test]
fn the_installed_command_captures() {
    let sandbox = Sandbox::bare();
    sandbox.configure("# mine\r\ncaptureEvents = false # for now\r\n");
    sandbox.run(&["install", "--harness", "claude-code"]);
    assert_eq!(
        fs::read_to_string(sandbox.store.join("config.toml")).unwrap(),
        "# mine\r\ncaptureEvents = true # for now\r\n"
    );
    let settings: serde_json::Value =
        serde_json::from_slice(&fs::read(sandbox.home.join(".claude/settings.json")).unwrap()).unwrap();
    let command = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"].as_str().unwrap();
    succeed(sandbox.program("sh").args(["-c", command]), Claude::new("s").prompt(1, "hello").to_string().as_bytes());
    assert_eq!(sandbox.show("s")["prompts"][0], "hello");
}

#[test]
fn settings_that_do_not_parse_are_left_alone_and_hold_up_no_other_harness() {
    let sandbox = Sandbox::bare();
    let settings = sandbox.write(".claude/settings.json", "{\n  \"hooks\": {");
    let screen = sandbox.screen(&["install", "--harness", "claude-code", "--harness", "codex"]);
    assert!(screen.starts_with("exit 1\nClaude Code: ") && screen.contains("~/.claude/settings.json"), "{screen}");
    assert_eq!(fs::read_to_string(settings).unwrap(), "{\n  \"hooks\": {");
    assert!(sandbox.home.join(".codex/hooks.json").exists());
}

#[test]
fn a_dry_run_writes_nothing() {
    let sandbox = Sandbox::bare();
    assert!(sandbox.run(&["install", "--harness", "codex", "--dry-run"]).contains("hook SessionStart --harness=codex"));
    assert!(crate::sandbox::files(&sandbox.home).is_empty());
}
