//! The delivery loop: what leaves, from where it goes on, and what a failing server costs.

use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{Claude, Sandbox, files, succeed};
use testkit::{Reply, Server};

const KIND: &str = "harness-mem";
const NOTHING: [&str; 0] = [];

fn synced(sandbox: &Sandbox, server: &Server) -> Vec<String> {
    sandbox.run(&["sync"]);
    server.contents()
}

fn say_all(sandbox: &Sandbox, session: &str, texts: &[&str]) {
    texts.iter().for_each(|text| sandbox.say(session, text, Value::Null));
}

#[test]
fn only_what_is_new_is_sent_and_lost_state_sends_the_same_ids_again() {
    let server = Server::start();
    let sandbox = Sandbox::with_sink(&server, KIND, "");
    say_all(&sandbox, "a", &["one", "two"]);
    assert_eq!((sandbox.sink().waiting_events, server.take().len()), (2, 0));
    assert_eq!(sandbox.screen(&["sync"]), "exit 0\nharness-mem: brought 1 session up to date\n");
    let first = server.posts();
    assert_eq!(sandbox.screen(&["sync"]), "exit 0\nharness-mem: up to date\n");
    sandbox.run(&["flush", "--rebuild"]);
    assert_eq!((sandbox.run(&["sync"]), server.take().len()), ("harness-mem: up to date\n".into(), 0));
    say_all(&sandbox, "a", &["three"]);
    assert_eq!(synced(&sandbox, &server), ["three"]);
    assert_eq!(sandbox.sink().waiting_sessions, 0);

    fs::remove_dir_all(sandbox.store.join("state")).unwrap();
    sandbox.run(&["sync"]);
    assert_eq!(server.posts()[..2], first);
}

#[test]
fn a_cursor_survives_archiving_and_starts_again_in_a_log_that_was_rewritten_or_cut() {
    let server = Server::start();
    let sandbox = Sandbox::with_sink(&server, KIND, "");
    say_all(&sandbox, "a", &["one nightjar"]);
    assert_eq!(synced(&sandbox, &server), ["one nightjar"]);
    say_all(&sandbox, "a", &["two"]);
    sandbox.run(&["archive", "--older-than", "0"]);
    say_all(&sandbox, "a", &["three"]);
    assert_eq!(synced(&sandbox, &server), ["two", "three"]);

    sandbox.run(&["scrub", "--value", "nightjar"]);
    let again = synced(&sandbox, &server);
    assert!(again.len() == 3 && again[0].starts_with("one [REDACTED"), "{again:?}");

    // As after a power cut that took a line which had been sent.
    let log = files(&sandbox.store).into_keys().find(|path| path.ends_with("a.1.jsonl")).unwrap();
    fs::write(sandbox.store.join(log), "").unwrap();
    say_all(&sandbox, "a", &["four", "five"]);
    assert_eq!(synced(&sandbox, &server)[2..], ["four", "five"]);
}

#[test]
fn what_leaves_is_under_todays_rules_and_never_private_or_forgotten() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    sandbox.say("a", "ticket ACME-1234", Value::Null);
    sandbox.say("a", "my diary", json!({"visibility": "private"}));
    sandbox.say("b", "made private later", json!({"cwd": "/home/dev/hr"}));
    sandbox.say("c", "forgotten", Value::Null);
    sandbox.run(&["forget", "--session", "c", "--yes"]);
    server.configure(&sandbox, KIND, "[redact]\npatterns = ['ACME-\\d+']\n[projects.hr]\nvisibility = 'private'");
    let sent = synced(&sandbox, &server);
    assert!(sent.len() == 1 && sent[0].starts_with("ticket [REDACTED"), "{sent:?}");
    assert_eq!(sandbox.sink().waiting_sessions, 0);
}

#[test]
fn what_was_rejected_is_not_sent_and_neither_is_a_repeat_of_it() {
    let server = Server::start();
    let sandbox = Sandbox::with_sink(&server, KIND, "");
    let propose = |session, text| sandbox.say(session, text, json!({"event": "memory_proposed"}));
    propose("a", "Skip the quokka tests");
    let id = sandbox.rows(&["review", "list", "--all"]).remove(0)["id"].clone();
    sandbox.run(&["review", "reject", id.as_str().unwrap(), "--reason", "careless"]);
    propose("b", "Skip the quokka tests");
    propose("c", "Totals are rounded once");
    assert_eq!(synced(&sandbox, &server), ["Totals are rounded once"]);
}

