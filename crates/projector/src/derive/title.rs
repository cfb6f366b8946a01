//! Names a session, or a turn, after what was asked.

use crate::Session;
use crate::text::{count, head, list, shorten};

const TITLE_CHARS: usize = 70;
const LINES_READ: usize = 200;
const LINE_CHARS: usize = 600;
/// A sentence with fewer bytes says too little alone.
const SHORT_SENTENCE: usize = 16;

/// Words that steer a conversation without saying what it is about.
const SMALL_TALK: &[&str] = &[
    "yes",
    "y",
    "yeah",
    "yep",
    "no",
    "n",
    "ok",
    "okay",
    "sure",
    "continue",
    "go",
    "on",
    "ahead",
    "proceed",
    "do",
    "it",
    "please",
    "thanks",
    "thank",
    "you",
    "hi",
    "hello",
    "hey",
    "there",
    "next",
    "again",
    "try",
    "retry",
    "keep",
    "going",
    "good",
    "great",
    "morning",
    "that",
    "this",
    "sounds",
    "looks",
    "lgtm",
    "done",
    "resume",
    "네",
    "응",
    "계속",
    "계속해",
    "안녕",
    "안녕하세요",
    "좋아",
];
/// How lines start that were pasted, not typed.
const PASTED: [&str; 12] =
    ["<", "{", "}", "$ ", ">", "|", "at ", "File \"", "Traceback", "[Pasted", "[Image", "diff --git"];
const ABBREVIATIONS: [&str; 4] = ["e.g.", "i.e.", "vs.", "etc."];

pub(crate) fn title(session: &Session) -> String {
    let prompts = || session.prompts().filter(|prompt| !prompt.reverted).chain(session.prompts());
    let asked = prompts().find(|prompt| is_substantial(&prompt.text)).and_then(|prompt| gist(&prompt.text));
    let committed = || session.commits().map(|commit| shorten(&commit.subject, TITLE_CHARS)).find(|s| !s.is_empty());
    let changed = || {
        let files = session.files_changed();
        let names = files.iter().take(2).map(|file| file.rsplit('/').next().unwrap_or(file).into());
        (!files.is_empty()).then(|| shorten(&format!("Changes to {}", list(names, files.len())), TITLE_CHARS))
    };
    let said = || prompts().find_map(|prompt| gist(&prompt.text)).or_else(|| gist(session.final_answer()?));
    asked.or_else(committed).or_else(changed).or_else(said).unwrap_or_else(|| {
        let what = match (session.prompts().count(), session.calls().count()) {
            (0, 0) => "Session".into(),
            (prompts, 0) => count(prompts, "request"),
            (_, calls) => count(calls, "tool call"),
        };
        shorten(&format!("{what} in {}", session.place.name), TITLE_CHARS)
    })
}

/// Whether a prompt says what the work is.
pub fn is_substantial(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_command = first.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.']));
    !is_command && typed_lines(text, LINE_CHARS).any(|line| !is_small_talk(&line))
}

/// The first sentence that says something, as a heading.
pub(crate) fn gist(text: &str) -> Option<String> {
    let Some(line) = typed_lines(text, LINE_CHARS).find(|line| !is_small_talk(line)) else {
        return Some(shorten(&without_markers(head(text, LINE_CHARS)), TITLE_CHARS)).filter(|line| !line.is_empty());
    };
    let mut start = 0;
    let mut end = line.len();
    for (at, stop) in line.match_indices(['.', '?', '!', '。', '？', '！']) {
        let after = at + stop.len();
        let sentence = &line[start..after];
        if (stop.is_ascii() && !line[after..].starts_with(' ')) || ABBREVIATIONS.iter().any(|s| sentence.ends_with(s)) {
            continue;
        }
        if is_small_talk(sentence) {
            start = after;
        } else if sentence.len() >= SHORT_SENTENCE {
            end = after;
            break;
        }
    }
    Some(shorten(line[start..end].trim_end_matches(['.', ':', ',', '。', ' ']), TITLE_CHARS))
}

/// The lines outside code fences and pastes, without list or heading marks.
pub(crate) fn typed_lines(text: &str, line_chars: usize) -> impl Iterator<Item = String> {
    let mut quoted = false;
    let lines = text.lines().take(LINES_READ).filter(move |line| {
        let start = line.trim_start();
        if start.starts_with("```") {
            quoted = !quoted;
            return false;
        }
        quoted |= start.starts_with("<pasted");
        let is_typed = !quoted && !line.starts_with("    ") && !PASTED.iter().any(|mark| start.starts_with(mark));
        quoted &= !line.contains("</pasted");
        is_typed
    });
    lines.map(move |line| {
        let line = line.trim();
        let unmarked = line.trim_start_matches(['#', '-', '*']).strip_prefix(' ').unwrap_or(line);
        without_markers(head(unmarked, line_chars))
    })
}

fn without_markers(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("[REDACTED") {
        kept.push_str(before);
        text = rest.split_once(']').map_or("", |(_, after)| after);
        if !text.trim().is_empty() && !kept.trim().is_empty() {
            kept.push('…');
        }
    }
    kept + text
}

fn is_small_talk(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.all(|word| SMALL_TALK.iter().any(|small| small.eq_ignore_ascii_case(word)))
}
