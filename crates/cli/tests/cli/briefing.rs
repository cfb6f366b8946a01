//! `brief` and `recall`.

use serde_json::Value;

use crate::sandbox::{Claude, Sandbox};

fn told(sandbox: &Sandbox, harness: &str, start: &Value) -> String {
    let reply: Value = serde_json::from_str(&sandbox.hook_with(harness, start, &[])).unwrap_or_default();
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

/// A briefing without what differs from run to run.
fn steady(sandbox: &Sandbox, text: &str) -> String {
    let today = regex::Regex::new(r"20(2[6-9]|[3-9]\d)-\d\d-\d\d( \d\d:\d\d)?").unwrap();
    today.replace_all(text, "[today]").replace(sandbox.home.as_str(), "~")
}

fn next_is_told(sandbox: &Sandbox, folder: impl ToString) -> String {
    steady(sandbox, &told(sandbox, "claude-code", &Claude::in_folder("next", folder).start("startup")))
}

#[test]
fn recall_off_stops_the_briefing_and_keeps_capture_and_comments() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    let config = || std::fs::read_to_string(sandbox.store.join("config.toml")).unwrap();
    sandbox.configure("# mine\r\ncapture_events = true # on\r\n");
    sandbox.run(&["recall", "off"]);
    assert_eq!(config(), "# mine\r\ncapture_events = true # on\r\n\r\n[recall]\r\nenabled = false\r\n");
    sandbox.hook(&session.prompt(1, "Migrate the quokka table"));
    assert_eq!(sandbox.hook(&Claude::new("t").start("startup")), "");
    assert_eq!(sandbox.run(&["brief", "--all"]), "");

    sandbox.configure("capture_events = true\n[recall]\n# why\nenabled = false # for now\n");
    sandbox.run(&["recall", "on"]);
    assert_eq!(config(), "capture_events = true\n[recall]\n# why\nenabled = true # for now\n");
    assert!(next_is_told(&sandbox, "/home/dev/shop").contains("quokka"));
    assert!(sandbox.run(&["brief", "--all"]).contains("quokka"));
}
