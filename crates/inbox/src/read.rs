//! Reading the log.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use envelope::Envelope;
use serde::{Deserialize, Serialize};

use crate::archive_file::Archive;
use crate::files::{self, At};
use crate::lines::Lines;
use crate::{Error, Inbox, LogId, PulledFrom};

/// An extent keeps the length below this bit, and the generation above.
pub(crate) const LENGTH_BITS: u32 = 40;

/// A number that changes whenever a session's log does. Archiving leaves it as it is.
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
    /// Lines that were skipped, because a crash tore them or a later version wrote them.
    pub unreadable_lines: usize,
    /// Whether part of an archive was skipped, because it is damaged.
    pub damaged_archive: bool,
}

/// What the first event of a log says of its session.
#[derive(Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Opening {
    /// The folder in which it began.
    pub cwd: Option<Utf8PathBuf>,
}

impl Opening {
    pub(crate) fn of(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }
}

/// The newest generation of one machine's log of a session.
struct Part {
    path: Utf8PathBuf,
    archive: Utf8PathBuf,
    generation: u32,
}

impl Part {
    fn archived_bytes(&self) -> Result<u64, Error> {
        Ok(Archive::open(&self.archive)?.map_or(0, |archive| archive.log_bytes()))
    }

    /// Says whether the archive is damaged, unless `each` breaks.
    fn scan(
        &self,
        bytes: u64,
        each: &mut impl FnMut(&[u8], u64) -> ControlFlow<()>,
    ) -> Result<ControlFlow<(), bool>, Error> {
        loop {
            let archive = Archive::open(&self.archive)?;
            let (archived, mut is_damaged) = (archive.as_ref().map_or(0, Archive::log_bytes), false);
            if let Some(mut archive) = archive.filter(|_| archived + files::len(&self.path) <= bytes) {
                if scan_lines(Lines::new(&mut archive), 0, each).at("read", &self.archive)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
                is_damaged = archive.is_damaged();
            }
            if self.scan_unarchived(bytes, &mut |line, offset| each(line, archived + offset))?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            // Otherwise lines have moved to the archive meanwhile, and some may have been missed.
            if self.archived_bytes()? == archived {
                return Ok(ControlFlow::Continue(is_damaged));
            }
        }
    }

    fn scan_unarchived(
        &self,
        bytes: u64,
        each: &mut impl FnMut(&[u8], u64) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Error> {
        let path = &self.path;
        let Some(mut file) = File::open(path).if_present("open", path)? else { return Ok(ControlFlow::Continue(())) };
        // One byte early, so that the piece which is dropped is never a whole line.
        let start = files::len(path).checked_sub(bytes.saturating_add(1));
        file.seek(SeekFrom::Start(start.unwrap_or(0))).at("read", path)?;
        let mut lines = Lines::new(BufReader::with_capacity(16 << 10, file));
        let dropped =
            if start.is_some() { lines.next_line().at("read", path)?.map_or(0, |piece| piece.len) } else { 0 };
        scan_lines(lines, start.unwrap_or(0) + dropped, each).at("read", path)
    }
}

fn scan_lines(
    mut lines: Lines<impl BufRead>,
    mut offset: u64,
    each: &mut impl FnMut(&[u8], u64) -> ControlFlow<()>,
) -> std::io::Result<ControlFlow<()>> {
    while let Some(line) = lines.next_line()? {
        // An unterminated line is still being written.
        if line
            .text
            .filter(|text| line.terminated && !text.is_empty())
            .is_some_and(|text| each(text, offset).is_break())
        {
            return Ok(ControlFlow::Break(()));
        }
        offset += line.len;
    }
    Ok(ControlFlow::Continue(()))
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
        for machine in self.machines()?.into_iter().map(|name| self.paths().logs().join(name)) {
            folders.extend(files::names(&machine)?.into_iter().map(|source| (source.clone(), machine.join(source))));
        }
        folders.retain(|(_, folder)| folder.is_dir());
        Ok(folders)
    }

    /// When a log from another machine was last copied in.
    pub fn last_arrival(&self) -> Result<Option<SystemTime>, Error> {
        let own = self.existing_machine()?;
        let folders = self.source_folders()?;
        // A pull leaves its own markers.
        let is_copied = |machine: &str| Some(machine) != own && !PulledFrom::FOLDERS.contains(&machine);
        let foreign =
            folders.iter().filter(|(_, folder)| folder.parent().and_then(Utf8Path::file_name).is_some_and(is_copied));
        let archives =
            |folder: &Utf8Path| Some(self.paths().archives().join(folder.strip_prefix(self.paths().logs()).ok()?));
        let both = foreign.flat_map(|(_, folder)| archives(folder).into_iter().chain([folder.clone()]));
        Ok(both.filter_map(|folder| files::changed(&folder.metadata().ok()?)).max())
    }

