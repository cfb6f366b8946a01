//! Sorts what an agent says between its calls into what it found and what it is about to do.

use crate::text::{head, sentences, shorten};

const READ_CHARS: usize = 2000;
const REASON_CHARS: usize = 200;
/// A finding with fewer bytes, such as "Tests pass.", tells nothing that the calls do not.
const SHORTEST_FINDING: usize = 40;

/// Words that may come before the start of a sentence proper.
const FILLERS: [&str; 12] =
    ["now", "next", "first", "then", "so", "and", "also", "finally", "ok", "okay", "good", "great"];
const ANNOUNCEMENTS: [&str; 15] = [
    "let me ",
    "let's ",
    "i'll ",
    "i will ",
    "i'm ",
    "i am ",
    "i need to ",
    "i want to ",
    "i should ",
    "i also need ",
    "we need to ",
    "we'll ",
    "time to ",
    "going to ",
    "i have to ",
];
const CAUSES: [&str; 7] = ["because", " since ", "instead", "so that", "rather than", "which is why", "otherwise"];

/// The remark, if it gives a finding or a reason, without the sentences that only announce the next step.
pub(crate) fn finding(remark: &str) -> Option<String> {
    let tells = |sentence: &&str| !announces(sentence) || CAUSES.iter().any(|cause| sentence.contains(cause));
    let prose = String::from_iter(head(remark, READ_CHARS).split("```").step_by(2)).replace("**", "");
    let telling = Vec::from_iter(sentences(&prose).filter(tells));
    telling.iter().any(|sentence| sentence.len() >= SHORTEST_FINDING).then(|| telling.join(" "))
}

/// The sentence in which a remark announces the call that follows it.
pub(crate) fn intention(remark: &str) -> Option<String> {
    let last = sentences(remark).last().filter(|sentence| announces(sentence))?;
    Some(shorten(last.trim_end_matches([':', '：']), REASON_CHARS))
}

fn announces(sentence: &str) -> bool {
    let lower = head(sentence, 80).to_lowercase().replace('’', "'");
    let mut rest = lower.as_str();
    while let Some((_, after)) = rest.split_once(' ').filter(|(word, _)| FILLERS.contains(&word.trim_end_matches(',')))
    {
        rest = after;
    }
    let is_doing = rest.split(' ').next().is_some_and(|word| word.ends_with("ing") && !word.ends_with("thing"));
    let is_order = lower.starts_with("now ") && !["the ", "i ", "it ", "we "].iter().any(|it| rest.starts_with(it));
    sentence.ends_with([':', '：']) || is_doing || is_order || ANNOUNCEMENTS.iter().any(|start| rest.starts_with(start))
}