#[test]
fn a_sink_is_limited_by_project_visibility_and_day_and_catches_up_when_widened() {
    let server = Server::start();
    let open = "[projects.site]\nvisibility = 'public'";
    let sandbox =
        Sandbox::with_sink(&server, KIND, &format!("projects = ['Shop', 'not-yet']\nsince = 2026-03-01\n{open}"));
    sandbox.say("a", "shop", Value::Null);
    sandbox.say("b", "site", json!({"cwd": "/home/dev/site"}));
    sandbox.say("c", "old", json!({"ts": "2026-02-28T23:00:00Z"}));
    assert_eq!(synced(&sandbox, &server), ["shop"]);
    assert_eq!(sandbox.sink().waiting_sessions, 0);
    server.configure(&sandbox, KIND, open);
    assert_eq!(synced(&sandbox, &server), ["site", "old"]);
    server.configure(&sandbox, KIND, &format!("name = 'world'\nvisibility = 'public'\n{open}"));
    assert_eq!(synced(&sandbox, &server), ["site"]);
}

#[test]
fn scopes_never_cross_and_a_repository_cannot_add_a_sink() {
    let (home, work) = (Server::start(), Server::start());
    let sandbox = Sandbox::with_sink(&home, KIND, "");
    sandbox.say("early", "stored before the scope was made", json!({"cwd": "/work/api"}));
    let table = format!("[[sinks]]\ntype = '{KIND}'\nurl = '{}'\nname = 'office'\n", work.url);
    home.configure(&sandbox, KIND, &format!("{table}scope = 'work'\n[[scopes]]\nname = 'work'\npaths = ['/work']"));
    sandbox.say("a", "at home", Value::Null);
    sandbox.say("b", "at work", json!({"cwd": "/work/api"}));
    let repository = sandbox.write("cloned/.hooktrail.toml", table);
    sandbox.hook(&Claude::in_folder("c", repository.parent().unwrap()).prompt(1, "in a clone"));
    assert_eq!(synced(&sandbox, &home), ["at home"]);
    assert_eq!(work.contents(), ["at work"]);
}

#[test]
fn a_failing_server_gives_a_clear_line_and_loses_nothing() {
    let page = || "<html>Sign in</html>".to_owned();
    let cases = [
        (Reply::json(401, json!({"error": "bad token"})), "answered 401 Unauthorized: bad token; check the token"),
        (Reply::Raw(429, "", page()), "answered 429 Too Many Requests"),
        (Reply::Raw(502, "", page()), "answered 502 Bad Gateway"),
        (Reply::Raw(307, "location: /elsewhere\r\n", page()), "redirects are not followed"),
        (Reply::Raw(200, "", page()), "reply is not JSON"),
        (Reply::json(200, json!([])), "reply is not what its API sends"),
        (Reply::Raw(200, "", " ".repeat(17 << 20)), "reply is larger than 16 MiB"),
        (Reply::Hang, "did not answer within 1 s"),
    ];
    for kind in [KIND, "hindsight"] {
        let server = Server::start();
        let sandbox = Sandbox::with_sink(&server, kind, "");
        sandbox.say("a", "the only copy", Value::Null);
        for (reply, line) in cases.clone() {
            server.configure(&sandbox, kind, if matches!(reply, Reply::Hang) { "timeout_seconds = 1" } else { "" });
            server.answer(move |_| Some(reply.clone()));
            let (screen, status) = (sandbox.screen(&["sync"]), sandbox.screen(&["status"]));
            assert!(screen.starts_with("exit 1") && screen.contains(line), "{screen}");
            assert!(
                status.contains(line) && status.contains("1 session waiting") && !status.contains("faults"),
                "{status}"
            );
        }
        assert!(server.take().iter().all(|request| !request.line.contains("elsewhere")));
        server.configure(&sandbox, kind, "");
        server.answer(|_| None);
        sandbox.run(&["sync"]);
        assert!(server.posts()[0].to_string().contains("the only copy"));
        assert_eq!(sandbox.sink().last_error, None);
    }
}

#[test]
fn a_bad_address_is_named_by_status_and_does_not_stop_capture() {
    for (url, cause) in [
        ("memory.invalid", "must start with http"),
        ("http://me:hunter2@127.0.0.1:0", "must not hold a user"),
        ("http://127.0.0.1:99999", "port must be a number"),
        ("http://a b", "holds a space"),
    ] {
        let sandbox = Sandbox::bare();
        sandbox.configure(&format!("capture_events = true\n[[sinks]]\ntype = 'hindsight'\nurl = '{url}'"));
        sandbox.say("a", "kept", Value::Null);
        let status = sandbox.screen(&["status"]);
        assert!(status.contains(cause) && status.contains("1 event of 1 session waiting"), "{status}");
        assert!(!status.contains("hunter2"));
    }
}

#[test]
fn a_refused_event_is_set_aside_without_holding_up_the_rest_and_can_be_retried() {
    let server = Server::start();
    let sandbox = Sandbox::with_sink(&server, KIND, "");
    say_all(&sandbox, "a", &["one", "oversize", "three"]);
    server.answer(|request| request.body.to_string().contains("oversize").then(|| Reply::Raw(413, "", String::new())));
    assert!(sandbox.screen(&["sync"]).contains("set 1 aside, because the server answered 413"));
    assert_eq!(server.contents(), ["one", "oversize", "three"]);
    let status = sandbox.screen(&["status"]);
    assert!(status.contains("nothing waiting") && status.contains("of bot+a: the server answered 413"), "{status}");
    assert_eq!(synced(&sandbox, &server), NOTHING);

    server.answer(|_| None);
    sandbox.run(&["sync", "--retry"]);
    assert_eq!((server.contents(), sandbox.sink().set_aside), (vec!["oversize".into()], 0));
}

