//! Which tests a run covers, so that a narrow pass is not taken for a pass of them all.

use std::collections::BTreeSet;

use envelope::Outcome;

use super::runner::{is_test_script, unwrap, wrapped_runner};
use crate::TestRun;

/// Options whose value picks tests by name or package.
const SELECTORS: &str = "-k -m -t -g -p -F -run --grep --filter --tests --test --package --testNamePattern \
                         --test-name-pattern --testPathPattern --project --workspace -Dtest --ignore \
                         --ignore-glob --deselect --skip --exclude --bin --shard";
/// Options that pick tests by themselves.
const SUBSETS: &str = "--lf --last-failed --lib --bins --doc --onlyChanged --onlyFailures --changed -o -short";
/// The programs that run each language's tests. Any other may run those of all.
const LANGUAGES: [&str; 4] =
    ["pytest unittest tox nox", "npm pnpm yarn bun node deno jest vitest mocha playwright", "cargo", "go gotestsum"];
/// Other options that take a value.
const SETTINGS: &str = "-count -timeout -tags -parallel -n -j -c -C --timeout --reporter --config --features --prefix \
                        --dir --cwd --manifest-path --workers --tb --target --profile --maxWorkers";
/// Words that name a runner's subcommand, or every test.
const EVERYTHING: &str = "run exec test tests t r nextest discover pytest unittest jest vitest mocha playwright \
                          . ./... src -- check verify clean build";
/// Endings of a test script's name that choose a manner of running, not a suite.
const MANNERS: [&str; 4] = ["run", "cov", "coverage", "once"];
/// Those that stand for every suite.
const ALL_SUITES: [&str; 2] = ["ci", "all"];
/// How many runs back a failure is looked for.
pub(crate) const TEST_REACH: usize = 64;

#[derive(Default)]
struct Scope {
    /// The `cd` in front, if there is one.
    folder: Option<String>,
    /// `integration` in `test:integration`.
    suite: String,
    /// Its place in [`LANGUAGES`].
    language: Option<usize>,
    /// The files, packages and patterns that it is limited to.
    selection: BTreeSet<String>,
    /// Whether an option picks tests, and not only a path.
    is_filtered: bool,
}

impl Scope {
    fn of(run: &TestRun) -> Self {
        let commands = shell::parse(&run.runner);
        let folder = commands.iter().rfind(|it| it.program() == "cd").and_then(|cd| cd.words.get(1).cloned());
        let mut scope = Self { folder, ..Self::default() };
        let Some(runner) = commands.iter().rev().find_map(|command| wrapped_runner(&command.words)) else {
            return scope;
        };
        let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
        let mut words = unwrap(runner).iter().peekable();
        let program = words.next().map_or("", |program| shell::program_name(program));
        scope.language = LANGUAGES.iter().position(|programs| is_in(programs, program));
        let mut awaits_script = true;
        while let Some(word) = words.next() {
            let (name, attached) = word.split_once('=').map_or((word.as_str(), None), |(name, it)| (name, Some(it)));
            let mut value = || attached.or_else(|| words.next_if(|it| !it.starts_with('-')).map(String::as_str));
            if is_in(SELECTORS, name) {
                scope.is_filtered = true;
                scope.selection.extend(value().map(Into::into));
            } else if is_in(SETTINGS, name) {
                value();
            } else if is_in(SUBSETS, name)
                || word.starts_with("-k")
                || name.starts_with("TEST")
                || (program, name) == ("go", ".")
            {
                scope.is_filtered = true;
                scope.selection.insert(word.clone());
            } else if is_test_script(word) && !is_in("pytest unittest", program) && std::mem::take(&mut awaits_script) {
                let suite = word.split_once([':', '-', '_']).map_or("", |(_, suite)| suite);
                scope.suite = if MANNERS.contains(&suite) { String::new() } else { suite.into() };
            } else if !word.starts_with(['-', '+']) && attached.is_none() {
                let word = word.trim_end_matches('/');
                scope.selection.extend((!is_in(EVERYTHING, word) && word.parse::<u32>().is_err()).then(|| word.into()));
            }
        }
        scope
    }

    /// Whether every test of `other` is among this one's, as far as their commands tell.
    fn covers(&self, other: &Self) -> bool {
        let is_selective = !other.selection.is_empty();
        let has_suite = is_selective || self.suite == other.suite || ALL_SUITES.contains(&self.suite.as_str());
        let has_folder = is_selective || self.folder.is_none() || self.folder == other.folder;
        if self.language.zip(other.language).is_some_and(|(own, other)| own != other) {
            return false;
        }
        // `go test ./integration` is another way to run `test:integration`.
        let is_its_folder = |path: &str| {
            !other.suite.is_empty()
                && path.rsplit('/').next().is_some_and(|name| name.starts_with(&other.suite) && !name.contains('.'))
        };
        (has_suite && has_folder && self.selection.is_subset(&other.selection))
            || (!self.is_filtered && self.selection.iter().any(|path| is_its_folder(path.trim_end_matches("/..."))))
    }
}

/// Whether a run is limited to some of the tests.
pub(crate) fn is_selective(run: &TestRun) -> bool {
    !Scope::of(run).selection.is_empty()
}

/// The latest failure that no later run repeats, if the last run passed but is no wider. `runs` is newest first.
///
/// A failure of a few other tests does not count: they are often renamed, or run again under another filter.
pub(crate) fn unresolved_failure<'a>(runs: impl Iterator<Item = &'a TestRun>) -> Option<&'a TestRun> {
    let mut runs = runs.take(TEST_REACH);
    let mut later = vec![Scope::of(runs.next().filter(|last| last.outcome == Outcome::Succeeded)?)];
    runs.find(|run| {
        let scope = Scope::of(run);
        let is_wider = scope.selection.is_empty() || scope.covers(&later[0]);
        let stands = run.outcome == Outcome::Failed && is_wider && !later.iter().any(|later| later.covers(&scope));
        later.push(scope);
        stands
    })
}