    /// Calls `each` with every envelope of a session, in the order written, repeats included.
    ///
    /// # Errors
    ///
    /// If a file cannot be read. A line that cannot be parsed is counted, not an error.
    pub fn read(&self, id: &LogId, each: impl FnMut(Envelope)) -> Result<Reading, Error> {
        self.read_tail(id, u64::MAX, each)
    }

    /// Like [`read`](Self::read), but only the last `bytes` of each machine's log. An archive counts only if all
    /// of it is within those.
    ///
    /// # Errors
    ///
    /// If a file cannot be read.
    pub fn read_tail(&self, id: &LogId, bytes: u64, mut each: impl FnMut(Envelope)) -> Result<Reading, Error> {
        self.read_with_lines(id, bytes, |envelope, _, _| each(envelope))
    }

    /// Like [`read_tail`](Self::read_tail), with the line that each envelope was parsed from and its offset in its
    /// machine's log.
    pub fn read_with_lines(
        &self,
        id: &LogId,
        bytes: u64,
        mut each: impl FnMut(Envelope, &[u8], u64),
    ) -> Result<Reading, Error> {
        let mut reading = Reading { extent: self.extent(id)?, ..Reading::default() };
        reading.damaged_archive = self.scan_placed(id, bytes, |line, offset| {
            match std::str::from_utf8(line).ok().and_then(|line| serde_json::from_str(line).ok()) {
                Some(envelope) => each(envelope, line, offset),
                None => reading.unreadable_lines += 1,
            }
            ControlFlow::Continue(())
        })?;
        Ok(reading)
    }

    /// Calls `each` with the unparsed lines in the last `bytes` of each machine's log, until it breaks. Says whether
    /// it met a damaged archive.
    pub fn scan(&self, id: &LogId, bytes: u64, mut each: impl FnMut(&[u8]) -> ControlFlow<()>) -> Result<bool, Error> {
        self.scan_placed(id, bytes, |line, _| each(line))
    }

    fn scan_placed(
        &self,
        id: &LogId,
        bytes: u64,
        mut each: impl FnMut(&[u8], u64) -> ControlFlow<()>,
    ) -> Result<bool, Error> {
        let mut any_damaged = false;
        for part in self.parts(id)? {
            let ControlFlow::Continue(is_damaged) = part.scan(bytes, &mut each)? else { break };
            any_damaged |= is_damaged;
        }
        Ok(any_damaged)
    }

    /// Fails, naming the file, if an archive of a session is damaged.
    pub fn check_archives(&self, id: &LogId) -> Result<(), Error> {
        self.parts(id)?.iter().try_for_each(|part| crate::rewrite::each_archived_line(&part.archive, |_| Ok(())))
    }

    /// How a session began, if it has a log or was pruned. Nothing is decompressed.
    pub fn opening(&self, id: &LogId) -> Result<Option<Opening>, Error> {
        let pruned = self.pruned_path(id);
        if let Some(file) = File::open(&pruned).if_present("open", &pruned)?
            && let Some(line) = Lines::new(BufReader::new(file)).next_line().at("read", &pruned)?
            && let Some(opening) = line.text.and_then(Opening::of)
        {
            return Ok(Some(opening));
        }
        for part in self.parts(id)? {
            // The log first: a line that is gone from it is in the archive by then.
            let mut unarchived = None;
            let _ = part.scan_unarchived(u64::MAX, &mut |line, _| {
                unarchived = Opening::of(line);
                if unarchived.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            if let Some(opening) = Archive::open(&part.archive)?.and_then(Archive::into_opening).or(unarchived) {
                return Ok(Some(opening));
            }
        }
        Ok(None)
    }

    /// How far a session's log reaches now.
    ///
    /// # Errors
    ///
    /// If the log's folder cannot be listed.
    pub fn extent(&self, id: &LogId) -> Result<Extent, Error> {
        self.extents()?(id)
    }

    /// Like [`extent`](Self::extent), for many sessions: the machines are listed once.
    ///
    /// # Errors
    ///
    /// If a folder cannot be listed.
    pub fn extents(&self) -> Result<impl Fn(&LogId) -> Result<Extent, Error>, Error> {
        let machines = self.machines()?;
        let reach = |part: Part| {
            let bytes = part.archived_bytes()? + files::len(&part.path);
            Ok((i64::from(part.generation) << LENGTH_BITS) + bytes as i64)
        };
        Ok(move |id: &LogId| machines.iter().map(|it| reach(self.part(it, id))).sum::<Result<_, _>>().map(Extent))
    }

    /// Whether no other machine has a log of the session.
    pub fn is_only_here(&self, id: &LogId) -> Result<bool, Error> {
        let own = self.machine()?;
        Ok(self.machines()?.iter().all(|machine| machine == own || !self.log_path(machine, id, 0).exists()))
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
        Ok(self.machines()?.iter().map(|machine| self.part(machine, id)).collect())
    }

    fn part(&self, machine: &str, id: &LogId) -> Part {
        let generation = self.generation(machine, id);
        let (path, archive) = (self.log_path(machine, id, generation), self.archive_path(machine, id, generation));
        Part { path, archive, generation }
    }
}
