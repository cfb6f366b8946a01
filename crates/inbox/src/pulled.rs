//! Events that a sync brought in. However many machines they come from, they take two folders, so that a hook looks
//! in no more places on a large team.

use envelope::Envelope;
use redact::Redacted;

use crate::append::{LockedFile, push_line};
use crate::files::{self, At};
use crate::rewrite::{damage_in, each_archived_line, each_line};
use crate::{Error, Inbox, LogId};

/// Whose machines an event was pulled from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PulledFrom {
    /// The user's other machines.
    Machines,
    /// Teammates'.
    Team,
}

impl PulledFrom {
    /// No machine's folder starts with an underscore.
    pub(crate) const FOLDERS: [&str; 2] = ["_machines", "_team"];

    fn folder(self) -> &'static str {
        Self::FOLDERS[self as usize]
    }
}

impl Inbox {
    /// Durably appends events of one session that another machine recorded.
    pub fn append_pulled(&self, from: PulledFrom, id: &LogId, envelopes: &[Redacted]) -> Result<(), Error> {
        let (path, mut lines) = (self.log_path(from.folder(), id, 0), Vec::new());
        envelopes.iter().try_for_each(|event| push_line(&mut lines, event.envelope())).at("write", &path)?;
        let lock = self.lock_log(id)?.lock;
        self.mark_pending(id)?;
        LockedFile { lock, path }.append(&lines)
    }

    /// Makes durable what a sync left of a session when it was killed.
    pub fn sync_pulled(&self, id: &LogId) -> Result<(), Error> {
        let paths = PulledFrom::FOLDERS.map(|folder| self.log_path(folder, id, 0));
        let mut written = paths.into_iter().filter(|path| files::len(path) > 0);
        written.try_for_each(|path| LockedFile { lock: self.lock_log(id)?.lock, path }.append(&[]))
    }

    /// Calls `each` with every event of a session that was pulled.
    pub fn read_pulled(&self, id: &LogId, each: impl FnMut(Envelope)) -> Result<(), Error> {
        self.read_folders(&PulledFrom::FOLDERS, id, each)
    }

    /// Calls `each` with every event of a session in the log folders that were copied in by hand.
    pub fn read_copied(&self, id: &LogId, each: impl FnMut(Envelope)) -> Result<(), Error> {
        self.read_folders(&self.copied_folders()?, id, each)
    }

    /// Whether a log folder that was copied in by hand has a session, or had it.
    pub fn was_copied_in(&self, id: &LogId) -> Result<bool, Error> {
        Ok(self.copied_folders()?.iter().any(|folder| self.log_path(folder, id, 0).exists()))
    }

    fn copied_folders(&self) -> Result<Vec<String>, Error> {
        let (own, mut folders) = (self.existing_machine()?, self.machines()?);
        folders.retain(|folder| Some(folder.as_str()) != own && !PulledFrom::FOLDERS.contains(&folder.as_str()));
        Ok(folders)
    }

    fn read_folders(
        &self,
        folders: &[impl AsRef<str>],
        id: &LogId,
        mut each: impl FnMut(Envelope),
    ) -> Result<(), Error> {
        let mut parse = |line: &[u8]| {
            serde_json::from_slice(line).into_iter().for_each(&mut each);
            Ok(())
        };
        folders.iter().map(AsRef::as_ref).try_for_each(|folder| {
            let generation = self.generation(folder, id);
            damage_in(each_archived_line(&self.archive_path(folder, id, generation), &mut parse))?;
            each_line(&self.log_path(folder, id, generation), &mut parse)
        })
    }

    /// Whether any of the user's own machines has recorded something of a session.
    pub fn is_users_own(&self, id: &LogId) -> Result<bool, Error> {
        let has_part = |machine: &String| {
            let generation = self.generation(machine, id);
            files::len(&self.log_path(machine, id, generation)) > 0
                || self.archive_path(machine, id, generation).exists()
        };
        Ok(self.machines()?.iter().filter(|machine| *machine != PulledFrom::Team.folder()).any(has_part))
    }
}
