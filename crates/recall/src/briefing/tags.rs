//! Tells the tags that a model obeys from the angle brackets of code, which must reach it as written.

use adapters::BRIEFING_TAG;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// How many characters after a bracket are read, not counting padding.
const REACH: usize = 80;
const OPENERS: &str = "<＜﹤‹〈\u{2329}⟨˂ᐸ❮❬❰«《⧼≺";
const CLOSERS: [char; 12] = ['>', '›', '〉', '⟩', '˃', 'ᐳ', '❯', '❭', '❱', '⧽', '≻', '|'];
const SLASHES: [char; 5] = ['/', '∕', '⁄', '⧸', '╱'];
/// Names that are a speaker or a control token in any case.
const SPEAKERS: &str = "system sys assistant human developer instructions";
/// The same, but with a capital they are ordinary types and components.
const PARTS: &str = "user tool tools model think thinking invoke s bos eos eot goal skill";
/// Harnesses name their tags in several words, and keep inventing more. These are the first and last words.
const FIRST_WORDS: &str = "system antml assistant developer human ide im command bash tool function start end local";
const LAST_WORDS: &str = "reminder reminders instruction instructions notification context message prompt turn call calls \
                          result results response output command snapshot mode hook query request aborted delegation \
                          memories info rules";

/// Whether `text[at..]` starts with hooktrail's own tag, a harness's, or a model's control token, in any spelling.
pub(super) fn is_reserved(text: &str, at: usize) -> bool {
    let mut chars = text[at..].chars();
    if !chars.next().is_some_and(|first| OPENERS.contains(first)) {
        return false;
    }
    let rest = plain(chars.as_str());
    let inner = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\\' || SLASHES.contains(&c));
    let is_closing = rest[..rest.len() - inner.len()].contains(SLASHES);
    let after = inner.trim_start_matches(|c: char| c.is_alphanumeric() || "-_:▁‐–—−".contains(c));
    let name = &inner[..inner.len() - after.len()];
    let is_token =
        rest.strip_prefix('|').is_some_and(|token| token.starts_with(|c: char| c.is_alphabetic() || c == '_'))
            || !name.is_empty() && after.starts_with("|>");
    // What follows a line of captured text is not known, and may close the tag.
    let attribute =
        after.strip_prefix(' ').map(|rest| rest.trim_start_matches(|c: char| c.is_alphanumeric() || "-_".contains(c)));
    let is_closed = after.trim_start_matches([' ', '/']).starts_with(CLOSERS);
    let is_tag = is_closing
        || is_closed
        || !rest.starts_with(' ')
            && (after.is_empty() || after.starts_with('\n') || attribute.is_some_and(|it| it.starts_with('=')));
    let is_type_argument = !is_closing && text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
    // Letters of other alphabets can stand in for any name.
    let is_disguised = (is_closing || is_closed)
        && name
            .contains(|c: char| matches!(c, '\u{80}'..'\u{1100}' | '\u{1200}'..'\u{2e80}' | '\u{a4d0}'..='\u{abff}'));
    is_token || is_own(inner) || is_disguised || is_tag && is_harness_name(name, is_type_argument)
}

/// The start of `text` in its plainest characters, with one for each run of white space.
fn plain(text: &str) -> String {
    let mut was_blank = false;
    let shown = text
        .nfkd()
        .filter(|&c| !is_combining_mark(c) && !matches!(c, '\u{200c}' | '\u{200d}' | '\u{1160}' | '\u{180e}'));
    let once = shown.filter(|c| !(std::mem::replace(&mut was_blank, c.is_whitespace()) && c.is_whitespace()));
    once.map(|c| if c.is_whitespace() && c != '\n' { ' ' } else { c }).take(REACH).collect()
}

fn is_own(text: &str) -> bool {
    let letters = |text: &str| -> Vec<char> {
        let letters = text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
        letters
            .map(|c| {
                if c == '0' {
                    'o'
                } else if "1l".contains(c) {
                    'i'
                } else {
                    c
                }
            })
            .collect()
    };
    let (own, found) = (letters(BRIEFING_TAG), letters(text));
    let same = own.iter().zip(&found).filter(|(own, found)| own == found).count();
    text.starts_with(char::is_alphanumeric) && same * 4 >= own.len() * 3
}

fn is_harness_name(name: &str, is_type_argument: bool) -> bool {
    let has = |list: &str, word: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(word));
    let is_capitalised = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    match name.split(['-', '_', ':']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
        _ if name.contains("::") => false,
        [] => false,
        [word] if word.eq_ignore_ascii_case("systemreminder") => true,
        [word] if has(SPEAKERS, word) => !(is_capitalised && is_type_argument),
        [word] => has(PARTS, word) && !word.starts_with(char::is_uppercase) && !(is_type_argument && word.len() == 1),
        [first, .., last] => has(FIRST_WORDS, first) || has(LAST_WORDS, last),
    }
}
