//! What search knows of English: the words that say little, and the forms of one word.

use rust_stemmers::{Algorithm, Stemmer};

/// Without their apostrophes.
const STOP_WORDS: &str = "\
    a about after again all also am an and any are as at be because been before being both but by can cant could \
    did didnt do does doesnt doing dont during each for from had has have having he her here hers him his how i if \
    im in into is isnt it its ive just may me might more most much my no nor not of on once or other our ours own \
    s same shall she should so some such than that the their theirs them then there these they this those through \
    to too until us very was wasnt we were what when where whether which while who whom whose why will with wont \
    would you your yours";

/// A word, then the forms that no suffix rule occurrences back to it.
const IRREGULAR: &str = "\
    arise arose arisen, become became, begin began begun, bend bent, bind bound, bite bitten, blow blew blown, \
    break broke broken, bring brought, build built, buy bought, catch caught, child children, choose chose chosen, \
    come came, deal dealt, dig dug, draw drew drawn, drink drank drunk, drive drove driven, eat ate eaten, fall \
    fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, foot feet, forget forgot \
    forgotten, freeze froze frozen, get got gotten, give gave given, go went gone goes, grow grew grown, hang \
    hung, hear heard, hide hid hidden, hold held, index indices, keep kept, know knew known, lead led, lend lent, \
    life lives, lose lost, make made, man men, matrix matrices, mean meant, meet met, mouse mice, override \
    overrode overridden, overwrite overwrote overwritten, pay paid, person people, rebuild rebuilt, rewrite \
    rewrote rewritten, ride rode ridden, rise rose risen, run ran, say said, see saw seen, seek sought, sell sold, \
    send sent, shake shook shaken, shoot shot, show shown, shrink shrank shrunk, sing sang sung, sit sat, sleep \
    slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, stick stuck, strike struck, swim swam \
    swum, take took taken, teach taught, tell told, think thought, throw threw thrown, tooth teeth, understand \
    understood, undo undid undone, wake woke woken, wear wore worn, win won, woman women, write wrote written";

/// The words that no rule handles: each with its term, and whether it is a stop word.
pub(super) fn exceptions() -> impl Iterator<Item = (&'static str, String, bool)> {
    let irregular = IRREGULAR.split(", ").filter_map(|forms| forms.split_once(' ')).flat_map(|(word, forms)| {
        let term = stem(word);
        forms.split(' ').map(move |form| (form, term.clone(), false))
    });
    STOP_WORDS.split(' ').map(|word| (word, word.to_owned(), true)).chain(irregular)
}

/// What the regular forms of a lower-case word share.
pub(super) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}
