//! Reduces a failed command's output to the errors in it, in a form that is the same each time they occur.

use envelope::Key;

use super::line::Line;
use super::runner::{is_listed, may_run_tests, reads_only, runs_tests};
use crate::text::shorten;

const LINE_CHARS: usize = 200;
/// Only so much of each end of a long output is read.
const END_BYTES: usize = 2000;

/// What says that the command, or the machine that it runs on, is not set up. Tests that fail so are no ordinary ones.
const SET_UP: &str = "not found|no module named|cannot find module|cannot find package|no such file|no matches found|\
    not installed|is not set|must be set|not recognized|unrecognized|unknown option|unknown flag|unknown command|\
    unknown argument|unexpected argument|invalid option|illegal option|missing script|no rule to make|permission denied|\
    not permitted|connection refused|could not connect|cannot connect|can't connect|couldn't connect|already in use|\
    econnrefused|eaddrinuse|eacces|eperm|enoent|no space left|could not resolve|certificate|externally-managed|\
    out of memory|is locked|unsupported|environment variable|does not exist|doesn't exist|no such table|requires ";
/// Errors that say nothing without the name of what is missing.
const MISSING_FILE: [&str; 2] = ["no such file", "cannot find module"];
const ANY_ERROR: &str = "error|fatal|exception|panic|cannot |can't |could not |unable to |failed to |invalid |denied";
/// Lines that any failure prints, or that tell of a test's own check.
const SAYS_NOTHING: &str = "task failed|command failed|exit code|exit status|exited with|elifecycle|sibling tool call|parallel tool call|\
    assert|expect|traceback|complete log|for more information|could not compile|aborting due|errors from|script failed|\
    hook failed|warning|: *** [|(fail)|--- fail|between tests";
const DATE_WORDS: &str = "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec am pm utc gmt";

/// An error that a command printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrintedError {
    /// The line as it was printed.
    pub line: String,
    /// It without its paths, times and numbers.
    pub signature: Key,
    /// Whether it names a place in the source, as a compiler's or a linter's does.
    pub(crate) is_in_source: bool,
}

/// The errors that a command printed, the most telling first. An ordinary failing test gives none.
pub fn printed_errors(command: &str, output: &str) -> Vec<PrintedError> {
    let head = output.floor_char_boundary(END_BYTES);
    let tail = output.ceil_char_boundary(output.len().saturating_sub(END_BYTES)).max(head);
    let ends = if tail > head { [&output[..head], &output[tail..]] } else { [output, ""] };
    // Few marks are anywhere in the output, and only those are looked for in each line.
    let whole = ends.join("\n").to_lowercase();
    let [set_up, any_error] =
        [SET_UP, ANY_ERROR].map(|marks| Vec::from_iter(marks.split('|').filter(|mark| whole.contains(mark))));
    let mut found = Vec::new();
    for line in ends.into_iter().flat_map(str::lines).map(str::trim).filter(|line| !quotes_source(line)) {
        let lower = line.to_lowercase();
        let has = |marks: &[&str]| marks.iter().any(|mark| lower.contains(mark));
        let is_set_up = has(&set_up);
        if (is_set_up || has(&any_error)) && !SAYS_NOTHING.split('|').any(|mark| starts_word(&lower, mark)) {
            found.push((is_set_up, line));
        }
    }
    if found.is_empty() {
        return Vec::new();
    }
    let commands = Line::new(command, None, None).commands;
    let has_failed_test =
        || ["FAIL", "ssertion", "(fail)", " failed", "not ok"].iter().any(|sign| output.contains(sign));
    let is_test = commands.iter().any(|it| runs_tests(&it.words) || may_run_tests(&it.words) && has_failed_test());
    found.retain(|(is_set_up, _)| (*is_set_up || !is_test) && !commands.iter().all(|it| reads_only(&it.words)));
    found.sort_by_key(|(is_set_up, _)| !is_set_up);
    found.into_iter().filter_map(|(_, line)| error(line)).collect()
}

fn starts_word(text: &str, mark: &str) -> bool {
    text.match_indices(mark)
        .any(|(at, _)| !mark.starts_with(char::is_alphabetic) || !text[..at].ends_with(char::is_alphabetic))
}

/// Whether a line repeats a command or code, or is a frame of a stack.
fn quotes_source(line: &str) -> bool {
    line.starts_with(['$', '>', '+', '✓', '✔'])
        || ["at ", "raise ", "throw ", "File \"", "(pass)"].iter().any(|start| line.starts_with(start))
        || line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with(['|', '│'])
}

fn error(line: &str) -> Option<PrintedError> {
    let lower = line.to_lowercase();
    // Each shell adds its own name, and has its own order.
    let mut words = Vec::from_iter(
        lasting_words(&lower)
            .chain(lasting_words(missing_name(&lower)))
            .filter(|word| !["bash", "zsh", "sh", "eval", "line", "found"].contains(word)),
    );
    words.sort_unstable();
    let is_in_source = line.split_whitespace().take(2).any(has_line_number);
    let says_something = words.len() > 2 || words.len() == 2 && !words.contains(&"error");
    says_something.then(|| PrintedError { line: shorten(line, LINE_CHARS), signature: Key::of(&words), is_in_source })
}

/// The name, without its folder, of the file that an error misses. A line's first word names the program.
fn missing_name(line: &str) -> &str {
    let is_missing = MISSING_FILE.iter().any(|mark| line.contains(mark));
    let places = line.split_whitespace().skip(1).filter(|word| is_missing && is_place(word));
    places.last().and_then(|place| place.rsplit(['/', '\\']).next()).unwrap_or_default()
}

/// The words of an error, in lower case, that stay the same from run to run.
pub fn lasting_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().filter(|word| !is_place(word));
    words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric() && c != '_')).filter(|piece| is_lasting(piece))
}

fn has_line_number(word: &str) -> bool {
    let place = word.split_once([':', '(']);
    place.is_some_and(|(file, rest)| file.contains('.') && rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// A path, an address, a UUID, or a file's name with a line. `@scope/name` is a package.
fn is_place(word: &str) -> bool {
    let bare = word.trim_matches(|c: char| !c.is_alphanumeric() && c != '@');
    let is_uuid = bare.len() == 36 && bare.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    word.contains(['/', '\\']) && !bare.starts_with('@') || has_line_number(word) || is_uuid
}

/// A number, a time or a hash is not. A name or a code with digits at its end, such as `utf8` or `ts2345`, is.
fn is_lasting(piece: &str) -> bool {
    let name = piece.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_hash = name != piece && piece.len() >= 7 && piece.chars().all(|c| c.is_ascii_hexdigit());
    !name.is_empty() && !name.contains(|c: char| c.is_ascii_digit()) && !is_hash && !is_listed(DATE_WORDS, piece)
}
