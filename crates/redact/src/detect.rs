//! Finds secrets in text.

use std::ops::Range;

pub(crate) fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["password", "secret", "token", "api_key", "apikey"].iter().any(|word| name.ends_with(word))
}

pub(crate) fn find(text: &str) -> Vec<(Range<usize>, &'static str)> {
    let run = |at: usize| at + text[at..].bytes().take_while(|b| b.is_ascii_alphanumeric() || b"_-".contains(b)).count();
    let mut found = Vec::new();
    for (prefix, kind) in [("ghp_", "github-token"), ("sk-ant-", "anthropic-key"), ("AKIA", "aws-key-id")] {
        found.extend(text.match_indices(prefix).map(|(at, _)| (at..run(at), kind)).filter(|(span, _)| span.len() >= 20));
    }
    for (at, _) in text.match_indices("<private>") {
        found.push((at..text[at..].find("</private>").map_or(text.len(), |end| at + end + 10), "private"));
    }
    for (at, _) in text.match_indices("://") {
        let user = run(at + 3);
        if text[user..].starts_with(':') && text[run(user + 1)..].starts_with('@') {
            found.push((user + 1..run(user + 1), "url-password"));
        }
    }
    for (at, _) in text.match_indices('=') {
        if text.get(at.saturating_sub(8)..at).is_some_and(is_credential) && run(at + 1) > at + 6 {
            found.push((at + 1..run(at + 1), "secret"));
        }
    }
    found
}
