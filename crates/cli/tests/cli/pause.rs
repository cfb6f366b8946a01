//! `pause` and `unpause`.

use serde_json::json;

use crate::sandbox::{Claude, Sandbox};

#[test]
fn a_pause_is_shown_and_ends() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.hook(&session.prompt(1, "before"));
    assert!(sandbox.run(&["pause"]).starts_with("Capture is paused."));
    assert!(sandbox.run(&["pause"]).starts_with("Capture is already paused."));
    assert!(sandbox.run(&["status"]).contains("run `hooktrail unpause`"));
    assert_eq!(sandbox.rows(&["status"])[0]["capturing"], false);
    sandbox.hook(&session.prompt(2, "during"));
    assert!(sandbox.hook(&Claude::new("next").start("startup")).contains("before"));
    assert!(sandbox.run(&["unpause"]).starts_with("The pause is over."));
    assert_eq!(sandbox.run(&["unpause"]), "Capture was not paused.\n");
    sandbox.hook(&session.prompt(3, "after"));
    assert_eq!(sandbox.show("s")["prompts"], json!(["before", "after"]));
}
