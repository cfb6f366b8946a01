//! Entries are known by their command, and no others are touched.

use setup::Scope;

use crate::home::{CLAUDE, Home, PROGRAM};

const OURS: &str = r#"{"type":"command","command":"hooktrail hook stop --harness claude-code"}"#;

fn stop_hooks(handlers: &str) -> String {
    format!(r#"{{"hooks":{{"Stop":[{{"hooks":[{handlers}]}}]}}}}"#)
}

#[test]
fn a_moved_binary_is_updated_in_place() {
    let home = Home::with("claude", CLAUDE, "{}");
    home.install(PROGRAM);
    let before = home.read(CLAUDE);
    home.install("/usr/bin/hooktrail");
    assert_eq!(home.read(CLAUDE), before.replace(PROGRAM, "/usr/bin/hooktrail"));
    home.remove();
    assert_eq!(home.read(CLAUDE), "{}");
}

#[test]
fn entries_are_found_after_the_harness_rewrites_the_file() {
    let home = Home::with("claude", CLAUDE, "{\n  \"model\": \"opus\"\n}");
    home.install(PROGRAM);
    home.write(CLAUDE, serde_json::from_str::<serde_json::Value>(&home.read(CLAUDE)).unwrap().to_string());
    assert!(home.install(PROGRAM).is_empty());
    home.remove();
    assert_eq!(home.read(CLAUDE), r#"{"model":"opus"}"#);
}

#[test]
fn an_entry_with_nothing_but_its_command_is_not_added_again() {
    let home = Home::with("claude", CLAUDE, stop_hooks(OURS));
    home.install(PROGRAM);
    assert_eq!(home.read(CLAUDE).to_lowercase().matches("hook stop ").count(), 1);
    home.remove();
    assert!(!home.root.join(CLAUDE).exists());
}

#[test]
fn commands_that_only_look_alike_are_left() {
    for command in [
        "other-memory hook Stop --harness=claude-code",
        "/src/hooktrail/notify hook Stop --harness=claude-code",
        "hooktrail hook Stop --harness=claude-code && say done",
        "hooktrail flush",
        "echo 'unclosed",
    ] {
        let home = Home::with("claude", CLAUDE, stop_hooks(&format!(r#"{{"command":"{command}"}}"#)));
        assert!(home.remove().is_empty(), "{command}");
        home.install(PROGRAM);
        assert!(home.read(CLAUDE).contains(command));
    }
}

#[test]
fn a_shared_group_keeps_its_other_hooks() {
    let theirs = r#"{"type":"prompt"}"#;
    for (before, after) in [
        (format!("{OURS}, {theirs}"), theirs.to_owned()),
        (format!("{theirs},{OURS},{OURS}"), theirs.to_owned()),
        (format!("// mine\n{OURS}, {theirs}"), format!("// mine\n{theirs}")),
        (format!("{theirs}, // mine\n{OURS}"), format!("{theirs} // mine\n")),
    ] {
        let home = Home::with("claude", CLAUDE, stop_hooks(&before));
        assert!(home.remove().next_steps().is_empty());
        assert_eq!(home.read(CLAUDE), stop_hooks(&after));
    }
}

#[test]
fn a_comment_after_a_key_keeps_that_key() {
    let home = Home::with("claude", CLAUDE, stop_hooks(OURS).replace(r#""Stop":"#, r#""Stop":/* mine */"#));
    home.remove();
    assert_eq!(home.read(CLAUDE), r#"{"hooks":{"Stop":/* mine */[]}}"#);
}

#[test]
fn inspection_names_each_problem_and_its_fix() {
    let home = Home::new("claude");
    assert!(!home.harness.inspect(&home.host, &Scope::User).unwrap().installed);
    let program = home.write_program("bin/hooktrail");
    home.install(&program);
    assert_eq!(home.problems(), "");

    let broken = home.read(CLAUDE).replace("hook Stop ", "x").replacen('{', r#"{"disableAllHooks": true,"#, 1);
    home.write(CLAUDE, broken);
    std::fs::remove_file(program).unwrap();
    insta::assert_snapshot!(home.problems(), @r"
    ~/.claude/settings.json has no hook for Stop: run `hooktrail install --harness claude-code`
    ~/bin/hooktrail, which the hooks run, is missing: run `hooktrail install --harness claude-code`
    Claude Code has all hooks turned off: take `disableAllHooks` out of ~/.claude/settings.json
    ");
}

#[test]
fn a_project_gets_its_local_file_and_heeds_the_users_switch() {
    let mut home = Home::with("claude", CLAUDE, r#"{"disableAllHooks": true}"#);
    home.scope = Scope::Project(home.root.join("shop"));
    let plan = home.install(PROGRAM);
    assert_eq!(plan.files(), [home.root.join("shop/.claude/settings.local.json")]);
    assert!(plan.next_steps()[0].contains("disableAllHooks"));
}

#[test]
fn claude_code_reads_a_byte_order_mark_but_no_comment() {
    let home = Home::with("claude", CLAUDE, "\u{feff}{}");
    assert!(home.install(PROGRAM).next_steps().is_empty());
    home.write(CLAUDE, "{\n// mine\n}");
    assert!(home.install(PROGRAM).next_steps()[0].contains("Claude Code cannot read"));
}
