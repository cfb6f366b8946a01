//! Classes of bytes, bounded steps over text, and the test for random text.

use super::view::{ESCAPED_QUOTE, LITERAL_QUOTE};

/// A set of ASCII characters.
#[derive(Clone, Copy)]
pub(super) struct Alphabet([u64; 2]);

pub(super) const DIGITS: Alphabet = Alphabet([0; 2]).and("0123456789");
pub(super) const HEX: Alphabet = DIGITS.and("abcdefABCDEF");
pub(super) const UPPER: Alphabet = DIGITS.and("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
pub(super) const ALNUM: Alphabet = UPPER.and("abcdefghijklmnopqrstuvwxyz");
pub(super) const WORD: Alphabet = ALNUM.and("_-");
pub(super) const DOTTED: Alphabet = WORD.and(".");
pub(super) const BASE64: Alphabet = ALNUM.and("+/=");
pub(super) const ANY_BASE64: Alphabet = BASE64.and("_-");
pub(super) const BLANK: Alphabet = Alphabet([0; 2]).and(" \t");

impl Alphabet {
    pub(super) const fn and(mut self, more: &str) -> Self {
        let mut at = 0;
        while at < more.len() {
            let byte = more.as_bytes()[at];
            self.0[byte as usize / 64] |= 1 << (byte % 64);
            at += 1;
        }
        self
    }

    pub(super) const fn has(self, byte: u8) -> bool {
        byte < 128 && self.0[byte as usize / 64] >> (byte % 64) & 1 == 1
    }

    pub(super) fn spells(self, text: &[u8]) -> bool {
        text.iter().all(|&byte| self.has(byte))
    }

    /// The end of the run that starts at `at`, reading at most `limit` bytes.
    pub(super) fn end(self, text: &[u8], at: usize, limit: usize) -> usize {
        forward(text, at, limit, |byte| self.has(byte))
    }

    /// The start of the run that ends at `at`, reading at most `limit` bytes.
    pub(super) fn start(self, text: &[u8], at: usize, limit: usize) -> usize {
        backward(text, at, limit, |byte| self.has(byte))
    }
}

pub(super) fn forward(text: &[u8], at: usize, limit: usize, wanted: impl Fn(u8) -> bool) -> usize {
    at + text.get(at..).unwrap_or_default().iter().take(limit).take_while(|&&byte| wanted(byte)).count()
}

pub(super) fn backward(text: &[u8], at: usize, limit: usize, wanted: impl Fn(u8) -> bool) -> usize {
    at - text[..at].iter().rev().take(limit).take_while(|&&byte| wanted(byte)).count()
}

/// The byte at `at`. Past the end there is a line break.
pub(super) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(b'\n')
}

/// The byte before `at`. Before the start there is a line break.
pub(super) fn before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

/// Steps over the spaces and tabs that may align a column.
pub(super) fn skip_blanks(text: &[u8], at: usize) -> usize {
    BLANK.end(text, at, 64)
}

/// What is on the line before `at`, up to `limit` bytes of it.
pub(super) fn line_before(text: &[u8], at: usize, limit: usize) -> &[u8] {
    &text[backward(text, at, limit, |byte| byte != b'\n')..at]
}

/// Whether `word` stands at `at`, in any case.
pub(super) fn starts_with(text: &[u8], at: usize, word: &str) -> bool {
    text.get(at..at + word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether `text` ends with `word`, in any case.
pub(super) fn ends_with(text: &[u8], word: &str) -> bool {
    text.len().checked_sub(word.len()).is_some_and(|at| starts_with(text, at, word))
}

/// Whether a short `text` holds `word`, in any case.
pub(super) fn contains(text: &[u8], word: &str) -> bool {
    let first = word.as_bytes()[0] | 0x20;
    (0..text.len()).any(|at| text[at] | 0x20 == first && starts_with(text, at, word))
}

pub(super) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`' | ESCAPED_QUOTE..=LITERAL_QUOTE)
}

/// Whether a byte ends an unquoted word: white space, or a character of a script that is written without any.
pub(super) fn is_break(byte: u8) -> bool {
    byte <= b' ' || byte >= 0xE0
}

pub(super) fn has_digit(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit)
}

pub(super) fn has_letter(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_alphabetic)
}

pub(super) fn has_both_cases(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_lowercase) && text.iter().any(u8::is_ascii_uppercase)
}

pub(super) fn is_uuid(text: &[u8]) -> bool {
    let fits = |(at, &byte): (usize, &u8)| if matches!(at, 8 | 13 | 18 | 23) { byte == b'-' } else { HEX.has(byte) };
    text.len() == 36 && text.iter().enumerate().all(fits)
}

/// For each letter, the letters that commonly follow it in English and in identifiers.
const FOLLOWERS: [u32; 26] = {
    let lists = [
        "bcdgiklmnprstuvwxy",
        "aeiloruy",
        "acehiklortu",
        "abdeiorsu",
        "abcdefglmnpqrstvwxy",
        "aefilortu",
        "aehilnorsu",
        "aeiotu",
        "abcdefglmnoprstvxz",
        "eos",
        "aeis",
        "adeilostuy",
        "abeimopsu",
        "acdefgiknostuvy",
        "abcdfgiklmnoprstuvw",
        "aehiloprstu",
        "u",
        "acdegikmnorstuvy",
        "acehikopstuy",
        "aehioprstuy",
        "abcdeilmnprst",
        "aeio",
        "aehinor",
        "ept",
        "enops",
        "aeo",
    ];
    let (mut sets, mut letter) = ([0; 26], 0);
    while letter < 26 {
        let mut at = 0;
        while at < lists[letter].len() {
            sets[letter] |= 1 << (lists[letter].as_bytes()[at] - b'a');
            at += 1;
        }
        letter += 1;
    }
    sets
};

/// Whether text looks generated rather than written: few of its neighbouring characters would be neighbours in a word.
///
/// Entropy cannot tell `getUserAccountName` from a key of the same length. This can.
pub(super) fn is_random(text: &[u8]) -> bool {
    let text = &text[..text.len().min(128)];
    let (mut pairs, mut natural) = (0, 0);
    for pair in text.windows(2) {
        let (left, right) = (pair[0], pair[1]);
        if !ALNUM.has(left) || !ALNUM.has(right) || (left.is_ascii_digit() && right.is_ascii_digit()) {
            continue;
        }
        pairs += 1;
        let in_word = left.is_ascii_alphabetic()
            && (right.is_ascii_lowercase() || (left.is_ascii_uppercase() && right.is_ascii_uppercase()));
        natural +=
            usize::from(in_word && FOLLOWERS[usize::from((left | 0x20) - b'a')] >> ((right | 0x20) - b'a') & 1 == 1);
    }
    pairs >= 3 && natural * 100 < pairs * 56 && variety(text) > 4
}

/// How many different characters there are.
pub(super) fn variety(text: &[u8]) -> u32 {
    text.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 127)).count_ones()
}
