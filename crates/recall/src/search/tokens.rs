//! Splits text into terms, the same way for what is indexed and for what is asked.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use foldhash::fast::RandomState;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::english;

/// A longer word is known by its start.
const WORD_BYTES: usize = 64;
/// As git abbreviates a hash, so that any longer form of it matches.
const HASH_DIGITS: usize = 7;
/// Terms that begin with the same letters, so many, are akin: `config` and `configuration`.
const KIN_CHARS: usize = 4;
const CACHED_WORDS: usize = 50_000;

/// A word in the form in which it is indexed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Term {
    pub text: Rc<str>,
    pub code: Code,
    /// It says so little that it is searched for only in a query that has nothing else.
    pub is_weak: bool,
}

/// A term's hash, never zero. Its upper half depends only on the term's first letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Code(pub u32);

impl Code {
    pub(super) fn is_akin_to(self, other: Self) -> bool {
        self.0 >> 16 == other.0 >> 16
    }
}

impl Term {
    fn new(text: &str, is_weak: bool) -> Self {
        let start = text.char_indices().nth(KIN_CHARS).map_or(text, |(at, _)| &text[..at]);
        let half = |text: &str| {
            let fnv =
                text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
            (fnv ^ fnv >> 16) & 0xffff
        };
        Self { text: text.into(), code: Code((half(start) << 16 | half(text)).max(1)), is_weak }
    }
}

/// The terms of words that were seen before, since stemming costs more than all the rest.
struct Lexicon {
    exceptions: HashMap<&'static str, Term>,
    seen: HashMap<Box<str>, Term, RandomState>,
}

thread_local! {
    static LEXICON: RefCell<Lexicon> = RefCell::new(Lexicon {
        exceptions: english::exceptions().map(|(word, term, is_weak)| (word, Term::new(&term, is_weak))).collect(),
        seen: HashMap::default(),
    });
}

impl Lexicon {
    fn term(&mut self, word: &str) -> Term {
        if let Some(term) = self.seen.get(word) {
            return term.clone();
        }
        let mut plain = fold(word);
        plain.truncate(plain.floor_char_boundary(WORD_BYTES));
        let term = self.exceptions.get(plain.as_str()).cloned().unwrap_or_else(|| {
            Term::new(&if is_hash(&plain) { plain[..HASH_DIGITS].to_owned() } else { english::stem(&plain) }, false)
        });
        if self.seen.len() >= CACHED_WORDS {
            self.seen.clear();
        }
        if word.len() <= WORD_BYTES {
            self.seen.insert(word.into(), term.clone());
        }
        term
    }
}

/// In lower case, without optional marks, a possessive, apostrophes or underscores.
fn fold(word: &str) -> String {
    let word = ["'s", "’s"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    // The stemmer would keep the plural of `JWTs`, which has no vowel.
    let is_acronym = |rest: &&str| rest.len() > 1 && rest.bytes().all(|byte| byte.is_ascii_uppercase());
    let word = word.strip_suffix('s').filter(is_acronym).unwrap_or(word);
    let is_kept =
        |c: &char| !is_optional(*c) && (matches!(c, '+' | '#') || c.is_alphanumeric() || is_combining_mark(*c));
    let mut plain = String::with_capacity(word.len());
    for c in word.nfkd().flat_map(char::to_lowercase).filter(is_kept) {
        match c {
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'đ' => plain.push('d'),
            'ı' => plain.push('i'),
            'ς' => plain.push('σ'),
            _ => plain.push(c),
        }
    }
    plain
}

/// Whether a word is the same without this mark. Indic and Thai vowel signs and kana voicing are part of the spelling.
fn is_optional(c: char) -> bool {
    match c {
        // Hyphenation, joiners, direction, variation selectors, and the strokes that stretch a word.
        '\u{ad}' | '\u{61c}' | '\u{640}' | '\u{7fa}' | '\u{180a}'..='\u{180f}' | '\u{200c}'..='\u{200f}' => true,
        '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e0fff}' => true,
        // Thaana always writes its vowels.
        '\u{780}'..='\u{7bf}' => false,
        // The accents and points of the alphabets from Latin to Arabic, and marks of chant, tone and emphasis.
        '\u{300}'..='\u{8ff}'
        | '\u{951}'..='\u{954}'
        | '\u{135d}'..='\u{135f}'
        | '\u{1ab0}'..='\u{1aff}'
        | '\u{1cd0}'..='\u{302f}'
        | '\u{a66f}'..='\u{a69f}'
        | '\u{a8e0}'..='\u{a8f1}'
        | '\u{fb1e}'..='\u{fe2f}' => is_combining_mark(c),
        _ => false,
    }
}

fn is_hash(word: &str) -> bool {
    let has = |class: fn(&u8) -> bool| word.bytes().any(|byte| class(&byte));
    word.len() >= HASH_DIGITS
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (word.len() == 40 || has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic))
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    /// Of a script that does not set its words, or their particles, apart.
    Unspaced,
    Emoji,
    Mark,
    Other,
}

