//! What the program says about its own work: the debug log, stale answers, and whose fault an error is.

use std::fs::{self, File};

use serde_json::{Value, json};
use testkit::Server;

use crate::mcp::with_client;
use crate::sandbox::{Claude, Sandbox, feed, wait_until};
use crate::served::Served;

const STALE: &str = "may be out of date: an import or a rebuild is under way";

/// The answer to one MCP call of `read_session`.
fn read_session(sandbox: &Sandbox, name: &str) -> Value {
    with_client(sandbox, ".", |client| {
        client.ask("tools/call", json!({"name": "read_session", "arguments": {"session": name}}))
    })
}

/// The status and the body with which the page answers each path.
fn page<const N: usize>(sandbox: &Sandbox, paths: [&str; N]) -> [(u16, String); N] {
    let served = Served::of(sandbox);
    paths.map(|path| served.with_token(&format!("GET {path}"), "")).map(|it| (it.status, it.body))
}

#[test]
fn the_debug_log_explains_each_step_and_holds_no_captured_text() {
    let (server, session) = (Server::start(), Claude::new("s"));
    let sandbox = Sandbox::with_sink(&server, "harness-mem", "");
    sandbox.write("s.jsonl", session.turn(1, "Ship nightjar", "The nightjar has shipped.") + "{\"nightjar\n");
    let run = |arguments: &[&str], input: Value, level: &str| {
        let output = feed(sandbox.command(arguments).env("HOOKTRAIL_LOG", level), input.to_string().as_bytes());
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    };
    let hook = ["hook", "UserPromptSubmit", "--harness", "claude-code"];
    assert_eq!(run(&hook, session.prompt(1, "Ship nightjar"), ""), ["", ""]);
    let [stdout, mut log] = run(&hook, session.prompt(2, "Feed the nightjar"), "trace");
    assert_eq!(stdout, "");
    for arguments in [&["flush"][..], &["import", "s.jsonl"], &["sync"], &["search", "--all", "nightjar"]] {
        log += &run(arguments, Value::Null, "trace")[1];
    }
    for step in
        ["stored 1 of 1 events", "flush: projecting 1 sessions", "import: 1 files", "sink harness-mem: sent", "read: "]
    {
        assert!(log.contains(step), "{step:?} is not in {log}");
    }
    assert!(server.contents().concat().contains("nightjar") && !log.contains("nightjar"), "{log}");

    run(&["hook", "Stop", "--harness", "claude-code"], session.stop(2, "The nightjar is fed."), "debug");
    let detached = || fs::read_to_string(sandbox.store.join("state/debug.log")).unwrap();
    wait_until("the detached flush has sent", || detached().contains("sink harness-mem: sent"));
    assert!(detached().contains("flush: projecting") && !detached().contains("nightjar"), "{}", detached());

    sandbox.run(&["pause"]);
    assert!(run(&hook, session.prompt(3, "Hush"), "debug")[1].contains("because capture is paused"));
}

#[test]
fn the_command_line_mcp_and_the_page_say_when_an_answer_is_stale() {
    let sandbox = Sandbox::new();
    sandbox.write("s.jsonl", Claude::new("s").turn(1, "Ship nightjar", "Shipped."));
    sandbox.run(&["import", "s.jsonl"]);
    sandbox.hook(&Claude::new("t").prompt(1, "Later"));
    let says_so = || {
        let warning = String::from_utf8(feed(&mut sandbox.command(&["show", "s"]), b"").stderr).unwrap();
        let [(_, html)] = page(&sandbox, ["/sessions"]);
        let answer = read_session(&sandbox, "s").to_string();
        assert!(html.contains("nightjar") && answer.contains("nightjar"));
        [warning, html, answer].map(|text| text.matches(STALE).count())
    };
    let import = File::open(sandbox.store.join("state/long-write.lock")).unwrap();
    import.lock().unwrap();
    assert_eq!(says_so(), [1; 3]);
    import.unlock().unwrap();
    assert_eq!(says_so(), [0; 3]);
}

#[test]
fn mcp_and_the_page_tell_a_bad_request_from_a_failure() {
    let sandbox = Sandbox::new();
    assert_eq!(read_session(&sandbox, "nobody")["result"]["isError"], true);
    assert_eq!(page(&sandbox, ["/sessions/nobody", "/search?q=a&only=nothing"]).map(|(status, _)| status), [404, 400]);
    sandbox.write("store/projects.json", "{");
    assert_eq!(read_session(&sandbox, "nobody")["error"]["code"], -32603);
    assert_eq!(page(&sandbox, ["/sessions/nobody"])[0].0, 500);
}
