//! Reads this machine's log of a session on from where an earlier read stopped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use camino::Utf8PathBuf;
use envelope::Key;
use serde::{Deserialize, Serialize};

use crate::archive_file::Archive;
use crate::files::{self, At};
use crate::lines::Lines;
use crate::{Error, Inbox, LogId};

/// How far this machine's log of a session reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogEnd {
    /// It grows whenever something is taken out of the log.
    pub generation: u32,
    /// The length, archived or not.
    pub bytes: u64,
}

/// The last line that was read. It is looked for again, since a power cut or archiving may have moved what follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    generation: u32,
    offset: u64,
    line: Key,
}

/// The whole lines of one generation, in the order written.
pub struct Follower {
    reach: LogEnd,
    /// What is left to read, last first.
    parts: Vec<Part>,
    line: Vec<u8>,
    line_offset: u64,
}

struct Part {
    lines: Lines<Box<dyn BufRead>>,
    path: Utf8PathBuf,
    /// Where in the generation its next line starts.
    offset: u64,
}

impl Inbox {
    /// How far this machine's log of a session reaches now.
    pub fn end_of(&self, id: &LogId) -> Result<LogEnd, Error> {
        let machine = self.machine()?;
        let generation = self.generation(machine, id);
        let archived = Archive::open(&self.archive_path(machine, id, generation))?.map_or(0, |all| all.log_bytes());
        Ok(LogEnd { generation, bytes: archived + files::len(&self.log_path(machine, id, generation)) })
    }

    /// The lines after the bookmark; or all of them, if its line is no longer in its place.
    pub fn follow(&self, id: &LogId, after: Option<Bookmark>) -> Result<Follower, Error> {
        if let Some(bookmark) = after {
            let mut follower = self.follow_from(id, bookmark.offset)?;
            if follower.next_line()?.is_some() && follower.bookmark() == after {
                return Ok(follower);
            }
        }
        self.follow_from(id, 0)
    }

    /// The lines from the one at `offset` on.
    pub fn follow_from(&self, id: &LogId, offset: u64) -> Result<Follower, Error> {
        let (machine, reach) = (self.machine()?, self.end_of(id)?);
        let [log, archive] = [Self::log_path, Self::archive_path].map(|path| path(self, machine, id, reach.generation));
        let packed = Archive::open(&archive)?;
        let archived = packed.as_ref().map_or(0, Archive::log_bytes);
        let mut parts = Vec::new();
        if let Some(mut file) = File::open(&log).if_present("open", &log)? {
            file.seek(SeekFrom::Start(offset.saturating_sub(archived))).at("read", &log)?;
            parts.push(Part {
                lines: Lines::new(Box::new(BufReader::new(file))),
                path: log,
                offset: offset.max(archived),
            });
        }
        if let Some(mut packed) = packed.filter(|_| offset < archived) {
            io::copy(&mut packed.by_ref().take(offset), &mut io::sink()).at("read", &archive)?;
            parts.push(Part { lines: Lines::new(Box::new(packed)), path: archive, offset });
        }
        Ok(Follower { reach, parts, line: Vec::new(), line_offset: 0 })
    }
}

impl Follower {
    /// How far the log reached before any of it was read.
    pub fn end_of(&self) -> LogEnd {
        self.reach
    }

    /// The next line. Blank and overlong ones are skipped, and one that is still being written is not given.
    pub fn next_line(&mut self) -> Result<Option<&[u8]>, Error> {
        while let Some(Part { lines, path, offset }) = self.parts.last_mut() {
            let Some(line) = lines.next_line().at("read", path)?.filter(|line| line.terminated) else {
                self.parts.pop();
                continue;
            };
            *offset += line.len;
            if let Some(text) = line.text.filter(|text| !text.is_empty()) {
                text.clone_into(&mut self.line);
                self.line_offset = *offset - line.len;
                return Ok(Some(&self.line));
            }
        }
        Ok(None)
    }

    /// The next line, and its offset.
    pub fn next_placed(&mut self) -> Result<Option<(u64, &[u8])>, Error> {
        Ok(self.next_line()?.is_some().then_some((self.line_offset, &self.line)))
    }

    /// Where to go on from, once any line has been read.
    pub fn bookmark(&self) -> Option<Bookmark> {
        let (generation, offset) = (self.reach.generation, self.line_offset);
        (!self.line.is_empty()).then(|| Bookmark { generation, offset, line: Key::of([&self.line]) })
    }
}
