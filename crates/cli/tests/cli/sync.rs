//! `sync`, the sinks in `status`, and the delivery that follows a hook.

use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};
use testkit::{MONEY, Reply, Server};

use crate::sandbox::{Claude, Sandbox, files, succeed};

const KIND: &str = "harness-mem";

#[test]
fn the_hooks_settings_are_imported_in_its_order_of_precedence() {
    let (server, sandbox, token) = (Server::start(), Sandbox::new(), ["plain", "words"].concat());
    let import = || sandbox.screen(&["sync", "--import-hindsight"]);
    let mut screens = import();
    sandbox.write(".hindsight/codex.json", r#"{"retainEveryNTurns": "3"}"#);
    screens += &import();

    let installed = json!({"bankId": "codex", "bankMission": "Keep \"decisions\"", "retainTags": ["{session_id}"],
                           "retainEveryNTurns": 10, "recallBudget": "mid", "hindsightApiUrl": ""});
    let own = json!({"retainMode": "chunked", "retainEveryNTurns": 3, "bankMission": null, "bankIdPrefix": "acme",
                     "hindsightApiToken": token, "retainMetadata": {"team size": 4}, "retainRoles": ["user", "tool"]});
    sandbox.write(".hindsight/codex/settings.json", installed.to_string());
    sandbox.write(".hindsight/codex.json", format!("\u{feff}{own:#}").replace('\n', "\r\n"));
    let variables = [("HINDSIGHT_API_URL", server.url.as_str()), ("HINDSIGHT_DYNAMIC_BANK_ID", "Yes")];
    screens += &succeed(sandbox.command(&["sync", "--import-hindsight"]).envs(variables), b"");
    screens += &import();
    let screens = screens.replace(sandbox.home.as_str(), "~").replace(&server.url, "URL");
    insta::with_settings!({filters => vec![(r"\d{4}-\d\d-\d\d", "TODAY")]}, { insta::assert_snapshot!(screens) });

    sandbox.say("s", "q1", Value::Null);
    sandbox.run(&["sync"]);
    let post = server.take().pop().unwrap();
    assert_eq!(post.line, "POST /v1/default/banks/acme-bot%3A%3Ashop/memories");
    assert_eq!(post.authorization, Some(format!("Bearer {token}")));
}

#[test]
fn a_hook_is_followed_by_a_delivery_that_holds_up_no_command() {
    let server = Server::start();
    let sandbox = Sandbox::with_sink(&server, KIND, "timeout_seconds = 120");
    let ((arrive, arrived), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    server.answer(move |_| arrive.send(()).ok().and_then(|()| released.recv().ok()).and(None));
    let session = Claude::new("a");
    sandbox.hook(&session.prompt(1, "Ship nightjar"));
    sandbox.hook(&session.stop(1, "Shipped"));
    arrived.recv_timeout(Duration::from_secs(120)).unwrap();
    let lock = fs::File::open(sandbox.store.join("state/flush.lock")).unwrap();
    lock.try_lock().expect("a request is under way, and the flush's lock must be free");
    drop(lock);
    assert_eq!(sandbox.rows(&["sessions"]).len(), 1);
    drop(release);
    assert_eq!(sandbox.run(&["sync"]), "harness-mem: up to date\n", "it waits for the detached run, which sends all");
    assert_eq!(server.contents()[..2], ["Ship nightjar", "Shipped"]);
}

#[test]
fn mistakes_in_the_config_and_the_command_are_named() {
    let sandbox = Sandbox::new();
    let mut screens = sandbox.screen(&["sync"]);
    // Each names a sink that is not there, so that no default address is ever contacted.
    for table in [
        "type = 'hindsight'",
        "type = 'hindsigth'",
        "type = 'hindsight'\nbnak = 'x'",
        "type = 'hindsight'\nvisibility = 'private'",
        "type = 'hindsight'\nscope = 'work'",
        "type = 'hindsight'\nsince = 'May'",
        "type = 'hindsight'\nname = '../x'",
        "type = 'hindsight'\n[[sinks]]\ntype = 'hindsight'",
    ] {
        sandbox.configure(&format!("[[sinks]]\n{table}\n"));
        screens += &sandbox.screen(&["sync", "nothing"]);
    }
    insta::assert_snapshot!(screens.replace("exit 1\nerror: ", ""));
}

#[test]
fn a_delivery_a_failure_and_a_refusal_are_told_by_sync_and_by_status() {
    let server = Server::start();
    let sandbox = Sandbox::with_sink(&server, KIND, "");
    sandbox.say("a", "one", Value::Null);
    assert!(sandbox.run(&["status"]).contains("1 event of 1 session waiting"));
    server.answer(|_| Some(Reply::json(502, json!({}))));
    let (screen, status, line) = (sandbox.screen(&["sync"]), sandbox.run(&["status"]), "answered 502 Bad Gateway");
    assert!(screen.starts_with("exit 1") && screen.contains(line), "{screen}");
    assert!(status.contains(line) && status.contains("1 session waiting") && !status.contains("faults"), "{status}");

    server.answer(|request| request.line.starts_with("POST").then(|| Reply::Raw(413, "", String::new())));
    let screen = sandbox.screen(&["sync"]);
    assert!(
        screen.starts_with("exit 1") && screen.contains("set 1 aside, because the server answered 413"),
        "{screen}"
    );
    let status = sandbox.run(&["status"]);
    for part in ["nothing waiting", "; the last is ", "of bot+a: the server answered 413"] {
        assert!(status.contains(part), "{status}");
    }

    server.answer(|_| None);
    assert_eq!(sandbox.screen(&["sync", "--retry"]), "exit 0\nharness-mem: brought 1 session up to date\n");
    assert_eq!(sandbox.screen(&["sync"]), "exit 0\nharness-mem: up to date\n");
    server.configure(&sandbox, "hindsight", "tags = ['{sesion_id}']");
    assert!(sandbox.run(&["status"]).contains("cannot run: `{sesion_id}` cannot use"));
}

#[test]
fn only_sync_has_a_token_that_is_in_a_variable_and_it_runs_every_scopes_sinks() {
    let server = Server::start();
    let scope = "token_variable = 'MEMORY_PASS'\nscope = 'work'\n[[scopes]]\nname = 'work'\npaths = ['/work']";
    let sandbox = Sandbox::with_sink(&server, KIND, scope);
    sandbox.say("a", "one", json!({"cwd": "/work/api"}));
    sandbox.detached_flush();
    assert!(sandbox.screen(&["sync"]).contains("the variable MEMORY_PASS is not set") && server.take().is_empty());
    sandbox.with_variables(&[("MEMORY_PASS", "plain-words")]).run(&["sync"]);
    assert_eq!(server.take()[1].authorization.as_deref(), Some("Bearer plain-words"));
}

#[test]
fn a_pull_is_counted_and_its_remarks_are_shown() {
    let (desk, laptop) = (Sandbox::new(), Sandbox::new());
    let folder = desk.home.join("shared");
    fs::create_dir(&folder).unwrap();
    for machine in [&desk, &laptop] {
        machine.configure(&format!("[[sinks]]\ntype = 'folder'\npath = '{folder}'\n"));
    }
    desk.work("shop", 2, &[MONEY]);
    desk.run(&["sync"]);
    let (name, whole) = files(&folder).into_iter().find(|(name, _)| name.ends_with(".jsonl")).unwrap();
    fs::write(folder.join(&name), &whole[..whole.len() / 2]).unwrap();
    assert!(laptop.run(&["sync"]).contains("is not whole") && laptop.run(&["status"]).contains("is not whole"));
    fs::write(folder.join(name), whole).unwrap();
    assert_eq!(laptop.run(&["sync"]), "folder: received 2 events\n");
    assert_eq!(laptop.run(&["sync"]), "folder: up to date\n");
}
