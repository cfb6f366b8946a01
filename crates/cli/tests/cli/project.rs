//! `project list`, `rename` and `merge`.

use crate::sandbox::{Claude, Sandbox};

/// Imports a session that began in `folder` in this hour, and returns its project.
fn work(sandbox: &Sandbox, folder: &str, hour: u32, prompt: &str) -> String {
    sandbox.write(&format!("{folder}/README"), "");
    let session = Claude::in_folder(&format!("s{hour}"), sandbox.home.join(folder));
    let transcript = sandbox.write("t.jsonl", session.turn_at(&format!("2026-03-02T{hour:02}"), 1, prompt, "Done."));
    sandbox.run(&["import", transcript.as_str()]);
    project_of(sandbox, hour)
}

fn project_of(sandbox: &Sandbox, hour: u32) -> String {
    sandbox.show(&format!("s{hour}"))["project"].as_str().unwrap().to_owned()
}

#[test]
fn a_merge_overwrites_nothing_and_old_names_still_find_the_project() {
    let sandbox = Sandbox::new();
    work(&sandbox, "web", 10, "One");
    work(&sandbox, "site", 11, "Two");
    for project in ["web", "site"] {
        sandbox.write(&format!("store/vault/{project}/knowledge/qa/deploy.md"), format!("Deploy {project}.\n"));
        sandbox.write(&format!("store/vault/{project}/knowledge/same.md"), "The same.\n");
    }
    sandbox.write("store/vault/knowledge/all.md", "[[web/knowledge/qa/deploy]] [[web/knowledge/same|same]] [[webs/a]]");
    let calls = [&["merge", "web", "site"][..], &["rename", "site", "home"], &["list"]];
    insta::assert_snapshot!(calls.map(|args| sandbox.screen(&[&["project"], args].concat())).concat());

    assert_eq!(sandbox.rows(&["sessions", "--project", "./web"]).len(), 2);
    assert_eq!(
        sandbox.screen(&["project", "merge", "home", "./web"]),
        "exit 1\nerror: home is the project home already\n"
    );
}
