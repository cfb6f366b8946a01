//! Where and at what level sessions are captured: projects, a repository's own file, exclusions and scopes.

use serde_json::json;
use testkit::{Claude, Sandbox, files};

use crate::{WORK, configured, session};

#[test]
fn nothing_crosses_between_scopes_even_when_a_session_moves() {
    let sandbox = configured(WORK);
    let mut work = session(&sandbox, "job-1", "work/shop", "quarterly");
    sandbox.hook(&work.prompt(1, "quarterly"));
    work.cwd = sandbox.home.join("workshop/shop").into();
    sandbox.hook(&work.ran(1, "cat quarterly.txt", ""));
    session(&sandbox, "job-2", "work/shop", "quarterly");
    let play = session(&sandbox, "fun-1", "workshop/shop", "gardening");
    sandbox.import(&["history"]);

    for text in ["quarterly", "job-1", "job-2", "work/shop"] {
        let files = sandbox.files_holding(text);
        assert!(files.iter().all(|file| file.starts_with("scopes/work/")), "{files:?}");
    }
    assert!(sandbox.files_holding("gardening").iter().all(|file| !file.starts_with("scopes/")));
    assert_eq!([sandbox.sessions().len(), sandbox.engine_in("work").sessions(None).unwrap().len()], [1, 2]);
    let briefing = sandbox.hook(&Claude::in_folder("fun-2", play.cwd).start("startup"));
    assert!(briefing.contains("gardening") && !briefing.contains("quarterly"), "{briefing}");
    let briefing = sandbox.hook(&Claude::in_folder("job-3", sandbox.home.join("work/shop")).start("startup"));
    assert!(briefing.contains("quarterly") && !briefing.contains("gardening"), "{briefing}");
    assert!(sandbox.error(sandbox.capture().in_scope("wrok")).contains("the scopes are: default, work"));
}

#[test]
#[cfg(unix)]
fn links_and_work_trees_are_in_the_scope_of_what_they_lead_to() {
    let sandbox = configured(&format!("{WORK}\n[[scopes]]\nname = 'client'\npaths = ['~/work/client']"));
    std::os::unix::fs::symlink(sandbox.repository("work/shop"), sandbox.home.join("link")).unwrap();
    sandbox.git("work/shop", &["worktree", "add", "-q", "../../tree"]);
    for (id, folder) in [("a", "link"), ("b", "tree"), ("c", "work/client/site")] {
        sandbox.hook(&session(&sandbox, id, folder, "Hello").prompt(1, "Hello"));
    }
    let counts = ["default", "work", "client"].map(|scope| sandbox.engine_in(scope).sessions(None).unwrap().len());
    assert_eq!(counts, [0, 2, 1]);
    assert!(sandbox.status_in("tree").store.ends_with("scopes/work"));
}

#[test]
fn a_pause_holds_in_every_scope() {
    let sandbox = configured(WORK);
    sandbox.engine_in("work").pause().unwrap();
    for folder in ["work", "play"] {
        sandbox.hook(&Claude::in_folder(folder, sandbox.home.join(folder)).prompt(1, "marzipan"));
    }
    sandbox.assert_kept_out("marzipan");
}

#[test]
fn an_excluded_session_leaves_nothing_and_never_comes_back() {
    let sandbox = configured("level = 'full'\nexclude = ['~/diary']");
    let mut claude = session(&sandbox, "s1", "diary/2026", "heartache");
    sandbox.hook(&claude.prompt(1, "heartache"));
    claude.cwd = sandbox.home.join("shop").into();
    sandbox.hook(&claude.stop(1, "heartache"));
    session(&sandbox, "s2", "diary", "heartache");
    sandbox.import(&["history"]);
    sandbox.configure("capture_events = true");
    sandbox.import(&["history"]);
    for text in ["heartache", "diary", "history"] {
        sandbox.assert_kept_out(text);
    }
}

#[test]
fn files_in_an_excluded_folder_keep_no_contents() {
    let sandbox = configured("level = 'full'\nexclude = ['~/diary']");
    let claude = Claude::in_folder("s1", sandbox.home.join("shop"));
    for (call, command) in (1..).zip(["cat ../diary/may.txt", "cat ~/diary/may.txt", "cat $HOME/diary/may.txt"]) {
        sandbox.hook(&claude.ran(call, command, "heartache"));
    }
    assert_eq!(sandbox.events().len(), 3);
    sandbox.assert_kept_out("heartache");
}

