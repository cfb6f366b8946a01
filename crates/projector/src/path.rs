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

/// Whether `path` starts at a root, on any system.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || has_drive(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}
