//! Paths as text, since an event from Windows may be redacted on any system.

pub(crate) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\', '~']) || path.get(1..2) == Some(":")
}

/// The components of a path in either system's spelling, with `.` and `..` worked out.
pub(crate) fn parts(path: &str) -> Vec<&str> {
    let mut parts = Vec::with_capacity(16);
    let mut start = 0;
    for part in path.as_bytes().split(|byte| matches!(byte, b'/' | b'\\')) {
        match part {
            [] | [b'.'] => {}
            [b'.', b'.'] => drop(parts.pop()),
            _ => parts.push(&path[start..start + part.len()]),
        }
        start += part.len() + 1;
    }
    parts
}