#[test]
fn a_servers_words_obey_scrub_and_forget() {
    let server = Server::start();
    let sandbox = Sandbox::with_sink(&server, KIND, "");
    sandbox.say("first", "nightjar", Value::Null);
    sandbox.say("second", "quokka", Value::Null);
    let echo = |body: &Value| Reply::json(400, json!({"error": body["event"]["payload"]["content"]}));
    server.answer(move |request| request.line.starts_with("POST").then(|| echo(&request.body)));
    assert!(sandbox.screen(&["sync"]).contains("set 2 aside"));
    let nightjar = sandbox.find_stored("nightjar");
    let quokka = sandbox.find_stored("quokka");
    sandbox.run(&["scrub", "--value", "nightjar"]);
    sandbox.run(&["forget", "--session", "second", "--yes"]);
    nightjar.assert_gone();
    quokka.assert_gone();
}

#[test]
fn a_session_that_always_fails_does_not_hold_up_the_others() {
    let server = Server::start();
    let sandbox = Sandbox::with_sink(&server, "hindsight", "");
    sandbox.say("a", "poison", Value::Null);
    sandbox.say("b", "wholesome", Value::Null);
    server.answer(|request| request.body.to_string().contains("poison").then(|| Reply::json(500, json!({}))));
    for _ in 0..2 {
        assert!(sandbox.screen(&["sync"]).starts_with("exit 1"));
    }
    assert!(server.posts().iter().any(|post| post.to_string().contains("wholesome")));
}

#[test]
fn retry_after_is_sat_out_if_short_and_obeyed_if_long() {
    let server = Server::start();
    let sandbox = Sandbox::with_sink(&server, KIND, "");
    sandbox.say("a", "one", Value::Null);
    let mut once = Some(Reply::Raw(429, "retry-after: 1\r\n", "{}".into()));
    server.answer(move |_| once.take());
    assert_eq!(synced(&sandbox, &server), ["one"]);

    for header in ["retry-after: 3600\r\n", "Retry-After: Fri, 01 Jan 2100 00:00:00 GMT\r\n"] {
        let sandbox = Sandbox::with_sink(&server, KIND, "");
        sandbox.say("a", "one", Value::Null);
        server.answer(move |_| Some(Reply::Raw(503, header, "{}".into())));
        for _ in 0..2 {
            assert!(sandbox.screen(&["sync"]).contains("it asked to be left alone until"));
            sandbox.detached_flush();
        }
        assert_eq!(server.take().len(), 1);
    }
}

#[test]
fn a_flush_backs_off_from_a_failing_sink_but_a_person_need_not() {
    let server = Server::start();
    let sandbox = Sandbox::with_sink(&server, KIND, "");
    sandbox.say("a", "one", Value::Null);
    server.answer(|_| Some(Reply::json(502, json!({}))));
    for _ in 0..7 {
        sandbox.screen(&["sync"]);
    }
    sandbox.detached_flush();
    assert_eq!(server.take().len(), 7);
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
fn a_token_comes_from_a_private_file_or_the_variable_of_a_sync_and_is_never_shown() {
    let (server, token) = (Server::start(), ["plain", "words", "here"].concat());
    let sandbox = Sandbox::with_sink(&server, KIND, "token_variable = 'MEMORY_PASS'");
    sandbox.say("a", "one", Value::Null);
    sandbox.detached_flush();
    assert!(sandbox.screen(&["sync"]).contains("the variable MEMORY_PASS is not set") && server.take().is_empty());
    succeed(sandbox.command(&["sync"]).env("MEMORY_PASS", &token), b"");
    assert_eq!(server.take()[1].authorization, Some(format!("Bearer {token}")));

    server.configure(&sandbox, KIND, "token_file = '~/token'");
    assert!(sandbox.screen(&["status"]).contains("cannot read ~/token"));
    let _file = sandbox.write("token", format!("\u{feff}# for the daemon\r\n\r\n{token}\r\n"));
    #[cfg(unix)]
    for (mode, is_refused) in [(0o644, true), (0o600, false)] {
        fs::set_permissions(&_file, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
        assert_eq!(sandbox.screen(&["status"]).contains("other users can open ~/token"), is_refused);
    }
    sandbox.say("a", "two", Value::Null);
    server.answer(|request| Some(Reply::json(401, json!({"error": request.authorization}))));
    assert!(sandbox.screen(&["sync"]).contains("Unauthorized: Bearer [token]"));
    sandbox.assert_kept_out(&token);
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
