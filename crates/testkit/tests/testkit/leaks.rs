//! Each case first shows that a search of the plain bytes would miss the text.

use std::fs;

use rusqlite::Connection;
use testkit::{Claude, Sandbox, files};

const SECRET: &str = "Nightjars";

#[track_caller]
fn assert_found_only_by_the_check(sandbox: &Sandbox, text: &str, file: &str) {
    let is_plain = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains(text);
    assert!(!files(&sandbox.store).values().any(is_plain), "{text} is not hidden");
    assert!(sandbox.files_holding(text).iter().any(|holder| holder == file), "{:?}", sandbox.files_holding(text));
}

/// The secret among words that compress well, and so many more that compress badly.
fn packed(filler: u64) -> Vec<u8> {
    let words = String::from_iter((0..filler).map(|at| format!("{:x} ", at.wrapping_mul(0x9e37_79b9_7f4a_7c15))));
    zstd::bulk::compress(format!("{words} Night after night, jars and jars of {SECRET}").repeat(9).as_bytes(), 19)
        .unwrap()
}

/// A database with the index's two hiding places.
fn database(sandbox: &Sandbox, journal: &str) -> Connection {
    let db = Connection::open(sandbox.store.join("index.sqlite")).unwrap();
    let tables = "CREATE TABLE passages (codes, text);
        CREATE VIRTUAL TABLE postings USING fts5 (terms, content = '', contentless_delete = 1, detail = none);
        INSERT INTO passages VALUES ('', 'stays')";
    db.execute_batch(&format!("PRAGMA journal_mode = {journal}; PRAGMA secure_delete = OFF; {tables}")).unwrap();
    db
}

const JOURNALS: [(&str, &str); 2] = [("DELETE", "index.sqlite"), ("WAL", "index.sqlite-wal")];

