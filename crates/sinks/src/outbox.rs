//! One sink's files under `state/sinks`. They hold no captured text, and without them everything is sent again.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use capture::Capture;
use capture::internal::{SinkKind, SinkSettings};
use envelope::{Envelope, Key, Timestamp};
use inbox::files::{self, Durability};
use inbox::{Bookmark, Error, FileLock, Inbox, LogEnd, LogId, Removal};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Health;

/// Markers are not synced, so every log is compared with its cursor this often.
const SWEEP_INTERVAL: Duration = Duration::from_secs(60 * 60);

/// What waits for one sink, and how far it has come.
#[derive(Debug)]
pub struct Outbox<'a> {
    pub(crate) capture: &'a Capture,
    pub(crate) settings: &'a SinkSettings,
    folder: Utf8PathBuf,
    destination: String,
}

/// How far one session has been delivered.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Cursor {
    destination: String,
    pub bookmark: Option<Bookmark>,
    /// How far the log reached when it was last read to its end.
    pub finished: LogEnd,
    #[serde(rename = "held_until")]
    pub deferred_until: Option<Timestamp>,
    /// The project under which the sink was first given something, if it was.
    pub project: Option<String>,
    /// The sink's own notes.
    pub memo: serde_json::Value,
}

/// Something that a sink refused for good. It stays in the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetAside {
    /// The event, unless the refusal was of the session as a whole.
    pub key: Option<Key>,
    /// When.
    pub ts: Timestamp,
    /// Why.
    pub reason: String,
}

impl<'a> Outbox<'a> {
    /// The outbox of one of `capture`'s sinks. Nothing is created yet.
    pub fn new(capture: &'a Capture, settings: &'a SinkSettings) -> Self {
        let audience = format!("{:?}", settings.visibility);
        let destination = Key::of([settings.kind.name(), &audience].into_iter().chain(settings.kind.destination()));
        let folder = capture.inbox().paths().sinks().join(settings.name().to_lowercase());
        Self { capture, settings, folder, destination: destination.citation() }
    }

