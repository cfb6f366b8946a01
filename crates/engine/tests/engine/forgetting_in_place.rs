//! A `forget` changes only what it affects, and leaves what a rebuild would.

use std::collections::BTreeMap;
use std::fs;
use std::sync::{Arc, Mutex};

use engine::{Progress, Selection};
use rusqlite::Connection;
use rusqlite::types::Value;
use testkit::{Claude, Sandbox, files, session_named};

/// A parent that says `nightjar`, two forks of it, and other sessions on the same day and in another project.
fn store() -> Sandbox {
    let sandbox = Sandbox::new();
    let history = Claude::new("parent").turn(1, "No, always ship nightjar", "Shipped nightjar");
    sandbox.import(&[sandbox.write("parent.jsonl", &history)]);
    for (turn, fork) in [(2, "fork"), (3, "twin")] {
        let copy = history.replace(r#""sessionId":"parent""#, &format!(r#""sessionId":"{fork}""#));
        let own = Claude::new(fork).turn(turn, &format!("Feed the {fork}"), "Fed");
        sandbox.import(&[sandbox.write(&format!("{fork}.jsonl"), copy + &own)]);
    }
    sandbox.hook(&Claude::new("other").prompt(4, "Brush the quokka"));
    sandbox.work("blog", 2, &[("Never publish a walrus", "Noted")]);
    sandbox
}

fn open_index(sandbox: &Sandbox) -> Connection {
    Connection::open(sandbox.store.join("state/index.sqlite")).unwrap()
}

/// Every table's rows, without the numbers of chunks and the times of files, which depend on the order of work.
fn rows(sandbox: &Sandbox) -> BTreeMap<String, Vec<String>> {
    let db = open_index(sandbox);
    let tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'postings%'";
    let mut tables = db.prepare(tables).unwrap();
    let dump = |table: String| {
        let mut select = db.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let mut columns = Vec::from_iter(select.column_names().map(str::to_owned));
        columns.retain(|name| name != "id" && name != "version");
        let values = |row: &rusqlite::Row<'_>| columns.iter().map(|name| row.get(name.as_str())).collect();
        let rows =
            select.query_map([], values).unwrap().map(|row: Result<Vec<Value>, _>| format!("{:?}", row.unwrap()));
        let mut rows = Vec::from_iter(rows);
        rows.sort();
        (table, rows)
    };
    tables.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).map(dump).collect()
}

/// Runs `forget`, which must not rebuild, and then a rebuild, which must change nothing.
fn assert_like_a_rebuild(sandbox: &Sandbox, forget: impl FnOnce()) {
    open_index(sandbox).execute_batch("CREATE VIEW lost_in_a_rebuild AS SELECT 1").unwrap();
    forget();
    open_index(sandbox).execute_batch("DROP VIEW lost_in_a_rebuild").unwrap();
    let state = || (rows(sandbox), sandbox.notes(), files(&sandbox.store.join("state/briefings")));
    let in_place = state();
    sandbox.rebuild();
    assert_eq!(in_place, state());
}

#[test]
fn forgetting_any_session_leaves_what_a_rebuild_would() {
    for (session, word) in [("parent", "nightjar"), ("twin", "the twin"), ("other", "quokka"), ("blog-2", "walrus")] {
        let sandbox = store();
        let word = sandbox.find_stored(word);
        assert_like_a_rebuild(&sandbox, || {
            sandbox.forget(session);
            word.assert_gone();
        });
    }
}

#[test]
fn deleting_a_memory_leaves_what_a_rebuild_would() {
    for by_file in [false, true] {
        let sandbox = store();
        sandbox.remember(None, "Indent with tabs");
        let memory = sandbox.remember(Some("shop"), "Deploy through wombat");
        sandbox.flush();
        let wombat = sandbox.find_stored("wombat");
        assert_like_a_rebuild(&sandbox, || {
            if by_file {
                fs::remove_file(sandbox.store.join("vault").join(&memory.path)).unwrap();
                sandbox.flush();
            } else {
                let mut selection = Selection::default();
                selection.memory = Some(memory.id);
                sandbox.forget_all(&selection);
            }
            wombat.assert_gone();
        });
    }
}

/// Windows cannot replace a file that is open, so there a `forget` waits for readers.
#[cfg(unix)]
#[test]
fn a_reader_keeps_no_forgotten_word_in_any_file() {
    let sandbox = store();
    let reader = open_index(&sandbox);
    reader.execute_batch("BEGIN; SELECT count(*) FROM sessions").unwrap();
    sandbox.hook(&Claude::new("late").prompt(5, "Count the bandicoot"));
    sandbox.flush();
    assert!(sandbox.files_holding("bandicoot").iter().any(|file| file.ends_with("-wal")));
    let bandicoot = sandbox.find_stored("bandicoot");
    sandbox.forget("late");
    bandicoot.assert_gone();
    drop(reader);
    assert_eq!(sandbox.search("quokka").len(), 1);
    bandicoot.assert_gone();
}

#[test]
fn what_killed_writes_left_goes_too() {
    let sandbox = store();
    sandbox.work("zoo", 9, &[("Count the bandicoot", "Counted")]);
    for path in ["state/briefings/.zoo.json.tmp", "vault/daily/.2026-03-09.md.tmp", "state/.index.sqlite.tmp"] {
        sandbox.write(&format!("store/{path}"), "bandicoot");
    }
    let bandicoot = sandbox.find_stored("bandicoot");
    sandbox.forget("zoo-9");
    bandicoot.assert_gone();
}

#[test]
fn sessions_that_start_during_a_forget_are_briefed_without_what_it_removes() {
    let (sandbox, briefings) = (Arc::new(store()), Arc::new(Mutex::new(Vec::new())));
    assert!(sandbox.hook(&Claude::new("before").start("startup")).contains("quokka"));
    let (in_store, told) = (Arc::clone(&sandbox), Arc::clone(&briefings));
    let engine = sandbox.engine();
    let plan = engine.plan_forgetting(&session_named("other")).unwrap();
    let engine = engine.with_progress(move |progress| {
        if matches!(progress, Progress::Projecting(_)) {
            let starts = [Claude::new("in-shop"), Claude::in_folder("in-blog", in_store.home.join("blog"))];
            told.lock().unwrap().extend(starts.map(|session| in_store.hook(&session.start("startup"))));
        }
    });
    engine.forget(&plan).unwrap();
    let [shop, blog] = <[String; 2]>::try_from(briefings.lock().unwrap().clone()).unwrap();
    assert!(shop.contains("Feed the twin") && !shop.contains("quokka"), "{shop}");
    assert!(blog.contains("walrus"), "{blog}");
}

#[test]
fn a_forget_that_was_killed_after_saving_its_plan_already_keeps_briefings_clean() {
    let sandbox = store();
    sandbox.hook(&Claude::new("other").prompt(5, "And comb the quokka"));
    let plan = r#"{"logs": ["claude-code+other"], "forks": [], "keys": [], "ids": ["other"], "stems": []}"#;
    sandbox.write("store/inbox/forgetting.json", plan);
    let (quokka, briefing) = (sandbox.find_stored("quokka"), sandbox.hook(&Claude::new("next").start("startup")));
    assert!(briefing.contains("Feed the twin") && !briefing.contains("quokka"), "{briefing}");
    sandbox.flush();
    quokka.assert_gone();
}
