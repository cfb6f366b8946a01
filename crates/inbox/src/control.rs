//! Control records: what the user kept out. They are durable, hold no text and travel with the log.

use camino::{Utf8Path, Utf8PathBuf};
use envelope::Timestamp;
use redact::Level;
use serde::{Deserialize, Serialize};

use crate::append::{LockedFile, push_line};
use crate::files::{self, At};
use crate::{Error, Inbox, LogId};

/// No source's folder starts with an underscore.
const FOLDER: &str = "_control";

/// A rule, and when it was made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Control {
    /// When it was made.
    pub ts: Timestamp,
    /// What it says.
    #[serde(flatten)]
    pub rule: Rule,
}

impl Control {
    /// A rule made at `ts`.
    pub fn new(ts: Timestamp, rule: Rule) -> Self {
        Self { ts, rule }
    }
}

/// What a control record says about one session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "control", content = "value", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// The session's hooks ran at this level, or with capture off. No later read of its transcript stores more.
    Ceiling(Option<Level>),
    /// A hook removed values that only its environment knew, which the transcript's copy still holds.
    KnownValuesRemoved,
}

impl Inbox {
    /// Durably adds a control record to a session.
    ///
    /// # Errors
    ///
    /// If the disk refuses.
    pub fn add_control(&self, id: &LogId, control: &Control) -> Result<(), Error> {
        let (path, mut line) = (self.control_path(self.machine()?, id), Vec::new());
        push_line(&mut line, control).at("write", &path)?;
        LockedFile::open(path)?.append(&line)
    }

    /// A session's control records from every machine, each machine's in the order written.
    ///
    /// # Errors
    ///
    /// If one cannot be read or understood.
    pub fn controls(&self, id: &LogId) -> Result<Vec<Control>, Error> {
        let mut controls = Vec::new();
        for machine in self.machines()? {
            controls.extend(read_controls(&self.control_path(&machine, id))?);
        }
        Ok(controls)
    }

    fn control_path(&self, machine: &str, id: &LogId) -> Utf8PathBuf {
        self.logs().join(machine).join(FOLDER).join(format!("{id}.jsonl"))
    }
}

fn read_controls(path: &Utf8Path) -> Result<Vec<Control>, Error> {
    let mut controls = Vec::new();
    for line in files::read(path)?.unwrap_or_default().split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
        match serde_json::from_slice(line) {
            Ok(control) => controls.push(control),
            Err(error) if error.is_data() => return Err(Error::UnknownControl { path: path.to_owned() }),
            // Torn by a crash, so never acknowledged.
            Err(_) => {}
        }
    }
    Ok(controls)
}
