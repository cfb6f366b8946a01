//! `config get`, `set`, `unset` and `path`.

use std::fs;

use crate::sandbox::Sandbox;

fn config(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.store.join("config.toml")).unwrap()
}

#[test]
fn tables_are_made_as_needed_and_unset_brings_the_default_back() {
    let sandbox = Sandbox::bare();
    assert_eq!(sandbox.screen(&["config", "path"]), "exit 0\n~/store/config.toml\n");
    assert_eq!(sandbox.run(&["config", "get", "level"]), "summary\n");
    for [key, value] in [
        ["projects.~/clients.level", "pointer"],
        ["projects.\"example.com\".visibility", "private"],
        ["vault", "2026"],
        ["exclude", "['~/diary']"],
        ["recall.enabled", "false"],
    ] {
        sandbox.run(&["config", "set", key, value]);
    }
    assert!(sandbox.run(&["config", "get"]).contains("\nrecall.enabled = false\n"));
    sandbox.run(&["config", "unset", "recall.enabled"]);
    assert_eq!(sandbox.run(&["config", "get", "recall.enabled"]), "true\n");
    insta::assert_snapshot!(config(&sandbox));
}

#[test]
fn a_wrong_key_or_value_is_named_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let calls = [
        &["set", "capture_event", "true"][..],
        &["get", "recall.bugdet"],
        &["set", "budget", "900"],
        &["unset", "zzz"],
        &["set", "level", "ful"],
        &["set", "capture_events", "yes"],
        &["set", "recall.budget", "-1"],
        &["set", "exclude", "~/diary"],
        &["set", "exclude", "['diary']"],
        &["set", "recall", "off"],
        &["get", "retention_days"],
    ];
    let screens = calls.map(|args| format!("{}: {}", args.join(" "), sandbox.screen(&[&["config"], args].concat())));
    insta::assert_snapshot!(screens.concat());
    assert_eq!(config(&sandbox), "capture_events = true\n");
}

#[test]
fn a_misspelt_key_in_the_file_is_named_and_can_be_unset() {
    let sandbox = Sandbox::bare();
    sandbox.configure("capture_events = true\nlevl = \"full\"\n");
    assert!(sandbox.run(&["status"]).contains("line 2: unknown field `levl`; did you mean `level`?"));
    sandbox.run(&["config", "unset", "levl"]);
    assert_eq!(config(&sandbox), "capture_events = true\n");
}
