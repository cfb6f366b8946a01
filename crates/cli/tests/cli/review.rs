//! From trace to memory: `review`, `remember` and `why`.

use std::fs;

use capture::{Capture, Home};
use engine::{Acceptance, Actor, Engine, Proposal};
use envelope::{MemoryProposal, Shelf};
use serde_json::{Value, json};

use crate::sandbox::{Claude, Sandbox, feed, fixture, succeed};

const CORRECTION: &str = "no, never use floats for quokka money";
const MEMORY: &str = "store/vault/shop/knowledge/concepts/no-never-use-floats-for-quokka-money.md";

fn import(sandbox: &Sandbox, session: &Claude, hour: &str, said: &str) {
    let transcript =
        session.turn_at(hour, 1, "Fix the totals", "I summed them.") + &session.turn_at(hour, 2, said, "Done.");
    sandbox.run(&["import", sandbox.write(&format!("{}.jsonl", session.id), transcript).as_str()]);
}

fn corrected() -> Sandbox {
    let sandbox = Sandbox::new();
    import(&sandbox, &Claude::new("one"), "2026-03-02T09", CORRECTION);
    sandbox
}

fn open(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.rows(&["review", "list", "--all"])
}

fn first_id(sandbox: &Sandbox) -> String {
    open(sandbox)[0]["id"].as_str().unwrap().into()
}

fn brief(sandbox: &Sandbox) -> String {
    sandbox.run(&["brief", "--project", "shop"])
}

fn memories(sandbox: &Sandbox) -> Vec<String> {
    sandbox.notes().into_keys().filter(|path| path.contains("knowledge/") && !path.ends_with("/index.md")).collect()
}

fn decisions(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.rows(&["events"]).into_iter().filter(|event| event["event"] == "memory_decided").collect()
}

#[test]
fn a_recorded_session_is_reviewed_and_explained() {
    let sandbox = Sandbox::new();
    sandbox.run(&["import", fixture("claude-code/fix-bug/projects").as_str()]);
    let id = first_id(&sandbox);
    let mut screen = sandbox.screen(&["review", "--all"]) + &sandbox.screen(&["review", "accept", &id[..4]]);
    screen += &sandbox.screen(&["why", &id]);
    screen += &sandbox.screen(&["review", "accept", &id]);
    screen += &sandbox.screen(&["review", "reject", "zz"]);
    screen.extend(sandbox.notes().into_iter().filter(|(path, _)| path.contains("knowledge")).map(|(_, text)| text));
    let today = [(r"on \S+ \S+ \(event \w+\)", "on NOW (event KEY)"), (r"updated: \S+", "updated: TODAY")];
    insta::with_settings!({filters => today.to_vec()}, { insta::assert_snapshot!(screen) });
}

#[test]
fn repeats_merge_rank_first_and_inherit_a_decision_in_their_project_only() {
    let sandbox = corrected();
    import(&sandbox, &Claude::new("two"), "2026-03-03T09", "Don't use floats for quokka money!");
    import(&sandbox, &Claude::new("three"), "2026-03-04T09", "always squash commits");
    assert_eq!(Vec::from_iter(open(&sandbox).iter().map(|row| row["repeats"].clone())), [2, 1]);
    assert!(brief(&sandbox).contains("quokka"));

    sandbox.run(&["review", "reject", &first_id(&sandbox), "--reason", "one-off"]);
    import(&sandbox, &Claude::new("earlier"), "2026-03-01T09", CORRECTION);
    import(&sandbox, &Claude::new("reworded"), "2026-03-06T09", "never use floats for quokka money totals");
    import(&sandbox, &Claude::in_folder("other", "/home/dev/blog"), "2026-03-05T09", CORRECTION);
    for step in
        [&["flush"][..], &["flush", "--rebuild"], &["prune", "--older-than", "1", "--yes"], &["flush", "--rebuild"]]
    {
        sandbox.run(step);
        assert_eq!(Vec::from_iter(open(&sandbox).iter().map(|row| row["project"].clone())), ["blog", "shop"]);
        assert!(!brief(&sandbox).contains("quokka") && brief(&sandbox).contains("squash"), "{step:?}");
    }
    assert_eq!(sandbox.rows(&["sessions"]).len(), 6);
}

#[test]
fn a_decision_on_a_hooks_prompt_holds_when_its_transcript_arrives() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("one"));
    sandbox.hook(&session.prompt(2, CORRECTION));
    sandbox.run(&["review", "reject", "last"]);
    import(&sandbox, &session, "2026-03-02T09", CORRECTION);
    assert_eq!(open(&sandbox), [Value::Null; 0]);
}

