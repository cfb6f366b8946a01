//! Passwords that hold letters outside ASCII, and where they begin and end in a script that has no spaces.

use super::chars::{self, byte};

/// The most letters of such a script that are taken for part of a password, and not for the sentence around it.
const MAX_UNSPACED: usize = 8;
/// "Is", in the languages that join it to the value.
const LINKS: [char; 7] = ['是', '为', '為', 'は', '는', '은', '：'];

fn char_at(text: &[u8], at: usize) -> Option<char> {
    text.get(at..text.len().min(at + 4))?.utf8_chunks().next()?.valid().chars().next()
}

fn char_before(text: &[u8], at: usize) -> Option<char> {
    char_at(text, chars::backward(text, at, 3, |byte| byte & 0xC0 == 0x80).checked_sub(1)?)
}

/// A letter outside ASCII, or a mark on one.
fn is_letter(c: char) -> bool {
    !c.is_ascii()
        && (c.is_alphabetic() || matches!(c, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{963}' | '\u{980}'..='\u{eff}'))
}

/// Korean counts, since it joins particles to a word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..)
}

/// If the wide character at `at` goes on with the value that began at `start`, where to read on.
pub(super) fn skip(text: &[u8], start: usize, at: usize) -> Option<usize> {
    let first = char_at(text, at)?;
    let is_symbol = matches!(first, '€' | '₽' | '№' | '★' | '♥' | '\u{1f300}'..='\u{1faff}') && at > start;
    if is_symbol || is_letter(first) && !is_unspaced(first) {
        return Some(at + first.len_utf8());
    }
    let (mut end, mut count) = (at, 0);
    while let Some(c) = char_at(text, end).filter(|&c| is_letter(c) && count <= 4 * MAX_UNSPACED) {
        (end, count) = (end + c.len_utf8(), count + 1);
    }
    // A sentence goes on in words, and a password in digits.
    let tail = chars::forward(text, end, 32, |byte| byte.is_ascii_graphic() && !chars::is_quote(byte));
    let digits = text[end..tail].iter().filter(|byte| byte.is_ascii_digit()).count();
    let ends_word = !char_at(text, tail).is_some_and(is_letter);
    let has_number = count <= MAX_UNSPACED && (digits >= 3 || digits >= 1 && ends_word);
    let is_all_of_a_setting =
        at == start && chars::before(text, start) == b'=' && byte(text, tail) <= b' ' && count <= MAX_UNSPACED;
    (count > 0 && (has_number || is_all_of_a_setting)).then_some(end)
}

/// Where the word begins whose first ASCII character is at `at`, if it begins with other letters after `limit`.
pub(super) fn word_start(text: &[u8], limit: usize, at: usize) -> Option<usize> {
    let mut start = at;
    while let Some(c) = char_before(text, start).filter(|&c| is_letter(c) && start >= limit + c.len_utf8()) {
        start -= c.len_utf8();
    }
    if start > limit {
        return (start < at).then_some(start);
    }
    char_at(text, start).filter(|c| LINKS.contains(c)).map(|link| start + link.len_utf8()).filter(|start| *start < at)
}

/// Whether a word with letters outside ASCII is unlike those of a sentence. Code and ids have no such letters.
pub(super) fn looks_like_password(word: &[u8]) -> bool {
    let Ok(word) = str::from_utf8(word) else { return false };
    let inner = word.trim_end_matches(['!', '?', '*']);
    let has_inner_capital = inner
        .chars()
        .zip(inner.chars().skip(1))
        .any(|(one, next)| one.is_lowercase() && next.is_uppercase() && (is_letter(one) || is_letter(next)));
    let is_odd = inner.contains(|c: char| c.is_ascii_digit() || "!#$%^&*+@~".contains(c)) || has_inner_capital;
    // `8-значный`, `SHA256-Schlüssel`, `12文字` and a path are not.
    let is_compound = inner.ends_with(char::is_alphabetic)
        && (inner.contains('-')
            || inner.trim_start_matches(|c: char| c.is_ascii_digit()).chars().all(char::is_alphabetic)
                && inner.starts_with(|c: char| c.is_ascii_digit()));
    let length: usize = word.chars().map(|c| if is_unspaced(c) { 2 } else { 1 }).sum();
    length >= 6
        && is_odd
        && !is_compound
        && !word.contains(['/', '=', '(', ' '])
        && !(word.contains('@') && word.contains('.'))
}

/// Whether a word has a letter outside ASCII.
pub(super) fn are_in(word: &[u8]) -> bool {
    !word.is_ascii() && word.utf8_chunks().any(|chunk| chunk.valid().contains(is_letter))
}
