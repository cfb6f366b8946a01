//! A disk that loses its power. A file's bytes are safe once the file is synced, and its name once its folder is.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use fastrand::Rng;

use super::image::{Entry, Image};

/// What becomes of the changes that were not synced.
#[derive(Clone, Copy, Debug)]
pub(super) enum Loss {
    All,
    /// Names survive, as they often do in a journal.
    Bytes,
    /// Each file and each folder has a fate of its own. A file may also be cut short, or end in zeros.
    Some,
}

impl Loss {
    pub(super) const ALL: [Self; 3] = [Self::All, Self::Bytes, Self::Some];
}

/// A disk writes a sector whole or not at all.
const SECTOR_BYTES: usize = 512;

type Inode = u64;

/// A file or a folder, at one moment.
#[derive(Clone)]
struct State {
    bytes: Vec<u8>,
    names: Vec<(String, Inode)>,
    modified: SystemTime,
}

struct Node {
    /// Keeps it readable after it is removed, and its inode from being used again.
    handle: File,
    is_folder: bool,
    synced: State,
}

pub(super) struct Disk {
    root: Utf8PathBuf,
    nodes: HashMap<Inode, Node>,
}

impl Disk {
    /// All that is in `root` now counts as synced.
    pub(super) fn of(root: &Utf8Path) -> Result<Self> {
        let mut disk = Self { root: root.into(), nodes: HashMap::new() };
        let mut unsynced = vec![disk.open(root)?];
        while let Some(inode) = unsynced.pop() {
            disk.sync_node(inode)?;
            unsynced.extend(disk.nodes[&inode].synced.names.iter().map(|(_, inode)| inode));
        }
        Ok(disk)
    }

    pub(super) fn sync(&mut self, path: &Utf8Path) -> Result<()> {
        let inode = self.open(path)?;
        self.sync_node(inode)
    }

    /// Changes the real files to what the disk would hold when the power is back.
    pub(super) fn cut(mut self, loss: Loss, random: &mut Rng) -> Result<()> {
        let (root, mut image) = (self.root.clone(), Image::default());
        let mut reached = vec![(root.clone(), self.open(&root)?)];
        while let Some((path, inode)) = reached.pop() {
            let mut state = self.survivor(inode, loss, random)?;
            reached.extend(state.names.into_iter().map(|(name, inode)| (path.join(name), inode)));
            // hooktrail tells a restart by the uptime, and this machine does not really restart.
            if path.as_str().ends_with("swept") {
                state.modified -= Duration::try_from(rustix::time::clock_gettime(rustix::time::ClockId::Boottime))?;
            }
            let bytes = (!self.nodes[&inode].is_folder).then_some(state.bytes);
            image.0.insert(path, Entry { bytes, modified: state.modified });
        }
        image.0.remove(&root);
        image.restore(&root)
    }

    fn survivor(&mut self, inode: Inode, loss: Loss, random: &mut Rng) -> Result<State> {
        let (mut latest, Node { is_folder, synced, .. }) = (self.read(inode)?, &self.nodes[&inode]);
        let survives = match loss {
            Loss::All => false,
            Loss::Bytes => *is_folder,
            Loss::Some => random.bool(),
        };
        if !survives {
            return Ok(synced.clone());
        }
        let (safe, len) = (synced.bytes.len(), latest.bytes.len());
        if safe < len && latest.bytes.starts_with(&synced.bytes) && random.bool() {
            latest.bytes.truncate((random.usize(safe..len) / SECTOR_BYTES * SECTOR_BYTES).max(safe));
            if random.bool() {
                latest.bytes.extend_from_slice(&vec![0; len - latest.bytes.len()]);
            }
        }
        Ok(latest)
    }

    /// One that is new is empty until it is synced.
    fn open(&mut self, path: &Utf8Path) -> Result<Inode> {
        let handle = File::open(path)?;
        let metadata = handle.metadata()?;
        let synced = State { bytes: Vec::new(), names: Vec::new(), modified: metadata.modified()? };
        self.nodes.entry(metadata.ino()).or_insert(Node { handle, is_folder: metadata.is_dir(), synced });
        Ok(metadata.ino())
    }

    fn sync_node(&mut self, inode: Inode) -> Result<()> {
        let state = self.read(inode)?;
        self.nodes.entry(inode).and_modify(|node| node.synced = state);
        Ok(())
    }

    fn read(&mut self, inode: Inode) -> Result<State> {
        let Node { handle, is_folder, .. } = &self.nodes[&inode];
        let path = Utf8PathBuf::from(format!("/proc/self/fd/{}", handle.as_raw_fd()));
        let mut state = State { bytes: Vec::new(), names: Vec::new(), modified: handle.metadata()?.modified()? };
        if !is_folder {
            return Ok(State { bytes: fs::read(path)?, ..state });
        }
        for entry in path.read_dir_utf8()? {
            let entry = entry?;
            // Another process of the run may have removed it just now.
            if let Ok(inode) = self.open(entry.path()) {
                state.names.push((entry.file_name().into(), inode));
            }
        }
        state.names.sort();
        Ok(state)
    }
}
