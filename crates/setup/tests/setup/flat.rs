//! Hooks that are listed without groups, as Cursor's and Copilot CLI's are.

use crate::home::{Home, PROGRAM};

const CURSOR: &str = ".cursor/hooks.json";

#[test]
fn a_new_file_has_a_version_and_handlers_without_groups() {
    let home = Home::new("cursor");
    home.install(PROGRAM);
    let file: serde_json::Value = serde_json::from_str(&home.read(CURSOR)).unwrap();
    assert_eq!(file["version"], 1);
    assert_eq!(file["hooks"]["stop"][0]["command"], "/opt/bin/hooktrail hook stop --harness=cursor");
}

#[test]
fn other_hooks_and_the_layout_come_back_as_they_were() {
    let texts = [
        "",
        r#"{"version":1}"#,
        r#"{"hooks":{"stop":[{"command":"say done"}]}}"#,
        "\u{feff}{\r\n\t\"version\": 1, // Mine\r\n\t\"hooks\": {\r\n\t\t\"stop\": [],\r\n\t},\r\n}",
    ];
    for text in texts {
        let home = Home::with("cursor", CURSOR, text);
        home.install(home.write_program("bin/hooktrail"));
        assert_eq!(home.problems(), "", "{text}");
        home.remove();
        assert_eq!(home.read(CURSOR), text);
    }
}

#[test]
fn a_hook_added_since_the_install_stays() {
    let home = Home::new("cursor");
    home.install(PROGRAM);
    home.write(CURSOR, home.read(CURSOR).replace("\"stop\": [", "\"stop\": [{\"command\": \"say done\"},"));
    home.remove();
    let file: serde_json::Value = serde_json::from_str(&home.read(CURSOR)).unwrap();
    assert_eq!(file, serde_json::json!({"version": 1, "hooks": {"stop": [{"command": "say done"}]}}));
}

#[test]
fn a_wrong_type_is_refused_with_its_line() {
    let home = Home::with("cursor", CURSOR, "{\"hooks\": {\n\"stop\": {}}}");
    let error = home.harness.install(&home.host, &home.scope, PROGRAM.into()).unwrap_err();
    assert!(error.to_string().contains("hooks.json:2: `stop` must be a list"), "{error}");
}

#[test]
fn copilots_switch_for_all_hooks_is_named() {
    let home = Home::with("copilot", ".copilot/settings.json", "// Mine\n{\"disableAllHooks\": true}");
    home.install(home.write_program("bin/hooktrail"));
    assert!(home.problems().starts_with("Copilot CLI has all hooks turned off"));
}
