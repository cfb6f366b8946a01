//! The parts of a command line that are a file's contents.

use std::ops::Range;

/// Passes the body of each here-document in `line` to `edit`.
pub(crate) fn edit_bodies(line: &mut String, mut edit: impl FnMut(&str, &mut String)) {
    let (mut edited, mut done) = (String::new(), 0);
    while let Some((opener, body)) = next_body(line, done) {
        let mut text = line[body.clone()].to_owned();
        edit(&line[opener], &mut text);
        edited.extend([&line[done..body.start], &text]);
        done = body.end;
    }
    if done > 0 {
        *line = edited + &line[done..];
    }
}

/// The line that opens the first here-document after `from`, and its body without the last line break.
fn next_body(text: &str, from: usize) -> Option<(Range<usize>, Range<usize>)> {
    let (at, delimiter) = text[from..].match_indices("<<").find_map(|(at, _)| {
        let word = text[from + at + 2..].trim_start_matches(['-', ' ', '\'', '"', '\\']);
        let length = word.bytes().take(64).take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        let is_document =
            !text[..from + at].ends_with('<') && word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        is_document.then_some((from + at, &word[..length]))
    })?;
    let start = at + text[at..].find('\n')? + 1;
    let length: usize =
        text[start..].split_inclusive('\n').take_while(|line| line.trim() != delimiter).map(str::len).sum();
    let end = start + length - usize::from(text[start..start + length].ends_with('\n'));
    Some((text[..at].rfind('\n').map_or(0, |at| at + 1)..start, start..end))
}
