//! A store meets a later version of an adapter, which finds more in the same transcripts.

use envelope::{Author, Event, Timestamp};
use serde_json::{Value, json};
use testkit::{scrubbing, session_named};

use crate::two_versions::{START, Store, secret};

fn work() -> Vec<Value> {
    vec![
        json!({"id": "ask", "prompt": "<host>tabs</host>Fix the rounding"}),
        json!({"id": "plan", "call": "propose", "plan": "Round once, at the end", "tokens": 70}),
        json!({"id": "wake", "prompt": "No, check the build again", "scheduled": true}),
        json!({"id": "done", "answer": "It rounds once now", "tokens": 30}),
        json!({"id": "short", "summary": "We fixed the rounding"}),
    ]
}

fn forget(store: &Store, session: &str) {
    let engine = store.engine(1);
    engine.forget(&engine.plan_forgetting(&session_named(session)).unwrap()).unwrap();
}

fn scrub(store: &Store, value: &str) {
    let secret = store.find_stored(value);
    store.engine(1).scrub(&scrubbing(value)).unwrap();
    secret.assert_gone();
}

#[test]
fn an_upgraded_store_says_what_a_new_one_does() {
    let [upgraded, new] = [(); 2].map(|()| Store::new());
    upgraded.write("one", &work());
    new.write("one", &work());
    assert_eq!(upgraded.import(1), 4);
    // No path is given: the cursor knows it. Two prompts are revised, and four events are new.
    assert_eq!(upgraded.engine(2).import(&[""; 0]).unwrap().events, 6);
    new.import(2);
    assert_eq!(upgraded.events("one"), new.events("one"));

    assert_eq!(upgraded.import(2), 0);
    upgraded.engine(2).rebuild().unwrap();
    assert_eq!(upgraded.import(2), 0);
}

#[test]
fn a_cursor_of_the_first_release_is_found_through_the_history() {
    let store = Store::new();
    store.write("one", &work());
    store.import(1);
    store.edit_cursors(|cursor| {
        cursor.retain(|name, _| !["adapter_version", "transcript", "session"].contains(&&**name))
    });
    store.write("never imported", &[json!({"id": "other", "prompt": "Draft the memo"})]);
    store.engine(2).import_with_history(&[""; 0], &[store.transcripts()]).unwrap();
    store.assert_stored("Round once");
    store.assert_kept_out("Draft the memo");
}

#[test]
fn a_watched_session_goes_on_and_the_next_import_completes_it() {
    let store = Store::new();
    store.write("one", &work());
    store.hook(&store.engine(1), "one", json!({}));
    store.engine(1).flush().unwrap();
    store.write("one", &[work(), vec![json!({"id": "more", "call": "propose", "plan": "Add a test"})]].concat());
    store.engine(2).flush().unwrap();
    store.assert_stored("Add a test");
    store.assert_kept_out("Round once");
    assert_eq!(store.engine(2).import(&[""; 0]).unwrap().events, 6);
}

#[test]
fn a_new_name_in_the_index_costs_no_line_of_any_transcript() {
    let store = Store::new();
    store.write("one", &work());
    store.write("two", &[json!({"id": "other", "prompt": "Draft the memo"})]);
    store.import(2);
    let lines_read = store.lines_read();
    for name in ["Rounding", "Cents", "Rounding"] {
        std::fs::write(store.transcripts().join("names"), json!({"id": "one", "name": name}).to_string()).unwrap();
        assert_eq!([store.import(2), store.import(2)], [1, 0]);
        assert!(store.events("one").iter().any(|event| matches!(event, Event::SessionTitled(it) if it.title == name)));
    }
    // Only the first record is looked at, to see whether the session is restricted.
    assert!(store.lines_read() - lines_read <= 3);
}

#[test]
fn a_second_read_loses_no_detail() {
    let store = Store::new();
    store.configure("level = \"full\"");
    let long = format!("<host>tabs</host>{} middle {}", "a ".repeat(9000), "b ".repeat(9000));
    store.write("one", &[json!({"id": "ask", "prompt": long}), json!({"id": "run", "call": "make", "output": "out"})]);
    std::fs::create_dir(store.transcripts().join("one")).unwrap();
    std::fs::write(store.transcripts().join("one/out"), "all of the output").unwrap();
    store.import(1);
    std::fs::remove_dir_all(store.transcripts().join("one")).unwrap();
    store.configure("level = \"summary\"");
    store.import(2);
    let [Event::PromptSubmitted(prompt), Event::ToolFinished(call)] = &store.events("one")[..] else { panic!() };
    assert!(prompt.text.contains("middle"));
    assert_eq!((call.target.as_deref(), call.output.as_deref()), (Some("cd app && make"), Some("all of the output")));
}

