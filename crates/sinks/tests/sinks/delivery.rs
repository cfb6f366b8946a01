//! The delivery loop: what leaves, from where it goes on, and what a failing server costs.

use std::fs;

use engine::Rejection;
use serde_json::{Value, json};
use testkit::{Claude, Reply, Sandbox, Server, files};

const KIND: &str = "harness-mem";
const NOTHING: [&str; 0] = [];

fn synced(sandbox: &Sandbox, server: &Server) -> Vec<String> {
    sandbox.sync();
    server.contents()
}

fn say_all(sandbox: &Sandbox, session: &str, texts: &[&str]) {
    texts.iter().for_each(|text| sandbox.say(session, text, Value::Null));
}

#[test]
fn only_what_is_new_is_sent_and_lost_state_sends_the_same_ids_again() {
    let server = Server::start();
    let sandbox = server.sandbox(KIND, "");
    say_all(&sandbox, "a", &["one", "two"]);
    assert_eq!((sandbox.sink().waiting_events, server.take().len()), (2, 0));
    assert_eq!(sandbox.sync().sessions, 1);
    let first = server.posts();
    assert_eq!(sandbox.sync().sessions, 0);
    sandbox.rebuild();
    assert_eq!((sandbox.sync().sessions, server.take().len()), (0, 0));
    say_all(&sandbox, "a", &["three"]);
    assert_eq!(synced(&sandbox, &server), ["three"]);
    assert_eq!(sandbox.sink().waiting_sessions, 0);

    fs::remove_dir_all(sandbox.store.join("state")).unwrap();
    sandbox.sync();
    assert_eq!(server.posts()[..2], first);
}

#[test]
fn a_cursor_survives_archiving_and_starts_again_in_a_log_that_was_rewritten_or_cut() {
    let server = Server::start();
    let sandbox = server.sandbox(KIND, "");
    say_all(&sandbox, "a", &["one nightjar"]);
    assert_eq!(synced(&sandbox, &server), ["one nightjar"]);
    say_all(&sandbox, "a", &["two"]);
    sandbox.archive(0);
    say_all(&sandbox, "a", &["three"]);
    assert_eq!(synced(&sandbox, &server), ["two", "three"]);

    sandbox.scrub("nightjar");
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
    sandbox.forget("c");
    server.configure(&sandbox, KIND, "[redact]\npatterns = ['ACME-\\d+']\n[projects.hr]\nvisibility = 'private'");
    let sent = synced(&sandbox, &server);
    assert!(sent.len() == 1 && sent[0].starts_with("ticket [REDACTED"), "{sent:?}");
    assert_eq!(sandbox.sink().waiting_sessions, 0);
}

#[test]
fn what_was_rejected_is_not_sent_and_neither_is_a_repeat_of_it() {
    let server = Server::start();
    let sandbox = server.sandbox(KIND, "");
    let propose = |session, text| sandbox.say(session, text, json!({"event": "memory_proposed"}));
    propose("a", "Skip the quokka tests");
    let mut rejection = Rejection::default();
    rejection.reason = Some("careless".into());
    sandbox.engine().reject(&sandbox.candidates()[0].id, &rejection).unwrap();
    propose("b", "Skip the quokka tests");
    propose("c", "Totals are rounded once");
    assert_eq!(synced(&sandbox, &server), ["Totals are rounded once"]);
}

#[test]
fn a_sink_is_limited_by_project_visibility_and_day_and_catches_up_when_widened() {
    let server = Server::start();
    let open = "[projects.site]\nvisibility = 'public'";
    let sandbox = server.sandbox(KIND, &format!("projects = ['Shop', 'not-yet']\nsince = 2026-03-01\n{open}"));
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
    let sandbox = home.sandbox(KIND, "");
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
        let sandbox = server.sandbox(kind, "");
        sandbox.say("a", "the only copy", Value::Null);
        for (reply, line) in cases.clone() {
            server.configure(&sandbox, kind, if matches!(reply, Reply::Hang) { "timeout_seconds = 1" } else { "" });
            server.answer(move |_| Some(reply.clone()));
            let (error, status) = (sandbox.try_sync().error.unwrap(), sandbox.status());
            assert!(error.contains(line) && status.sinks[0].last_error.as_ref().unwrap().contains(line), "{error}");
            assert_eq!((status.sinks[0].waiting_sessions, status.faults), (1, vec![]));
        }
        assert!(server.take().iter().all(|request| !request.line.contains("elsewhere")));
        server.configure(&sandbox, kind, "");
        server.answer(|_| None);
        sandbox.sync();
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
        let sink = sandbox.sink();
        assert!(sink.last_error.as_ref().unwrap().contains(cause), "{sink:?}");
        assert_eq!((sink.waiting_events, sink.waiting_sessions), (1, 1));
        assert!(!json!(sandbox.status()).to_string().contains("hunter2"));
    }
}