#[inline]
fn class(c: char) -> Class {
    match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => Class::Letter,
        '\0'..='\x7f' => Class::Other,
        _ => class_beyond_ascii(c),
    }
}

fn class_beyond_ascii(c: char) -> Class {
    match c {
        '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f300}'..='\u{1faff}' => Class::Emoji,
        _ if is_combining_mark(c) || is_optional(c) => Class::Mark,
        _ if !c.is_alphanumeric() => Class::Other,
        '\u{e00}'..='\u{eff}'
        | '\u{1100}'..='\u{11ff}'
        | '\u{3005}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7ff}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}' => Class::Unspaced,
        _ => Class::Letter,
    }
}

/// Calls `each` with every term of `text` and where it stands. An identifier gives its parts, and then itself.
pub(super) fn scan(text: &str, mut each: impl FnMut(Term, Range<usize>)) {
    LEXICON.with_borrow_mut(|lexicon| {
        let mut start = 0;
        while let Some(first) = text[start..].chars().next() {
            let rest = &text[start..];
            let mut emit = |term: Term, at: Range<usize>| {
                if !term.text.is_empty() {
                    each(term, start + at.start..start + at.end);
                }
            };
            let mut length = first.len_utf8();
            match class(first) {
                Class::Letter => {
                    length = word_length(rest);
                    parts(&rest[..length], |part| emit(lexicon.term(&rest[part.clone()]), part));
                }
                Class::Unspaced => {
                    length = rest.find(|c| !matches!(class(c), Class::Unspaced | Class::Mark)).unwrap_or(rest.len());
                    pairs(&rest[..length], emit);
                }
                Class::Emoji => emit(Term::new(&rest[..length], false), 0..length),
                Class::Mark | Class::Other => {}
            }
            start += length;
        }
    });
}

/// The terms of `text` that say something, as search knows them, for telling how much two texts have in common.
pub fn keywords(text: &str) -> std::collections::BTreeSet<String> {
    let mut words = std::collections::BTreeSet::new();
    scan(text, |term, _| words.extend((!term.is_weak).then(|| term.text.to_string())));
    words
}

/// Calls `each` with the code and the text of every term that says something.
pub(crate) fn scan_codes(text: &str, mut each: impl FnMut(u32, &str)) {
    scan(text, |term, _| {
        if !term.is_weak {
            each(term.code.0, &term.text);
        }
    });
}

/// A word goes on through the apostrophe of `don't`, and takes in the signs of `C++` and `C#`.
fn word_length(text: &str) -> usize {
    let letters = |text: &str| text.find(|c| !matches!(class(c), Class::Letter | Class::Mark)).unwrap_or(text.len());
    let length = letters(text);
    let rest = &text[length..];
    if let Some(after) = rest.strip_prefix(['\'', '’']) {
        let ending = &after[..letters(after)];
        if ["s", "t", "d", "m", "ll", "re", "ve"].iter().any(|known| known.eq_ignore_ascii_case(ending)) {
            return text.len() - after.len() + ending.len();
        }
    }
    let signs = ["++", "#"].into_iter().find(|signs| length == 1 && rest.starts_with(signs));
    length + signs.map_or(0, str::len)
}

