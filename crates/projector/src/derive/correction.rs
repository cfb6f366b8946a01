//! Knows a correction by its words.

use crate::text::head;

/// A correction comes early. Further on there is mostly pasted text.
const REACH_CHARS: usize = 300;

/// Words that correct when they are a whole clause at the start.
const INTERJECTIONS: &[&str] =
    &["no", "nope", "no no", "wrong", "stop", "wait no", "아니", "아니야", "아니요", "아니오", "아뇨", "아냐", "그만"];
/// Words that correct when a clause starts with them.
const OPENERS: &[&str] = &[
    "no don't",
    "no do not",
    "no use",
    "no not",
    "no that",
    "no i meant",
    "don't",
    "dont",
    "do not",
    "never",
    "always use",
    "stop using",
    "stop doing",
    "stop adding",
    "not that",
    "not like that",
    "undo that",
    "revert that",
    "i said",
    "i meant",
    "from now on",
    "why did you",
    "아니 그게",
    "아니 그거",
];
/// Words that correct anywhere.
const PHRASES: &[&str] = &[
    "that's wrong",
    "that is wrong",
    "this is wrong",
    "you're wrong",
    "that's not right",
    "that's not correct",
    "that's incorrect",
    "that is incorrect",
    "that's not what",
    "not what i asked",
    "not what i meant",
    "not what i wanted",
    "i told you",
    "i didn't ask",
    "i did not ask",
    "you forgot",
    "you missed",
    "you broke",
    "you shouldn't have",
    "you should have",
    "you were supposed to",
    "you misunderstood",
];
/// The same for languages whose words take endings or are not set apart.
const STEMS: &[&str] = &[
    "그게 아니",
    "그거 아니",
    "그거 말고",
    "하지 마",
    "하지마",
    "하지 말",
    "쓰지 마",
    "쓰지마",
    "쓰지 말",
    "틀렸",
    "잘못했",
    "잘못됐",
    "잘못 이해",
    "라고 했잖",
    "되돌려",
    "そうじゃない",
    "違います",
    "しないで",
    "使わないで",
    "不对",
    "不要用",
    "你错了",
];
/// Clauses that start like a correction and are none.
const HARMLESS: &[&str] = &[
    "never mind",
    "don't worry",
    "dont worry",
    "do not worry",
    "don't know",
    "don't mind",
    "don't hesitate",
    "do not hesitate",
    "never seen",
    "thanks",
    "thank you",
    "that's all",
    "that's fine",
    "that's it",
    "that's ok",
    "that's okay",
    "it's fine",
    "all good",
    "go ahead",
    "괜찮아",
    "괜찮아요",
    "괜찮습니다",
    "고마워",
];

/// The entry of a fixed list that marks `text` as a correction. It never gives away the text itself.
///
/// ```
/// use projector::correction_keyword;
///
/// assert_eq!(correction_keyword("No, use Decimal"), Some("no"));
/// assert_eq!(correction_keyword("그게 아니라 Decimal을 써"), Some("그게 아니"));
/// assert_eq!(correction_keyword("no problem"), None);
/// ```
pub fn correction_keyword(text: &str) -> Option<&'static str> {
    let typed = head(text.trim_start(), REACH_CHARS).split("```").next().unwrap_or_default();
    let typed = typed.to_lowercase().replace('’', "'");
    let clauses: Vec<&str> =
        typed.split([',', '.', '!', '?', ';', '\n', '—', '–']).flat_map(|part| part.split(" - ")).map(bare).collect();
    let clauses: Vec<&str> = clauses.into_iter().filter(|clause| !clause.is_empty()).collect();
    let is_harmless = |clause: &str| HARMLESS.iter().any(|words| starts_with_words(clause, words));

    // A bare "no" answers a question.
    let goes_on = clauses.get(1).is_some_and(|next| !is_harmless(next));
    let interjection = INTERJECTIONS.iter().find(|word| goes_on && clauses[0] == **word);
    let opener = || {
        let mut clauses = clauses.iter().filter(|clause| !is_harmless(clause));
        clauses.find_map(|clause| OPENERS.iter().find(|words| starts_with_words(clause, words)))
    };
    let phrase = || PHRASES.iter().chain(STEMS).find(|words| typed.contains(**words));
    interjection.or_else(opener).or_else(phrase).copied()
}

fn bare(clause: &str) -> &str {
    let leads = ["and ", "but ", "also ", "actually ", "please "];
    leads.iter().fold(clause.trim(), |rest, lead| rest.strip_prefix(lead).unwrap_or(rest))
}

fn starts_with_words(clause: &str, words: &str) -> bool {
    clause.strip_prefix(words).is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || "-_".contains(c)))
}