#[test]
fn a_decision_needs_no_gate_stands_alone_and_outlives_the_log() {
    let sandbox = corrected();
    sandbox.configure("[projects.\"/home/dev/shop\"]\nvisibility = \"private\"");
    let id = first_id(&sandbox);
    sandbox.run(&["review", "accept", &id, "--text", "Money is Decimal."]);
    let [event] = &decisions(&sandbox)[..] else { panic!("not one decision") };
    assert_eq!([&event["actor"], &event["visibility"], &event["project_hint"]], ["user", "private", "shop"]);
    assert_eq!([&event["payload"]["text"], &event["payload"]["original"]], ["Money is Decimal.", CORRECTION]);
    assert_eq!(event["caused_by"], event["payload"]["keys"][0]);

    sandbox.run(&["prune", "--older-than", "1", "--yes"]);
    let why = sandbox.run(&["why", &id]);
    assert!(why.contains(&format!("> {CORRECTION}")) && why.contains("not in the log now"), "{why}");
    fs::remove_dir_all(sandbox.store.join("inbox")).unwrap();
    sandbox.run(&["flush", "--rebuild"]);
    assert!(sandbox.run(&["why", &id]).contains(&format!("> {CORRECTION}")));
}

#[test]
fn an_edit_to_the_file_leaves_nothing_of_the_old_words_in_the_briefing() {
    let sandbox = corrected();
    sandbox.run(&["review", "accept", "last"]);
    let text = fs::read_to_string(sandbox.home.join(MEMORY)).unwrap();
    let (front, _) = text.rsplit_once("---\n").unwrap();
    fs::remove_file(sandbox.home.join(MEMORY)).unwrap();
    sandbox.write("store/vault/shop/knowledge/qa/money.md", format!("{front}---\nUse integer cents.\n"));
    assert!(brief(&sandbox).contains("Use integer cents") && !brief(&sandbox).contains("quokka"));
    sandbox.run(&["flush"]);
    assert!(sandbox.notes()["shop/knowledge/index.md"].contains("[[shop/knowledge/qa/money]]: Use integer cents."));
}

#[test]
fn forget_takes_the_quotes_and_leaves_other_sessions_decided() {
    let sandbox = corrected();
    import(&sandbox, &Claude::new("two"), "2026-03-03T09", "Don't use floats for quokka money!");
    sandbox.run(&["review", "reject", "last"]);
    let correction = sandbox.find_stored("never use floats");
    let quokka = sandbox.find_stored("quokka");
    assert!(sandbox.run(&["forget", "--session", "one", "--yes"]).contains("Forgot 1 session."));
    correction.assert_gone();
    assert_eq!(open(&sandbox), [Value::Null; 0]);
    sandbox.run(&["forget", "--session", "two", "--yes"]);
    quokka.assert_gone();
    assert_eq!(decisions(&sandbox).len(), 0);
}

#[test]
fn a_scrub_reaches_decisions_and_indexes() {
    let sandbox = Sandbox::new();
    import(
        &sandbox,
        &Claude::new("one"),
        "2026-03-02T09",
        "always use the staging host, which people here call quokka",
    );
    sandbox.run(&["review", "accept", "last"]);
    let quokka = sandbox.find_stored("quokka");
    succeed(&mut sandbox.command(&["scrub", "--value", "--my-notes"]), b"quokka");
    quokka.assert_gone();
    assert_eq!(open(&sandbox).len(), 0);
}

#[test]
fn a_scrub_renames_the_memories_that_were_named_after_a_secret() {
    let sandbox = Sandbox::new();
    // The second name ends in the middle of the secret.
    for text in ["Log in with Quokka_Blue7", "One two three four five six seven Quokka_Blue7", "Old: Quokka_Blue7"] {
        sandbox.run(&["remember", "--all", text]);
    }
    sandbox.run(&["remember", "--all", "--supersedes", "old-quokka-blue7", "Ask for the password"]);
    sandbox.write("store/vault/knowledge/Quokka_Blue7.markdown", "It is Quokka_Blue7.");
    let links = "[[knowledge/concepts/log-in-with-quokka-blue7|a]] [b](concepts/log-in-with-quokka-blue7.md)";
    sandbox.write("store/vault/knowledge/links.md", links);
    sandbox.run(&["search", "--all", "log"]);
    let scrub = |more: &[&str]| succeed(sandbox.command(&["scrub", "--value"]).args(more), b"Quokka_Blue7");

    let part = sandbox.find_stored("uokka");
    let whole = sandbox.find_stored("Quokka_Blue7");
    let before = memories(&sandbox);
    for more in [&[][..], &["--my-notes", "--dry-run"]] {
        assert!(scrub(more).contains("Quokka_Blue7.markdown"));
        assert_eq!(memories(&sandbox), before);
    }
    assert!(!scrub(&["--my-notes"]).contains("uokka"));
    part.assert_gone();
    whole.assert_gone();
    let lint = sandbox.screen(&["lint"]);
    assert!(lint.contains("Checked 5 memories: 0 errors"), "{lint}");
}

