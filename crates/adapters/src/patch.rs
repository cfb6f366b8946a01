//! Reads which files an `apply_patch` patch changes, and by how much.

use camino::Utf8PathBuf;
use envelope::{Change, FileChange};

pub(crate) const BEGIN: &str = "*** Begin Patch";

/// The changes of a patch whose relative paths start from `folder`, which may be empty.
pub(crate) fn changes(patch: &str, folder: &str) -> Vec<FileChange> {
    const HEADINGS: [(&str, Change); 3] = [
        ("*** Add File: ", Change::Created),
        ("*** Update File: ", Change::Modified),
        ("*** Delete File: ", Change::Deleted),
    ];
    let mut changes: Vec<FileChange> = Vec::new();
    for line in patch.lines() {
        if let Some((path, change)) = HEADINGS.iter().find_map(|&(start, kind)| Some((line.strip_prefix(start)?, kind)))
        {
            let file = FileChange::new(resolve(folder, path.trim())).with_change(change);
            changes.push(if change == Change::Deleted { file } else { file.with_added(0_u32).with_removed(0_u32) });
        } else if let Some(file) = changes.last_mut() {
            match line.strip_prefix("*** Move to: ") {
                Some(path) => file.moved_to = Some(resolve(folder, path.trim())),
                None => count_line(file, line),
            }
        }
    }
    changes
}

/// Counts one line of a diff as added or removed.
pub(crate) fn count_line(file: &mut FileChange, line: &str) {
    let count = match line.as_bytes().first() {
        Some(b'+') => &mut file.added,
        Some(b'-') => &mut file.removed,
        _ => return,
    };
    *count = Some(count.unwrap_or(0).saturating_add(1));
}

/// Counts the lines that differ between a text and its replacement.
pub(crate) fn count_replacement(file: &mut FileChange, old: &str, new: &str) {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    for (count, lines) in [(&mut file.added, new.len()), (&mut file.removed, old.len())] {
        *count = Some(count.unwrap_or(0).saturating_add((lines - head - tail).try_into().unwrap_or(u32::MAX)));
    }
}

/// Joins by hand, so that a transcript reads the same on every system.
pub(crate) fn resolve(folder: &str, path: &str) -> Utf8PathBuf {
    let is_absolute = path.starts_with(['/', '\\']) || path.as_bytes().get(1) == Some(&b':');
    if is_absolute || matches!(folder, "" | ".") {
        return path.into();
    }
    format!("{}/{path}", folder.trim_end_matches(['/', '\\'])).into()
}
