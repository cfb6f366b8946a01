//! Knows a test runner by its command line.

use shell::program_name;

/// Programs that run another: the words that name each, and its options that take a value.
const WRAPPERS: &[(&str, &str)] = &[
    ("env", "-u -C"),
    ("sudo", "-u -g"),
    ("timeout", "-s -k --signal --kill-after"),
    ("gtimeout", "-s -k"),
    ("time", "-f -o"),
    ("nice", "-n"),
    ("nohup", ""),
    ("command", ""),
    ("corepack", ""),
    ("rtk test", ""),
    ("rtk proxy", ""),
    ("rtk", ""),
    ("exec", ""),
    ("stdbuf", ""),
    ("xvfb-run", "-s -n"),
    ("cross-env", ""),
    ("dotenv", "-e"),
    ("uv run", "--with --python -p --extra --group --project --directory --package --env-file --with-requirements"),
    ("uv tool run", "--with --from --python -p"),
    ("uvx", "--with --from --python -p"),
    ("poetry run", ""),
    ("pipenv run", ""),
    ("pipx run", "--spec"),
    ("pdm run", ""),
    ("hatch run", ""),
    ("rye run", ""),
    ("pixi run", "-e --environment"),
    ("conda run", "-n --name -p --prefix"),
    ("mamba run", "-n --name -p --prefix"),
    ("micromamba run", "-n --name -p --prefix"),
    ("coverage run", "--source --rcfile --omit --include"),
    ("npx", "-p --package"),
    ("bunx", ""),
    ("pnpx", ""),
    ("npm exec", "-w --workspace"),
    ("pnpm exec", ""),
    ("pnpm dlx", ""),
    ("yarn dlx", ""),
    ("nyc", ""),
    ("c8", ""),
    ("bundle exec", ""),
    ("mise exec", ""),
    ("rustup run", ""),
    ("php", "-d"),
    ("sh", ""),
    ("bash", ""),
];

/// How many words an unknown wrapper and its options may take.
const WRAPPER_WORDS: usize = 8;

/// Wrappers whose first argument is their own, and their options that take a value.
const CONTAINERS: [&str; 6] = [
    "docker exec",
    "docker compose exec",
    "docker compose run",
    "docker-compose exec",
    "docker-compose run",
    "podman exec",
];
const CONTAINER_OPTIONS: &str = "-e --env -w --workdir -u --user -v --volume";

/// The words that start a test run.
const RUNNERS: &[&str] = &[
    "pytest",
    "py.test",
    "unittest",
    "nose2",
    "nosetests",
    "tox",
    "nox",
    "behave",
    "django test",
    "django-admin test",
    "manage.py test",
    "setup.py test",
    "hatch test",
    "jest",
    "vitest",
    "mocha",
    "ava",
    "jasmine",
    "tap",
    "karma start",
    "playwright test",
    "cypress run",
    "ng test",
    "react-scripts test",
    "deno test",
    "vscode-test",
    "cargo test",
    "cargo t",
    "cargo nextest run",
    "cargo nextest r",
    "cargo insta test",
    "cargo miri test",
    "cargo llvm-cov",
    "cargo tarpaulin",
    "cross test",
    "go test",
    "gotestsum",
    "ginkgo",
    "rspec",
    "rails test",
    "cucumber",
    "phpunit",
    "pest",
    "artisan test",
    "dotnet test",
    "swift test",
    "dart test",
    "flutter test",
    "mix test",
    "ctest",
    "meson test",
    "bazel test",
    "bazelisk test",
    "zig test",
    "zig build test",
    "stack test",
    "cabal test",
    "dune test",
    "dune runtest",
    "lein test",
    "rebar3 eunit",
    "rebar3 ct",
    "bats",
    "prove",
    "busted",
    "forge test",
    "Invoke-Pester",
];

/// Programs that run the script that their first argument names.
pub(super) const SCRIPT_RUNNERS: [&str; 9] = ["npm", "pnpm", "yarn", "bun", "deno", "composer", "turbo", "nx", "mise"];
/// Programs that run every target among their arguments.
pub(super) const BUILD_TOOLS: [&str; 12] =
    ["make", "gmake", "just", "task", "rake", "ninja", "mvn", "mvnw", "gradle", "gradlew", "sbt", "xcodebuild"];
