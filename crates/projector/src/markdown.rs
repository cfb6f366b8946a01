//! Sets captured text in Markdown and YAML so that it stays text, with as few escapes as that takes.
//!
//! Besides CommonMark, Obsidian and Basic Memory give meaning to `[[links]]`, `#tags`, `%%comments%%` and `$maths$`.

use crate::neutralise;
use crate::text::shorten;

const YAML_WORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];

/// Text within one of our own lines. Its code spans are kept.
pub fn inline(text: &str) -> String {
    let text = escape(&one_line(text), false);
    // At the start of a list item, these would open an observation, a quote or a list.
    if text.starts_with(['[', '>']) || text.starts_with("- ") { format!("\\{text}") } else { text }
}

/// Text as a code span, or escaped where a span would not keep it from being read as a tag or a link.
pub(crate) fn code(text: &str) -> String {
    let text = one_line(text);
    if text.is_empty() || !fits_span(&text) {
        return escape(&text, false);
    }
    let ticks = "`".repeat(longest_run(&text) + 1);
    let pad = if text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    [&ticks, pad, &text, pad, &ticks].concat()
}

/// Whether [`code`] shows `text` exactly.
pub(crate) fn fits_span(text: &str) -> bool {
    let is_tag = |word: &str| word.starts_with('#') && word.len() > 1;
    let has_tag = text.contains('#') && text.split_whitespace().any(is_tag);
    !(has_tag || text.contains('\n') || text.contains("[["))
}

/// Text exactly as it is, in a fence that nothing in it can close.
pub(crate) fn fence(text: &str, indent: &str) -> String {
    let text = neutralise(text);
    let ticks = "`".repeat((longest_run(&text) + 1).max(3));
    let mut block = format!("{indent}{ticks}text\n");
    for line in text.trim_matches('\n').split('\n') {
        block.extend([if line.is_empty() { "" } else { indent }, line, "\n"]);
    }
    block + indent + &ticks + "\n"
}

/// What a person typed, letter for letter: as a quote if that needs no escapes, or else in a fence.
pub(crate) fn verbatim(text: &str) -> String {
    let is_plain = |line: &str| !line.starts_with([' ', '\t']) && prose(line, false) == line.trim_end();
    if text.lines().all(is_plain) { quote(text) } else { fence(text, "") }
}

