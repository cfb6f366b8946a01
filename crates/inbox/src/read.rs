//! Reading the log.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use envelope::Envelope;

use crate::files::{self, At};
use crate::lines::Lines;
use crate::{Error, Inbox, LogId};

/// A number that changes whenever a session's log does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent(i64);

impl From<Extent> for i64 {
    fn from(extent: Extent) -> Self {
        extent.0
    }
}

/// What a read of a session's log found besides its envelopes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// How far the log reached when the read began.
    pub extent: Extent,
    /// Lines that were passed over, because a crash tore them or a later version wrote them.
    pub unreadable_lines: usize,
}

/// The newest generation of one machine's log of a session.
struct Part {
    path: Utf8PathBuf,
    generation: u32,
}

impl Inbox {
    /// Every session that has a log, from any machine.
    ///
    /// # Errors
    ///
    /// If a folder cannot be listed.
    pub fn sessions(&self) -> Result<BTreeSet<LogId>, Error> {
        let mut ids = BTreeSet::new();
        for (source, folder) in self.source_folders()? {
            let names = files::names(&folder)?;
            let sessions = names.iter().filter_map(|name| name.strip_suffix(".0.jsonl"));
            ids.extend(sessions.filter_map(|session| LogId::from_file_names(&source, session)));
        }
        Ok(ids)
    }

    fn source_folders(&self) -> Result<Vec<(String, Utf8PathBuf)>, Error> {
        let mut folders = Vec::new();
        for machine in self.machines()?.into_iter().map(|name| self.logs().join(name)) {
            folders.extend(files::names(&machine)?.into_iter().map(|source| (source.clone(), machine.join(source))));
        }
        folders.retain(|(_, folder)| folder.is_dir());
        Ok(folders)
    }

    /// When a log from another machine was last copied in.
    #[doc(hidden)]
    pub fn last_arrival(&self) -> Result<Option<SystemTime>, Error> {
        let own = self.existing_machine()?;
        let folders = self.source_folders()?;
        let foreign = folders.iter().filter(|(_, folder)| folder.parent().and_then(Utf8Path::file_name) != own);
        Ok(foreign.filter_map(|(_, folder)| files::modified(folder)).max())
    }

    /// Calls `each` with every envelope of a session, in the order written, repeats included.
    ///
    /// # Errors
    ///
    /// If a file cannot be read. A line that cannot be parsed is counted, not an error.
    pub fn read(&self, id: &LogId, each: impl FnMut(Envelope)) -> Result<Reading, Error> {
        self.read_tail(id, u64::MAX, each)
    }

    /// Like [`read`](Self::read), but only the last `bytes` of each machine's log.
    ///
    /// # Errors
    ///
    /// If a file cannot be read.
    pub fn read_tail(&self, id: &LogId, bytes: u64, mut each: impl FnMut(Envelope)) -> Result<Reading, Error> {
        let mut reading = Reading { extent: self.extent(id)?, unreadable_lines: 0 };
        self.scan(id, bytes, |line| {
            match std::str::from_utf8(line).ok().and_then(|line| serde_json::from_str(line).ok()) {
                Some(envelope) => each(envelope),
                None => reading.unreadable_lines += 1,
            }
            ControlFlow::Continue(())
        })?;
        Ok(reading)
    }

    /// Calls `each` with the unparsed lines in the last `bytes` of each machine's log, until it breaks.
    #[doc(hidden)]
    pub fn scan(&self, id: &LogId, bytes: u64, mut each: impl FnMut(&[u8]) -> ControlFlow<()>) -> Result<(), Error> {
        for Part { path, .. } in self.parts(id)? {
            let Some(mut file) = File::open(&path).if_present("open", &path)? else { continue };
            // One byte early, so that the piece which is dropped is never a whole line.
            let start = files::len(&path).checked_sub(bytes.saturating_add(1));
            file.seek(SeekFrom::Start(start.unwrap_or(0))).at("read", &path)?;
            let mut lines = Lines::new(BufReader::with_capacity(16 << 10, file));
            if start.is_some() {
                lines.next_line().at("read", &path)?;
            }
            while let Some(line) = lines.next_line().at("read", &path)? {
                // An unterminated line is still being written.
                if let Some(text) = line.text.filter(|text| line.terminated && !text.is_empty())
                    && each(text).is_break()
                {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// How far a session's log reaches now.
    ///
    /// # Errors
    ///
    /// If the log's folder cannot be listed.
    pub fn extent(&self, id: &LogId) -> Result<Extent, Error> {
        let parts = self.parts(id)?;
        Ok(Extent(parts.iter().map(|part| (i64::from(part.generation) << 40) + files::len(&part.path) as i64).sum()))
    }

    /// When a session's log was last written, if it has one.
    ///
    /// # Errors
    ///
    /// If the log's folder cannot be listed.
    pub fn modified(&self, id: &LogId) -> Result<Option<SystemTime>, Error> {
        Ok(self.parts(id)?.iter().filter_map(|part| files::modified(&part.path)).max())
    }

    fn parts(&self, id: &LogId) -> Result<Vec<Part>, Error> {
        let part = |machine: String| {
            let generation = self.generation(&machine, id);
            Part { path: self.log_path(&machine, id, generation), generation }
        };
        Ok(self.machines()?.into_iter().map(part).collect())
    }
}