/// The parts of a `camelCase` or `snake_case` word, if it has several, and then the whole.
fn parts(word: &str, mut each: impl FnMut(Range<usize>)) {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return each(0..word.len());
    }
    let (mut start, mut previous, mut count) = (0, '_', 0);
    for (at, c) in word.char_indices().filter(|(_, c)| c.is_ascii() || !is_optional(*c)) {
        // `HTTPServer` has two parts, and `URLs` one.
        let begins_word = || word[at..].chars().skip(1).take(2).filter(|next| next.is_lowercase()).count() == 2;
        if c == '_' || c.is_uppercase() && (previous.is_lowercase() || begins_word()) {
            if start < at {
                each(start..at);
                count += 1;
            }
            start = at + usize::from(c == '_');
        }
        previous = c;
    }
    if count > 0 && start < word.len() {
        each(start..word.len());
    }
    each(0..word.len());
}

/// Every two neighbouring characters. Each alone is weak, unless it stands alone.
fn pairs(run: &str, mut each: impl FnMut(Term, Range<usize>)) {
    // A character may be written as several: a letter and its marks, or the sounds of a Hangul syllable.
    let goes_on = |c| class(c) == Class::Mark || matches!(c, '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}');
    let starts = run.char_indices().filter(|&(at, c)| at == 0 || !goes_on(c)).map(|(at, _)| at);
    let bounds: Vec<usize> = starts.chain([run.len()]).collect();
    for (width, is_weak) in [(2, false), (1, bounds.len() > 2)] {
        for window in bounds.windows(width + 1) {
            let at = window[0]..window[width];
            let letters = run[at.clone()].chars().filter(|c| !is_optional(*c));
            let text: String = letters.nfkc().filter(|c| !c.is_ascii()).take(WORD_BYTES).collect();
            each(Term::new(&text, is_weak), at);
        }
    }
}

#[cfg(test)]
mod tests {
    fn terms(text: &str) -> String {
        let mut strong = Vec::new();
        super::scan(text, |term, _| strong.extend((!term.is_weak).then_some(term.text)));
        strong.join(" ")
    }

    #[test]
    fn identifiers_give_their_parts_and_themselves() {
        assert_eq!(terms("parseHookEvent"), "pars hook event parsehookev");
        assert_eq!(terms("parse_hook_event"), terms("ParseHookEvent"));
        assert_eq!(terms("HTTPServer URLs src/main.rs C++ C# ___"), "http server httpserver url src main rs c++ c#");
    }

    #[test]
    fn forms_of_a_word_are_one_term() {
        for (one, other) in [
            ("migrations", "migrate"),
            ("PDFs", "pdf"),
            ("the build broke", "built, breaking"),
            ("Zoë’s Straße", "zoe strasse"),
            ("cafe\u{301}", "ＣＡＦÉ"),
            ("a41f0c2", "a41f0c29be"),
            ("ﾃﾞｰﾀ", "データ"),
            ("\u{1112}\u{1161}\u{11ab}\u{1100}\u{1173}\u{11af}", "한글"),
        ] {
            assert_eq!(terms(one), terms(other));
        }
    }

    #[test]
    fn optional_marks_are_ignored() {
        for (marked, plain) in [
            ("كَتَبَ", "كتب"),
            ("كتـــاب", "كتاب"),
            ("שָׁלוֹם", "שלום"),
            ("ἀρχῇ", "αρχη"),
            ("за\u{301}мок", "замок"),
            ("mi\u{ad}gra\u{2060}tion", "migration"),
            ("می\u{200c}روم", "میروم"),
            ("क्\u{200d}षमा", "क्षमा"),
            ("葛\u{e0100}城\u{fe00}市", "葛城市"),
        ] {
            assert_eq!(terms(marked), terms(plain));
        }
    }

    #[test]
    fn marks_that_spell_a_word_count() {
        for (one, other) in [("काम", "कम"), ("कुल", "कल"), ("กิน", "กน"), ("ไม้", "ไม่"), ("か\u{3099}き", "かき")]
        {
            assert_ne!(terms(one), terms(other));
        }
    }

    #[test]
    fn unspaced_scripts_give_pairs() {
        assert_eq!(terms("修复了Redis缓存，锁"), "修复 复了 redi 缓存 锁");
    }
}
