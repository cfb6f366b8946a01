//! Finds a date in a question: `yesterday`, `last Tuesday`, `in May`, `3 June 2025`, `2025-06-03`.

use std::ops::Range;

use jiff::civil::Date;
use jiff::{Span, ToSpan};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const NUMBERS: [&str; 10] = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/// After these, a word such as `may` or `2024` is a date.
const LEAD_INS: [&str; 9] = ["in", "during", "of", "from", "last", "this", "early", "late", "mid"];
/// How far back a date without a year is looked for.
const YEARS: i16 = 10;

/// Some days in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    /// The first day.
    pub first: Date,
    /// The last day.
    pub last: Date,
}

impl Period {
    /// The days that the whole of `text` names. Without a year, it means the latest such days.
    pub fn parse(text: &str, today: Date) -> Option<Self> {
        let words = words(text);
        let words: Vec<&str> = words.iter().map(|(word, _)| word.as_str()).collect();
        let words = words.strip_prefix(&["in"]).or(words.strip_prefix(&["on"])).unwrap_or(&words);
        read(words, true, today).filter(|(length, _)| *length == words.len())?.1.first().copied()
    }

    fn of(first: Date, length: Span) -> Option<Self> {
        Some(Self { first, last: first.checked_add(length).ok()?.yesterday().ok()? })
    }
}

/// The first date in `text`: where it stands, and what it may mean, latest first.
pub(super) fn find(text: &str, today: Date) -> Option<(Range<usize>, Vec<Period>)> {
    let found = words(text);
    let words: Vec<&str> = found.iter().map(|(word, _)| word.as_str()).collect();
    (0..words.len()).find_map(|at| {
        let is_expected = at > 0 && LEAD_INS.contains(&words[at - 1]);
        let (length, periods) = read(&words[at..], is_expected, today)?;
        Some((found[at].1.start..found[at + length - 1].1.end, periods))
    })
}

fn words(text: &str) -> Vec<(String, Range<usize>)> {
    let mut start = 0;
    let pieces = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').map(|piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
        let at = start..start + word.len();
        start += piece.len();
        (word.to_lowercase(), at)
    });
    pieces.filter(|(word, _)| !word.is_empty()).collect()
}

/// The date that `words` begin with, and how many words it takes.
fn read(words: &[&str], is_expected: bool, today: Date) -> Option<(usize, Vec<Period>)> {
    if let Some((length, period)) = relative(words, today) {
        return Some((length, vec![period]));
    }
    let at = |index: usize| words.get(index).copied().unwrap_or_default();
    if let Some(year) = year(at(0)) {
        let two_digits = |index| at(index).parse::<i8>().ok().filter(|_| at(index).len() == 2);
        let (length, period) = match (two_digits(1), two_digits(2)) {
            (Some(month), Some(day)) => (3, calendar(year, month, Some(day))),
            (Some(month), None) => (2, calendar(year, month, None)),
            _ => (1, Period::of(Date::new(year, 1, 1).ok()?, 1.year()).filter(|_| is_expected)),
        };
        return Some((length, vec![period?]));
    }
    let (length, month, day) = match day(at(0)) {
        Some(day) if at(1) == "of" => (3, month(at(2))?, Some(day)),
        Some(day) => (2, month(at(1))?, Some(day)),
        None => (1 + usize::from(day(at(1)).is_some()), month(at(0))?, day(at(1))),
    };
    if let Some(year) = year(at(length)) {
        return Some((length + 1, vec![calendar(year, month, day)?]));
    }
    let is_also_a_word = length == 1 && (at(0).len() == 3 || at(0) == "march");
    let each_year = (0..YEARS).filter_map(|back| calendar(today.year() - back, month, day));
    let past: Vec<_> = each_year.filter(|period| period.first <= today).collect();
    (!past.is_empty() && (is_expected || !is_also_a_word)).then_some((length, past))
}

