//! Credentials in URLs, connection strings and headers.

use super::Scan;
use super::chars::{self, ALNUM, BASE64, DIGITS, DOTTED, HEX, WORD, byte, contains, is_quote, is_random};
use super::names::{self, Class};
use super::value::{self, Form, JUDGED, Value};

const MAX_USER_INFO: usize = 4096;
const MAX_COOKIES: usize = 64;

fn is_in_url(byte: u8) -> bool {
    !chars::is_break(byte) && !matches!(byte, b'"' | b'`')
}

fn is_password(word: &[u8]) -> bool {
    let is_label = word.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'_' || byte == b'-')
        && word.len() > 2
        && names::mentions_credential(word);
    !word.is_empty() && !is_label && !value::is_placeholder(word)
}

/// `scheme://user:password@host`, or a token in place of the user. `start` is after the slashes.
pub(super) fn user_info(scan: &mut Scan<'_>, start: usize) {
    let text = scan.text;
    let colon = chars::forward(text, start, JUDGED, |byte| is_in_url(byte) && !b":/?#".contains(&byte));
    let user = &text[start..chars::forward(text, start, colon - start, |byte| byte != b'@')];
    if matches!(byte(text, start + user.len()), b'@' | b':') && user.len() >= 20 && WORD.spells(user) {
        let has_host =
            contains(&text[start..chars::forward(text, start, JUDGED, |byte| is_in_url(byte) && byte != b'/')], "@");
        if has_host && value::is_secret(user, Class::Weak, Form::Setting) {
            return scan.add_value(start..start + user.len(), "url-password");
        }
    }
    let port = DIGITS.end(text, colon + 1, 6);
    let has_port = port > colon + 1 && matches!(byte(text, port), b'/' | b'?' | b',' | b'\'');
    if byte(text, colon) != b':'
        || has_port
        || byte(text, start) == b'[' && !chars::starts_with(text, start, "[REDACTED")
    {
        return;
    }
    // People do not always encode a password, so it runs to the last `@` before the path that follows the first.
    let mut at_sign = None;
    for at in colon + 1..text.len().min(colon + MAX_USER_INFO) {
        match text[at] {
            b'@' => at_sign = Some(at),
            b'/' | b'?' | b',' | b'\''
                if at_sign
                    .is_some_and(|sign| at > sign + 1 && const { DOTTED.and(":") }.spells(&text[sign + 1..at])) =>
            {
                break;
            }
            b':' if text[at..].starts_with(b"://") => break,
            // After a port or a host, another script is the sentence around the address.
            0xE0.. if at_sign.is_none() && port == colon + 1 && at < colon + 64 => {}
            other if !is_in_url(other) => break,
            _ => {}
        }
    }
    let span = at_sign.map(|end| colon + 1..end);
    if let Some(span) = span.filter(|span| is_password(&text[span.start..span.end.min(span.start + JUDGED)])) {
        let word = &text[span.clone()];
        if !word.contains(&b'/') || is_random(word) || !const { DOTTED.and("/${}") }.spells(word) {
            scan.add_value(span, "url-password");
        }
    }
}

/// `user:password@tcp(host)`, with the `@` at `at`.
pub(super) fn bare_user_info(scan: &mut Scan<'_>, at: usize) {
    let text = scan.text;
    let start = chars::backward(text, at, 128, |byte| is_in_url(byte) && byte != b'\'');
    let colon = chars::forward(text, start, at - start, |byte| byte != b':');
    if colon < at && !text[colon..].starts_with(b"://") && is_password(&text[colon + 1..at]) {
        scan.add(colon + 1..at, "url-password");
    }
}

/// A line of a `.pgpass` file, `host:port:database:user:password`, with a colon at `at`.
pub(super) fn pgpass(scan: &mut Scan<'_>, at: usize) {
    let text = scan.text;
    let fields = const { DOTTED.and("*") };
    let host = fields.start(text, at, 128);
    let port = fields.end(text, at + 1, 6);
    if host == at || matches!(chars::before(text, host), b':' | b'/') || !DIGITS.and("*").spells(&text[at + 1..port]) {
        return;
    }
    let next = |at: usize| Some(fields.end(text, at + 1, 64)).filter(|&end| byte(text, at) == b':' && end > at + 1);
    let Some(database) = next(port).filter(|&end| !DIGITS.spells(&text[port + 1..end])) else { return };
    if let Some(end) = next(database).filter(|&end| byte(text, end) == b':') {
        Value::read(text, end + 1).offer(scan, Class::Password, Form::Setting);
    }
}

