//! The hook never disturbs the agent, and the gate stays closed unless it is opened.

use std::io::Write;

use serde_json::json;

use crate::sandbox::{Claude, Sandbox, feed, files};

const HOOK: [&str; 4] = ["hook", "UserPromptSubmit", "--harness", "claude-code"];

fn causes(sandbox: &Sandbox) -> Vec<String> {
    let faults = sandbox.rows(&["status"])[0]["faults"].clone();
    faults.as_array().unwrap().iter().map(|fault| fault["cause"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn bad_calls_exit_0_in_silence_and_status_says_why() {
    let (sandbox, prompt) = (Sandbox::new(), Claude::new("s").prompt(1, "quokka").to_string());
    let calls: [(&[&str], &str); 6] = [
        (&HOOK, &prompt[..prompt.len() - 1]),
        (&HOOK, "quokka"),
        (&HOOK, "{}"),
        (&["hook", "Nonesuch", "--harness=claude-code"], &prompt),
        (&["hook", "Stop", "--harness", "nonesuch"], &prompt),
        (&["hook", "--nonesuch"], &prompt),
    ];
    for (args, input) in calls {
        let output = feed(&mut sandbox.command(args), sandbox.note_input(input).as_bytes());
        assert_eq!((output.status.code(), output.stdout.len(), output.stderr.len()), (Some(0), 0, 0), "{args:?}");
    }
    insta::assert_debug_snapshot!(causes(&sandbox));
    sandbox.assert_kept_out("quokka");
}

#[test]
fn a_payload_in_pieces_counts_though_the_pipe_stays_open() {
    let sandbox = Sandbox::new();
    let payload = format!("\u{feff}{}", Claude::new("s").prompt(1, "a } in \" pieces HALF")).replace("HALF", r"\ud83d");
    let mut child = sandbox.command(&HOOK).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    for piece in payload.as_bytes().chunks(40) {
        stdin.write_all(piece).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.show("s")["prompts"], json!(["a } in \" pieces \u{fffd}"]));
}

#[test]
fn a_harness_that_sends_nothing_is_given_up_on() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command(&HOOK).spawn().unwrap();
    let _held_open = child.stdin.take();
    assert!(child.wait().unwrap().success());
    assert_eq!(causes(&sandbox), ["the harness sent no complete JSON value in time"]);
}

#[test]
fn only_a_boolean_opens_the_gate() {
    for (config, open) in [
        ("captureEvents = true", true),
        ("\u{feff}# mine\r\n\r\ncapture_events = true # on\r\n", true),
        ("", false),
        ("capture_events = \"true\"", false),
        ("capture_events = 1", false),
        ("capture_events = true\nlevle = \"pointer\"", false),
    ] {
        let sandbox = Sandbox::bare();
        sandbox.configure(config);
        sandbox.hook(&Claude::new("s").prompt(1, "quokka"));
        if open {
            sandbox.assert_stored("quokka")
        } else {
            sandbox.assert_kept_out("quokka")
        }
        assert_eq!(sandbox.rows(&["status"])[0]["capturing"], open, "{config:?}");
    }
}

#[test]
fn without_a_config_nothing_at_all_is_written() {
    let sandbox = Sandbox::bare();
    sandbox.hook(&Claude::new("s").start("startup"));
    feed(&mut sandbox.command(&HOOK), b"broken");
    assert!(sandbox.screen(&["status"]).contains("there is no config file"));
    assert!(files(&sandbox.home).is_empty());
}

#[test]
fn what_a_closed_gate_kept_out_stays_out() {
    let (sandbox, session) = (Sandbox::bare(), Claude::new("s"));
    sandbox.configure("capture_events = false");
    sandbox.hook(&session.prompt(1, "quokka"));
    sandbox.configure("capture_events = true");
    sandbox.run(&["import", sandbox.write("s.jsonl", session.turn(1, "quokka", "Done.")).as_str()]);
    sandbox.assert_kept_out("quokka");
}

#[test]
fn the_next_session_start_tells_the_user_of_a_store_that_could_not_be_written() {
    let sandbox = Sandbox::new();
    let obstacles = [sandbox.write("store/inbox", ""), sandbox.write("store/state", "")];
    assert_eq!(sandbox.hook(&Claude::new("a").prompt(1, "lost")), "");
    assert!(sandbox.screen(&["status"]).contains("a claude-code hook's event was lost: cannot open ~/store/inbox"));
    obstacles.iter().for_each(|path| std::fs::remove_file(path).unwrap());
    assert!(
        sandbox.hook(&Claude::new("b").start("startup")).contains("\"systemMessage\":\"hooktrail: a claude-code hook")
    );
    assert_eq!(sandbox.hook(&Claude::new("c").start("startup")), "");
}

#[test]
fn a_transcript_does_not_bring_back_a_value_from_the_hooks_environment() {
    let (sandbox, mut session) = (Sandbox::new(), Claude::new("s"));
    let value = ["plum", "tree", "4711", "house"].concat();
    let prompt = format!("sign in with {value} please");
    session.transcript = Some(sandbox.home.join("s.jsonl"));
    for payload in [session.prompt(1, &prompt), session.ran(1, "whoami", &format!("you are {value}"))] {
        sandbox.hook_with("claude-code", &payload, &[("ACME_API_KEY", &value)]);
    }
    let call = json!([{"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "whoami"}}]);
    let result = json!([{"type": "tool_result", "tool_use_id": "toolu_1", "content": format!("you are {value}")}]);
    let lines = [("user", json!(prompt)), ("assistant", call), ("user", result)].into_iter().enumerate();
    sandbox.write(
        "s.jsonl",
        String::from_iter(
            lines.map(|(at, (role, content))| session.record(&format!("2026-03-02T09:00:0{at}Z"), 1, role, content)),
        ),
    );
    assert_eq!(sandbox.show("s")["prompts"], json!(["sign in with [REDACTED:known-value] please"]));
    assert_eq!(sandbox.rows(&["events"]).len(), 5);
    sandbox.assert_kept_out(&value);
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

#[cfg(unix)]
#[test]
fn a_log_that_stays_locked_is_given_up_on() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.hook(&session.prompt(1, "first"));
    let logs = sandbox.store.join("inbox/log");
    let log = files(&logs).into_keys().find(|path| path.ends_with("s.0.jsonl")).unwrap();
    let held = std::fs::File::open(logs.join(log)).unwrap();
    held.lock().unwrap();
    assert_eq!(sandbox.hook(&session.prompt(2, "second")), "");
    drop(held);
    assert!(causes(&sandbox)[0].contains("the store did not answer in time"));
}