#[test]
fn a_name_another_case_and_escapes_hide_nothing() {
    for (file, contents, text) in [
        ("vault/about-nightjars.md", "", SECRET),
        ("vault/a.md", "NIGHTJARS", SECRET),
        ("vault/a.md", r"night\_jar", "night_jar"),
        ("inbox/a.jsonl", r#""a \"night\"\njar""#, "a \"night\"\njar"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("store/{file}"), contents);
        assert_found_only_by_the_check(&sandbox, text, file);
    }
}

#[test]
fn a_frame_is_read_after_others_and_with_a_wrong_checksum() {
    let mut compressor = zstd::bulk::Compressor::new(19).unwrap();
    compressor.include_checksum(true).unwrap();
    let mut damaged = compressor.compress(&zstd::decode_all(&packed(50)[..]).unwrap()).unwrap();
    *damaged.last_mut().unwrap() ^= 1;
    let halves = ["Night", "jars"].map(|half| zstd::bulk::compress(half.as_bytes(), 1).unwrap());
    for bytes in [[b"header".to_vec(), halves[0].clone(), packed(50)].concat(), damaged, halves.concat()] {
        let sandbox = Sandbox::new();
        sandbox.write("store/inbox/log.zst", bytes);
        assert_found_only_by_the_check(&sandbox, SECRET, "inbox/log.zst");
    }
}

#[test]
fn a_passage_is_found_in_use_and_deleted_on_one_page_or_several_until_a_vacuum() {
    // The last begins on an overflow page.
    for (codes, filler) in [(10, 50), (10, 1500), (9000, 1500)] {
        for (journal, file) in JOURNALS {
            let sandbox = Sandbox::new();
            let db = database(&sandbox, journal);
            // The first page that is freed becomes the list of free pages, which overwrites its start.
            db.execute("INSERT INTO passages VALUES ('spare', zeroblob(5000))", []).unwrap();
            db.execute("INSERT INTO passages VALUES (zeroblob(?), ?)", (codes, packed(filler))).unwrap();
            assert_found_only_by_the_check(&sandbox, SECRET, file);
            db.execute_batch("DELETE FROM passages WHERE codes = 'spare'; DELETE FROM passages WHERE rowid > 1")
                .unwrap();
            assert_found_only_by_the_check(&sandbox, SECRET, file);

            let secret = sandbox.find_stored(SECRET);
            db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
            secret.assert_gone();
        }
    }
}

#[test]
fn a_value_that_a_page_boundary_cuts_in_two_is_found() {
    let sandbox = Sandbox::new();
    let text = String::from_iter((0..1000).map(|at| char::from(b'0' + (at % 10) as u8))).replace('0', " ");
    let value = format!("{}{text}{}", "x".repeat(4000), "x".repeat(3500));
    database(&sandbox, "DELETE").execute("INSERT INTO passages VALUES ('', ?)", [value]).unwrap();
    assert_found_only_by_the_check(&sandbox, &text, "index.sqlite");
}

#[test]
fn a_term_is_found_stemmed_split_shortened_and_deleted_until_a_vacuum() {
    // `nightjar` is stored as what it adds to `nightja`, and `447` is too short to look for in plain bytes.
    for (text, terms) in [(SECRET, "nightja nightjar"), ("plum-447", "447"), ("openSesameNow", "sesam")] {
        for (journal, file) in JOURNALS {
            let sandbox = Sandbox::new();
            let db = database(&sandbox, journal);
            let others = String::from_iter((0..30).map(|at| format!("other{at} ")));
            db.execute("INSERT INTO postings (rowid, terms) VALUES (1, ?), (2, ?)", (terms, others)).unwrap();
            assert_found_only_by_the_check(&sandbox, text, file);
            db.execute("DELETE FROM postings WHERE rowid = 1", []).unwrap();
            assert_found_only_by_the_check(&sandbox, text, file);

            let secret = sandbox.find_stored(text);
            db.execute_batch("INSERT INTO postings (postings) VALUES ('optimize')").unwrap();
            if journal == "WAL" {
                assert_found_only_by_the_check(&sandbox, text, file);
            }
            db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
            secret.assert_gone();
        }
    }
}

#[test]
fn a_term_counts_in_any_derived_file_unless_other_text_accounts_for_it() {
    let sandbox = Sandbox::new();
    sandbox.write("store/state/words.json", r#"["migrat"]"#);
    assert_found_only_by_the_check(&sandbox, "Migrations", "state/words.json");
    let secret = sandbox.find_stored("Migrations");
    sandbox.write("store/vault/note.md", "We migrate on Monday.");
    secret.assert_gone();
}

#[test]
fn the_real_index_and_archive_are_seen_into() {
    let sandbox = Sandbox::new();
    let answer =
        format!("{}It is Nightjars. {}", "Night after night, jars. ".repeat(40), "Then we went on. ".repeat(90));
    let transcript = Claude::new("s").turn(1, "Tell me", &answer) + &Claude::new("s").turn(2, "Thanks", "Welcome.");
    sandbox.import(&[sandbox.write("s.jsonl", transcript)]);
    assert_eq!(sandbox.archive(0), 1);
    fs::remove_dir_all(sandbox.store.join("vault")).unwrap();
    let holders = sandbox.files_holding(SECRET);
    assert!(holders.iter().any(|file| file.ends_with(".zst")), "{holders:?}");

    // The passage alone has the phrase, whose words are too common to be terms, and the postings alone this stem.
    fs::remove_dir_all(sandbox.store.join("inbox")).unwrap();
    for text in ["on. Then we", "nightjarring"] {
        assert!(sandbox.files_holding(text).iter().any(|file| file.contains("index.sqlite")), "{text}");
    }
}

#[test]
#[should_panic(expected = "would prove nothing")]
fn what_was_never_stored_cannot_be_called_gone() {
    Sandbox::new().find_stored(SECRET).assert_gone();
}

#[test]
#[should_panic(expected = "would prove nothing")]
fn what_was_never_sent_cannot_be_called_kept_out() {
    Sandbox::new().assert_kept_out(SECRET);
}

#[test]
#[should_panic(expected = "no file holds")]
fn a_list_of_holders_is_never_empty() {
    Sandbox::new().files_holding(SECRET);
}

#[test]
#[should_panic(expected = "has leaked into [\"inbox/log/")]
fn a_leak_is_reported_with_its_file() {
    let sandbox = Sandbox::new();
    sandbox.hook(&Claude::new("s").prompt(1, SECRET));
    sandbox.assert_kept_out(SECRET);
}
