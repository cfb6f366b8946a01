//! Credentials that are said in a sentence.

use std::ops::Range;

use super::Scan;
use super::chars::{self, ALNUM, DOTTED, HEX, WORD, byte, has_digit, has_letter, is_random};
use super::letters;
use super::names::Class;
use super::value::{self, Form, Value};
use crate::words::Words;

/// How far after "password" the password may stand.
const REACH: usize = 80;
const MAX_WORDS: usize = 14;

/// Words after which the value comes.
static LINKS: Words = Words::new(
    "is was to be now as it's its by use try ist lautet auf est c'est es é è era är er on jest je to adalah là это - -> => =",
);
/// Words before which the value comes.
const LINKS_BEFORE: [&str; 9] = [
    " as the ",
    " as my ",
    " as your ",
    " which is the ",
    " is the ",
    " is my ",
    " is your ",
    " is our ",
    " that's the ",
];
/// Words after which comes something that only looks like a secret.
static DISTRACTIONS: Words = Words::new(
    "commit sha sha1 sha256 md5 hash digest checksum fingerprint id uuid request trace revision version branch in at \
     user username ticket issue see address contract mint",
);
/// What begins the name of a way to hash or encode, which a sentence about passwords often has.
static METHODS: Words = Words::new(
    "pbkdf2 hmac sha sha1 sha256 sha512 md5 aes aes256 argon2 argon2i argon2id bcrypt scrypt base64 base64url base32 utf",
);

/// After a credential's name in English, and before it in "use … as the password".
pub(super) fn around_name(scan: &mut Scan<'_>, name: Range<usize>, class: Class) {
    let text = scan.text;
    if chars::starts_with(text, name.start, "cred") {
        pair(scan, name.end);
    }
    let next = byte(text, name.end);
    let is_sentence = next == b' '
        || next == b'\t'
        || next > 127
        || (matches!(next, b':' | b',') && byte(text, name.end + 1) == b' ');
    // A "two-pass" anything is no password.
    let is_compound = class == Class::Abbreviation && text[name.clone()].contains(&b'-');
    if is_sentence && !is_compound && text[name.end - 1] != b'.' {
        after(scan, name.end, class);
    }
    if chars::starts_with(text, name.end, "'s ") {
        after(scan, name.end + 2, class);
    }
    before(scan, &name, class);
    below(scan, &name, class);
}

/// "… is the password" and "use … as the new admin password".
fn before(scan: &mut Scan<'_>, name: &Range<usize>, class: Class) {
    let text = scan.text;
    // In "… is the best password manager" the name only describes another word.
    let ends_clause = byte(text, name.end) != b' '
        || [" for ", " to ", " and ", " on "].iter().any(|next| chars::starts_with(text, name.end, next));
    let mut at = name.start;
    for skipped in 0..3 {
        if chars::before(text, at) != b' ' {
            return;
        }
        let links = LINKS_BEFORE.iter().chain(if skipped == 0 { &[" as ", " for the "][..] } else { &[] });
        if let Some(link) = links.into_iter().find(|link| text[..at].ends_with(link.as_bytes())) {
            // Its own closing quote aside, a quote before the value opens it or the string that it stands in.
            let last = (at - link.len()).saturating_sub(if link.starts_with(" th") { 2 } else { 1 });
            let start = chars::backward(text, last, 128, |byte| !chars::is_break(byte) && !chars::is_quote(byte));
            offer(scan, &Value::read(text, start), class, true);
            return;
        }
        if !ends_clause && !text[..at].ends_with(b"API ") {
            return;
        }
        at = ALNUM.start(text, at - 1, 16);
    }
}

/// A value alone on the line under a label, a form's field, or the command that printed it.
fn below(scan: &mut Scan<'_>, name: &Range<usize>, class: Class) {
    let text = scan.text;
    let end = chars::forward(text, name.end, 48, |byte| byte != b'\n' && byte != b'\r');
    let rest = &text[name.end..end];
    let is_label = chars::before(text, end) == b':'
        && !rest.rsplit(|&byte| !ALNUM.has(byte)).nth(1).is_some_and(|last| DISTRACTIONS.has(last))
        || rest.is_empty()
            && (chars::before(text, end) == b'.' || chars::contains(chars::line_before(text, end, 80), "$ "))
        || rest.len() == 1 && chars::ends_with(&text[..name.start.saturating_sub(1)], "; name=");
    if !is_label || !byte(text, end).is_ascii_whitespace() {
        return;
    }
    let value = Value::read(text, chars::forward(text, end, 80, |byte| byte.is_ascii_whitespace() || byte == b'`'));
    // The text may itself stand in a string, which then ends the line.
    let next = byte(text, value.span.end);
    if !value.is_quoted && (value.ends_line(text) || chars::is_quote(next)) {
        offer(scan, &value, class, true);
    }
}

