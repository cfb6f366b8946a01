//! Knows the commands that build, lint, type-check and format a project.

use shell::program_name;

use super::runner::{BUILD_TOOLS, IDLE, SCRIPT_RUNNERS, operands, unwrap};

/// Operands that stand for the whole project.
const WHOLE: [&str; 8] = [".", "./...", "./", "src", "src/", "lib", "app", "tests"];
/// Options that pick a part of it.
const SELECTORS: [&str; 8] = ["-p", "-F", "-w", "-pl", "--package", "--filter", "--workspace", "--project"];

/// What a project's own commands do, besides testing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Chore {
    Build,
    Lint,
    TypeCheck,
    Format,
}

/// For each, the names of its scripts and targets, and the words that start its tools.
const CHORES: [(Chore, &str, &str); 4] = [
    (
        Chore::TypeCheck,
        "typecheck type-check check-types check:types lint:types tsc tsc:check mypy",
        "mypy,pyright,basedpyright,ty check,tsc,vue-tsc,tsgo,svelte-check,cargo check,srb tc",
    ),
    (
        Chore::Lint,
        "lint lint:fix lint-fix lint:check lint:all clippy",
        "eslint,oxlint,biome check,biome lint,ruff check,flake8,pylint,golangci-lint run,go vet,staticcheck,cargo clippy,\
         rubocop,swiftlint,ktlint,phpstan analyse,mix credo,dart analyze,flutter analyze",
    ),
    (
        Chore::Format,
        "fmt format format:check format:fix format:write fmt:check prettier spotlessApply",
        "prettier,oxfmt,biome format,black,ruff format,gofmt,gofumpt,go fmt,cargo fmt,dotnet format,mix format,dart format,\
         zig fmt,terraform fmt",
    ),
    (
        Chore::Build,
        "build compile package",
        "make,cargo build,go build,dotnet build,swift build,zig build,stack build,cabal build,dune build,mix compile",
    ),
];

impl Chore {
    /// What a simple command does, if it does so to the whole project.
    pub(crate) fn of(words: &[String]) -> Option<Self> {
        let (program, arguments) = unwrap(words).split_first()?;
        let (program, mut operands) = (program_name(program), operands(arguments));
        let has = |flag: &str| arguments.iter().any(|argument| argument.split('=').next() == Some(flag));
        // To a formatter, `-w` means to write.
        let is_runner = SCRIPT_RUNNERS.contains(&program) || BUILD_TOOLS.contains(&program);
        let selects = |flag: &str| has(flag) && (is_runner || flag != "-w");
        if IDLE.into_iter().any(has) || SELECTORS.into_iter().any(selects) || has("-n") {
            return None;
        }
        if (program, has("--noEmit")) == ("tsc", false) && operands.is_empty() || program == "cmake" && has("--build") {
            return Some(Self::Build);
        }
        operands.retain(|word| {
            !(WHOLE.contains(word) || is_runner && ["run", "task", "clean"].contains(word) && arguments.len() > 1)
        });
        let whole = [&[program], &operands[..]].concat().join(" ");
        // A package manager also runs the tools that it installed.
        let script = Some(operands.join(" ")).filter(|_| is_runner);
        let is_it = |(_, scripts, tools): &&(Self, &str, &str)| {
            let is_script = |script: &str| scripts.split(' ').chain(tools.split(',')).any(|known| known == script);
            tools.split(',').any(|tool| tool == whole) || script.as_deref().is_some_and(is_script)
        };
        CHORES.iter().find(is_it).map(|(chore, ..)| *chore)
    }
}
