//! The folder into which any program can drop envelopes.

use std::fs::{self, Metadata};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use capture::Gate;
use envelope::Timestamp;
use inbox::files::{self, At, Durability};
use inbox::lines::MAX_LINE_BYTES;

use super::split::Items;
use super::{Batch, Way};
use crate::{Engine, Error, Faults};

const FILES_A_SYNC: usize = 1000;

impl Engine {
    /// The folder into which a producer can rename `*.json` files of envelopes, for the next flush to take in.
    pub fn spool_folder(&self) -> Utf8PathBuf {
        self.inbox().paths().spool()
    }

    pub(crate) fn create_spool(&self) -> Result<(), Error> {
        Ok(files::create_folder(&self.spool_folder(), Durability::Synced)?)
    }

    /// Takes in this scope's spool, and the default scope's, which serves them all.
    pub(crate) fn drain_spools(&self) -> Result<(), Error> {
        let main = self.over(self.capture().in_scope("default")?);
        if main.inbox().root() != self.inbox().root() {
            main.drain_spool()?;
        }
        self.drain_spool()
    }

    fn drain_spool(&self) -> Result<(), Error> {
        // This run's variables say nothing of what other programs may do.
        if self.capture().gate() == Gate::Disabled {
            return Ok(());
        }
        if !self.spooled()?.is_empty() {
            let path = self.inbox().paths().spool_lock();
            let one_reader = files::touch(&path)?;
            one_reader.lock().at("lock", &path)?;
            self.spooled()?.chunks(FILES_A_SYNC).try_for_each(|chunk| self.take_in(chunk))?;
        }
        let marker = self.inbox().paths().gate_was_open();
        match (self.capture().gate() == Gate::Open, marker.exists()) {
            (true, false) => drop(files::touch(&marker)?),
            (false, true) => files::remove(&marker)?,
            _ => {}
        }
        Ok(())
    }

    /// Oldest first.
    fn spooled(&self) -> Result<Vec<Spooled>, Error> {
        let (folder, mut found) = (self.spool_folder(), Vec::new());
        for name in files::names(&folder)?.into_iter().filter(|name| name.ends_with(".json")) {
            found.extend(Spooled::at(&folder.join(name))?);
        }
        found.sort_by_key(|file| file.written);
        Ok(found)
    }

    fn take_in(&self, spooled: &[Spooled]) -> Result<(), Error> {
        let (faults, pauses) = (Faults::of(self.capture().home()), self.capture().pauses()?);
        let is_capturing = self.why_not_capturing()?.is_none();
        // Nothing records when the gate was opened, except the config file's own time.
        let opened = files::modified(self.capture().home().config_file())
            .filter(|_| !self.inbox().paths().gate_was_open().exists())
            .map_or(Timestamp::MIN, timestamp);
        let (mut batch, mut taken) = (Batch::new(self, Way::Spool), Vec::new());
        for file in spooled {
            let is_wanted = is_capturing && file.arrived >= opened && !pauses.cover(file.arrived);
            batch.begin(&file.path, file.written);
            if is_wanted && let Err(error) = file.read_into(&mut batch)? {
                faults.record("a spooled file was not read", &error.to_string());
                continue;
            }
            taken.push(file);
        }
        batch.commit()?;
        let first = [("was refused", &batch.tally.skipped), ("awaits a newer hooktrail", &batch.tally.later)];
        for (what, all) in first {
            let more = if all.len() > 1 { format!(" (and {} more)", all.len() - 1) } else { String::new() };
            if let Some(first) = all.first() {
                let cause = format!("{first}{more}");
                faults.record(&format!("a spooled event {what}"), &self.capture().redactor().text(&cause));
            }
        }
        for file in taken {
            // A producer may have put another file under the name since.
            if Spooled::at(&file.path)?.as_ref() == Some(file) {
                files::remove(&file.path)?;
            }
        }
        Ok(())
    }
}

#[derive(PartialEq)]
struct Spooled {
    path: Utf8PathBuf,
    is_plain: bool,
    len: u64,
    written: Timestamp,
    arrived: Timestamp,
}

impl Spooled {
    fn at(path: &Utf8Path) -> Result<Option<Self>, Error> {
        let metadata = path.symlink_metadata().if_present("read", path)?.filter(|metadata| !metadata.is_dir());
        let Some(metadata) = metadata else { return Ok(None) };
        let written = timestamp(metadata.modified().at("read", path)?);
        let arrived = renamed(&metadata).unwrap_or(written);
        Ok(Some(Self { path: path.to_owned(), is_plain: metadata.is_file(), len: metadata.len(), written, arrived }))
    }

    /// The inner error is the file's, and the outer one the store's.
    fn read_into(&self, batch: &mut Batch<'_>) -> Result<Result<(), inbox::Error>, Error> {
        if !self.is_plain {
            batch.refuse(1, "$: it is a link or a special file; rename a plain file into the spool".into());
        } else if self.len > MAX_LINE_BYTES as u64 {
            batch.refuse(1, format!("$: the file is larger than {} MiB; split it", MAX_LINE_BYTES >> 20));
        } else {
            let bytes = match fs::read(&self.path).at("read", &self.path) {
                Ok(bytes) => bytes,
                Err(error) => return Ok(Err(error)),
            };
            let mut items = Items::new(bytes.as_slice());
            loop {
                match items.next_item() {
                    Ok(Some(item)) => batch.add(item)?,
                    Ok(None) => break,
                    Err(error) => {
                        batch.refuse(1, format!("$: {error}"));
                        break;
                    }
                }
            }
        }
        Ok(Ok(()))
    }
}

pub(crate) fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp::try_from(time).unwrap_or_default()
}

/// A file may have been written long before it was moved into the spool.
#[cfg(unix)]
fn renamed(metadata: &Metadata) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;

    Timestamp::new(metadata.ctime(), metadata.ctime_nsec().try_into().ok()?).ok()
}

#[cfg(not(unix))]
fn renamed(_: &Metadata) -> Option<Timestamp> {
    None
}
