//! `export`.

use std::fs;

use crate::sandbox::{Claude, Sandbox, files};

#[test]
fn a_private_session_is_not_exported() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.configure("capture_events = true\nvisibility = \"private\"");
    sandbox.hook(&session.ran(1, "ls", ""));
    sandbox.configure("capture_events = true");
    let screen = sandbox.screen(&["export", "--format", "memory-events", "--out", "out"]);
    assert!(screen.contains("Left out 1 private session.") && !fs::exists(sandbox.home.join("out")).unwrap());
}

#[test]
fn a_folder_gets_what_is_otherwise_printed() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["export", "--format", "memory-events"]), "");
    sandbox.hook(&Claude::new("s").ran(1, "ls", ""));
    sandbox.run(&["export", "--format", "memory-events", "--out", "out"]);
    let written = Vec::from_iter(files(&sandbox.home.join("out")).into_values());
    assert_eq!(written, [sandbox.run(&["export", "--format", "memory-events"]).into_bytes()]);
}