#[test]
fn what_was_stored_without_text_gains_only_numbers_and_authors() {
    let store = Store::new();
    store.configure("level = \"pointer\"");
    store.write("one", &[work(), vec![json!({"id": "ended", "notice": "make rounding"})]].concat());
    store.import(1);
    store.configure("");
    store.import(2);
    store.assert_kept_out("ound");
    assert_eq!(store.tokens("one"), 100);
    let is_scheduled = |event: &Event| matches!(event, Event::PromptSubmitted(it) if it.author == Author::Agent && it.correction_keyword.is_none());
    assert!(store.events("one").iter().any(is_scheduled));
}

#[test]
fn a_folder_that_was_excluded_stays_out() {
    let store = Store::new();
    store.configure("exclude = [\"/work/payroll\"]");
    let aside = json!({"id": "aside", "cwd": "/work/payroll", "call": "list salaries", "plan": "Raise salaries"});
    store.write("one", &[work(), vec![aside]].concat());
    store.import(1);
    store.configure("");
    store.import(2);
    store.assert_stored("Round once");
    store.assert_kept_out("salaries");
}

#[test]
fn a_pruned_session_gains_nothing() {
    let store = Store::new();
    store.write("one", &work());
    store.import(1);
    store.engine(1).prune(1).unwrap();
    assert_eq!(store.import(2), 0);
}

#[test]
fn a_fork_does_not_bring_back_a_forgotten_parent() {
    let own = [
        json!({"id": "own", "prompt": "Draft the memo"}),
        json!({"id": "own plan", "call": "propose", "plan": "Keep it short", "tokens": 5}),
        json!({"id": "own summary", "summary": "We fixed the rounding, then wrote"}),
    ];
    // The fork is first read before the upgrade, after it, or after it and before the parent is forgotten.
    for (version, is_read_first) in [(1, true), (2, false), (2, true)] {
        let store = Store::new();
        store.write("parent", &work());
        store.import(1);
        std::fs::remove_file(store.transcripts().join("parent.jsonl")).unwrap();
        let mut records = [work(), own.to_vec()].concat();
        records[0]["parent"] = "parent".into();
        store.write("fork", &records);
        if is_read_first {
            store.import(version);
        }
        forget(&store, "parent");
        store.import(2);
        store.assert_stored("Keep it short");
        store.assert_kept_out("ound");
        assert_eq!(store.tokens("fork"), 5);
    }
}

#[test]
fn a_forgotten_fork_takes_nothing_from_its_parent() {
    let store = Store::new();
    store.write("parent", &work());
    store.write("fork", &[work(), vec![json!({"id": "own", "prompt": "Draft the memo"})]].concat());
    store.import(1);
    forget(&store, "fork");
    store.import(2);
    store.assert_stored("Round once");
    store.assert_kept_out("Draft the memo");
    store.assert_kept_out("transcripts/fork.jsonl");
    assert_eq!(store.tokens("parent"), 100);
}

fn scrubbed_store(value: &str) -> Store {
    let store = Store::new();
    let plan =
        |id: &str| json!({"id": id, "call": "propose", "plan": format!("Log in with {value} first"), "tokens": 9});
    let ask = json!({"id": "ask", "prompt": format!("<host>tabs</host>The door opens to {value}, I think")});
    store.write("one", &[ask, plan("plan"), json!({"id": "short", "summary": "We opened the door"})]);
    store.write("two", &[plan("other plan")]);
    store.import(1);
    scrub(&store, value);
    store
}