/// A URL with `hook` in it at `at`, whose path is all that a caller needs.
pub(super) fn webhook(scan: &mut Scan<'_>, at: usize) {
    let text = scan.text;
    let label = ALNUM.end(text, at, 8);
    if !matches!(byte(text, label), b'.' | b'/') {
        return;
    }
    let path = const { DOTTED.and("/@") };
    let start = path.start(text, at, 128);
    let host = &text[start..DOTTED.end(text, chars::forward(text, start, 2, |byte| byte == b'/'), 128)];
    if !(host.starts_with(b"//") || host.ends_with(b".com")) || contains(host, "github") {
        return;
    }
    let (mut from, end) = ((start + host.len()).max(label), path.end(text, label, JUDGED));
    let end = chars::backward(text, end, end - label, |byte| matches!(byte, b'.' | b'/'));
    let mut first = None;
    while from < end {
        let part = &text[from + 1..chars::forward(text, from + 1, end - from - 1, |byte| byte != b'/')];
        if part.len() >= 7 && (chars::has_digit(part) || is_random(part)) {
            first.get_or_insert(from + 1);
        }
        let is_id = chars::is_uuid(part) && !contains(host, "hook") || (part.len() == 40 && HEX.spells(part));
        let least = if contains(host, "zapier") { 6 } else { 20 };
        if part.len() >= least && !is_id && !part.contains(&b'.') && is_random(part) && !value::is_filler(part) {
            return scan.add(first.unwrap_or(from + 1)..end, "webhook");
        }
        from += part.len() + 1;
    }
}

/// `Basic` and its encoded pair, wherever it stands.
pub(super) fn basic(scan: &mut Scan<'_>, start: usize) {
    if is_basic_pair(&scan.text[start..BASE64.end(scan.text, start, JUDGED)]) {
        scan.add(start..BASE64.end(scan.text, start, usize::MAX), "authorization");
    }
}

/// Whether a word is the base64 of printable text with a colon in it.
pub(super) fn is_basic_pair(word: &[u8]) -> bool {
    let (mut bits, mut count, mut has_colon) = (0_u32, 0, false);
    for &digit in word.iter().take_while(|&&digit| digit != b'=') {
        let value = match digit {
            b'A'..=b'Z' => digit - b'A',
            b'a'..=b'z' => digit - b'a' + 26,
            b'0'..=b'9' => digit - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            _ => return false,
        };
        (bits, count) = (bits << 6 | u32::from(value), count + 6);
        if count >= 8 {
            count -= 8;
            match (bits >> count) as u8 {
                b':' => has_colon = true,
                b' '..=b'~' => {}
                _ => return false,
            }
        }
    }
    has_colon && word.len() >= 8
}

/// The values of the cookies that follow a header's or a flag's name, but not preferences and attributes.
pub(super) fn cookies(scan: &mut Scan<'_>, mut at: usize) {
    let text = scan.text;
    for _ in 0..MAX_COOKIES {
        let start = chars::forward(text, at, 8, |byte| b":= ;[".contains(&byte) || is_quote(byte));
        let sign = DOTTED.end(text, start, 80);
        if sign == start || byte(text, sign) != b'=' {
            return;
        }
        let from = sign + 1 + usize::from(is_quote(byte(text, sign + 1)));
        let is_in_value = |byte: u8| !chars::is_break(byte) && !is_quote(byte) && !b";,\\".contains(&byte);
        at = chars::forward(text, from, JUDGED, is_in_value);
        let (name, word) = (&text[start..sign], &text[from..at]);
        let says_secret = ["sess", "sid", "auth", "token", "remember", "login"].iter().any(|part| contains(name, part));
        let is_tracking =
            ["_ga", "_gid", "_fbp", "_gcl", "ajs_"].iter().any(|start| name.starts_with(start.as_bytes()));
        let fits = if says_secret {
            word.len() >= 8 && (chars::has_digit(word) || is_random(word))
        } else {
            word.len() >= 16 && is_random(word) && !is_tracking
        };
        if fits && !value::is_placeholder(word) {
            at = chars::forward(text, at, usize::MAX, is_in_value);
            scan.add_value(from..at, "cookie");
        }
        at += usize::from(from > sign + 1);
        if byte(text, at) != b';' {
            return;
        }
    }
}
