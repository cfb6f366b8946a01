//! Taking things out of a log.

use std::fs::OpenOptions;
use std::io::{self, BufRead, BufWriter, Write};

use camino::Utf8Path;
use envelope::{Envelope, Key};
use redact::{Redacted, Redactor};

use crate::files::{self, At, Durability};
use crate::{Error, Inbox, LogId};

/// What becomes of one line. No variant can bring in text that redaction has not seen.
enum Fate<'a> {
    Keep,
    Drop,
    Replace(Box<Redacted>),
    RedactAsText(&'a Redactor),
}

#[doc(hidden)]
impl Inbox {
    /// Removes the lines of a session that `keep` refuses, and says whether there were any. A line that cannot be
    /// parsed is shown as `None`.
    pub fn retain(&self, id: &LogId, keep: impl Fn(Option<&Envelope>) -> bool) -> Result<bool, Error> {
        self.rewrite(id, |line| if keep(parse(line).as_ref()) { Fate::Keep } else { Fate::Drop })
    }

    /// Applies a redactor's rules to every line of a session, and says whether that changed any.
    pub fn scrub(&self, id: &LogId, redactor: &Redactor) -> Result<bool, Error> {
        self.rewrite(id, |line| rescan(line, redactor))
    }

    /// The lines that [`scrub`](Self::scrub) would change, each by its key if it has one.
    pub fn scrubbable(&self, id: &LogId, redactor: &Redactor) -> Result<Vec<Option<Key>>, Error> {
        let mut found = Vec::new();
        for machine in self.machines()? {
            each_line(&self.log_path(&machine, id, self.generation(&machine, id)), |line| {
                if !matches!(rescan(line, redactor), Fate::Keep) {
                    found.push(parse(line).map(|envelope| envelope.key()));
                }
                Ok(())
            })?;
        }
        Ok(found)
    }

    /// This machine's log gets its next generation. A copy of another machine's is replaced where it is, since only
    /// that machine numbers its generations.
    fn rewrite<'a>(&self, id: &LogId, fate: impl Fn(&[u8]) -> Fate<'a>) -> Result<bool, Error> {
        let (own, no_appends) = (self.machine()?, self.lock_log(id)?);
        let mut any = false;
        for machine in self.machines()? {
            let path = |generation| self.log_path(&machine, id, generation);
            let current = self.generation(&machine, id);
            let next = current + u32::from(machine == own);
            let mut changes = false;
            each_line(&path(current), |line| {
                changes = changes || !matches!(fate(line), Fate::Keep);
                Ok(())
            })?;
            files::remove(&files::temporary(&path(next)))?;
            if changes {
                self.mark_pending(id)?;
                copy(&path(current), &path(next), &fate)?;
            }
            if machine != own {
                (0..current).try_for_each(|superseded| empty(&path(superseded)))?;
            }
            any |= changes;
        }
        drop(no_appends);
        // Taking the lock empties this machine's superseded generations, as it does after a kill at this point.
        self.lock_log(id).map(|_| any)
    }
}

fn parse(line: &[u8]) -> Option<Envelope> {
    serde_json::from_str(std::str::from_utf8(line).ok()?.trim_start_matches('\u{feff}')).ok()
}

fn rescan<'a>(line: &[u8], redactor: &'a Redactor) -> Fate<'a> {
    if let Some(stored) = parse(line)
        && let Ok(clean) = redactor.rescan(stored.clone())
    {
        return if *clean.envelope() == stored { Fate::Keep } else { Fate::Replace(Box::new(clean)) };
    }
    let text = String::from_utf8_lossy(line);
    if redactor.text(&text) == text { Fate::Keep } else { Fate::RedactAsText(redactor) }
}

fn copy<'a>(from: &Utf8Path, to: &Utf8Path, fate: impl Fn(&[u8]) -> Fate<'a>) -> Result<(), Error> {
    files::replace_with(to, Durability::Synced, |file| {
        let mut out = BufWriter::new(file);
        each_line(from, |line| {
            let written = match fate(line) {
                Fate::Drop => return Ok(()),
                Fate::Keep => out.write_all(line),
                Fate::Replace(clean) => serde_json::to_writer(&mut out, clean.envelope()).map_err(io::Error::from),
                Fate::RedactAsText(redactor) => out.write_all(redactor.text(&String::from_utf8_lossy(line)).as_bytes()),
            };
            written.and_then(|()| out.write_all(b"\n")).at("write", to)
        })?;
        out.flush().at("write", to)
    })
}

/// Unlike a read, it passes over nothing: a torn or overlong line can hold a secret too.
fn each_line(path: &Utf8Path, mut each: impl FnMut(&[u8]) -> Result<(), Error>) -> Result<(), Error> {
    let Some(file) = std::fs::File::open(path).if_present("open", path)? else { return Ok(()) };
    io::BufReader::new(file).split(b'\n').try_for_each(|line| match line.at("read", path)?.trim_ascii() {
        [] => Ok(()),
        line => each(line),
    })
}

/// Empties a superseded generation, once its successor's name is durable.
pub(crate) fn empty(path: &Utf8Path) -> Result<(), Error> {
    if files::len(path) == 0 {
        return Ok(());
    }
    files::sync_parent(path)?;
    OpenOptions::new().write(true).truncate(true).open(path).and_then(|file| file.sync_data()).at("empty", path)
}