    /// The sink's settings.
    pub fn settings(&self) -> &'a SinkSettings {
        self.settings
    }

    /// Has the next run look at a session.
    pub fn enqueue(&self, log: &LogId) -> Result<(), Error> {
        files::touch(&self.path("queue", log)).map(drop)
    }

    /// The sessions that may have something to send. After a change of the config or a restart, and once an hour, every log is
    /// looked at.
    pub fn queue(&self) -> Result<Vec<LogId>, Error> {
        let swept = self.folder.join("swept");
        let is_current = files::age(&swept).is_some_and(|age| age < SWEEP_INTERVAL)
            && !files::predates_restart(&swept)
            && files::modified(self.capture.home().config_file()) < files::modified(&swept);
        if !is_current {
            for log in self.capture.inbox().sessions()? {
                if !self.is_settled(&log, &self.cursor(&log))? {
                    self.enqueue(&log)?;
                }
            }
            files::replace(&swept, b"", Durability::Rebuildable)?;
        }
        self.logs_in("queue")
    }

    /// Takes a session off the queue, whether or not it was delivered.
    pub fn dequeue(&self, log: &LogId) -> Result<(), Error> {
        files::remove(&self.path("queue", log))
    }

    /// Takes a session off the queue, unless it has changed since `cursor`.
    pub(crate) fn settle(&self, log: &LogId, cursor: &Cursor) -> Result<(), Error> {
        // Remove first and check afterwards, or a marker that a flush adds meanwhile could be lost.
        self.dequeue(log)?;
        if self.is_settled(log, cursor)? { Ok(()) } else { self.enqueue(log) }
    }

    pub(crate) fn is_settled(&self, log: &LogId, cursor: &Cursor) -> Result<bool, Error> {
        Ok(cursor.deferred_until.is_none() && self.capture.inbox().end_of(log)? == cursor.finished)
    }

    /// How many lines of a session's log are past its cursor, counted up to `limit`; `None` if nothing waits.
    pub fn lag(&self, log: &LogId, limit: usize) -> Result<Option<usize>, capture::Error> {
        let cursor = self.cursor(log);
        if self.capture.is_forgotten(log)? {
            return Ok(cursor.project.map(|_| 0));
        }
        if self.is_settled(log, &cursor)? || !crate::filter::Filter::of(self, log)?.is_open() {
            return Ok(None);
        }
        let (mut follower, mut lines) = (self.capture.inbox().follow(log, cursor.bookmark)?, 0);
        while lines < limit && follower.next_line()?.is_some() {
            lines += 1;
        }
        Ok(Some(lines))
    }

    pub(crate) fn cursor(&self, log: &LogId) -> Cursor {
        let cursor = read::<Cursor>(&self.path("cursors", log)).filter(|cursor| cursor.destination == self.destination);
        cursor.unwrap_or_else(|| self.new_cursor())
    }

    pub(crate) fn new_cursor(&self) -> Cursor {
        Cursor { destination: self.destination.clone(), ..Cursor::default() }
    }

    pub(crate) fn save_cursor(&self, log: &LogId, cursor: &Cursor) -> Result<(), Error> {
        write(&self.path("cursors", log), cursor)
    }

    /// The sessions of which something is set aside.
    pub fn refused_sessions(&self) -> Result<Vec<LogId>, Error> {
        self.logs_in("refused")
    }

    /// What is set aside of a session.
    pub fn set_aside(&self, log: &LogId) -> Vec<SetAside> {
        read(&self.path("refused", log)).unwrap_or_default()
    }

    /// Records the refusal of an event, or of a session as a whole. Returns the reason as it is stored.
    pub(crate) fn put_aside(&self, log: &LogId, key: Option<Key>, reason: &str) -> Result<String, Error> {
        let (mut all, reason) = (self.set_aside(log), self.capture.redactor().text(reason).into_owned());
        all.retain(|earlier| earlier.key != key);
        all.push(SetAside { key, ts: self.capture.now(), reason: reason.clone() });
        write(&self.path("refused", log), &all).map(|()| reason)
    }

    /// Removes the refusals for whose keys `is_done` is true.
    pub(crate) fn release(&self, log: &LogId, is_done: impl Fn(Option<Key>) -> bool) -> Result<(), Error> {
        let (mut all, path) = (self.set_aside(log), self.path("refused", log));
        match all.extract_if(.., |refusal| is_done(refusal.key)).count() {
            0 => Ok(()),
            _ if all.is_empty() => files::remove(&path),
            _ => write(&path, &all),
        }
    }

    /// Removes the errors and refusals, of every sink there has been, whose text or session `holds` something. They
    /// are a server's words, which may quote what it was sent.
    pub fn discard_messages(inbox: &Inbox, holds: impl Fn(&str) -> bool) -> Result<(), Error> {
        for folder in files::names(&inbox.paths().sinks())?.iter().map(|name| inbox.paths().sinks().join(name)) {
            for path in files::walk(&folder.join("refused"))?.into_iter().chain([folder.join("health.json")]) {
                let bytes = files::read(&path)?.unwrap_or_default();
                if holds(&String::from_utf8_lossy(&bytes)) || path.file_name().is_some_and(&holds) {
                    files::remove(&path)?;
                }
            }
        }
        Ok(())
    }

    /// How the last runs went.
    pub fn health(&self) -> Health {
        self.note("health").unwrap_or_default()
    }

    /// One of the sink's own notes, unless it was made for another destination or is damaged.
    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let (destination, note): (String, T) = read(&self.folder.join(format!("{name}.json")))?;
        (destination == self.destination).then_some(note)
    }

    /// Replaces one of the sink's own notes. It must hold no captured text.
    pub fn save_note(&self, name: &str, note: &impl Serialize) -> Result<(), Error> {
        write(&self.folder.join(format!("{name}.json")), &(&self.destination, note))
    }

    /// The same, for a note that must not disagree with the cursors after a power cut. It is durable, and never ahead
    /// of them.
    pub fn save_note_durably(&self, name: &str, note: &impl Serialize) -> Result<(), Error> {
        files::sync_folders(&self.folder)?;
        files::write_json(&self.folder.join(format!("{name}.json")), &(&self.destination, note), Durability::Synced)
    }

    /// A file that is the sink's own. It must hold no captured text.
    pub fn file(&self, name: &str) -> Utf8PathBuf {
        self.folder.join(name)
    }

    /// Whether any of a session was sent to the sink.
    pub fn has_sent(&self, log: &LogId) -> bool {
        self.cursor(log).project.is_some()
    }

    /// Whether a session was sent, and its log has since been rewritten but not sent again.
    pub fn is_rewrite_unsent(&self, log: &LogId) -> Result<bool, Error> {
        let cursor = self.cursor(log);
        Ok(cursor.project.is_some() && cursor.finished.generation < self.capture.inbox().end_of(log)?.generation)
    }

    /// The scrubbed sessions of which a sink that works both ways has yet to tell other machines.
    pub fn unsent_scrubs(&self) -> Result<Vec<LogId>, capture::Error> {
        #[derive(Default, Deserialize)]
        struct Announced {
            removals: u64,
        }
        if !matches!(self.settings.kind, SinkKind::Folder(_) | SinkKind::Nats(_)) {
            return Ok(Vec::new());
        }
        let scrubbed = |from| {
            let removals = self.capture.inbox().removals(from)?.0.into_iter();
            let with_events = |it: &Removal| matches!(it, Removal::Scrubbed { keys, .. } if !keys.is_empty());
            Ok::<_, Error>(removals.filter(with_events).map(|it| it.log().clone()))
        };
        let announced = self.note::<Announced>(crate::peer::NOTE).unwrap_or_default();
        let mut unsent = Vec::from_iter(scrubbed(announced.removals)?);
        for log in scrubbed(0)? {
            if self.is_rewrite_unsent(&log)? && self.lag(&log, 1)?.is_some() {
                unsent.push(log);
            }
        }
        Ok(unsent)
    }

    /// Those of a session's events that may leave, as they may.
    pub fn permitted(&self, log: &LogId, events: Vec<Envelope>) -> Result<Vec<Envelope>, capture::Error> {
        let mut filter = crate::filter::Filter::of(self, log)?;
        let events = if filter.is_open() { events } else { Vec::new() };
        Ok(events.into_iter().filter_map(|event| Some(filter.pass_event(event)?.into_envelope())).collect())
    }

    /// Has every session sent again, because the other side has lost them.
    pub fn start_over(&self) -> Result<(), Error> {
        self.logs_in("cursors")?.iter().try_for_each(|log| {
            self.save_cursor(log, &Cursor { bookmark: None, finished: LogEnd::default(), ..self.cursor(log) })?;
            self.enqueue(log)
        })
    }

    /// Runs `work` while no other run of this sink can, after waiting for one that is under way.
    pub fn exclusively<T>(&self, work: impl FnOnce() -> T) -> Result<T, Error> {
        let _lock = FileLock::wait(&self.lock_file())?;
        files::remove(&self.folder.join("wanted"))?;
        Ok(work())
    }

    /// Asks for a run. If one is under way, its process sees the request in [`while_wanted`](Self::while_wanted).
    pub fn want_run(&self) -> Result<(), Error> {
        files::touch(&self.folder.join("wanted")).map(drop)
    }

    /// Runs `work` for as long as runs are asked for, no other process is at it, and it returns true.
    pub fn while_wanted(&self, mut work: impl FnMut() -> bool) -> Result<(), Error> {
        let wanted = self.folder.join("wanted");
        while wanted.exists() {
            let Some(_lock) = FileLock::try_take(&self.lock_file())? else { break };
            files::remove(&wanted)?;
            if !work() {
                break;
            }
        }
        Ok(())
    }

    fn lock_file(&self) -> Utf8PathBuf {
        self.folder.join("lock")
    }

    pub(crate) fn logs_in(&self, folder: &str) -> Result<Vec<LogId>, Error> {
        Ok(files::names(&self.folder.join(folder))?.iter().filter_map(|name| LogId::parse(name)).collect())
    }

    fn path(&self, folder: &str, log: &LogId) -> Utf8PathBuf {
        self.folder.join(folder).join(log.to_string())
    }
}

fn read<T: DeserializeOwned>(path: &Utf8Path) -> Option<T> {
    serde_json::from_slice(&files::read(path).ok()??).ok()
}

fn write(path: &Utf8Path, value: &impl Serialize) -> Result<(), Error> {
    files::write_json(path, value, Durability::Rebuildable)
}
