//! Private files and folders, with errors that name the path.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};

use crate::Error;
use crate::in_use::when_free;

/// The most memory that a file's stated length may claim before it is read.
const READ_AHEAD_BYTES: u64 = 1 << 20;
/// A larger folder is not new, and is slow to list.
const NEW_FOLDER_BYTES: u64 = 64 << 10;

/// Adds the action and the path to an I/O error.
pub trait At<T> {
    /// `action` is a verb, as in "cannot read".
    fn at(self, action: &'static str, path: &Utf8Path) -> Result<T, Error>;

    /// The same, but a missing file is `None`.
    fn if_present(self, action: &'static str, path: &Utf8Path) -> Result<Option<T>, Error>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, action: &'static str, path: &Utf8Path) -> Result<T, Error> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source })
    }

    fn if_present(self, action: &'static str, path: &Utf8Path) -> Result<Option<T>, Error> {
        match self {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some).at(action, path),
        }
    }
}

/// Whether a write must survive a power cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// The file is the only copy of what it holds.
    Synced,
    /// The file can be made again from the log.
    Rebuildable,
}

/// Creates a folder and its parents, for the owner only.
pub fn create_folder(path: &Utf8Path, durability: Durability) -> Result<(), Error> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else { return Ok(()) };
    create_folder(parent, durability)?;
    let builder = &mut DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    match builder.create(path) {
        Err(_) if path.is_dir() => {}
        other => other.at("create", path)?,
    }
    if durability == Durability::Synced { sync_parent(path) } else { Ok(()) }
}

/// Opens a file, creating it and its folder for the owner only if they are missing.
pub fn create(path: &Utf8Path, options: &mut OpenOptions, durability: Durability) -> Result<File, Error> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    match (options.create(true).open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            create_folder(folder, durability)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
    .at("open", path)
}

/// Opens a file that can be rebuilt, to read, write or lock, creating it empty if it is missing.
pub fn touch(path: &Utf8Path) -> Result<File, Error> {
    create(path, OpenOptions::new().read(true).write(true), Durability::Rebuildable)
}

/// Replaces a file in one step.
pub fn replace(path: &Utf8Path, contents: &[u8], durability: Durability) -> Result<(), Error> {
    replace_with(path, durability, |file| file.write_all(contents).at("write", path))
}

/// Replaces a file in one step with a value's JSON.
pub fn write_json(path: &Utf8Path, value: &impl serde::Serialize, durability: Durability) -> Result<(), Error> {
    replace(path, &serde_json::to_vec(value).map_err(io::Error::from).at("write", path)?, durability)
}

/// Replaces a file in one step with what `write` writes.
pub fn replace_with(
    path: &Utf8Path,
    durability: Durability,
    write: impl FnOnce(&mut File) -> Result<(), Error>,
) -> Result<(), Error> {
    let temporary = temporary(path);
    let mut file = create(&temporary, OpenOptions::new().write(true).truncate(true), durability)?;
    let synced = durability == Durability::Synced;
    let written = write(&mut file).and_then(|()| if synced { file.sync_data().at("sync", path) } else { Ok(()) });
    drop(file);
    if let Err(error) = written.and_then(|()| rename(&temporary, path).at("replace", path)) {
        let _ = fs::remove_file(&temporary);
        return Err(error);
    }
    if synced { sync_parent(path) } else { Ok(()) }
}

/// One fixed name for each file, so that the next write clears away what a killed one left.
pub fn temporary(path: &Utf8Path) -> Utf8PathBuf {
    path.with_file_name(format!(".{}.tmp", path.file_name().unwrap_or_default()))
}

/// Makes a file's name durable.
pub fn sync_parent(path: &Utf8Path) -> Result<(), Error> {
    // Windows cannot open a folder this way, and NTFS journals names by itself.
    let Some(folder) = path.parent().filter(|folder| cfg!(unix) && !folder.as_str().is_empty()) else { return Ok(()) };
    let size = File::open(folder).and_then(|it| it.sync_all().and_then(|()| it.metadata())).at("sync", folder)?.len();
    // A folder that holds nothing else may be new, and its maker killed before syncing it. The one above may not be ours.
    if size <= NEW_FOLDER_BYTES && fs::read_dir(folder).is_ok_and(|mut entries| entries.nth(1).is_none()) {
        let _ = sync_parent(folder);
    }
    Ok(())
}

/// Makes durable all that was renamed or removed in a folder and below it, outside hidden folders.
pub fn sync_folders(folder: &Utf8Path) -> Result<(), Error> {
    // Nothing was changed in a folder that cannot be listed.
    let Some(entries) = folder.read_dir_utf8().ok().filter(|_| cfg!(unix)) else { return Ok(()) };
    for entry in entries.flatten().filter(|entry| !entry.file_name().starts_with('.')) {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            sync_folders(entry.path())?;
        }
    }
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Some network and cloud drives cannot sync a folder.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        synced => synced.if_present("sync", folder).map(drop),
    }
}

