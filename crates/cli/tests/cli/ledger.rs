//! `log` and `stats`.

use serde_json::{Value, json};

use crate::sandbox::{Claude, Sandbox, succeed};

/// A session that fixes a failing test in `src/invoice.py` and commits.
fn fix(sandbox: &Sandbox, session: &Claude) {
    for event in [
        session.prompt(1, "Fix the totals"),
        session.ran(1, "pytest | tail", "E   TypeError: Bad  Operand\n1 failed in 0.1s"),
        session.edited(2, "src/invoice.py"),
        session.ran(3, "pytest | tail", "1 passed in 0.1s"),
        session.ran(4, "git commit -m Fix", "[main a41f0c2] Fix"),
        session.stop(1, "Fixed."),
    ] {
        sandbox.hook(&event);
    }
}

fn column(rows: &[Value], name: &str) -> Vec<String> {
    rows.iter().map(|row| row[name].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_file_is_found_however_its_path_is_given_and_only_in_its_project() {
    let sandbox = Sandbox::new();
    let (shop, blog) = (sandbox.repository("shop"), sandbox.repository("blog"));
    let file = sandbox.write("shop/src/invoice.py", "");
    sandbox.write("shop/docs/invoice.py", "");
    fix(&sandbox, &Claude::in_folder("shop", &shop));
    fix(&sandbox, &Claude::in_folder("blog", &blog));
    fix(&sandbox, &Claude::in_folder("gone", "/home/dev/gone"));
    let found = |folder: &str, args: &[&str]| {
        let mut command = sandbox.command(&[&["log", "--json", "--file"], args].concat());
        let lines = succeed(command.current_dir(sandbox.home.join(folder)), b"");
        column(&lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<_>>(), "session")
    };
    for (folder, path) in [
        ("shop", "src/invoice.py"),
        ("shop", "./src/"),
        ("shop", "."),
        ("shop", "invoice.py"),
        ("shop/src", "invoice.py"),
        ("shop/docs", "../src/invoice.py"),
        ("shop/docs", "src/invoice.py"),
        ("blog", file.as_str()),
    ] {
        assert_eq!(found(folder, &[path]), ["shop"], "{path} from {folder}");
    }
    assert_eq!(found(".", &["/home/dev/gone/src/invoice.py"]), ["gone"]);
    assert_eq!(found(".", &["invoice.py", "--all"]), ["gone", "blog", "shop"]);
    assert_eq!(found(".", &["invoice.py", "--all", "--limit", "1"]), ["gone"]);
    for (folder, path) in [("shop/docs", "invoice.py"), ("shop", "voice.py"), ("shop", "%"), ("shop", "sr")] {
        assert!(found(folder, &[path]).is_empty(), "{path} from {folder}");
    }
}

#[test]
fn a_files_history_follows_a_move() {
    let sandbox = Sandbox::new();
    fix(&sandbox, &Claude::new("before"));
    let patch = "*** Begin Patch\n*** Update File: src/invoice.py\n*** Move to: src/bill.py\n@@\n-a\n+b\n*** End Patch";
    let call = json!({"tool_name": "apply_patch", "tool_use_id": "c", "tool_input": {"command": patch},
                      "tool_response": "Exit code: 0\nOutput:\nSuccess. Updated the following files:\nM src/bill.py"});
    sandbox.hook_with("codex", &Claude::new("mover").event("PostToolUse", call), &[]);
    sandbox.hook(&Claude::new("namesake").edited(1, "src/invoice.py"));
    let rows = sandbox.rows(&["log", "--project", "shop", "--file", "src/bill.py"]);
    assert_eq!(column(&rows, "what"), ["moved src/invoice.py to src/bill.py", "edited src/invoice.py"]);
    assert_eq!(column(&rows, "session"), ["mover", "before"]);
}

#[test]
fn a_commit_is_found_by_a_longer_or_shorter_hash_or_by_the_head_that_hooks_saw() {
    let sandbox = Sandbox::new();
    fix(&sandbox, &Claude::new("s"));
    for sha in ["a41f", "A41F0C2", "a41f0c2d9e8b7a6f5e4d3c2b1a0f9e8d7c6b5a49"] {
        assert_eq!(column(&sandbox.rows(&["log", "--commit", sha]), "asked"), ["Fix the totals"], "{sha}");
    }
    assert!(sandbox.rows(&["log", "--commit", "a41f0c3"]).is_empty());
    assert!(sandbox.screen(&["log", "--commit", "HEAD"]).starts_with("exit 1"));

    let quiet = Claude::in_folder("quiet", sandbox.repository("blog"));
    sandbox.hook(&quiet.prompt(1, "Write the post"));
    sandbox.git("blog", &["commit", "-q", "--allow-empty", "-m", "By hand"]);
    sandbox.hook(&quiet.prompt(2, "Write another"));
    let head = succeed(sandbox.program("git").args(["-C", "blog", "rev-parse", "HEAD"]), b"");
    assert_eq!(column(&sandbox.rows(&["log", "--commit", &head]), "asked"), ["Write the post"]);
}

#[test]
fn an_error_is_told_with_what_mended_it_until_its_session_is_forgotten() {
    let sandbox = Sandbox::new();
    fix(&sandbox, &Claude::new("s"));
    let rows = sandbox.rows(&["log", "--all", "--error", "typeerror: bad operand"]);
    assert_eq!(column(&rows, "what"), ["`pytest` failed: TypeError: Bad Operand"]);
    assert_eq!(rows[0]["then"], json!(["edited src/invoice.py", "`pytest` passed: 1 passed in 0.1s"]));
    assert_eq!(sandbox.rows(&["log", "--all", "--failed"]), rows);
    insta::assert_snapshot!(sandbox.screen(&["log", "--error", "-'%"]), @r#"
    exit 0
    No failure with "-'%" in this folder's project; `--all` looks in every one. Try a shorter part of the message.
    "#);
    let error = sandbox.find_stored("bad operand");
    sandbox.run(&["forget", "--session", "s", "--yes"]);
    error.assert_gone();
}

#[test]
fn stats_count_each_thing_once_however_often_it_is_flushed() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    assert_eq!(sandbox.run(&["stats"]), "No sessions, and 0 memories.\n");
    fix(&sandbox, &session);
    sandbox.run(&["flush"]);
    sandbox.hook(&session.prompt(2, "no, don't round"));
    fix(&sandbox, &Claude::in_folder("t", "/home/dev/blog"));
    let stats = sandbox.rows(&["stats"]).remove(0);
    let shop = json!({"sessions": 1, "prompts": 2, "tool_calls": 4, "failed_calls": 0, "edits": 1, "test_runs": 2,
                      "failed_test_runs": 1, "commits": 1, "corrections": 1});
    let mut counts = stats["projects"]["shop"].clone();
    assert_eq!(counts.as_object_mut().unwrap().remove("usage").unwrap()["output_tokens"], 0);
    assert_eq!(counts, shop);
    assert_eq!((&stats["sessions"], &stats["sources"]["claude-code"]["prompts"]), (&json!(2), &json!(3)));
}