fn relative(words: &[&str], today: Date) -> Option<(usize, Period)> {
    let weekday = |word: &str| {
        let index = i8::try_from(WEEKDAYS.iter().position(|name| *name == word)?).ok()?;
        Some(i16::from((today.weekday().to_monday_zero_offset() - index).rem_euclid(7)))
    };
    Some(match *words {
        ["today", ..] => (1, ago(0, "day", today)?),
        ["this", "morning" | "afternoon" | "evening", ..] => (2, ago(0, "day", today)?),
        ["yesterday", ..] => (1, ago(1, "day", today)?),
        ["last", "night", ..] => (2, ago(1, "day", today)?),
        [number, unit, "ago", ..] => (3, ago(count(number)?, unit, today)?),
        ["last" | "past", number, unit, ..] if count(number).is_some() => {
            (3, Period { first: ago(count(number)?, unit, today)?.first, last: today })
        }
        ["last", name, ..] if WEEKDAYS.contains(&name) => (2, ago((weekday(name)? + 6) % 7 + 1, "day", today)?),
        ["last", unit, ..] => (2, ago(1, unit, today)?),
        ["this", unit, ..] => (2, ago(0, unit, today)?),
        // In `Sunday, 3 May` and `the Sunday before 3 May`, it is not this week's.
        [name, ref rest @ ..] if rest.iter().take(3).all(|word| month(word).is_none()) => {
            (1, ago(weekday(name)?, "day", today)?)
        }
        _ => return None,
    })
}

/// The day, week, month or year that lies so many before today's.
fn ago(count: i16, unit: &str, today: Date) -> Option<Period> {
    let (start, length) = match unit.trim_end_matches('s') {
        "day" => (today, 1.day()),
        "week" => (today.checked_sub(today.weekday().to_monday_zero_offset().days()).ok()?, 1.week()),
        "month" => (today.first_of_month(), 1.month()),
        "year" => (today.first_of_year(), 1.year()),
        _ => return None,
    };
    Period::of(start.checked_sub(length.checked_mul(count.into()).ok()?).ok()?, length)
}

fn calendar(year: i16, month: i8, day: Option<i8>) -> Option<Period> {
    Period::of(Date::new(year, month, day.unwrap_or(1)).ok()?, if day.is_some() { 1.day() } else { 1.month() })
}

fn count(word: &str) -> Option<i16> {
    let spelt = (1..).zip(NUMBERS).find(|(_, name)| *name == word).map(|(number, _)| number);
    spelt.or((word == "a").then_some(1)).or(word.parse().ok())
}

fn year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| (1990..2100).contains(year))
}

fn month(word: &str) -> Option<i8> {
    (1..).zip(MONTHS).find(|(_, name)| *name == word || name[..3] == *word).map(|(number, _)| number)
}

fn day(word: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A Wednesday.
    const TODAY: Date = jiff::civil::date(2026, 3, 4);

    #[test]
    fn dates_are_found_in_questions() {
        for (text, first, last) in [
            ("what broke last Tuesday?", "2026-03-03", "2026-03-03"),
            ("last Wednesday", "2026-02-25", "2026-02-25"),
            ("the deploy in May", "2025-05-01", "2025-05-31"),
            ("on Sunday, June 1st, 2025", "2025-06-01", "2025-06-01"),
            ("the 3rd of Feb", "2026-02-03", "2026-02-03"),
            ("2024-02", "2024-02-01", "2024-02-29"),
            ("two weeks ago", "2026-02-16", "2026-02-22"),
            ("in the past 3 days", "2026-03-01", "2026-03-04"),
            ("last month", "2026-02-01", "2026-02-28"),
            ("in 2024", "2024-01-01", "2024-12-31"),
        ] {
            let period =
                find(text, TODAY).map(|(_, periods)| (periods[0].first.to_string(), periods[0].last.to_string()));
            assert_eq!(period, Some((first.into(), last.into())), "{text}");
        }
    }

    #[test]
    fn other_words_are_no_dates() {
        for text in ["it may fail", "port 2024", "the last test", "32000 years ago", "2026-13-40", "march_on", ""] {
            assert_eq!(find(text, TODAY), None, "{text}");
        }
        assert_eq!(Period::parse("yesterday or so", TODAY), None);
    }
}
