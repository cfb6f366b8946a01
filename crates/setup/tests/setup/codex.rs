//! Codex's two files, and its trust.

use setup::Scope;

use crate::home::{CODEX, CODEX_CONFIG, Home, PROGRAM};

const THEIRS: &str = "[[hooks.Stop]] # mine\n[[hooks.Stop.hooks]]\ntype = 'command'\ncommand = 'say done'";
/// What Codex 0.177.3 lists as the hash of the hook that `PROGRAM` gets for `SessionEnd`.
const SESSION_END_HASH: &str = "sha256:c140f284617ea08d68c9fde8eae597a7770dbdc9ab7b283679c2884c692bee68";

fn skipped(home: &Home) -> Vec<String> {
    home.problems().lines().filter(|line| line.starts_with("Codex skips")).map(str::to_owned).collect()
}

#[test]
fn trust_is_read_and_left_to_the_user() {
    let home = Home::new("codex");
    insta::assert_snapshot!(
        home.install(PROGRAM).next_steps().join("\n"),
        @"Codex skips hooktrail's hooks, as they are not trusted yet: start `codex`, type `/hooks` and trust them."
    );
    assert!(!home.read(CODEX_CONFIG).contains("trust"));

    let key = format!("{}:session_end:0:0", home.root.join(".codex").join("hooks.json"));
    let config = format!("[hooks.state.'{key}']\ntrusted_hash = '{SESSION_END_HASH}'\n");
    home.write(CODEX_CONFIG, &config);
    assert!(matches!(&skipped(&home)[..], [others] if others.contains("Stop") && !others.contains("SessionEnd")));

    home.install("/usr/bin/hooktrail");
    assert!(home.read(CODEX_CONFIG).starts_with(&config));
    assert!(skipped(&home)[1].contains("for SessionEnd, as they have changed since they were trusted"));

    home.write(CODEX_CONFIG, format!("{config}enabled = false"));
    assert!(skipped(&home)[1].contains("for SessionEnd, as they are turned off"));
}

#[test]
fn hooks_join_those_in_the_config_file() {
    for text in [format!("model = 'x'\n\n{THEIRS}"), format!("\u{feff}{THEIRS}\n\n[tui]\n").replace('\n', "\r\n")] {
        let home = Home::with("codex", CODEX_CONFIG, &text);
        assert_eq!(home.install(PROGRAM).files(), [home.root.join(CODEX_CONFIG)]);
        assert!(home.read(CODEX_CONFIG).starts_with(&text));
        assert!(home.install(PROGRAM).is_empty());
        home.install("/usr/bin/hooktrail");
        assert_eq!(home.read(CODEX_CONFIG).matches("\"/usr/bin/hooktrail hook ").count(), 10);
        home.remove();
        assert_eq!(home.read(CODEX_CONFIG), text);
    }
}

#[test]
fn what_codex_adds_to_the_config_file_survives_a_removal() {
    let home = Home::with("codex", CODEX_CONFIG, format!("{THEIRS}\n"));
    home.install(PROGRAM);
    let added = "\n# kept\n[hooks.state.key]\ntrusted_hash = 'x'\n";
    home.write(CODEX_CONFIG, home.read(CODEX_CONFIG) + added);
    home.remove();
    assert_eq!(home.read(CODEX_CONFIG), format!("{THEIRS}\n{added}"));
}

#[test]
fn inline_hooks_in_the_config_file_are_left_with_a_warning() {
    let home = Home::with("codex", CODEX_CONFIG, "[hooks]\nStop = [{ hooks = [{ command = 'say done' }] }]\n");
    let plan = home.install(PROGRAM);
    assert_eq!(plan.files()[0], home.root.join(CODEX));
    assert!(!home.read(CODEX_CONFIG).contains("--harness"));
    assert!(plan.next_steps()[0].contains("both hold hooks"));
}

#[test]
fn a_removal_warns_only_if_it_moves_other_hooks() {
    let theirs = r#"{"hooks":[{"command":"say done"}]}"#;
    let home = Home::with("codex", CODEX, format!(r#"{{"hooks":{{"Stop":[{theirs}]}}}}"#));
    home.install(PROGRAM);
    assert!(home.remove().next_steps().is_empty());

    let ours = r#"{"hooks":[{"command":"hooktrail hook Stop --harness=codex"}]}"#;
    home.write(CODEX, format!(r#"{{"hooks":{{"Stop":[{ours},{theirs}]}}}}"#));
    insta::assert_snapshot!(
        home.shorten(home.remove().next_steps().join("\n")),
        @"Other hooks for Stop move up in ~/.codex/hooks.json, and Codex skips a hook that moved: trust them again."
    );
}

#[test]
fn whatever_makes_codex_skip_every_hook_is_named() {
    for (file, text, fix) in [
        (CODEX, "{\"version\": 1}", "take out the top-level key \"version\""),
        (CODEX, "{\n// mine\n}", "trailing commas, starting near line 2"),
        (CODEX, "\u{feff}{}", "without a byte order mark"),
        (CODEX_CONFIG, "features.hooks = false", "take `hooks = false` out"),
        (CODEX_CONFIG, "features.codex_hooks = false", "take `codex_hooks = false` out"),
    ] {
        let home = Home::with("codex", file, text);
        assert!(home.install(PROGRAM).next_steps()[0].contains(fix), "{text}");
    }
}

#[test]
fn a_project_has_to_be_trusted_too() {
    let mut home = Home::new("codex");
    let project = home.root.join("shop");
    home.scope = Scope::Project(project.clone());
    assert_eq!(home.install(PROGRAM).files(), [project.join(CODEX)]);
    assert!(home.problems().contains("Codex does not trust ~/shop"));
    home.write(CODEX_CONFIG, format!("[projects.'{project}']\ntrust_level = 'trusted'"));
    assert!(!home.problems().contains("does not trust"));
}
