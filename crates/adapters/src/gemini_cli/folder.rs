//! Finds a session's folder, which its transcript gives only as a hash.

use camino::{Utf8Path, Utf8PathBuf};
use sha2::{Digest, Sha256};

use super::wire::{Input, Line};
use crate::SideFiles;
use crate::json::{first_of, present};

/// How many of a session's calls are searched for a path inside its folder.
const CALLS_TRIED: usize = 64;
const MAX_DEPTH: usize = 32;

pub(super) fn of_header(header: &Line, side: &dyn SideFiles) -> Option<Utf8PathBuf> {
    let marked = side.read(Utf8Path::new("../../.project_root"));
    // A subagent's transcript lies deeper, and lists the workspace's folders itself.
    let named = marked.or_else(|| header.directories.first().map(|folder| folder.to_string()));
    let named = named.and_then(|folder| present(folder.trim()));
    named.or_else(|| by_hash(header)).map(Into::into)
}

/// The first of the folders that a `<session_context>` lists.
pub(super) fn of_context(context: &str) -> Option<Utf8PathBuf> {
    let (_, list) = context.split_once("- **Workspace Directories:**")?;
    present(list.trim_start().strip_prefix("- ")?.lines().next()?.trim()).map(Into::into)
}

/// Early versions left no `.project_root`, but their tools took absolute paths, and one ancestor has the hash.
fn by_hash(session: &Line) -> Option<String> {
    let has_hash = |folder: &&str| {
        let digest = Sha256::digest(folder);
        digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>() == session.project_hash
    };
    session.messages.iter().flat_map(|message| &message.calls).take(CALLS_TRIED).find_map(|call| {
        let input: Input = call.arguments.get();
        let path = first_of([&input.file, &input.folder]);
        let ancestors = path.match_indices(['/', '\\']).map(|(at, _)| &path[..at]);
        ancestors.take(MAX_DEPTH).chain([path]).find(has_hash).map(Into::into)
    })
}
