//! The log on a real file system.

use std::io::Write;

use camino::Utf8PathBuf;
use envelope::{Draft, Event, Prompt, Timestamp};
use inbox::{Error, Inbox, LogId, files};
use redact::{Level, Redacted, Redactor};
use testkit::Sandbox;

fn scratch() -> (Sandbox, Inbox) {
    let sandbox = Sandbox::bare();
    let inbox = Inbox::open(sandbox.store.clone()).unwrap();
    (sandbox, inbox)
}

fn prompt(session: &str, text: &str) -> Redacted {
    let draft = Draft::new("test", session, Event::PromptSubmitted(Prompt::new(text)));
    Redactor::default().redact(draft, Level::Summary, Timestamp::UNIX_EPOCH).unwrap()
}

fn texts(inbox: &Inbox, session: &str, tail: u64) -> (Vec<String>, usize) {
    let mut texts = Vec::new();
    let reading = inbox.read_tail(&LogId::new("test", session), tail, |envelope| {
        let Event::PromptSubmitted(prompt) = envelope.event() else { panic!("only prompts were written") };
        texts.push(prompt.text.clone());
    });
    (texts, reading.unwrap().unreadable_lines)
}

fn only_log(inbox: &Inbox) -> Utf8PathBuf {
    files::walk(&inbox.root().join("inbox")).unwrap().remove(0)
}

#[test]
fn a_torn_line_costs_only_itself() {
    let (_sandbox, inbox) = scratch();
    inbox.append(&[prompt("s", "before")]).unwrap();
    std::fs::File::options().append(true).open(only_log(&inbox)).unwrap().write_all(br#"{"source":"te"#).unwrap();
    inbox.append(&[prompt("s", "after")]).unwrap();
    assert_eq!(texts(&inbox, "s", u64::MAX), (vec!["before".into(), "after".into()], 1));
}

#[test]
fn a_tail_holds_exactly_the_whole_lines_in_it() {
    let (_sandbox, inbox) = scratch();
    inbox.append(&[prompt("s", "a"), prompt("s", "b")]).unwrap();
    let line = files::len(&only_log(&inbox)) / 2;
    assert_eq!(texts(&inbox, "s", line - 1), (vec![], 0));
    assert_eq!(texts(&inbox, "s", line), (vec!["b".into()], 0));
    assert_eq!(texts(&inbox, "s", 2 * line), (vec!["a".into(), "b".into()], 0));
}

#[test]
fn writers_that_create_the_store_together_lose_nothing() {
    let (_sandbox, inbox) = scratch();
    std::thread::scope(|scope| {
        for writer in 0..16 {
            let root = inbox.root();
            scope.spawn(move || Inbox::open(root).unwrap().append(&[prompt("s", &writer.to_string())]).unwrap());
        }
    });
    assert_eq!(texts(&inbox, "s", u64::MAX).0.len(), 16);
    assert_eq!(files::walk(&inbox.root().join("inbox")).unwrap().len(), 1);
}

#[test]
fn a_session_that_grew_during_a_flush_stays_pending() {
    let (_sandbox, inbox) = scratch();
    let id = LogId::new("test", "s");
    inbox.append(&[prompt("s", "a")]).unwrap();
    let projected = inbox.extent(&id).unwrap();
    inbox.append(&[prompt("s", "b")]).unwrap();
    inbox.settle(&id, projected).unwrap();
    assert_eq!(inbox.pending().unwrap(), std::slice::from_ref(&id));
    inbox.settle(&id, inbox.extent(&id).unwrap()).unwrap();
    assert_eq!(inbox.pending().unwrap(), []);
}

#[test]
fn awkward_session_ids_get_logs_of_their_own() {
    let (_sandbox, inbox) = scratch();
    let ids = ["../../out", "a/b", "Ab", "ab", "nul", "_control", "東京", &"x".repeat(200)];
    inbox.append(&ids.map(|id| prompt(id, id))).unwrap();
    assert_eq!(inbox.sessions().unwrap().len(), ids.len());
    for id in ids {
        assert_eq!(texts(&inbox, id, u64::MAX).0, [id]);
    }
}

#[test]
#[cfg(feature = "archive")]
fn a_read_that_archiving_overtakes_misses_nothing() {
    let (_sandbox, inbox) = scratch();
    let id = LogId::new("test", "s");
    inbox.append(&Vec::from_iter((0..200).map(|n| prompt("s", &n.to_string())))).unwrap();
    let mut seen = std::collections::HashSet::new();
    let reading = inbox.read(&id, |envelope| {
        inbox.archive(&id).unwrap();
        seen.insert(envelope.key());
    });
    assert_eq!((seen.len(), reading.unwrap().extent), (200, inbox.extent(&id).unwrap()));
}

/// Windows lets nobody else read a locked file.
#[test]
fn a_log_is_rewritten_under_the_lock_of_another_file() {
    let (sandbox, inbox) = scratch();
    let id = LogId::new("test", "s");
    inbox.append(&[prompt("s", "one")]).unwrap();
    let is_locked = |path: &Utf8PathBuf| inbox::FileLock::is_taken(path);
    let removed = inbox.retain(&id, |_| {
        let locked = Vec::from_iter(files::walk(&sandbox.store).unwrap().into_iter().filter(is_locked));
        assert_eq!(locked, [inbox.paths().log_lock(&id)]);
        false
    });
    assert!(removed.unwrap());
}

#[test]
fn a_newer_format_is_refused() {
    let (_sandbox, inbox) = scratch();
    inbox.machine().unwrap();
    std::fs::write(inbox.root().join("format"), "2\n").unwrap();
    assert!(matches!(Inbox::open(inbox.root()), Err(Error::UnknownFormat { .. })));
}

fn copy_of(sandbox: &Sandbox) -> Sandbox {
    let copy = Sandbox::bare();
    testkit::files(&sandbox.store).iter().for_each(|(name, bytes)| drop(copy.write(&format!("store/{name}"), bytes)));
    copy
}

fn id_of(root: &Utf8PathBuf) -> String {
    Inbox::open(root).unwrap().machine().unwrap().to_owned()
}

#[test]
fn a_copy_takes_an_id_of_its_own_once_and_keeps_the_log_as_its_own() {
    let (sandbox, inbox) = scratch();
    let log = LogId::new("test", "s");
    inbox.append(&[prompt("s", "one")]).unwrap();
    inbox.set_paused(true, Timestamp::UNIX_EPOCH).unwrap();
    let (original, copies) = (id_of(&sandbox.store), [copy_of(&sandbox), copy_of(&sandbox), copy_of(&sandbox)]);
    std::fs::remove_file(copies[2].store.join("machine")).unwrap();

    let mut ids = std::collections::BTreeSet::from([original.clone()]);
    for copy in &copies {
        // As parallel hooks would.
        let seen = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(|| id_of(&copy.store))).map(|it| it.join()));
        let opened = Inbox::open(&copy.store).unwrap();
        let id = opened.machine().unwrap();
        assert_eq!(seen.map(Result::unwrap), [id; 4]);
        assert!(ids.insert(id.to_owned()) && inbox::original_id(id) == original, "{id}");
        assert_eq!(files::names(&opened.paths().logs()).unwrap(), [id]);
        assert_eq!(opened.end_of(&log).unwrap(), inbox.end_of(&log).unwrap());
        assert!(opened.pauses(envelope::Timestamp::now).unwrap().since().is_some());
    }
    assert_eq!(inbox::original_id(&id_of(&copy_of(&copies[0]).store)), original);
}

