//! Finds what a marker stands for, given the text that it was put into.

use std::borrow::Cow;
use std::collections::BTreeSet;

use redact::KNOWN_VALUE_MARKER as MARKER;

/// A shorter neighbour could be part of the value.
const SURE_BYTES: usize = 8;
/// How much of a neighbour is compared. A reader trims and joins texts, so little of it is tried if much fails.
const REACH_BYTES: [usize; 2] = [256, 16];
/// A scrub takes no shorter value.
const SHORTEST_CHARS: usize = 4;
const CLIP_LINE: (&str, &str) = ("[… ", " bytes clipped …]");

/// The text on one side of a marker.
#[derive(Clone, Copy)]
struct Neighbour<'a> {
    text: &'a str,
    /// Whether it reaches the edge of the whole text.
    is_outermost: bool,
}

/// The values that the markers in `stored` stand for, as far as `originals` leave no doubt.
pub(super) fn values(stored: &str, originals: &BTreeSet<String>) -> Vec<String> {
    let value = |sides| {
        REACH_BYTES.into_iter().find_map(|reach| {
            let found: BTreeSet<_> = originals.iter().flat_map(|original| between(original, sides, reach)).collect();
            // One text may be quoted in another, with more around it.
            let shortest = *found.iter().min_by_key(|value| value.len())?;
            found.iter().all(|value| value.contains(shortest)).then(|| shortest.to_owned())
        })
    };
    neighbours(stored).into_iter().filter_map(value).collect()
}

/// Whether each marker in `stored` is also in one of the `clean` texts, between the same words.
pub(super) fn is_explained(stored: &str, clean: &[Cow<'_, str>]) -> bool {
    neighbours(stored).into_iter().all(|sides| {
        let (left, right) = nearest(sides, SURE_BYTES);
        let wanted = [left, MARKER, right].concat();
        clean.iter().any(|text| text.contains(&wanted))
    })
}

fn neighbours(stored: &str) -> Vec<[Neighbour<'_>; 2]> {
    let literals = Vec::from_iter(stored.split(MARKER));
    let mut found = Vec::new();
    for (at, pair) in literals.windows(2).enumerate() {
        let (before, after, is_first, is_last) = (pair[0], pair[1], at == 0, at + 2 == literals.len());
        let left = before.rsplit_once(CLIP_LINE.1).map(|(_, rest)| rest.trim_start_matches('\n'));
        let right = after.split_once(CLIP_LINE.0).map(|(rest, _)| rest.trim_end_matches('\n'));
        found.push([
            Neighbour { text: left.unwrap_or(before), is_outermost: is_first && left.is_none() },
            Neighbour { text: right.unwrap_or(after), is_outermost: is_last && right.is_none() },
        ]);
    }
    found
}

fn nearest([left, right]: [Neighbour<'_>; 2], reach: usize) -> (&str, &str) {
    let (left, right) = (left.text, right.text);
    (&left[left.ceil_char_boundary(left.len().saturating_sub(reach))..], &right[..right.floor_char_boundary(reach)])
}

/// All that stands between these neighbours in `original`.
fn between<'a>(original: &'a str, sides: [Neighbour<'_>; 2], reach: usize) -> Vec<&'a str> {
    let ((left, right), original) = (nearest(sides, reach), original.trim());
    let rests = match sides[0] {
        Neighbour { text, .. } if text.len() >= SURE_BYTES => {
            original.match_indices(left).map(|(at, _)| &original[at + left.len()..]).collect()
        }
        // With nothing on either side, any text would fit.
        Neighbour { text, is_outermost: true } if !(text.is_empty() && right.is_empty()) => {
            Vec::from_iter(original.strip_prefix(text))
        }
        _ => Vec::new(),
    };
    let value = |rest: &'a str| match sides[1] {
        Neighbour { text, .. } if text.len() >= SURE_BYTES => Some(rest.split_once(right)?.0),
        Neighbour { text, is_outermost } => rest.strip_suffix(text.trim_end()).filter(|_| is_outermost),
    };
    rests.into_iter().filter_map(value).filter(|value| value.chars().count() >= SHORTEST_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(stored: &str, originals: &[&str]) -> Vec<String> {
        values(&stored.replace('#', MARKER), &originals.iter().map(|&text| text.to_owned()).collect())
    }

    #[test]
    fn a_value_is_found_between_its_neighbours() {
        assert_eq!(found("use #.", &["other", "use ripe plum."]), ["ripe plum"]);
        assert_eq!(found("deploy with # today please", &["cd app && deploy with plum today please"]), ["plum"]);
        assert_eq!(found("a\n[… 9 bytes clipped …]\nthe fruit is #", &["a b c d e the fruit is plum"]), ["plum"]);
        assert_eq!(found("# comes before #", &["plum comes before pear"]), ["plum", "pear"]);
    }

    #[test]
    fn nothing_is_guessed() {
        assert_eq!(found("# #", &["ripe plum ripe plum"]), [""; 0]);
        assert_eq!(found("#", &["plum", "user"]), [""; 0]);
        assert_eq!(found("the fruit is #", &["the fruit is plum", "the fruit is pear"]), [""; 0]);
    }
}
