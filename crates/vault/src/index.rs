//! The generated `index.md` of each knowledge folder.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use inbox::{Error, files};
use projector::internal::inline;
use projector::shorten;

use crate::generated::examine;
use crate::knowledge::{INDEX, KNOWLEDGE, knowledge_folder};
use crate::{Memory, Vault};

const TITLE_CHARS: usize = 120;

impl Vault {
    /// Brings each index up to date with the files beside it, their titles passed through `clean`. One that a person
    /// wrote, or changed outside `## My notes`, is theirs and is left alone.
    pub fn write_indexes(&self, clean: impl Fn(&str) -> String) -> Result<(), Error> {
        let projects = files::names(self.root())?.into_iter().filter(|name| name != KNOWLEDGE);
        for project in projects.map(Some).chain([None]) {
            let folder = knowledge_folder(project.as_deref());
            let file = format!("{folder}/{INDEX}");
            let path = self.root().join(&file);
            if !self.inside(&folder).is_some_and(|kind| kind.is_dir()) || path.is_symlink() || path.is_dir() {
                continue;
            }
            let found = examine(&path, &files::read(&path)?.unwrap_or_default());
            if found.edited || (found.owner.is_none() && !found.theirs.is_empty()) {
                continue;
            }
            let memories = Vec::from_iter(self.files_in(&folder).iter().filter_map(|it| self.read_memory(it).ok()?));
            if memories.is_empty() && found.theirs.is_empty() {
                files::remove(&path)?;
            } else {
                self.write(&file, KNOWLEDGE, render(project.as_deref(), &folder, &memories, &clean))?;
            }
        }
        Ok(())
    }
}

fn render(project: Option<&str>, folder: &str, memories: &[Memory], clean: impl Fn(&str) -> String) -> String {
    let mut shelves = BTreeMap::<&str, String>::new();
    for memory in memories {
        let shelf = memory.file[folder.len() + 1..].split_once('/').map_or("Unshelved", |(shelf, _)| shelf);
        let target = &clean(memory.file.trim_end_matches(".md"));
        let is_linkable = !target.contains(|c: char| c.is_control() || "[]|#^".contains(c));
        let link = if is_linkable { format!("[[{target}]]") } else { inline(target) };
        let title = inline(&shorten(&clean(&memory.title), TITLE_CHARS));
        let _ = writeln!(shelves.entry(shelf).or_default(), "- {link}: {title}");
    }
    let heading = format!("# Memories of {}\n", project.map_or_else(|| "all projects".into(), inline));
    shelves.into_iter().fold(heading, |page, (shelf, lines)| format!("{page}\n### {}\n\n{lines}", inline(shelf)))
}