/// An agent's Markdown as a quote. Lists, emphasis and code keep their look; nothing else has any effect.
pub(crate) fn quote(text: &str) -> String {
    let text = neutralise(text);
    let mut blocks = Vec::new();
    let mut lines = text.lines().peekable();
    while lines.peek().is_some() {
        let mut quoted = Vec::new();
        while let Some(line) = lines.next_if(|line| opening_fence(line).is_none()) {
            quoted.push(prose(line, true));
        }
        let quoted = quoted.join("\n");
        let quoted = quoted.trim_matches('\n').lines();
        blocks.push(quoted.map(|line| if line.is_empty() { ">\n".into() } else { format!("> {line}\n") }).collect());
        // Code gets a fence of ours, so that no parser can disagree about where it ends.
        if let Some(opening) = lines.next().and_then(opening_fence) {
            let closes = |line: &str| line.starts_with(opening) && line.chars().all(|c| opening.starts_with(c));
            let code: Vec<&str> = lines.by_ref().take_while(|line| !closes(line.trim())).collect();
            blocks.push(if code.is_empty() { String::new() } else { fence(&code.join("\n"), "") });
        }
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

/// A YAML scalar that reads back as this string.
pub fn yaml(text: &str) -> String {
    let text = one_line(text);
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || " -_./,'?!()…".contains(c))
        && !text.contains("---")
        && !YAML_WORDS.iter().any(|word| word.eq_ignore_ascii_case(&text));
    if is_plain {
        return text;
    }
    // Some readers end the front matter at any `---`.
    let text = text.replace('\\', r"\\").replace('"', "\\\"").replace("---", r"-\x2d-");
    format!("\"{}\"", text.replace(['\u{feff}', '\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

fn one_line(text: &str) -> String {
    shorten(&neutralise(text), usize::MAX)
}

fn longest_run(text: &str) -> usize {
    if text.contains('`') { text.split(|c| c != '`').map(str::len).max().unwrap_or(0) } else { 0 }
}

fn opening_fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let info = line.trim_start_matches(if line.starts_with('`') { '`' } else { '~' });
    Some(&line[..line.len() - info.len()]).filter(|marks| marks.len() >= 3 && !info.contains('`'))
}

/// One line of a quote. Its indentation and list marks stay, and what follows them cannot open a block.
fn prose(line: &str, emphasis: bool) -> String {
    let line = line.trim_end();
    let mut rest = line.trim_start();
    while let Some((_, item)) = rest.split_once([' ', '\t']).filter(|(mark, _)| is_list_mark(mark)) {
        rest = item.trim_start();
    }
    let marks = &line[..line.len() - rest.len()];
    if let Some(heading) = rest.trim_start_matches('#').strip_prefix(' ').filter(|_| emphasis) {
        return format!("{marks}**{}**", escape(heading.trim(), false));
    }
    let text = escape(rest, emphasis);
    let underlines = !text.is_empty() && text.chars().all(|c| c == '-' || c == '=');
    let guard = if underlines || text.starts_with(['[', '>', '#']) { "\\" } else { "" };
    [marks, guard, &text].concat()
}

fn is_list_mark(word: &str) -> bool {
    let number = word.strip_suffix(['.', ')']).filter(|digits| !digits.is_empty());
    matches!(word, "-" | "*" | "+") || number.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Escapes one line, leaving its code spans, and its `emphasis` if that is wanted.
fn escape(line: &str, emphasis: bool) -> String {
    let mut out = String::with_capacity(line.len() + 8);
    let has_maths = line.matches('$').nth(1).is_some();
    let (mut rest, mut before) = (line, ' ');
    while let Some(c) = rest.chars().next() {
        if let Some(span) = (c == '`' && before != '`').then(|| code_span(rest)).flatten() {
            out.push_str(span);
            (rest, before) = (&rest[span.len()..], '`');
            continue;
        }
        rest = &rest[c.len_utf8()..];
        let next = rest.chars().next().unwrap_or(' ');
        let is_active = match c {
            '`' => true,
            '\\' => next.is_ascii_punctuation() || rest.is_empty(),
            '[' => matches!(next, '[' | '^') || matches!(before, '[' | '^'),
            '(' => before == ']',
            '<' => !next.is_whitespace() && next != '=',
            '#' => !before.is_alphanumeric(),
            '&' => next == '#' || rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric()).starts_with(';'),
            '*' => !emphasis && (before != ' ' || next != ' '),
            '_' => !(before.is_alphanumeric() && next.is_alphanumeric()),
            '~' | '%' => next == c || before == c,
            '=' => next == c && rest[1..].starts_with(|c: char| c != ' '),
            '$' => has_maths,
            _ => false,
        };
        if is_active {
            out.push('\\');
        }
        out.push(c);
        before = c;
    }
    out
}

/// The code span that `text` starts with, if every reader would take it for one.
fn code_span(text: &str) -> Option<&str> {
    let ticks = text.len() - text.trim_start_matches('`').len();
    let inner = &text[ticks..ticks + text[ticks..].find('`')?];
    let after = &text[ticks + inner.len()..];
    let is_closed = after.len() - after.trim_start_matches('`').len() == ticks;
    // In a table a bar ends the cell, even inside a span.
    let can_split = inner.contains('|') && inner.contains(['<', '[']);
    (is_closed && ticks < 3 && fits_span(inner) && !can_split).then(|| &text[..inner.len() + 2 * ticks])
}