#[test]
fn a_store_that_is_moved_or_upgraded_keeps_its_id() {
    let (sandbox, inbox) = scratch();
    inbox.append(&[prompt("s", "one")]).unwrap();
    let (id, moved) = (id_of(&sandbox.store), sandbox.home.join("moved"));
    std::fs::rename(&sandbox.store, &moved).unwrap();
    assert_eq!(id_of(&moved), id);
    std::fs::remove_dir_all(moved.join("identity")).unwrap();
    assert_eq!([id_of(&moved), id_of(&moved)], [id.as_str(); 2]);
}

#[test]
fn a_copy_that_cannot_be_written_is_read_and_takes_its_id_later() {
    let (sandbox, inbox) = scratch();
    inbox.append(&[prompt("s", "one")]).unwrap();
    let (original, copy) = (id_of(&sandbox.store), copy_of(&sandbox));
    let obstacle = files::temporary(&copy.store.join("machine"));
    std::fs::create_dir(&obstacle).unwrap();
    assert_eq!(texts(&Inbox::open(&copy.store).unwrap(), "s", u64::MAX).0, ["one"]);
    assert_eq!(id_of(&copy.store), original);
    std::fs::remove_dir(&obstacle).unwrap();
    assert_ne!(id_of(&copy.store), original);
    assert_eq!(texts(&Inbox::open(&copy.store).unwrap(), "s", u64::MAX).0, ["one"]);
}
