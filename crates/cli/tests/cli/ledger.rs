//! `log` and `stats`.

use serde_json::Value;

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
fn each_option_reaches_the_ledger_and_an_empty_answer_says_how_to_widen() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["stats"]), "No sessions, and 0 memories.\n");
    fix(&sandbox, &Claude::new("s"));
    let rows = sandbox.rows(&["log", "--all", "--error", "typeerror: bad operand"]);
    assert_eq!(column(&rows, "what"), ["`pytest` failed: TypeError: Bad Operand"]);

    assert_eq!(sandbox.rows(&["log", "--all", "--failed"]), rows);
    insta::assert_snapshot!(sandbox.screen(&["log", "--error", "-'%"]), @r#"
    exit 0
    No failure with "-'%" in this folder's project; `--all` looks in every one. Try a shorter part of the message.
    "#);
    assert_eq!(column(&sandbox.rows(&["log", "--commit", "a41f"]), "asked"), ["Fix the totals"]);
    assert!(sandbox.screen(&["log", "--commit", "HEAD"]).starts_with("exit 1"));
    assert_eq!(sandbox.rows(&["log", "--project", "shop", "--file", "src/invoice.py"]).len(), 1);
}