#[test]
fn a_scrubbed_value_stays_out_of_text_that_was_never_stored() {
    let store = scrubbed_store(&secret());
    store.import(2);
    store.assert_kept_out(&secret());
    store.assert_kept_out("We opened");
    for session in ["one", "two"] {
        let is_plan = |event: &Event| matches!(event, Event::PlanUpdated(it) if it.text == "Log in with [REDACTED:known-value] first");
        assert!(store.events(session).iter().any(is_plan), "{session}");
    }
    assert!(matches!(&store.events("one")[0], Event::PromptSubmitted(it) if it.text.starts_with("The door")));
}

#[test]
fn without_the_scrubbed_record_new_events_have_no_text() {
    let store = scrubbed_store(&secret());
    std::fs::remove_file(store.transcripts().join("one.jsonl")).unwrap();
    store.import(2);
    store.assert_kept_out(&secret());
    assert_eq!(store.tokens("two"), 9);
}

#[test]
fn what_a_deleted_rule_removed_stays_out() {
    let (store, value) = (Store::new(), secret());
    store.configure(&format!("[redact]\npatterns = [\"{value}\"]"));
    let prompt = json!({"id": "ask", "prompt": format!("Use {value}"), "scheduled": true});
    store.write("one", &[prompt, json!({"id": "plan", "call": format!("echo {value}"), "plan": value})]);
    store.import(1);
    store.configure("");
    store.import(2);
    store.assert_kept_out(&value);
    assert!(matches!(&store.events("one")[0], Event::PromptSubmitted(it) if it.author == Author::Agent));
}

#[test]
fn a_denied_tool_gives_no_plan() {
    let store = Store::new();
    store.configure("[redact]\ndeny_tools = [\"tool\"]");
    store.write("one", &work());
    store.import(2);
    store.assert_stored("It rounds once");
    store.assert_kept_out("Round once");
}

#[test]
fn a_reader_without_the_hooks_values_keeps_numbers_and_no_new_text() {
    let (store, value) = (Store::new(), secret());
    let engine = store.engine_with(2, |capture| capture.with_environment([("DB_PASSWORD".into(), value.clone())]));
    store.hook(&engine, "one", json!({"prompt": "Fix the rounding"}));
    let said = ["plan", "summary", "refusal", "todo"].map(|kind| json!({"id": kind, kind: value, "tokens": 2}));
    store.write("one", &said);
    store.import(2);
    store.assert_kept_out(&value);
    assert_eq!((store.tokens("one"), store.events("one").len()), (8, 9));
}

#[test]
fn a_session_that_was_paused_throughout_gets_no_name() {
    let (store, at) = (Store::new(), |second| Timestamp::from_second(START + second).unwrap());
    store.engine(2).capture().inbox().set_paused(true, at(0)).unwrap();
    store.engine(2).capture().inbox().set_paused(false, at(9)).unwrap();
    store.write("one", &work());
    std::fs::write(store.transcripts().join("names"), json!({"id": "one", "name": "Cents"}).to_string()).unwrap();
    assert_eq!(store.import(2), 0);
}

#[test]
fn a_summary_has_no_text_once_something_was_kept_out() {
    let at = |second| Timestamp::from_second(START + second).unwrap();
    for case in ["nothing", "pause", "private"] {
        for is_one_read in [true, false] {
            let (store, mut records) = (Store::new(), work());
            if case == "private" {
                records[0]["prompt"] = "Ask <private>Sam</private>".into();
            }
            if case == "pause" {
                store.engine(2).capture().inbox().set_paused(true, at(1)).unwrap();
                store.engine(2).capture().inbox().set_paused(false, at(2)).unwrap();
            }
            if !is_one_read {
                store.write("one", &records[..4]);
                store.import(2);
            }
            store.write("one", &records);
            store.import(2);
            assert!(matches!(store.events("one").last(), Some(Event::CompactionFinished(_))));
            if case == "nothing" { store.assert_stored("We fixed") } else { store.assert_kept_out("We fixed") }
        }
    }
}

#[test]
fn a_hooks_summary_obeys_the_same_rule() {
    for (prompt, is_kept) in [("Ask Sam", true), ("Ask <private>Sam</private>", false)] {
        let store = Store::new();
        store.hook(&store.engine(2), "one", json!({"prompt": prompt}));
        store.hook(&store.engine(2), "one", json!({"summary": "We asked Sam"}));
        if is_kept { store.assert_stored("We asked Sam") } else { store.assert_kept_out("We asked Sam") }
    }
}
