//! A long session's flushes go on from a checkpoint, and leave what a rebuild would.

use std::collections::BTreeMap;

use engine::LedgerQuery;
use rusqlite::Connection;
use rusqlite::types::Value as Cell;
use serde_json::{Value, json};
use testkit::{Sandbox, busy_session, scrubbing};

/// A store with the first of these events, and a blank line that makes their log long.
fn padded(events: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    emit(&sandbox, &events[..1]);
    sandbox.append(sandbox.file("busy.0.jsonl").as_str(), " ".repeat(1 << 20) + "\n");
    sandbox
}

fn emit(sandbox: &Sandbox, events: &[Value]) {
    sandbox.emit(Vec::from_iter(events.iter().map(Value::to_string)).join("\n"));
}

fn rows(sandbox: &Sandbox, sql: &str) -> Vec<String> {
    let index = Connection::open(sandbox.engine().capture().inbox().paths().index()).unwrap();
    let mut query = index.prepare(sql).unwrap();
    let columns = query.column_count();
    let rows = query.query_map([], |row| (0..columns).map(|at| row.get::<_, Cell>(at)).collect::<Result<Vec<_>, _>>());
    let mut rows = Vec::from_iter(rows.unwrap().map(|row| format!("{:?}", row.unwrap())));
    rows.sort();
    rows
}

/// Every table but those of checkpoints, and those that hold ids or times of files.
fn tables(sandbox: &Sandbox) -> BTreeMap<String, Vec<String>> {
    let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'postings%'
               AND name NOT IN ('checkpoints', 'ties', 'anchors', 'chunks', 'passages', 'pages')";
    let names = rows(sandbox, sql).into_iter().map(|row| row.split('"').nth(1).unwrap().to_owned());
    let chunks = "(SELECT owner, project, fingerprint, codes, text FROM chunks JOIN passages USING (id))";
    names.chain([chunks.into()]).map(|name| (name.clone(), rows(sandbox, &format!("SELECT * FROM {name}")))).collect()
}

fn has_gone_on(sandbox: &Sandbox) -> bool {
    rows(sandbox, "SELECT rowid FROM ties").len() > 1
}

fn flushed_in_pieces(seed: u64) -> Sandbox {
    let events = busy_session(seed, 60);
    let sandbox = padded(&events);
    for batch in events.chunks(90) {
        emit(&sandbox, batch);
        sandbox.flush();
    }
    sandbox
}

#[test]
fn the_vault_and_the_index_are_those_of_a_rebuild() {
    let mut gone_on = 0;
    for sandbox in [0, 1, 3, 6].map(flushed_in_pieces) {
        gone_on += usize::from(has_gone_on(&sandbox));
        let (notes, index) = (sandbox.notes(), tables(&sandbox));
        sandbox.rebuild();
        assert_eq!(notes, sandbox.notes());
        tables(&sandbox).into_iter().for_each(|(name, rebuilt)| assert_eq!(index[&name], rebuilt, "{name}"));
    }
    assert!(gone_on > 1);
}

#[test]
fn a_session_that_gains_a_fork_is_projected_with_it_from_then_on() {
    let events = busy_session(0, 60);
    let (earlier, later) = events.split_at(events.len() - 90);
    let sandbox = padded(&events);
    for batch in earlier.chunks(90) {
        emit(&sandbox, batch);
        sandbox.flush();
    }
    assert!(has_gone_on(&sandbox));
    let start = json!({"source": events[0]["source"], "source_session_id": "fork", "event": "session_started",
                       "payload": {"forked_from": "busy"}});
    for batch in [&[start], later] {
        emit(&sandbox, batch);
        sandbox.flush();
        assert!(rows(&sandbox, "SELECT log FROM checkpoints").is_empty());
    }
    let notes = sandbox.notes();
    sandbox.rebuild();
    assert_eq!(notes, sandbox.notes());
}

#[test]
fn the_changes_to_a_file_are_those_in_the_whole_session() {
    let (long, short) = (flushed_in_pieces(0), Sandbox::new());
    emit(&short, &busy_session(0, 60));
    for limit in [0, 3] {
        let [from_index, from_log] = [&long, &short].map(|sandbox| {
            let mut query = LedgerQuery::default();
            (query.file, query.limit) = (Some("src/a.py".into()), limit);
            sandbox.tidy(format!("{:#?}", sandbox.engine().ledger(&query).unwrap()))
        });
        assert!(from_log.contains("edited src/a.py"));
        assert_eq!(from_index, from_log);
    }
    assert_eq!([&long, &short].map(|it| rows(it, "SELECT 1 FROM stored_turns").is_empty()), [false, true]);
}

#[test]
fn a_checkpoint_outlives_no_removal() {
    let sandbox = flushed_in_pieces(0);
    assert!(has_gone_on(&sandbox));
    let (value, words) = (sandbox.find_stored("floats"), sandbox.find_stored("invoice"));
    sandbox.scrub_with(&scrubbing("use floats for"));
    value.assert_gone();
    sandbox.forget("busy");
    words.assert_gone();
}

#[test]
fn pruned_output_does_not_stay_in_a_checkpoint() {
    let sandbox = flushed_in_pieces(0);
    let output =
        rows(&sandbox, "SELECT 1 FROM checkpoints WHERE instr(state, 'quillon') OR instr(state, 'added 3 packages')");
    assert_eq!(output.len(), 1);
    let outputs = ["quillon", "added 3 packages"].map(|text| sandbox.find_stored(text));
    let pruned = sandbox.engine_at("2027-01-01T00:00:00Z").prune(1).unwrap();
    assert_eq!(pruned.sessions, 1);
    outputs.into_iter().for_each(|output| output.assert_gone());
}

#[test]
fn a_log_that_was_restored_from_a_backup_is_read_whole() {
    let events = busy_session(0, 40);
    let sandbox = padded(&events);
    emit(&sandbox, &events[..200]);
    let log = sandbox.file("busy.0.jsonl");
    let backup = std::fs::read(&log).unwrap();
    emit(&sandbox, &events[200..300]);
    sandbox.flush();
    std::fs::write(&log, backup).unwrap();
    emit(&sandbox, &events[300..]);
    sandbox.flush();

    let notes = sandbox.notes();
    sandbox.rebuild();
    assert_eq!(notes, sandbox.notes());
}
