//! Tokens that give themselves away by their shape, with no help from the text around them.

use std::ops::Range;

use super::chars::{self, ALNUM, BASE64, DIGITS, DOTTED, HEX, WORD, before, byte, is_random};
use super::index::{self, Trigger};
use super::shapes::{SHAPES, Shape};
use super::value::{JUDGED, is_filler, is_placeholder};
use super::{Scan, pem};
use crate::words::Words;

/// Parts of a prefix which say that a secret follows.
static SECRET_PREFIXES: Words =
    Words::new("sk rk key apikey api secret sec token tok tkn pat live prod priv private access auth pw pwd sess");
/// Parts of a prefix which say that an id, a digest or a public key follows.
static PUBLIC_PREFIXES: Words = Words::new(
    "toolu srvtoolu mcptoolu tool tooluse call msg msgbatch req request resp rs fc ctc ws chatcmpl cmpl run step thread \
     asst file batch vs ftjob item event evt session ses conv agent task job trace span user usr org proj team acct \
     account cus pi ch py in il sub si price plan pm re txn tr po cs seti src card order ord inv dpl prj id uid uuid \
     sha sha1 sha256 sha384 sha512 md5 hash digest commit rev build cache tmp temp pk pub public publishable phc \
     nonce cursor etag chunk index main page img image doc node bdrk vrtx gen deployment message customer invoice \
     payment product workspace tenant device upload",
);

/// Adds the token of a row of [`SHAPES`], if one starts at `at`.
pub(super) fn shaped(scan: &mut Scan<'_>, at: usize, row: u16) {
    let shape = &SHAPES[usize::from(row)];
    let Some(span) = matching(scan.text, at, shape) else { return };
    let end = span.end;
    scan.add(span, shape.kind);
    match shape.kind {
        pem::KIND => pem::body_from(scan, at),
        "aws-key-id" | "alibaba-key-id" | "tencent-key-id" => paired_secret(scan, end),
        _ => {}
    }
}

/// The span and kind of the known token that starts at `at`.
pub(super) fn known_at(text: &[u8], at: usize) -> Option<(Range<usize>, &'static str)> {
    index::may_start_keyword(*text.get(at..)?.first_chunk()?).then_some(())?;
    index::keywords_at(text, at).find_map(|(trigger, _)| {
        let Trigger::Shape(row) = trigger else { return None };
        let shape = &SHAPES[usize::from(row)];
        Some((matching(text, at, shape)?, shape.kind))
    })
}

/// Whether a word of an id is a provider's token.
pub(crate) fn holds_known_token(id: &str) -> bool {
    let id = id.as_bytes();
    // Shorter prefixes than these turn up in ids by chance.
    let is_token = |at| known_at(id, at).is_some_and(|(_, kind)| !matches!(kind, "firecrawl-key" | "launchdarkly-key"));
    is_token(0) || id.iter().zip(1..).any(|(&byte, next)| !WORD.has(byte) && is_token(next))
}

fn matching(text: &[u8], at: usize, shape: &Shape) -> Option<Range<usize>> {
    let (prefix, least) = (shape.prefix.as_bytes(), usize::from(shape.least));
    if !text[at..].starts_with(prefix) {
        return None;
    }
    // A prefix of letters alone turns up by chance inside encoded data, and a short one at the end of a word.
    let previous = before(text, at);
    let is_glued = match prefix {
        [b'e', b'y', b'J'] | [b'A', b'K', b'I', b'A'] => ALNUM.has(previous),
        _ if ALNUM.spells(prefix) => ALNUM.has(previous) || previous == b'/' && least > 40 || is_plus_inside(text, at),
        [b'g', b'h', _, b'_'] | [_, _, _, _, _, _, ..] => false,
        [_, _, _] | [b'k' | b'a' | b's', _, _, b'-'] => WORD.has(previous) && WORD.has(before(text, at - 1)),
        _ => ALNUM.has(previous),
    };
    let start = at + prefix.len();
    let judged = if is_glued { start } else { shape.alphabet.end(text, start, JUDGED) };
    let body = &text[start..judged];
    if body.len() < least || is_filler(body) {
        return None;
    }
    let fits = match prefix {
        b"eyJ" => body.len() == JUDGED && is_long_jwt(text, at) || body.split(|&byte| byte == b'.').count() >= 3,
        b"MII" => body[3..].starts_with(b"IBAAK") || body[3..].starts_with(b"IBADAN"),
        b"sb_secret_" => !is_placeholder(body),
        b"AKIA" | b"ASIA" | b"ABIA" | b"ACCA" => body.len() == least && (prefix == b"AKIA" || is_generated(body)),
        b"AAAAAAAAAAAAAAAAAAAAA" => body.contains(&b'%'),
        b"cio" | b"oy2" | b"re_" | b"pa-" | b"key-" | b"fc-" | b"api-" | b"sdk-" => {
            body.len() <= least + 4 && is_random(body)
        }
        b"EAA" | b"EAAA" => !BASE64.has(byte(text, judged)) && !chars::contains(body, "AAAA") && is_random(body),
        _ => is_random(body) || (prefix.len() > 3 && is_generated(body)),
    };
    fits.then(|| {
        let end = shape.alphabet.end(text, judged, usize::MAX);
        at..chars::backward(text, end, end - start, |byte| byte == b'.')
    })
}