#[test]
fn a_scrub_names_a_memory_in_another_encoding_and_does_not_garble_it() {
    let sandbox = Sandbox::new();
    let wide = Vec::from_iter("\u{feff}Use quokka".encode_utf16().flat_map(u16::to_le_bytes));
    let saved = [("wide.md", wide), ("latin.md", b"Caf\xe9 quokka".to_vec())];
    let files = saved.map(|(name, bytes)| (sandbox.write(&format!("store/vault/knowledge/{name}"), &bytes), bytes));
    let screen = sandbox.screen(&["scrub", "--value", "quokka", "--my-notes"]);
    assert!(screen.starts_with("exit 1") && screen.contains("wide.md") && screen.contains("latin.md"), "{screen}");
    assert!(files.iter().all(|(file, bytes)| fs::read(file).unwrap() == *bytes));
}

#[test]
fn a_decided_rule_is_not_told_even_if_its_session_began_with_it() {
    let rule = "Never mention the quokka office in commits.";
    let mixed = format!("Repair the invoice export. {rule}");
    for (prompts, told) in [
        (&[rule, "Repair the invoice export."][..], true),
        (&["hi", rule, "Repair the invoice export."], true),
        (&[&mixed], true),
        (&[rule], false),
    ] {
        let (sandbox, session) = (Sandbox::new(), Claude::new("one"));
        let transcript: String = (1..).zip(prompts).map(|(turn, prompt)| session.turn(turn, prompt, "Done.")).collect();
        sandbox.run(&["import", sandbox.write("one.jsonl", transcript).as_str()]);
        assert!(brief(&sandbox).contains("quokka"));
        sandbox.run(&["review", "reject", "last"]);
        let brief = brief(&sandbox);
        assert!(!brief.contains("quokka") && !brief.contains("Title"), "{brief}");
        assert_eq!(brief.contains("Asked: “Repair the invoice export.”"), told, "{brief}");
    }
}

#[test]
fn an_agents_shell_only_proposes() {
    let sandbox = corrected();
    let as_agent = |args: &[&str]| feed(sandbox.command(args).env("CLAUDECODE", "1"), b"");
    for args in [&["review", "accept", "last"][..], &["remember", "Deploy on Mondays", "--project", "shop"]] {
        assert!(String::from_utf8(as_agent(args).stdout).unwrap().starts_with("Only proposed"));
    }
    assert_eq!(as_agent(&["review", "reject", "last"]).status.code(), Some(1));
    assert_eq!((open(&sandbox).len(), memories(&sandbox).len(), decisions(&sandbox).len()), (2, 0, 0));
}

#[test]
fn a_producer_proposes_but_cannot_decide() {
    let sandbox = Sandbox::new();
    let event = |kind, payload| json!({"source": "bot", "source_session_id": "run", "project_hint": "shop", "event": kind, "payload": payload});
    let title = "../../../etc/x: \"y\"\n---\nid: 1";
    let proposal = event("memory_proposed", json!({"text": "See [[money]].", "title": title, "shelf": "qa"}));
    succeed(&mut sandbox.command(&["emit"]), proposal.to_string().as_bytes());
    let id = first_id(&sandbox);
    let decision = event("memory_decided", json!({"verdict": "accepted", "candidate": id, "text": "See [[money]]."}));
    assert!(!feed(&mut sandbox.command(&["emit"]), decision.to_string().as_bytes()).status.success());
    assert_eq!((open(&sandbox).len(), sandbox.rows(&["sessions"]).len()), (1, 0));

    sandbox.run(&["review", "accept", &id]);
    assert_eq!(memories(&sandbox), ["shop/knowledge/qa/etc-x-y-id-1.md"]);
    let memory = &sandbox.rows(&["why", &id])[0]["memory"];
    assert_eq!([&memory["title"], &memory["text"]], [&title.replace('\n', " "), "See [[money]]."]);
}