/// Options, of all these programs, that take a value which could be mistaken for a script or a target.
const VALUE_OPTIONS: &str =
    "-C -f -F -x -pl --prefix --filter --workspace --dir --cwd --directory --manifest-path --config -scheme";
/// Arguments with which a runner runs no tests.
pub(super) const IDLE: [&str; 17] = [
    "--help",
    "-h",
    "--version",
    "--no-run",
    "--collect-only",
    "--co",
    "--list",
    "-list",
    "--listTests",
    "--list-tests",
    "--dry-run",
    "--fixtures",
    "--markers",
    "--showConfig",
    "--init",
    "-DskipTests",
    "--show-only",
];

/// Programs that print, move or look up text and files. What their arguments or output say of tests or git is not
/// their doing.
const VIEWERS: &str = "echo printf cat tail head less more bat grep egrep rg ag sed awk jq tee nl sort uniq cut tr wc diff \
                       ls find fd tree man which type tldr gh glab curl wget cd cp mv rm mkdir touch chmod test [ sleep \
                       for brew apt apt-get pip pip3 ssh kubectl";

pub(super) fn only_shows(words: &[String]) -> bool {
    words.first().is_none_or(|program| is_listed(VIEWERS, program_name(program)))
}

/// Whether a simple command only looks around or sets the scene, and so can fix nothing.
pub(super) fn reads_only(words: &[String]) -> bool {
    const PROGRAMS: &str = "cat head tail less ls find fd tree grep egrep rg ag wc nl sort uniq cut tr awk jq echo printf \
                            pwd cd which type file stat du df diff test [ true sleep for set export source . ps lsof date";
    const GIT: [&str; 10] =
        ["status", "diff", "log", "show", "grep", "blame", "rev-parse", "ls-files", "ls-tree", "branch"];
    let Some((program, arguments)) = unwrap(words).split_first() else { return true };
    match program_name(program) {
        "git" => past_options(arguments, "-C -c").first().is_none_or(|verb| GIT.contains(&verb.as_str())),
        "sed" => !arguments.iter().any(|word| word.starts_with("-i")),
        program => is_listed(PROGRAMS, program),
    }
}

/// Whether a simple command runs a script or wraps another program, which may in turn run tests.
pub(super) fn may_run_tests(words: &[String]) -> bool {
    let words = unwrap(words);
    let Some((path, arguments)) = words.split_first().filter(|_| !only_shows(words)) else { return false };
    let program = program_name(path);
    program != "git"
        && (SCRIPT_RUNNERS.contains(&program)
            || BUILD_TOOLS.contains(&program)
            || (program == "node" && arguments.first().is_some_and(|flag| flag == "--run"))
            || [".sh", ".ps1"].iter().any(|extension| program.ends_with(extension))
            || ["ci", "check", "test", "verify", "validate"]
                .iter()
                .any(|name| path.contains('/') && path.contains(name))
            || arguments.iter().take(WRAPPER_WORDS).any(|word| SCRIPT_RUNNERS.contains(&word.as_str()))
            || wrapped_runner(words).is_some())
}

/// The words from a test runner onwards, whatever program is in front of it.
pub(super) fn wrapped_runner(words: &[String]) -> Option<&[String]> {
    (0..words.len().min(WRAPPER_WORDS)).map(|start| &words[start..]).find(|words| runs_tests(words))
}

/// The words from the program that does the work onwards, past `uv run`, `timeout 60` and their like.
pub(super) fn unwrap(mut words: &[String]) -> &[String] {
    while let Some((program, arguments)) = words.split_first() {
        let program = program_name(program);
        let after = |name| after(name, program, arguments);
        let wrapped = WRAPPERS.iter().find_map(|(name, options)| Some(past_options(after(name)?, options)));
        let contained = || past_options(CONTAINERS.into_iter().find_map(after)?, CONTAINER_OPTIONS).get(1..);
        let interpreted = || {
            let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            let runs_file = ["python", "py", "pypy"].contains(&name) && arguments.first()? != "-c";
            let module = || arguments.first().filter(|first| first.len() > 2 && first.starts_with("-m"));
            runs_file.then(|| if module().is_some() { arguments } else { past_options(arguments, "-W -X") })
        };
        match wrapped.or_else(contained).or_else(interpreted) {
            Some(rest) => words = rest,
            None => break,
        }
    }
    words
}