/// Whether a `+` before `at` is part of base64, and not the mark of a line in a diff.
fn is_plus_inside(text: &[u8], at: usize) -> bool {
    before(text, at) == b'+' && BASE64.has(before(text, at - 1))
}

/// Whether what starts at `at` has the dot that tells a JWT from any other encoded JSON.
fn is_long_jwt(text: &[u8], at: usize) -> bool {
    byte(text, WORD.end(text, at, JUDGED * 2)) == b'.'
}

/// A looser test than [`is_random`], for where a prefix has said much already: one long stretch with digits in it.
fn is_generated(body: &[u8]) -> bool {
    body.split(|&byte| !ALNUM.has(byte)).any(|part| part.len() >= 16 && (chars::has_digit(part) || is_random(part)))
}

/// The secret key that follows a key id, as in a CSV file or a call.
fn paired_secret(scan: &mut Scan<'_>, mut at: usize) {
    let (text, limit) = (scan.text, scan.text.len().min(at + 120));
    while at < limit {
        let end = const { ALNUM.and("+/") }.end(text, at, 64);
        let word = &text[at..end];
        if matches!(word.len(), 30 | 32 | 40) && chars::has_both_cases(word) && is_random(word) {
            return scan.add(at..end, "secret");
        }
        at = end + 1;
    }
}

/// Looks at a long word for the tokens that no prefix in the table begins.
pub(super) fn unlisted(scan: &mut Scan<'_>, start: usize, end: usize) {
    let text = scan.text;
    let word = &text[start..end];
    if chars::is_uuid(word) {
        return;
    }
    if let Some((span, kind)) = by_structure(text, start, end) {
        scan.add(span, kind);
    } else if is_prefixed_secret(word) && !is_part_of_name(text, start, end) {
        scan.add_value(start..end, "token");
    }
}

/// Tokens that are marked in the middle or at the end, or by the lengths of their parts.
fn by_structure(text: &[u8], start: usize, end: usize) -> Option<(Range<usize>, &'static str)> {
    let (word, head) = (&text[start..end], &text[..start]);
    let hex_then = |mark: &[u8]| word.len() > 32 && word[32..].starts_with(mark) && HEX.spells(&word[..32]);
    let part_after = |at: usize| if byte(text, at) == b'.' { WORD.end(text, at + 1, JUDGED) } else { at };
    let found = match word {
        [b'A', b'A', ..] if (33..=36).contains(&word.len()) && head.ends_with(b":") => {
            let id = DIGITS.start(text, start - 1, 12);
            (start - id > 6).then_some((id..end, "telegram-token"))?
        }
        [b'S', b'K', rest @ ..] if rest.len() == 32 && HEX.spells(rest) => (start..end, "twilio-key"),
        [b'M' | b'N' | b'O', ..]
            if (23..=28).contains(&word.len())
                && matches!(part_after(end) - end, 7 | 8)
                && part_after(part_after(end)) - part_after(end) > 26 =>
        {
            (start..part_after(part_after(end)), "discord-token")
        }
        _ if hex_then(b"-us") && word.len() <= 37 => (start..end, "mailchimp-key"),
        _ if hex_then(b"-") && word.len() == 50 && word[41] == b'-' => (start..end, "mailgun-key"),
        _ if word.len() == 40 && word.ends_with(b"NRAL") => (start..end, "newrelic-key"),
        _ if word.len() == 84 && word[52..].starts_with(b"JQQJ9") => (start..end, "azure-key"),
        _ if head.ends_with(b".atlasv1.") => (ALNUM.start(text, start - 9, 14)..end, "terraform-token"),
        _ if word.len() == 64 && start >= 18 && head[start - 18..].starts_with(b"pat") && head.ends_with(b".") => {
            (start - 18..end, "airtable-token")
        }
        _ if word.len() == 24
            && head.ends_with(b"s.")
            && !DOTTED.has(before(text, start - 2))
            && ALNUM.spells(word) =>
        {
            (start - 2..end, "vault-token")
        }
        _ if head.ends_with(b"!") && start >= 16 && head[start - 16..].starts_with(b"00D") => {
            (start - 16..DOTTED.end(text, end, JUDGED), "salesforce-token")
        }
        _ if word.len() <= 86 => return azure(text, start),
        _ => return None,
    };
    is_random(&text[found.0.clone()]).then_some(found)
}