#[test]
fn remember_redacts_supersedes_and_overwrites_nothing() {
    let sandbox = corrected();
    let own = ["store/vault/shop/knowledge/index.md", "store/vault/shop/knowledge/concepts/port.md"];
    let own = own.map(|file| sandbox.write(file, "Mine\r\n"));
    let secret = ["ghp", "_", &"a1B2".repeat(9)].concat();
    sandbox.run(&["remember", "--project", "shop", "--title", "Port", "Use port 8080 and", &secret]);
    sandbox.run(&["remember", "--all", "--title", "Index", "--supersedes", "port-2", "Use port 9090"]);
    let files = [
        "knowledge/concepts/index-memory.md",
        "shop/knowledge/concepts/port.md",
        "shop/knowledge/superseded/port-2.md",
    ];
    assert_eq!(memories(&sandbox), files);
    assert!(brief(&sandbox).contains("9090") && !brief(&sandbox).contains("8080"));
    assert!(own.iter().all(|file| fs::read(file).unwrap() == b"Mine\r\n"));
    sandbox.assert_kept_out(&secret);
    assert!(sandbox.screen(&["remember", " "]).contains("a memory needs some text"));
}

#[test]
fn where_no_text_is_stored_only_the_memorys_file_has_it() {
    let sandbox = Sandbox::new();
    sandbox.configure("level = \"pointer\"");
    sandbox.run(&["remember", "--all", "--title", "Pets", "Feed the quokka"]);
    assert_eq!(sandbox.files_holding("quokka"), ["vault/knowledge/concepts/pets.md"]);
}

#[test]
fn a_change_is_a_diff_and_never_overwrites_a_later_edit() {
    let sandbox = corrected();
    let file =
        sandbox.write("store/vault/shop/knowledge/money.md", "---\r\ntags: [a]\r\n---\r\n# Money\r\n\r\nOld\r\n");
    let engine = Engine::new(Capture::open(Home::at(&sandbox.store)).unwrap());
    let propose = |text: &str| {
        let revision = engine.memory("money", None).unwrap().revision();
        let memory = MemoryProposal::new(text).with_shelf(Shelf::Concept).with_revises(revision);
        engine.propose(&Proposal::new(memory, Some("shop"), Actor::Routine("test".into()))).unwrap().unwrap()
    };
    let (first, second) = (propose("New"), propose("Other"));
    assert!(first.change.unwrap().diff.ends_with("-Old\n+New\n"));
    for refiling in [&["--all"][..], &["--title", "Cash"]] {
        assert!(sandbox.screen(&[&["review", "accept", &first.id], refiling].concat()).contains("keeps its title"));
    }
    engine.accept(&first.id, &Acceptance::default()).unwrap();
    assert!(engine.accept(&second.id, &Acceptance::default()).unwrap_err().to_string().contains("has changed since"));
    assert_eq!(fs::read_to_string(file).unwrap(), "---\r\ntags: [a]\r\n---\r\n# Money\r\n\r\nNew\r\n");
}

#[test]
fn a_late_import_cannot_take_the_folder_of_a_projects_memories() {
    let sandbox = Sandbox::new();
    import(&sandbox, &Claude::in_folder("mine", sandbox.repository("work/shop")), "2026-03-02T09", CORRECTION);
    sandbox.run(&["review", "accept", "last"]);
    import(&sandbox, &Claude::in_folder("namesake", sandbox.repository("old/shop")), "2025-01-01T09", "Go on");
    for step in [&["flush"][..], &["flush", "--rebuild"]] {
        sandbox.run(step);
        let knows = |folder| sandbox.run(&["brief", "--project", folder]).contains("quokka");
        assert_eq!((knows("work/shop"), knows("old/shop")), (true, false));
    }
}

#[test]
fn a_new_word_list_applies_to_old_sessions() {
    let sandbox = Sandbox::new();
    import(&sandbox, &Claude::new("one"), "2026-03-02T09", "Ab jetzt bitte Tabs");
    assert_eq!(open(&sandbox).len(), 0);
    sandbox.configure("[review]\nrules = [\"Ab jetzt\"]");
    assert_eq!(open(&sandbox)[0]["kind"], "rule");
}
