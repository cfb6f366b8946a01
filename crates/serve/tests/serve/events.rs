//! Events that are posted in harness-mem's form.

use serde_json::{Value, json};
use testkit::{Sandbox, WebClient};

use crate::site::serve;

fn event(kind: &str, more: Value) -> Value {
    let mut event = json!({"platform": "codex", "project": "demo", "session_id": "s1", "event_type": kind});
    event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"event": event})
}

fn post(served: &WebClient, body: &Value) -> (u16, Value) {
    let reply = served.with_token("POST /v1/events/record", &body.to_string());
    (reply.status, serde_json::from_str(&reply.body).unwrap())
}

#[test]
fn posted_events_become_a_session_once_and_without_their_secrets() {
    let sandbox = Sandbox::new();
    let (served, secret) = (serve(&sandbox), ["ghp_", &"aB3dE6gH9".repeat(4)].concat());
    let health = served.send("GET /health", &[], b"");
    assert_eq!((health.status, &serde_json::from_str::<Value>(&health.body).unwrap()["ok"]), (200, &json!(true)));

    let prompt =
        |text: &str| event("user_prompt", json!({"payload": {"content": text}, "event_id": "e1", "dedupe_hash": "k1"}));
    let item = json!({"id": "obs_e1", "event_id": "e1", "dedupe_hash": "k1"});
    let stored = json!({"ok": true, "source": "core", "items": [item], "meta": {"count": 1}});
    assert_eq!(post(&served, &prompt(&format!("Use {secret}"))), (200, stored));
    assert_eq!(post(&served, &prompt("Other words")).1["meta"], json!({"count": 0, "deduped": true}));
    let read = json!({"tool_name": "shell", "tool_input": {"command": "cat .env"}, "tool_response": "COLOUR=mauve"});
    let rest = [
        event("tool_use", json!({"payload": read})),
        event("checkpoint", json!({"payload": {"content": "Half way"}, "metadata": {"token": secret}})),
        event("checkpoint", json!({"payload": {"content": "Done", "role": "assistant"}, "privacy_tags": ["private"]})),
    ];
    rest.iter().for_each(|event| assert_eq!(post(&served, event).1["meta"]["count"], 1, "{event}"));

    let shown = json!(sandbox.facts("s1"));
    assert_eq!((&shown["project"], &shown["prompts"]), (&json!("demo"), &json!(["Use [REDACTED:github-token]"])));
    assert_eq!((&shown["tool_calls"][0]["target"], &shown["final_answer"]), (&json!("cat .env"), &json!("Done")));
    let events = sandbox.events();
    assert_eq!((&events[2]["payload"]["content"], &events[3]["visibility"]), (&json!("Half way"), &json!("private")));
    sandbox.assert_kept_out(&secret);
    sandbox.assert_kept_out("mauve");
}

#[test]
fn the_flat_form_keeps_its_facts_and_two_verdicts_in_one_second_are_two() {
    let sandbox = Sandbox::new();
    let served = serve(&sandbox);
    let flat = |verdict: &str| {
        let facts = json!({"ts": "2026-03-02T09:00:00Z", "observation_type": "judge_verdict", "task_id": "t1", "verdict": verdict,
                           "reward_score": 0.5, "privacy_tags": ["do_not_train"], "evidence_refs": []});
        event("elicitation_event", facts)
    };
    let token = format!("x-harness-mem-token: {}", served.token);
    for (verdict, count) in [("APPROVE", 1), ("STOP", 1), ("APPROVE", 0)] {
        let reply =
            served.send("POST /v1/events/record", &[&token], format!("\u{feff}{}\r\n", flat(verdict)).as_bytes());
        assert_eq!(serde_json::from_str::<Value>(&reply.body).unwrap()["meta"]["count"], count, "{}", reply.body);
    }
    let events = sandbox.events();
    let facts = json!({"observation_type": "judge_verdict", "task_id": "t1", "verdict": "STOP", "reward_score": 0.5, "evidence_refs": []});
    assert_eq!((events.len(), &events[1]["event"], &events[1]["payload"]), (2, &json!("elicitation"), &facts));
    assert_eq!(events[1]["privacy_tags"], json!(["do_not_train"]));
}

#[test]
fn what_the_user_keeps_out_stays_out() {
    let sandbox = Sandbox::new();
    let served = serve(&sandbox);
    let is_skipped = |more: Value| post(&served, &event("user_prompt", more)).1["meta"]["skipped"] == true;
    assert!(!is_skipped(json!({"content": "Welcome"})));
    assert!(is_skipped(json!({"content": "Zanzibar", "privacy_tags": ["no_mem"]})));
    sandbox.engine().pause().unwrap();
    assert!(is_skipped(json!({"content": "Zanzibar"})));
    sandbox.engine().unpause().unwrap();
    sandbox.forget("s1");
    assert!(is_skipped(json!({"content": "Zanzibar"})));
    sandbox.configure("capture_events = false");
    assert!(is_skipped(json!({"content": "Zanzibar", "session_id": "s2"})));
    sandbox.assert_kept_out("Zanzibar");
}

#[test]
fn bad_posts_are_refused_with_their_cause() {
    let sandbox = Sandbox::new();
    let served = serve(&sandbox);
    let bodies = [
        "{\"event\":".into(),
        "[".repeat(100_000),
        event("user_prompt", json!({}))["event"].to_string(),
        event("user_prompt", json!({"session_id": " "})).to_string(),
        event("user_prompt", json!({"ts": "yesterday"})).to_string(),
        event("user_prompt", json!({"payload": "text"})).to_string(),
        event("memory_decided", json!({})).to_string(),
        " ".repeat((2 << 20) + 1),
    ];
    let refusal = |body: &String| {
        let reply = served.with_token("POST /v1/events/record", body);
        format!("{} {}", reply.status, serde_json::from_str::<Value>(&reply.body).unwrap()["error"].as_str().unwrap())
    };
    insta::assert_snapshot!(bodies.iter().map(refusal).collect::<Vec<_>>().join("\n"), @r#"
    400 $: is not valid JSON: EOF while parsing a value at line 1 column 9
    400 $: is not valid JSON: recursion limit exceeded at line 1 column 128
    400 $.event: must be an object; send {"event": {…}}
    400 $.event.session_id: must be a string that is not empty
    400 $.event.ts: must be an RFC 3339 time with an offset
    400 $.event.payload: must be an object
    400 $.event.event_type: as an envelope of that kind, $.event: is a kind that only hooktrail writes
    413 the body is larger than 2 MiB
    "#);
    assert_eq!(sandbox.events(), [Value::Null; 0]);
}