/// After the word for a credential in another language, or a phrase of SQL.
pub(super) fn after_phrase(scan: &mut Scan<'_>, end: usize, class: Class) {
    let text = scan.text;
    let end = if text[end - 1].is_ascii_alphabetic() {
        chars::forward(text, end, 2, |byte| byte.is_ascii_lowercase())
    } else {
        end
    };
    let value = Value::read(text, chars::skip_blanks(text, end));
    let is_sql = chars::ends_with(&text[..end], "identified by")
        && (value.is_quoted && byte(text, value.outer.start) != b'`' || byte(text, value.span.end) == b';');
    if chars::ends_with(&text[..end], "identified by") && !is_sql {
        return;
    }
    let is_whole_word = text[end - 1] > 127 || !WORD.has(byte(text, end));
    if is_whole_word && !(is_sql && value.offer(scan, class, Form::Setting)) {
        after(scan, end, class);
    }
}

fn after(scan: &mut Scan<'_>, mut at: usize, class: Class) {
    let text = scan.text;
    let limit = chars::forward(text, at, REACH, |byte| byte != b'\n');
    let (mut is_linked, mut is_distracted) = (true, false);
    for _ in 0..MAX_WORDS {
        // Any text in another script counts as the linking word, since there are too many words for "is" to list.
        let start = chars::forward(text, at, limit.saturating_sub(at), |byte| {
            byte <= b' ' && !chars::is_quote(byte) || byte > 127 || b":=,(".contains(&byte)
        });
        // Unless it is the beginning of the password itself.
        let mut words = (at..=start).filter(|&end| {
            class == Class::Password && !is_distracted && byte(text, end) < 128 && chars::before(text, end) > 127
        });
        let is_password = |scan: &mut Scan<'_>, first: usize| {
            let value = Value::read(text, first);
            let is_linked = is_linked || text[at..first].iter().any(|&byte| byte > 127 || b":=".contains(&byte));
            letters::are_in(&text[value.span.clone()]) && offer(scan, &value, class, is_linked)
        };
        if words.any(|end| letters::word_start(text, at, end).is_some_and(|first| is_password(scan, first)))
            || start >= limit
        {
            return;
        }
        is_linked |=
            text[at..start].iter().any(|&byte| byte > 127 || byte == b':' || byte == b'=' && class == Class::Password);
        let start = start + if text[start..].starts_with(b"**") { 2 } else { 0 };
        if start == text.len() {
            return;
        }
        // Most words are plain ones, and need no closer reading.
        let letters = chars::forward(text, start, 10, |byte| byte.is_ascii_lowercase());
        let end = if byte(text, letters) == b' ' && letters > start {
            letters
        } else {
            let mut value = Value::read(text, start);
            value.span.end -= if text[value.span.clone()].ends_with(b"**") { 2 } else { 0 };
            if !is_distracted && offer(scan, &value, class, is_linked) {
                return;
            }
            value.outer.end.max(start + 1)
        };
        let word = &text[start..end];
        if matches!(word, [.., b'.' | b';' | b'{'] | [b'E', b'N', b'C', b'[', ..]) || word.contains(&b'(') {
            return;
        }
        is_linked = LINKS.has(word) || word.ends_with(b":") && !DISTRACTIONS.has(&word[..word.len() - 1]);
        is_distracted = DISTRACTIONS.has(word.strip_suffix(b":").unwrap_or(word));
        at = end;
    }
}