/// Azure marks client secrets with `Q~` near their start, and storage keys near their end.
fn azure(text: &[u8], inside: usize) -> Option<(Range<usize>, &'static str)> {
    let run = |alphabet: chars::Alphabet| alphabet.start(text, inside, 90)..alphabet.end(text, inside, 90);
    let (secret, key) = (run(const { DOTTED.and("~") }), run(const { ALNUM.and("+/") }));
    if (37..=41).contains(&secret.len()) && matches!(text[secret.start + 3..], [b'7' | b'8', b'Q', b'~', ..]) {
        return Some((secret, "azure-secret"));
    }
    let is_key = key.len() == 86 && matches!(&text[key.start + 76..][..4], b"+ASt" | b"ACDb" | b"+ABa" | b"+AMC");
    is_key.then(|| (key.start..BASE64.end(text, key.end, 2), "azure-key"))
}

/// Whether a word is a short prefix and then a long random body, as most providers now issue.
fn is_prefixed_secret(word: &[u8]) -> bool {
    let (mut body, mut parts, mut says_secret) = (word, 0, false);
    while let Some(cut) = body.iter().take(13).position(|byte| matches!(byte, b'_' | b'-')) {
        let part = &body[..cut];
        let is_label = part.first().is_some_and(u8::is_ascii_alphabetic)
            && !chars::has_both_cases(part)
            && part.iter().filter(|byte| byte.is_ascii_digit()).count() <= 3;
        if !is_label || part.len() < 2 || parts == 4 {
            break;
        }
        if (PUBLIC_PREFIXES.has(part) || part.ends_with(b"id")) && !says_secret {
            return false;
        }
        says_secret |= SECRET_PREFIXES.has(part);
        (body, parts) = (&body[cut + 1..], parts + 1);
    }
    let is_mixed = chars::has_both_cases(body);
    let least = match (says_secret, is_mixed) {
        (true, true) => 20,
        (true, false) => 32,
        (false, true) if word[word.len() - body.len() - parts.min(1)] == b'_' => 30,
        (false, true) => 36,
        (false, false) => return false,
    };
    let separators = body.iter().filter(|byte| matches!(byte, b'_' | b'-')).count();
    parts > 0 && body.len() >= least && separators * 10 < body.len() && is_random(body) && !is_filler(body)
}

/// Whether a word is a file's name, a function's, or a piece of something longer.
fn is_part_of_name(text: &[u8], start: usize, end: usize) -> bool {
    matches!(before(text, start), b'/' | b'.')
        || is_plus_inside(text, start)
        || matches!(byte(text, end), b'(' | b'/' | b'+')
        || (byte(text, end) == b'.' && ALNUM.has(byte(text, end + 1)) && ALNUM.end(text, end + 1, 8) - end < 7)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Redactor;
    use crate::synthetic::Random;

    #[test]
    fn every_shape_finds_its_example_bare_and_in_text() {
        let (redactor, mut random) = (Redactor::default(), Random::new(1));
        for shape in SHAPES {
            for (left, right) in
                [("", ""), ("got ", ". Next"), ("值是", "请"), ("\x1b[1m", "\x1b[0m"), (r"a\n", r"\nb")]
            {
                let token = format!("{}{}", shape.prefix, random.expand(shape.example));
                let expected = format!("{left}[REDACTED:{}]{right}", shape.kind);
                assert_eq!(redactor.text(&format!("{left}{token}{right}")), expected, "{token}");
            }
        }
    }

    #[test]
    fn no_shape_takes_a_placeholder() {
        for shape in SHAPES {
            for body in ["x".repeat(shape.least.into()), "your_token_goes_here_and_nowhere_else_at_all".into()] {
                let text = format!("{}{body}", shape.prefix);
                assert_eq!(Redactor::default().text(&text), text);
            }
        }
    }
}
