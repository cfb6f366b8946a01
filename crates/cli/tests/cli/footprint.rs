//! Where commands write, and who may read it.

use crate::sandbox::{Claude, Sandbox, files, succeed};

#[cfg(unix)]
#[test]
fn under_the_usual_umask_every_file_and_folder_is_private() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::bare();
    sandbox.write("s.jsonl", Claude::new("s").turn(1, "Ship nightjar", "Shipped"));
    let script = r#"umask 022; "$0" install --harness codex && "$0" import s.jsonl && "$0" remember "Tags only" &&
                    "$0" scrub --value nightjar && "$0" prune --older-than 0 --yes"#;
    succeed(sandbox.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_hooktrail")]), b"");
    // Most files are temporary ones that were renamed, and a rename keeps the mode.
    let mut paths = vec![sandbox.store.clone()];
    while let Some(path) = paths.pop() {
        let mode = path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{path}");
        paths.extend(path.read_dir_utf8().into_iter().flatten().map(|entry| entry.unwrap().into_path()));
    }
}

#[test]
fn nothing_is_written_into_the_repository_that_an_agent_edits() {
    let sandbox = Sandbox::new();
    let repository = sandbox.repository("shop");
    let deep = sandbox.write("shop/src/a/b/c.py", "").parent().unwrap().to_owned();
    let (before, session) = (files(&repository), Claude::in_folder("s", &deep));
    for event in
        [session.start("startup"), session.prompt(1, "Edit it"), session.edited(1, "c.py"), session.stop(1, "Done")]
    {
        let mut hook =
            sandbox.command(&["hook", event["hook_event_name"].as_str().unwrap(), "--harness", "claude-code"]);
        succeed(hook.current_dir(&deep), event.to_string().as_bytes());
    }
    for command in [&["flush"][..], &["remember", "Tags only"], &["brief"]] {
        succeed(sandbox.command(command).current_dir(&deep), b"");
    }
    assert_eq!(sandbox.show("s")["files_changed"][0], "src/a/b/c.py");
    assert_eq!(files(&repository), before);
}

#[cfg(unix)]
#[test]
fn the_store_is_for_its_owner_only() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::bare();
    sandbox.run(&["install", "--harness", "codex"]);
    sandbox.hook(&Claude::new("s").prompt(1, "hello"));
    sandbox.run(&["flush"]);
    let mode = |path: &camino::Utf8Path| path.metadata().unwrap().permissions().mode() & 0o777;
    for path in files(&sandbox.store).into_keys().map(|path| sandbox.store.join(path)) {
        assert_eq!((mode(&path), mode(path.parent().unwrap())), (0o600, 0o700), "{path}");
    }
}