#[test]
fn a_pointer_project_stores_no_text_wherever_its_session_goes() {
    let sandbox = configured("[projects.shop]\nlevel = 'pointer'\nvisibility = 'private'");
    sandbox.repository("shop");
    let mut claude = session(&sandbox, "s1", "shop/src", "marzipan");
    sandbox.hook(&claude.prompt(1, "marzipan"));
    sandbox.hook(&claude.ran(1, "cargo test marzipan", "marzipan"));
    claude.cwd = sandbox.home.join("other").into();
    sandbox.hook(&claude.stop(1, "marzipan"));
    assert!(sandbox.events().iter().all(|event| event["visibility"] == "private"));
    assert!(sandbox.note("last").contains("cargo test"));
    assert!(sandbox.brief("shop").contains("cargo test"));
    sandbox.assert_kept_out("marzipan");
}

#[test]
fn only_a_full_project_stores_what_was_written() {
    let sandbox = configured("[projects.'~/lab']\nlevel = 'full'");
    for folder in ["lab", "shop"] {
        let input = json!({"file_path": "a.txt", "content": format!("body of {folder}")});
        let call = json!({"tool_name": "Write", "tool_use_id": "t1", "tool_input": input, "tool_response": {}});
        sandbox.hook(&Claude::in_folder(folder, sandbox.home.join(folder)).event("PostToolUse", call));
    }
    assert_eq!(sandbox.files_holding("body of lab").len(), 1);
    sandbox.assert_kept_out("body of shop");
}

#[test]
fn a_repository_can_only_narrow() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/.hooktrail.toml", "level = 'full'\nvisibility = 'public'\nredact.patterns = ['ACME-\\d+']");
    sandbox.hook(&session(&sandbox, "s1", "shop/src", "Fix ACME-12").prompt(1, "Fix ACME-12"));
    assert!(sandbox.note("last").contains("REDACTED:pattern"));
    sandbox.assert_kept_out("ACME-12");
    let status = sandbox.status_in("shop");
    assert_eq!(json!([status.level, status.visibility]), json!(["summary", "project"]));

    let files =
        ["capture_events = false", "level = ", "vault = '/tmp'", "redact.allow = ['.*']", "redact.patterns = ['(']"];
    for (number, file) in files.iter().enumerate() {
        sandbox.write("site/.hooktrail.toml", file);
        sandbox.hook(&session(&sandbox, &format!("t{number}"), "site", "marzipan").prompt(1, "marzipan"));
        assert!(sandbox.status_in("site").kept_out.unwrap().contains(".hooktrail.toml"), "{file}");
        sandbox.assert_kept_out("marzipan");
    }
}

#[test]
fn a_session_that_moves_into_an_excluded_folder_leaves_no_trace_of_it() {
    let sandbox = configured("exclude = ['~/diary']");
    session(&sandbox, "moves", "shop", "Hello");
    sandbox.append(
        "history/moves.jsonl",
        Claude::in_folder("moves", sandbox.home.join("diary/zebra")).turn(2, "Dear", "Yes"),
    );
    sandbox.import(&["history"]);
    sandbox.assert_kept_out("zebra");
    assert_eq!(sandbox.facts("moves").prompts, ["Hello"]);
}

#[test]
fn importing_an_excluded_session_again_adds_nothing() {
    let sandbox = configured("exclude = ['~/diary']");
    session(&sandbox, "dear", "diary", "Hello");
    let [first, second] = [(); 2].map(|()| {
        sandbox.import(&["history"]);
        files(&sandbox.store.join("inbox"))
    });
    assert_eq!(first, second);
}

#[test]
fn a_glob_or_a_stray_space_still_names_its_folders() {
    for folder in ["~/clients/**", "~/clients/*", "~/*/acme-?", "~/clients ", " ~/clients"] {
        let ran_in = |settings: &str, cwd: &str, command: &str| {
            let sandbox = configured(settings);
            sandbox.hook(&Claude::in_folder("s1", sandbox.home.join(cwd)).ran(1, command, "marzipan"));
            sandbox
        };
        let exclude = format!("exclude = ['{folder}']");
        ran_in(&exclude, "shop", "make").assert_stored("marzipan");
        ran_in(&exclude, "clients/acme-1", "make").assert_kept_out("marzipan");
        ran_in(&exclude, "shop", "cat ../clients/acme-1/a.txt").assert_kept_out("marzipan");
        ran_in(&format!("projects.'{folder}'.level = 'pointer'"), "clients/acme-1", "make").assert_kept_out("marzipan");
        let scoped = ran_in(&format!("[[scopes]]\nname = 'work'\npaths = ['{folder}']"), "clients/acme-1", "make");
        assert_eq!([scoped.events().len(), scoped.events_in("work").len()], [0, 1], "{folder:?}");
    }
}

#[test]
fn a_glob_names_repositories() {
    let sandbox = configured("projects.'acme-*'.level = 'pointer'");
    sandbox.hook(&Claude::in_folder("s1", sandbox.repository("acme-shop")).prompt(1, "marzipan"));
    sandbox.assert_kept_out("marzipan");
}