fn offer(scan: &mut Scan<'_>, value: &Value, class: Class, is_linked: bool) -> bool {
    let word = &scan.text[value.span.clone()];
    if word.len() < 6 || METHODS.has(&word[..word.iter().position(|&byte| byte == b'-').unwrap_or(word.len())]) {
        return false;
    }
    let is_generated = word.len() >= 16
        && value::is_encoded(word)
        && is_random(word)
        && (has_digit(word) || word.len() >= 24 && ALNUM.spells(word))
        && !is_id(word);
    // Not every provider's tokens look random, but no phrase is this long with this many digits.
    let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
    let is_code = word.len() >= 28 && digits >= 6 && chars::has_both_cases(word) && value::is_encoded(word);
    let is_generated = is_generated || is_linked && is_code && !is_id(word);
    let is_digest = HEX.and("-").spells(word);
    let fits = match class {
        Class::Password if is_linked => looks_like_password(word) || is_generated,
        Class::Abbreviation if is_linked => {
            looks_like_password(word)
                && (is_random(word)
                    || !DOTTED.spells(word)
                    || word.len() >= 12 && word[word.len() - 1].is_ascii_digit())
        }
        Class::Password => looks_like_password(word) && is_random(word) && !is_digest && chars::has_both_cases(word),
        Class::Secret if is_linked => is_generated || chars::is_uuid(word),
        Class::Secret => is_generated && !is_digest,
        Class::Weak | Class::Abbreviation => is_linked && is_generated && !is_digest && word.len() >= 20,
    };
    let found = fits && !value::is_placeholder(word) && !value::is_location(word);
    if found {
        value.add(scan, class.kind());
    }
    found
}

/// Whether a word is an object's id, such as `req_…`, a wallet's address, or the data of a public key.
fn is_id(word: &[u8]) -> bool {
    word.len() == 42 && word.starts_with(b"0x")
        || ["req_", "msg_", "toolu_", "call_", "pk_", "AAAA", "SHA256:"]
            .iter()
            .any(|start| word.starts_with(start.as_bytes()))
}

/// Whether a word is unlike those of a sentence, and unlike the names, versions and code that sentences mention.
pub(super) fn looks_like_password(word: &[u8]) -> bool {
    if letters::are_in(word) {
        return letters::looks_like_password(word);
    }
    if !(6..=128).contains(&word.len()) || !has_letter(word) || word.contains(&b' ') || is_id(word) {
        return false;
    }
    let random = is_random(word) && word.len() >= 8;
    let has_symbol = word[..word.len() - 1].iter().any(|byte| b"!#$%^&*+@~".contains(byte));
    let is_mixed = chars::has_both_cases(&word[1..]);
    let is_name = match word {
        [b'-', ..] | [b'v', b'0'..=b'9', ..] => !is_mixed,
        [b'0', b'x', digits @ ..] => HEX.and("_u").spells(digits) && digits.len() < 16,
        // `8-character`, `RFC-2898`, `sam@host.org` and `name=value`.
        _ if word.contains(&b'@') && word.contains(&b'.') || word.iter().any(|byte| b"=/:.".contains(byte)) => {
            !(random && (is_mixed || has_symbol))
        }
        _ if !has_symbol && word.iter().any(|byte| b"-_".contains(byte)) => {
            !(random && is_mixed)
                && word.split(|&byte| byte == b'-').count() < 3
                && !(chars::has_both_cases(word) && word.last().is_some_and(|&last| !last.is_ascii_alphabetic()))
        }
        _ => ALNUM.spells(word) && !word.iter().any(u8::is_ascii_lowercase) && word.len() < 10 && !is_random(word),
    };
    let is_odd = has_digit(word) || (has_symbol && ALNUM.has(word[0])) || (random && is_mixed && word.len() >= 10);
    is_odd && !is_name && !value::is_code(word, random)
}

/// The password in "login: sam / …", "log in with sam and …" and "credentials are sam:…".
pub(super) fn pair(scan: &mut Scan<'_>, mut at: usize) {
    let text = scan.text;
    for _ in 0..4 {
        let start = chars::forward(text, at, 4, |byte| b" :`".contains(&byte));
        let end = const { DOTTED.and("@") }.end(text, start, 48);
        if start == at || end == start {
            return;
        }
        if chars::starts_with(text, end, " and ") {
            let value = Value::read(text, end + 5);
            if value.span.len() >= 10 && offer(scan, &value, Class::Password, true) {
                return;
            }
        }
        let sign = chars::skip_blanks(text, end);
        if byte(text, sign) == b'/' || (byte(text, end) == b':' && byte(text, end + 1) != b' ') {
            let value = Value::read(text, chars::skip_blanks(text, sign + 1));
            let word = &text[value.span.clone()];
            if looks_like_password(word) && !value::is_placeholder(word) && !word.contains(&b'/') {
                value.add(scan, "password");
            }
            return;
        }
        at = end;
    }
}
