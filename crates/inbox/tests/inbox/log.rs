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

#[test]
fn a_newer_format_is_refused() {
    let (_sandbox, inbox) = scratch();
    inbox.machine().unwrap();
    std::fs::write(inbox.root().join("format"), "2\n").unwrap();
    assert!(matches!(Inbox::open(inbox.root()), Err(Error::UnknownFormat { .. })));
}
