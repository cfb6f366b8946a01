//! The limits on single records, with and without their table.

use std::fs;

use camino::Utf8PathBuf;
use envelope::Key;
use inbox::{Inbox, LogId, files};
use redact::Level;
use testkit::Sandbox;

fn keys(numbers: std::ops::Range<u32>) -> Vec<Key> {
    numbers.map(|number| Key::of([number.to_string()])).collect()
}

fn open(sandbox: &Sandbox) -> Inbox {
    Inbox::open(sandbox.store.clone()).unwrap()
}

/// Keeps out ten records a line, and returns the table.
fn keep_out(sandbox: &Sandbox, numbers: std::ops::Range<u32>) -> Utf8PathBuf {
    let inbox = open(sandbox);
    keys(numbers).chunks(10).for_each(|keys| inbox.keep_out_records(keys).unwrap());
    inbox.index_record_limits().unwrap();
    files::walk(&inbox.paths().record_tables()).unwrap().remove(0)
}

fn kept_out(sandbox: &Sandbox) -> Vec<Key> {
    let limits = open(sandbox).record_limits(keys(0..3000)).unwrap();
    keys(0..3000).into_iter().filter(|key| limits.keeps_out(key)).collect()
}

#[test]
fn limits_hold_in_the_table_after_it_and_in_the_next() {
    let (sandbox, [owner, fork]) = (Sandbox::bare(), ["owner", "fork"].map(|id| LogId::new("test", id)));
    let limited = keys(995..1005);
    open(&sandbox).limit_copies(&owner, &limited, Some(Level::Pointer)).unwrap();
    let table = keep_out(&sandbox, 0..1000);
    let first = fs::read(&table).unwrap();
    for (end, is_in_first) in [(1000, true), (1020, true), (2500, false)] {
        keep_out(&sandbox, 0..end);
        assert_eq!(fs::read(&table).unwrap() == first, is_in_first);
        assert_eq!(kept_out(&sandbox), keys(0..end));
        let inbox = open(&sandbox);
        assert!(inbox.has_limited_copies(&owner).unwrap() && !inbox.has_limited_copies(&fork).unwrap());
        let limits = inbox.record_limits(limited.clone()).unwrap();
        assert!(limited.iter().all(|key| limits.lowest(key, |_, owner| owner.is_some()) == Some(Level::Pointer)));
    }
}

#[test]
fn only_the_lines_that_name_a_record_are_read() {
    let sandbox = Sandbox::bare();
    keep_out(&sandbox, 0..1000);
    let records = sandbox.file("records.jsonl");
    fs::write(&records, fs::read_to_string(&records).unwrap().replacen("keys", "kays", 1)).unwrap();
    assert!(open(&sandbox).record_limits(keys(10..2000)).is_ok());
    assert!(open(&sandbox).record_limits(keys(9..10)).is_err());
}

#[test]
fn a_table_that_is_damaged_or_of_another_file_is_not_believed() {
    let (sandbox, other) = (Sandbox::bare(), Sandbox::bare());
    let (table, foreign) = (keep_out(&sandbox, 0..1000), keep_out(&other, 2000..3000));
    let whole = fs::read(&table).unwrap();
    for bytes in [whole[..whole.len() / 2].to_vec(), vec![0; whole.len()], fs::read(foreign).unwrap()] {
        fs::write(&table, bytes).unwrap();
        assert_eq!(kept_out(&sandbox), keys(0..1000));
        open(&sandbox).index_record_limits().unwrap();
        assert_eq!(fs::read(&table).unwrap(), whole);
    }
}
