//! Control records: what the user kept out. They are durable, hold no text and travel with the log.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use envelope::Timestamp;
use redact::Level;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::append::{LockedFile, push_line};
use crate::files::At;
use crate::{Error, FileLock, Inbox, LogId};

/// Where a machine's control records are, among its logs. No source's folder starts with an underscore.
pub const CONTROL_FOLDER: &str = "_control";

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
    /// The session's hooks knew the values of these variables, which no rule knows by their shape. Each is `=` and
    /// a [`redact::PartialHash`]. Earlier releases wrote a name, which `=` and three digits of a digest may follow.
    SecretVariables(Vec<String>),
    /// The session began in a folder where nothing may be captured. That holds after the folder is let in again.
    Excluded,
    /// The user had the session forgotten. Nothing of it is stored again, by any way in.
    Forgotten,
    /// Events of the session came in through a sink.
    Pulled {
        /// The sink's name.
        sink: String,
        /// The teammate whose session it is, unless it is the user's own.
        teammate: Option<String>,
    },
    /// This teammate had the session forgotten. Nothing more of it is taken from them.
    WithdrawnBy(String),
}

impl Inbox {
    /// Durably adds a control record to a session.
    ///
    /// # Errors
    ///
    /// If the disk refuses.
    pub fn add_control(&self, id: &LogId, control: &Control) -> Result<(), Error> {
        self.append_record(id, control)
    }

    /// A session's control records from every machine, each machine's in the order written.
    ///
    /// # Errors
    ///
    /// If one cannot be read or understood.
    pub fn controls(&self, id: &LogId) -> Result<Vec<Control>, Error> {
        let mut controls = Vec::new();
        for machine in self.machines()? {
            controls.extend(read_records(&self.control_path(&machine, id), 0)?.0);
        }
        Ok(controls)
    }

    /// A session's name holds a `+`, so it cannot collide with a file about the whole machine.
    pub(crate) fn control_path(&self, machine: &str, name: impl Display) -> Utf8PathBuf {
        self.paths().logs().join(machine).join(CONTROL_FOLDER).join(format!("{name}.jsonl"))
    }

    /// Durably adds a record to one of this machine's control files.
    pub(crate) fn append_record(&self, name: impl Display, record: &impl Serialize) -> Result<(), Error> {
        let (path, mut line) = (self.control_path(self.machine()?, name), Vec::new());
        push_line(&mut line, record).at("write", &path)?;
        LockedFile { lock: FileLock::wait(&self.paths().control_lock())?, path }.append(&line)
    }
}

/// The records from offset `from` on, and the offset after the last whole line.
pub(crate) fn read_records<T: DeserializeOwned>(path: &Utf8Path, from: u64) -> Result<(Vec<T>, u64), Error> {
    let mut records = Vec::new();
    let end = each_record(path, from..u64::MAX, |record, _| records.push(record))?;
    Ok((records, end))
}

/// Calls `each` with the records that begin at these offsets, and where. Returns the offset after the last whole line.
pub(crate) fn each_record<T: DeserializeOwned>(
    path: &Utf8Path,
    offsets: Range<u64>,
    mut each: impl FnMut(T, u64),
) -> Result<u64, Error> {
    let (mut at, mut line) = (offsets.start, Vec::new());
    let Some(mut file) = File::open(path).if_present("read", path)?.map(BufReader::new) else { return Ok(at) };
    file.seek(SeekFrom::Start(at)).at("read", path)?;
    while at < offsets.end && file.read_until(b'\n', &mut line).at("read", path)? > 0 {
        match serde_json::from_slice(&line) {
            Ok(record) => each(record, at),
            Err(error) if error.is_data() => return Err(Error::UnknownControl { path: path.to_owned() }),
            // Torn by a crash, so never acknowledged.
            Err(_) => {}
        }
        if !line.ends_with(b"\n") {
            break;
        }
        at += line.len() as u64;
        line.clear();
    }
    Ok(at)
}
