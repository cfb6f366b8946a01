//! Paths as text, since an event may come from another system than the one that reads it.

/// `path`, taken from `base` if it is relative, with forward slashes and no `.` or `..`.
pub fn resolve(base: Option<&str>, path: &str) -> String {
    let mut whole = match base {
        Some(base) if !is_absolute(path) => format!("{base}/{path}"),
        _ => path.into(),
    };
    // Elsewhere than on Windows, a backslash may be part of a name.
    if !whole.starts_with('/') {
        whole = whole.strip_prefix(r"\\?\").unwrap_or(&whole).replace('\\', "/");
    }
    let slashes = whole.bytes().take(2).take_while(|&byte| byte == b'/').count();
    let (root, rest) = whole.split_at(if has_drive(&whole) { 3 } else { slashes });
    let mut parts = Vec::new();
    for part in rest.split('/') {
        match part {
            "" | "." => {}
            ".." if !root.is_empty() || parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    format!("{root}{}", parts.join("/"))
}

/// What is left of `path` below `folder`. Both are resolved.
pub(crate) fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let folder = folder.trim_end_matches('/');
    let (start, rest) = path.split_at_checked(folder.len())?;
    let same = start == folder || (has_drive(path) && start.eq_ignore_ascii_case(folder));
    rest.strip_prefix('/').filter(|_| same)
}

/// A resolved path and each folder above it, apart from the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0).filter(|above| !above.is_empty()))
}

/// The last part of a path or a remote.
pub fn name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The name of the repository that a folder such as `shop`, `shop.git` or `shop.worktrees` is for.
pub fn repository_name(folder: &str) -> &str {
    let name = name(folder);
    let stem = name.strip_suffix("worktrees").and_then(|rest| rest.strip_suffix(['.', '-', '_']));
    let stem = stem.map(|stem| stem.trim_end_matches('_')).or(name.strip_suffix(".git"));
    stem.filter(|stem| !stem.is_empty()).unwrap_or(name)
}

/// Whether a folder's name says that it holds a work tree for each task.
pub fn holds_work_trees(name: &str) -> bool {
    let word = name.rsplit(['.', '-', '_']).next().unwrap_or(name);
    ["worktrees", "worktree", "workspaces"].iter().any(|known| word.eq_ignore_ascii_case(known))
        && (word.ends_with('s') || name.len() <= word.len() + 1)
}

/// Whether a resolved path is somebody's home, or above the homes.
pub fn is_home(folder: &str) -> bool {
    let mut names = ancestors(folder).map(name).take(2);
    names.any(|name| matches!(name, "Users" | "home")) && ancestors(folder).count() <= 4 || folder == "/root"
}

/// Whether a folder is one in which people keep unrelated things, even if it is a repository too.
pub fn is_shared(folder: &str) -> bool {
    const NAMES: &str = "src code dev git work workspace projects repos repositories tmp var mnt opt private documents \
                         desktop downloads developer github";
    is_home(folder) || NAMES.split(' ').any(|known| name(folder).eq_ignore_ascii_case(known))
}

/// Whether `path` starts at a root, on any system.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || has_drive(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}
