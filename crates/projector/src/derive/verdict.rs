//! Reads a test runner's own summary from its output.

use crate::text::shorten;

const SUMMARY_CHARS: usize = 120;
/// A line that starts with this many words of a tally is one, whatever follows.
const LONG_TALLY: usize = 8;

const PASSED: [&str; 3] = ["passed", "passing", "pass"];
const FAILED: [&str; 5] = ["failed", "failing", "fail", "failure", "failures"];
const ERRORS: [&str; 2] = ["error", "errors"];
const RAN: [&str; 8] = ["test", "tests", "example", "examples", "run", "runs", "spec", "specs"];
/// The other words that tallies are made of.
const FILLERS: &[&str] = &[
    "result",
    "ok",
    "ignored",
    "measured",
    "filtered",
    "out",
    "of",
    "finished",
    "in",
    "skipped",
    "skip",
    "skips",
    "deselected",
    "xfailed",
    "xpassed",
    "warning",
    "warnings",
    "rerun",
    "subtests",
    "total",
    "suites",
    "files",
    "todo",
    "pending",
    "assertion",
    "assertions",
    "time",
    "elapsed",
    "duration",
    "ms",
    "s",
    "seconds",
    "info",
    "completed",
    "summary",
    "executed",
    "with",
    "unexpected",
    "doctest",
    "doctests",
    "excluded",
    "flaky",
    "slow",
    "steps",
];

/// How the lines start with which a runner gives up, or says that it failed.
const FAILURES: [&str; 11] = [
    "FAILED (",
    "FAIL\t",
    "--- FAIL",
    "FAILURES!",
    "BUILD FAILED",
    "[INFO] BUILD FAILURE",
    "** TEST FAILED",
    "error: could not compile",
    "error: test failed",
    "error: test run failed",
    "Some tests failed",
];
const SUCCESSES: [&str; 5] = ["ok  \t", "BUILD SUCCESSFUL", "** TEST SUCCEEDED", "All tests passed", "OK ("];
/// How the lines start that say what went wrong, most telling first.
const CAUSES: [&str; 8] = ["E   ", "AssertionError", "assertion ", "error[", "Error:", "● ", "FAILED ", "FAIL: "];

pub(super) struct Verdict {
    pub passed: bool,
    pub summary: String,
}

/// What the summaries in `output` say together: one failure fails the run.
pub(super) fn read(output: &str) -> Option<Verdict> {
    let (mut passes, mut failures, mut gave_up) = (Vec::new(), Vec::new(), None);
    let mut ran = None;
    for line in output.lines().map(|line| line.trim_matches([' ', '=', '\t'])).filter(|line| !line.is_empty()) {
        let is_ok = line == "OK" || line.starts_with("OK (");
        if let Some(ran) = ran.take().filter(|_| is_ok) {
            passes.push((0, format!("{ran}, {line}")));
        } else if line.starts_with("Ran ") && line.contains(" test") {
            ran = line.split(" in ").next();
        } else if line == "FAIL" || FAILURES.iter().any(|start| line.starts_with(start)) {
            gave_up.get_or_insert(line);
        } else if let Some(tally) = tally(line) {
            if tally.failed > 0 { &mut failures } else { &mut passes }.push((tally.passed, line.into()));
        } else if line == "PASS" || SUCCESSES.iter().any(|start| line.starts_with(start)) {
            passes.push((0, line.into()));
        }
    }
    let passed = failures.is_empty() && gave_up.is_none();
    let summary = if !passed {
        failures.pop().map(|(_, line)| line).or(gave_up.map(Into::into))?
    } else if passes.len() > 1 && passes.iter().all(|(_, line)| line.starts_with("test result:")) {
        format!("{} passed in {} suites", passes.iter().map(|(count, _)| u64::from(*count)).sum::<u64>(), passes.len())
    } else {
        passes.into_iter().max_by_key(|(count, _)| *count)?.1
    };
    let summary = summary.trim_start_matches("test result: ").split("; 0 ignored").next().unwrap_or_default();
    Some(Verdict { passed, summary: shorten(summary, SUMMARY_CHARS) })
}

/// The line that best says why a run failed.
pub(crate) fn first_error(output: &str) -> Option<String> {
    let lines = || output.lines().map(str::trim);
    let telling = CAUSES.iter().find_map(|start| {
        lines()
            .find(|line| line.starts_with(start) && !line.starts_with("FAILED ("))
            .map(|line| line.trim_start_matches("E   "))
    });
    let names_error =
        |line: &&str| ["Error: ", "error: ", "not found", "No module named"].iter().any(|mark| line.contains(mark));
    telling.or_else(|| lines().find(names_error)).map(|line| shorten(line, SUMMARY_CHARS))
}

struct Tally {
    passed: u32,
    failed: u32,
}

/// Reads a line such as `1 failed, 2 passed in 0.1s`, `Tests run: 3, Failures: 0` or `# pass 3`.
fn tally(line: &str) -> Option<Tally> {
    let is_in = |list: &[&str], word: &str| list.iter().any(|known| known.eq_ignore_ascii_case(word));
    // Each word, and whether a colon follows it.
    let mut words = Vec::new();
    for raw in line.split_whitespace() {
        let word = raw.trim_matches(|c: char| !c.is_ascii_alphanumeric());
        let is_number = word.starts_with(|c: char| c.is_ascii_digit());
        if is_number || [&PASSED[..], &FAILED, &ERRORS, &RAN, FILLERS].iter().any(|list| is_in(list, word)) {
            words.push((word, raw.ends_with(':')));
        } else if words.len() >= LONG_TALLY {
            break;
        } else if !word.is_empty() {
            return None;
        }
    }
    let number = |at: usize| words.get(at)?.0.parse::<u32>().ok();
    let count = |labels: &[&str]| {
        let counts = (0..words.len()).filter(|&at| is_in(labels, words[at].0)).filter_map(|at| match at {
            _ if words[at].1 => number(at + 1),
            0 => number(1).filter(|_| words.len() == 2),
            _ if is_in(&RAN, words[at - 1].0) => number(at.checked_sub(2)?),
            _ => number(at - 1),
        });
        counts.max()
    };
    let (passed, failed, ran) = (count(&PASSED), count(&FAILED), count(&RAN));
    // A linter counts errors too, so they tell only beside tests or a duration.
    let is_of_tests =
        passed.or(failed).or(ran).is_some() || words.iter().any(|(word, _)| *word == "in") && line.ends_with('s');
    let failed = failed.max(count(&ERRORS).filter(|_| is_of_tests));
    let passed = passed.or(failed.and(ran)).unwrap_or(0);
    (passed > 0 || failed > Some(0)).then(|| Tally { passed, failed: failed.unwrap_or(0) })
}
