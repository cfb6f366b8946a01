//! What reaches the disk, and where: under secrets, crowds, bulk and failure.

use std::fs::{self, File};

use crate::sandbox::{Claude, Sandbox, files, succeed};

#[test]
fn private_text_goes_from_every_field_by_hook_and_by_transcript() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("hooked"));
    let text = "open <private>nightjar</private> again";
    let events = [session.prompt(1, text), session.ran(1, &format!("echo '{text}'"), text), session.stop(1, text)];
    events.iter().for_each(|event| drop(sandbox.hook(event)));
    sandbox.run(&["import", sandbox.write("s.jsonl", Claude::new("read").turn(1, text, text)).as_str()]);
    for id in ["hooked", "read"] {
        assert_eq!(sandbox.show(id)["final_answer"], "open [REDACTED:private] again");
    }
    sandbox.assert_kept_out("nightjar");
}

#[test]
fn plain_secrets_are_masked_and_code_that_looks_like_one_is_not() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PGP PRIVATE {}-----", "KEY BLOCK"));
    let (key, dull) = ("lQOYBGk3".repeat(8), "abab1212".repeat(3));
    let secrets = [
        ("Authorization: Basic §".to_owned(), "c2FtOm9wZW4gdXA="),
        ("redis://:§@cache".into(), "hunter2"),
        (format!("{begin}\n\n§\n{end}"), &key),
        ("DB_PASSWORD=§".into(), "k9x!q"),
        (["sb_", "secret_§"].concat(), &dull),
    ];
    let harmless = "accessTokenExpirationInMilliseconds src/auth/token_store/RefreshTokenV2.ts \
                    04d0d26f1c9b7a3e5d8c2b6a4f0e9d7c5b3a1f82 if apiKey == \"\" {";
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.hook(&session.prompt(0, harmless));
    for (turn, (text, value)) in (1..).zip(&secrets) {
        sandbox.hook(&session.prompt(turn, &text.replace('§', value)));
    }
    let prompts = sandbox.show("s")["prompts"].take();
    assert_eq!(prompts[0], harmless);
    for (turn, (_, value)) in (1..).zip(&secrets) {
        assert!(prompts[turn].as_str().unwrap().contains("[REDACTED:"), "{}", prompts[turn]);
        sandbox.assert_kept_out(value);
    }
}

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
fn a_forget_that_fails_says_what_is_still_visible_and_a_flush_finishes_it() {
    let sandbox = Sandbox::new();
    sandbox.write("s.jsonl", Claude::new("s").turn(1, "Ship nightjar", "Shipped"));
    sandbox.run(&["import", "s.jsonl"]);
    let nightjar = sandbox.find_stored("nightjar");
    // A file where a folder is to be removed fails even for root.
    fs::remove_dir_all(sandbox.store.join("state/briefings")).unwrap();
    let obstacle = sandbox.write("store/state/briefings", "");
    let screen = sandbox.screen(&["forget", "--session", "s", "--yes"]);
    assert!(screen.starts_with("exit 1") && screen.contains("is still visible in the index"), "{screen}");
    fs::remove_file(obstacle).unwrap();
    sandbox.run(&["flush"]);
    nightjar.assert_gone();
}

#[test]
fn sixteen_hooks_at_once_lose_nothing_while_a_flush_holds_its_lock() {
    let sandbox = Sandbox::new();
    sandbox.run(&["flush"]);
    let lock = File::open(sandbox.store.join("state/flush.lock")).unwrap();
    lock.lock().unwrap();
    std::thread::scope(|scope| {
        for call in 0..16 {
            let sandbox = &sandbox;
            scope.spawn(move || assert_eq!(sandbox.hook(&Claude::new("s").ran(call, "ls", "")), ""));
        }
    });
    drop(lock);
    assert_eq!(sandbox.show("s")["tool_calls"].as_array().unwrap().len(), 16);
    assert_eq!(sandbox.rows(&["status"])[0]["faults"].to_string(), "[]");
}

#[test]
fn megabyte_prompts_are_capped_and_stored_once_and_a_prune_frees_their_space() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    let size = |folder: &str| files(&sandbox.store.join(folder)).values().map(Vec::len).sum::<usize>();
    sandbox.write(
        "s.jsonl",
        String::from_iter((0..3).map(|turn| session.turn(turn, &format!("word{turn} ").repeat(200_000), "Done"))),
    );
    sandbox.run(&["import", "s.jsonl"]);
    let stored = size("inbox");
    assert!(stored < 200_000, "{stored} bytes of 3,600,000");
    sandbox.run(&["import", "s.jsonl"]);
    assert_eq!(size("inbox"), stored);
    let notes = sandbox.notes();
    sandbox.run(&["prune", "--older-than", "0", "--yes"]);
    sandbox.run(&["flush", "--rebuild"]);
    assert_eq!(sandbox.notes(), notes);
    assert!(size("inbox") < stored / 2, "{} bytes of {stored}", size("inbox"));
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