#[test]
fn a_refused_event_is_set_aside_without_holding_up_the_rest_and_can_be_retried() {
    let server = Server::start();
    let sandbox = server.sandbox(KIND, "");
    say_all(&sandbox, "a", &["one", "oversize", "three"]);
    server.answer(|request| request.body.to_string().contains("oversize").then(|| Reply::Raw(413, "", String::new())));
    let [reason] = &sandbox.try_sync().set_aside[..] else { panic!("not one was set aside") };
    assert!(reason.starts_with("the server answered 413"), "{reason}");
    assert_eq!(server.contents(), ["one", "oversize", "three"]);
    let sink = sandbox.sink();
    assert!(sink.last_refusal.as_ref().unwrap().contains("of bot+a: the server answered 413"), "{sink:?}");
    assert_eq!(sink.waiting_sessions, 0);
    assert_eq!(synced(&sandbox, &server), NOTHING);

    server.answer(|_| None);
    sandbox.sync_with_retry();
    assert_eq!((server.contents(), sandbox.sink().set_aside), (vec!["oversize".into()], 0));
}

#[test]
fn a_servers_words_obey_scrub_and_forget() {
    let server = Server::start();
    let sandbox = server.sandbox(KIND, "");
    sandbox.say("first", "nightjar", Value::Null);
    sandbox.say("second", "quokka", Value::Null);
    let echo = |body: &Value| Reply::json(400, json!({"error": body["event"]["payload"]["content"]}));
    server.answer(move |request| request.line.starts_with("POST").then(|| echo(&request.body)));
    assert_eq!(sandbox.try_sync().set_aside.len(), 2);
    let nightjar = sandbox.find_stored("nightjar");
    let quokka = sandbox.find_stored("quokka");
    sandbox.scrub("nightjar");
    sandbox.forget("second");
    nightjar.assert_gone();
    quokka.assert_gone();
}

#[test]
fn a_session_that_always_fails_does_not_hold_up_the_others() {
    let server = Server::start();
    let sandbox = server.sandbox("hindsight", "");
    sandbox.say("a", "poison", Value::Null);
    sandbox.say("b", "wholesome", Value::Null);
    server.answer(|request| request.body.to_string().contains("poison").then(|| Reply::json(500, json!({}))));
    for _ in 0..2 {
        assert!(sandbox.try_sync().error.is_some());
    }
    assert!(server.posts().iter().any(|post| post.to_string().contains("wholesome")));
}

#[test]
fn retry_after_is_sat_out_if_short_and_obeyed_if_long() {
    let server = Server::start();
    let sandbox = server.sandbox(KIND, "");
    sandbox.say("a", "one", Value::Null);
    let mut once = Some(Reply::Raw(429, "retry-after: 1\r\n", "{}".into()));
    server.answer(move |_| once.take());
    assert_eq!(synced(&sandbox, &server), ["one"]);

    for header in ["retry-after: 3600\r\n", "Retry-After: Fri, 01 Jan 2100 00:00:00 GMT\r\n"] {
        let sandbox = server.sandbox(KIND, "");
        sandbox.say("a", "one", Value::Null);
        server.answer(move |_| Some(Reply::Raw(503, header, "{}".into())));
        for _ in 0..2 {
            assert!(sandbox.try_sync().error.unwrap().contains("it asked to be left alone until"));
            sandbox.detached_flush();
        }
        assert_eq!(server.take().len(), 1);
    }
}

#[test]
fn a_flush_backs_off_from_a_failing_sink_but_a_person_need_not() {
    let server = Server::start();
    let sandbox = server.sandbox(KIND, "");
    sandbox.say("a", "one", Value::Null);
    server.answer(|_| Some(Reply::json(502, json!({}))));
    for _ in 0..7 {
        assert!(sandbox.try_sync().error.is_some());
    }
    sandbox.detached_flush();
    assert_eq!(server.take().len(), 7);
}

#[test]
fn a_token_comes_from_a_private_file_or_the_variable_of_a_sync_and_is_never_shown() {
    let (server, token) = (Server::start(), ["plain", "words", "here"].concat());
    let sandbox = server.sandbox(KIND, "token_variable = 'MEMORY_PASS'");
    sandbox.say("a", "one", Value::Null);
    sandbox.detached_flush();
    assert!(
        sandbox.try_sync().error.unwrap().contains("the variable MEMORY_PASS is not set") && server.take().is_empty()
    );
    sandbox.with_variables(&[("MEMORY_PASS", &token)]).sync();
    assert_eq!(server.take()[1].authorization, Some(format!("Bearer {token}")));

    server.configure(&sandbox, KIND, "token_file = '~/token'");
    let problem = || sandbox.tidy(sandbox.sink().last_error.unwrap_or_default());
    assert!(problem().contains("cannot read ~/token"));
    let _file = sandbox.write("token", format!("\u{feff}# for the daemon\r\n\r\n{token}\r\n"));
    #[cfg(unix)]
    for (mode, is_refused) in [(0o644, true), (0o600, false)] {
        fs::set_permissions(&_file, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
        assert_eq!(problem().contains("other users can open ~/token"), is_refused);
    }
    sandbox.say("a", "two", Value::Null);
    server.answer(|request| Some(Reply::json(401, json!({"error": request.authorization}))));
    assert!(sandbox.try_sync().error.unwrap().contains("Unauthorized: Bearer [token]"));
    sandbox.assert_kept_out(&token);
}
