//! Tells hooktrail's part of a generated file from a person's.

use envelope::Key;

const OPENING: &str = "<!-- hooktrail ";
const MY_NOTES: &str = "## My notes";

/// A generated file as found on disk.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Found {
    /// What the file was generated from, unless its trailer is gone or a person renamed or copied it.
    pub owner: Option<String>,
    /// What a person added in the places that are theirs.
    pub theirs: String,
    /// Whether the rest differs from what was generated.
    pub edited: bool,
    /// The rest.
    pub body: String,
}

pub(crate) fn compose(name: &str, owner: &str, body: impl Into<String>, theirs: &str) -> String {
    let gap = if theirs.is_empty() { "" } else { "\n" };
    let advice = format!("Generated; add a \"{MY_NOTES}\" section for text of your own.");
    let body = body.into();
    let rest = format!("\n{OPENING}{owner} {}{}: {advice} -->\n{gap}{theirs}", checksum(&body), name_tag(name));
    body + &rest
}

/// Whether a file is just as it was generated. For a long one this is much quicker than [`examine`].
pub(crate) fn is_untouched(text: &str) -> bool {
    let sum = |line| Some(str::strip_prefix(line, OPENING)?.split_once(':')?.0.split_once(' ')?.1);
    let last_line = text.strip_suffix(" -->\n").and_then(|text| text.rsplit_once('\n'));
    last_line.is_some_and(|(body, line)| sum(line).is_some_and(|sum| sum.starts_with(&checksum(body))))
}

pub(crate) fn examine(name: &str, text: &str) -> Found {
    let text = text.replace("\r\n", "\n");
    let (mut body, mut theirs) = (String::with_capacity(text.len()), String::new());
    let (mut trailer, mut fence, mut in_my_notes) = (None, None, false);
    for line in text.split_inclusive('\n') {
        // Captured text, which may hold either marker, starts a line only inside a fence.
        if trailer.is_none() && !is_fenced(&mut fence, line) {
            trailer = line.strip_prefix(OPENING).and_then(|rest| rest.split_once(':')?.0.split_once(' '));
            if trailer.is_some() {
                continue;
            }
            if line.starts_with("## ") {
                in_my_notes = line.trim_end().eq_ignore_ascii_case(MY_NOTES);
            }
        }
        if in_my_notes || trailer.is_some() { &mut theirs } else { &mut body }.push_str(line);
    }
    let theirs = theirs.trim_matches('\n');
    Found {
        owner: trailer.filter(|(_, sum)| sum.ends_with(&name_tag(name))).map(|(owner, _)| owner.to_owned()),
        theirs: if theirs.trim().is_empty() { String::new() } else { format!("{theirs}\n") },
        // A power cut can leave an empty or zeroed file, which is nobody's edit.
        edited: trailer
            .map_or(!body.trim_matches(['\0', '\n']).is_empty(), |(_, sum)| !sum.starts_with(&checksum(&body))),
        body,
    }
}

/// The person's part of a generated file, without its heading.
pub(crate) fn my_notes(text: &str) -> String {
    let is_heading = |line: &str| line.trim_end().eq_ignore_ascii_case(MY_NOTES);
    // Most files have none, and need no checksum to show it.
    if text.lines().next_back().is_some_and(|last| last.starts_with(OPENING)) && !text.lines().any(is_heading) {
        return String::new();
    }
    let theirs = examine("", text).theirs;
    String::from_iter(theirs.split_inclusive('\n').filter(|line| !is_heading(line))).trim().to_owned()
}

fn name_tag(name: &str) -> String {
    format!("{:.4}", Key::of([name]))
}

/// Blank lines and trailing spaces are left out, since editors change them unasked.
fn checksum(body: &str) -> String {
    Key::of(body.lines().map(str::trim_end).filter(|line| !line.is_empty())).citation()
}

/// Follows code fences from line to line; `open` holds the length of the one that is open.
fn is_fenced(open: &mut Option<usize>, line: &str) -> bool {
    let ticks = line.bytes().take_while(|&byte| byte == b'`').count();
    let rest = &line[ticks..];
    match *open {
        Some(length) if ticks >= length && rest.trim().is_empty() => *open = None,
        None if ticks >= 3 && !rest.contains('`') => *open = Some(ticks),
        Some(_) => {}
        None => return false,
    }
    true
}
