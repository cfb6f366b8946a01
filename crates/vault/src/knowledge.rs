//! The memories: Markdown files under `knowledge`, which are the user's. Whatever is on disk is the truth.

use std::fs::{File, Metadata};
use std::io::Read;
use std::time::SystemTime;

use camino::Utf8Path;
use envelope::Key;
use inbox::Error;
use inbox::files::{self, At};
use jiff::civil::Date;

use crate::Vault;
use crate::front_matter::FrontMatter;

const KNOWLEDGE: &str = "knowledge";
/// Lists the memories beside it, and is none itself.
const INDEX: &str = "index.md";
/// How much of a file is read.
const MAX_BYTES: u64 = 256 << 10;
const MAX_DEPTH: usize = 16;

/// Something that a person accepted or wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    /// The `id` of its front matter, or else twelve digits made from its path.
    pub id: String,
    /// Its project, or `None` if it is for all.
    pub project: Option<String>,
    /// Its file, relative to the vault.
    pub file: String,
    /// The `title` of its front matter, or else its opening heading, or else its file's name.
    pub title: String,
    /// Its Markdown, without front matter or a heading that only gives the title.
    pub body: String,
    /// The day on which its front matter says that it last changed, or else was made.
    pub updated: Option<Date>,
    /// When its file was last written.
    pub modified: SystemTime,
}

/// A memory's file, with what tells that it has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryFile {
    /// Its path, relative to the vault.
    pub file: String,
    /// Its length in bytes.
    pub size: u64,
    /// When it was last written.
    pub modified: SystemTime,
}

impl Vault {
    /// The memories of one project and those for all projects, or else every memory, in the order of their paths.
    /// A file that cannot be read is passed over.
    pub fn memories(&self, project: Option<&str>) -> Result<Vec<Memory>, Error> {
        Ok(self.memory_files(project)?.iter().filter_map(|found| self.memory(&found.file).ok()?).collect())
    }

    /// The files of [`memories`](Self::memories), none of which is opened.
    pub fn memory_files(&self, project: Option<&str>) -> Result<Vec<MemoryFile>, Error> {
        let projects = project.map_or_else(|| files::names(self.root()), |project| Ok(vec![project.to_owned()]))?;
        let own = projects.iter().filter(|name| is_plain(name) && *name != KNOWLEDGE);
        let mut found = Vec::new();
        for folder in own.map(|project| format!("{project}/{KNOWLEDGE}")).chain([KNOWLEDGE.to_owned()]) {
            if self.inside(&folder).is_some_and(|kind| kind.is_dir()) {
                self.list(&folder, MAX_DEPTH, &mut found);
            }
        }
        found.sort_unstable_by(|a, b| a.file.cmp(&b.file));
        Ok(found)
    }

    /// The memory in `file`, or `None` if there is none. Any text is safe as `file`: nothing else is ever read.
    pub fn memory(&self, file: &str) -> Result<Option<Memory>, Error> {
        let parts: Vec<&str> = file.split('/').collect();
        let project = match parts[..] {
            _ if !parts.iter().all(|part| is_plain(part)) || !is_memory(file) => return Ok(None),
            [KNOWLEDGE, _, ..] => None,
            [project, KNOWLEDGE, _, ..] => Some(project.to_owned()),
            _ => return Ok(None),
        };
        let Some(metadata) = self.inside(file).filter(Metadata::is_file) else { return Ok(None) };
        let (path, mut bytes) = (self.root().join(file), Vec::new());
        let read = File::open(&path).and_then(|opened| opened.take(MAX_BYTES).read_to_end(&mut bytes));
        if read.if_present("read", &path)?.is_none() {
            return Ok(None);
        }
        let mut text = decode(&bytes).replace("\r\n", "\n");
        if metadata.len() > MAX_BYTES {
            // Half a word may be half a secret, which no rule would know.
            text.truncate(text.rfind(char::is_whitespace).unwrap_or(text.len()));
        }
        let (front, body) = FrontMatter::split(&text);
        let (heading, rest) = opening_heading(body).unzip();
        let stem = || path.file_stem().unwrap_or_default().replace(['-', '_'], " ");
        let title = front.get("title").or(heading.map(str::to_owned)).unwrap_or_else(stem);
        let date = |key: &&str| front.get(key)?.get(..10)?.parse().ok();
        Ok(Some(Memory {
            id: front.get("id").unwrap_or_else(|| Key::of([file]).citation()),
            project,
            file: file.to_owned(),
            body: rest.filter(|_| heading == Some(&title)).unwrap_or(body).trim_matches('\n').trim_end().to_owned(),
            title,
            updated: ["updated", "modified", "created", "date"].iter().find_map(date),
            modified: modified(&metadata),
        }))
    }

    /// Links to folders are not followed, and a folder that cannot be listed is passed over.
    fn list(&self, folder: &str, depth: usize, found: &mut Vec<MemoryFile>) {
        let entries = self.root().join(folder).read_dir_utf8().into_iter().flatten().flatten();
        for entry in entries.filter(|entry| is_plain(entry.file_name())) {
            let (file, Ok(own)) = (format!("{folder}/{}", entry.file_name()), entry.metadata()) else { continue };
            if own.is_dir() && depth > 0 {
                self.list(&file, depth - 1, found);
            } else if is_memory(&file) {
                let metadata = if own.is_symlink() { self.inside(&file) } else { Some(own) }.filter(Metadata::is_file);
                found.extend(metadata.map(|is| MemoryFile { file, size: is.len(), modified: modified(&is) }));
            }
        }
    }

    /// What is at `path`, unless it is missing or a link leads it out of the vault.
    fn inside(&self, path: &str) -> Option<Metadata> {
        let path = self.root().join(path);
        let metadata = path.metadata().ok()?;
        path.canonicalize().ok()?.starts_with(self.root().canonicalize().ok()?).then_some(metadata)
    }
}

/// Whether `name` is one component of a path, and not a hidden one.
fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(std::path::is_separator)
}

fn is_memory(file: &str) -> bool {
    let file = Utf8Path::new(file);
    let is = |part: Option<&str>, wanted| part.is_some_and(|part| part.eq_ignore_ascii_case(wanted));
    (is(file.extension(), "md") || is(file.extension(), "markdown")) && !is(file.file_name(), INDEX)
}

fn modified(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}

/// UTF-8, or the UTF-16 that Windows tools save, without its byte order mark.
fn decode(bytes: &[u8]) -> String {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

/// The `# ` heading that `body` opens with, and what follows it.
fn opening_heading(body: &str) -> Option<(&str, &str)> {
    let text = body.trim_start().strip_prefix("# ")?;
    let (heading, rest) = text.split_once('\n').unwrap_or((text, ""));
    Some((heading.trim(), rest)).filter(|(heading, _)| !heading.is_empty())
}