/// A file's bytes, or `None` if it is missing.
pub fn read(path: &Utf8Path) -> Result<Option<Vec<u8>>, Error> {
    read_at_most(path, u64::MAX)
}

/// The same, but a file of more than `limit` bytes is refused.
pub fn read_at_most(path: &Utf8Path, limit: u64) -> Result<Option<Vec<u8>>, Error> {
    let read = || {
        let mut bytes = Vec::with_capacity(plain(path)?.len().min(READ_AHEAD_BYTES) as usize);
        match File::open(path)?.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 > limit {
            true => Err(io::Error::other(format!("it is larger than {} KiB", limit >> 10))),
            false => Ok(bytes),
        }
    };
    read().if_present("read", path)
}

/// The text of a file of at most `limit` bytes, or `None` if it is missing. Invalid bytes become U+FFFD.
pub fn read_text(path: &Utf8Path, limit: u64) -> Result<Option<String>, Error> {
    Ok(read_at_most(path, limit)?.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

/// A file's metadata, unless it is a pipe or a device, which might never open or never end.
pub fn plain(path: &Utf8Path) -> io::Result<fs::Metadata> {
    let metadata = path.metadata()?;
    // A folder is left for the system to refuse, in its own words.
    if metadata.is_file() || metadata.is_dir() {
        Ok(metadata)
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

/// Removes a file if it is there.
pub fn remove(path: &Utf8Path) -> Result<(), Error> {
    when_free(|| fs::remove_file(path)).if_present("remove", path).map(drop)
}

/// Removes a folder and all that is in it, if it is there.
pub fn remove_folder(path: &Utf8Path) -> Result<(), Error> {
    when_free(|| fs::remove_dir_all(path)).if_present("remove", path).map(drop)
}

/// Renames a file or a folder. Like a removal, it waits a while on Windows for one that is in use.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    when_free(|| fs::rename(&from, &to))
}

/// The names in a folder, sorted, without hidden ones. A missing folder is empty.
pub fn names(folder: &Utf8Path) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).if_present("list", folder)?.into_iter().flatten() {
        names.extend(entry.at("list", folder)?.file_name().into_string().ok().filter(|name| !name.starts_with('.')));
    }
    names.sort_unstable();
    Ok(names)
}

/// Every file below a folder, sorted, without hidden ones. Links to folders are not followed.
pub fn walk(folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>, Error> {
    let (mut entries, mut found) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(folder).if_present("list", folder)?.into_iter().flatten() {
        let entry = entry.at("list", folder)?;
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'));
        entries.extend(name.map(|name| (name, entry.file_type())));
    }
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    for (name, kind) in entries {
        let path = folder.join(name);
        match kind.if_present("read", &path)? {
            Some(kind) if kind.is_dir() => found.extend(walk(&path)?),
            Some(kind) if kind.is_file() || path.is_file() => found.push(path),
            _ => {}
        }
    }
    Ok(found)
}

/// Tells one state of a file from any other, and from any other file. A rename keeps it.
pub fn version(path: &Utf8Path) -> Option<String> {
    let file = path.metadata().ok()?;
    #[cfg(unix)]
    let id = std::os::unix::fs::MetadataExt::ino(&file);
    #[cfg(not(unix))]
    let id = file.created().ok();
    Some(format!("{id:?} {} {:?}", file.len(), file.modified().ok()?))
}

/// A file's length; 0 if it is missing.
pub fn len(path: &Utf8Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

/// Whether a text file is missing, empty or ends in zeros, as one that was not synced may after a power cut.
pub fn is_lost(path: &Utf8Path) -> bool {
    let mut end = [0; 2];
    let read =
        File::open(path).and_then(|mut file| file.seek(SeekFrom::End(-2)).and_then(|_| file.read_exact(&mut end)));
    read.is_err() || end == [0; 2]
}

/// When a file was last written.
pub fn modified(path: &Utf8Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// When a file was last written, moved or copied in. Unlike [`modified`], `cp -a` cannot backdate it.
pub fn changed(metadata: &fs::Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;

        let since = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
        SystemTime::UNIX_EPOCH.checked_add(since)
    }
    #[cfg(not(unix))]
    metadata.modified().ok().max(metadata.created().ok())
}

/// How long ago a file was last written. A time in the future, after the clock jumped back, counts by its distance.
pub fn age(path: &Utf8Path) -> Option<Duration> {
    modified(path).map(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()))
}

/// Whether a file was last written before the machine started. What was not synced by then may be lost.
pub fn predates_restart(path: &Utf8Path) -> bool {
    age(path).is_some_and(|age| age.as_millis() as i64 > crate::uptime::millis())
}

/// Whether Windows keeps this name, in any case and with any extension, for a device.
pub fn is_device_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    matches!(
        stem.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    )
}
