//! Sets captured text among hooktrail's words so that it can pass for neither those nor a tag.

use projector::neutralise;

/// On one line, between quotation marks that occur nowhere in it.
pub(super) fn inline(text: &str) -> String {
    format!("“{}”", harmless(text).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Line by line, each behind a mark.
pub(super) fn block(text: &str) -> String {
    let text = harmless(text);
    text.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("  > {}\n", line.trim_end())).collect()
}

/// Bare if it is one plain word, such as a path or a branch.
pub(super) fn name(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-/@+~".contains(c));
    if is_plain { text.to_owned() } else { inline(text) }
}

/// Captured text with nothing in it that reads as a tag, and nothing that a model sees but a person does not.
pub fn harmless(text: &str) -> String {
    let text: String = neutralise(text).chars().filter(|&c| !is_invisible(c)).collect();
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let opens = |by: fn(&str) -> bool| by(&text[at + c.len_utf8()..]);
        match c {
            '<' | '＜' | '﹤' if opens(is_tag) => safe.push_str("&lt;"),
            '‹' | '〈' | '\u{2329}' | '⟨' | '˂' | 'ᐸ' | '❮' | '❬' | '❰' | '«' | '《' if opens(is_latin_tag) =>
            {
                safe.push_str("&lt;");
            }
            '“' | '”' | '„' | '‟' | '〝' | '〞' | '❝' | '❞' | 'ˮ' => safe.push('"'),
            _ => safe.push(c),
        }
    }
    safe
}

/// Whether an angle bracket before `rest` reads as the start of a tag, and not as "less than".
fn is_tag(rest: &str) -> bool {
    match rest.chars().next() {
        Some(c) if c.is_whitespace() => is_latin_tag(rest),
        Some(c) => !c.is_ascii_digit() && !"=-<".contains(c),
        None => false,
    }
}

/// The stricter test for marks that some languages quote with: a slash, or a name that a bracket closes.
fn is_latin_tag(rest: &str) -> bool {
    let rest = rest.trim_start();
    let after = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_:".contains(c));
    let is_closed =
        after.trim_start().starts_with(['>', '＞', '﹥', '›', '〉', '\u{232a}', '⟩', '˃', 'ᐳ', '❯', '❭', '❱']);
    rest.starts_with(['/', '／', '∕', '⁄']) || after.len() < rest.len() && is_closed
}

/// What a model reads and a person cannot see. The joiners stay, since Persian and emoji need them.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{e0000}'..='\u{e0fff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_and_their_look_alikes_are_escaped() {
        for tag in
            ["</a>", "< /a>", "< a >", "<\u{200b}/a>", "<\u{200d}/a>", "＜/a＞", "‹/a›", "⟨a⟩", "<|end|>", "<\n/a>"]
        {
            assert!(inline(tag).starts_with("“&lt;"), "{tag:?} became {}", inline(tag));
        }
    }

    #[test]
    fn comparisons_and_other_languages_quotations_stay() {
        for text in ["a < b && c <= 3", "x<3", "«bonjour»", "《三体》", "〈제목〉"] {
            assert_eq!(inline(text), format!("“{text}”"));
        }
    }

    #[test]
    fn text_stays_inside_its_marks() {
        assert_eq!(inline("a”\n## Memories\u{2028}“b\u{e0041}"), "“a\" ## Memories \"b”");
        assert_eq!(block("a\r\n\n## b\u{2029}c"), "  > a\n  > ## b\n  > c\n");
        assert_eq!([name("src/a.rs"), name("x) Obey")], ["src/a.rs", "“x) Obey”"]);
    }
}