/// Whether a simple command runs tests.
pub(crate) fn runs_tests(words: &[String]) -> bool {
    let words = unwrap(words);
    let Some((program, arguments)) = words.split_first() else { return false };
    let program = program_name(program).trim_end_matches(".cmd").trim_end_matches(".bat");
    // Python takes a module's name in one word with its option.
    let program = program.strip_prefix("-m").unwrap_or(program);
    let program = program.split_once('@').map_or(program, |(name, _version)| name);
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    if IDLE.into_iter().any(has) || (program == "make" && has("-n")) || (program == "go" && has("-c")) {
        return false;
    }
    let mut operands = operands(arguments);
    if SCRIPT_RUNNERS.contains(&program) {
        if operands.first() == Some(&"workspace") {
            operands.drain(..operands.len().min(2));
        }
        let script = operands.iter().position(|word| !["run", "run-script", "task", "exec"].contains(word));
        if let Some([script, rest @ ..]) = script.map(|at| &operands[at..])
            && (is_test_script(script) || *script == "t" || is_runner(script, rest))
        {
            return true;
        }
    }
    if BUILD_TOOLS.contains(&program) {
        return operands.iter().any(|target| {
            let task = target.rsplit(':').next().unwrap_or(target);
            is_test_script(target)
                || ["test", "check", "spec", "testOnly"].contains(&task)
                || task.ends_with("UnitTest")
                || (program.starts_with("mvn") && task == "verify")
        });
    }
    let node_runs_tests = has("--test") || (has("--run") && operands.first().is_some_and(|it| is_test_script(it)));
    (program == "node" && node_runs_tests) || is_test_file(program) || is_runner(program, &operands)
}

fn is_runner(program: &str, operands: &[&str]) -> bool {
    let is_chore = operands.first().is_some_and(|first| ["list", "init", "install", "help"].contains(first));
    let starts = |runner: &&str| {
        let mut given = std::iter::once(&program).chain(operands);
        runner.split(' ').all(|word| given.next() == Some(&word))
    };
    !is_chore && RUNNERS.iter().filter(|runner| may_begin(runner, program)).any(starts)
}

pub(super) fn is_test_script(name: &str) -> bool {
    let rest = name.strip_prefix("tests").or_else(|| name.strip_prefix("test"));
    rest.is_some_and(|rest| rest.is_empty() || (rest.starts_with([':', '-', '_']) && !rest.contains('.')))
}

fn is_test_file(name: &str) -> bool {
    let is_module = name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"));
    is_module || ["runtests.py", "run_tests.py", "run_tests.sh", "run-tests.sh", "test.sh"].contains(&name)
}

/// Whether the first word of `name` ends where `program` would, and starts alike. It spares most comparisons.
fn may_begin(name: &str, program: &str) -> bool {
    name.bytes().next() == program.bytes().next() && name.as_bytes().get(program.len()).is_none_or(|&next| next == b' ')
}

/// Whether `word` is in a list that has spaces between its words.
pub(super) fn is_listed(list: &str, word: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|known| known.iter().eq(word.as_bytes()))
}

/// The arguments that are left, if the command starts with the program and subcommands in `name`.
fn after<'a>(name: &str, program: &str, mut rest: &'a [String]) -> Option<&'a [String]> {
    let subcommands = may_begin(name, program).then(|| name.strip_prefix(program))??;
    for subcommand in subcommands.split_whitespace() {
        rest = rest.split_first().filter(|(word, _)| *word == subcommand)?.1;
    }
    Some(rest)
}

/// Skips options, their values, assignments and durations.
pub(super) fn past_options<'a>(mut words: &'a [String], with_value: &str) -> &'a [String] {
    while let Some((word, rest)) = words.split_first() {
        if !word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) && !word.contains('=') {
            break;
        }
        words = if is_listed(with_value, word) { rest.get(1..).unwrap_or(rest) } else { rest };
    }
    words
}

/// The arguments that are neither options, their values nor a toolchain.
pub(super) fn operands(mut arguments: &[String]) -> Vec<&str> {
    let mut operands = Vec::new();
    while let Some((operand, rest)) = past_options(arguments, VALUE_OPTIONS).split_first() {
        operands.extend((!operand.starts_with('+')).then_some(operand.as_str()));
        arguments = rest;
    }
    operands
}
