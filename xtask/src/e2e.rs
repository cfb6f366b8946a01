//! Runs the suites in `e2e/suites` and adds up their results.

use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::{codegen, workspace};

/// Each suite's module in `e2e/suites`, and what it shows.
const SUITES: &[(&str, &str)] = &[
    ("basic-memory", "Basic Memory indexes the vault, and its envelopes import"),
    ("briefing", "A session becomes a note, and the other harness is told of it"),
    ("compile", "Both real CLIs compile a day with no tools, and leave no session"),
    ("copilot-cli", "The real Copilot CLI is captured and briefed once, by its own hooks and Claude Code's"),
    ("gemini", "The real Gemini CLI is captured and briefed"),
    ("harness-mem", "A mock of harness-mem takes a recorded session, over TLS too"),
    ("hindsight", "The real Hindsight server holds a session once, after a retry and after an outage"),
    ("histories", "What the real OpenCode, Qwen Code, pi and Cline write is imported, and then followed"),
    ("install", "One command on a package leads to a briefed session, and an earlier install lives on"),
    ("machines", "Stores sync through a NATS cluster that loses its leader, and through a folder"),
    ("mcp", "The real harnesses and the official client call the MCP server"),
    ("memory", "An accepted correction reaches the other harness, and a rejected one does not"),
    ("openclaw", "The real OpenClaw is captured and briefed through its plugin"),
    ("opencode", "The real OpenCode is captured and briefed through its plugin"),
    ("packages", "The crates install and embed from outside the checkout, and uv builds the wheel from a git URL"),
    ("page", "Chromium searches, opens a session and reviews by keyboard, and markup stays text"),
    ("page-forms", "Chromium decides once and undoes it, loses no typed text, and is told what is wrong"),
    ("page-record", "Chromium follows links to passages, files' lines, charts' sessions and a project's front page"),
    ("pi", "The real pi is captured and briefed through its extension"),
    ("plugins", "Each harness is captured through its plugin alone, and briefed once with settings too"),
    ("powershell", "The real PowerShell runs a hook whose path needs quotes, and doctor tries it there"),
    ("producers", "The TypeScript and Python packages record and recall, and three languages agree on the schema"),
    ("provenance", "Lines and commits are traced to their session after a hand edit, a rebase and a squash"),
    ("qwen-code", "The real Qwen Code is captured and briefed"),
    ("recall", "Three real harnesses tell their model of related work at a prompt, and of a fix after a failure"),
];

/// The suites that run only when they are named.
const ON_REQUEST: &[&str] = &["copilot-cli", "openclaw"];

/// The suites that install what a release ships.
const NEED_PACKAGES: &[&str] = &["install", "producers"];

/// A suite spends much of its time waiting, so this many keep two cores busy.
const AT_ONCE: usize = 2;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The suites to run [default: all but those on request]. Set HOOKTRAIL_BIN to skip the release build
    #[arg(value_parser = PossibleValuesParser::new(SUITES.iter().map(|(name, help)| PossibleValue::new(name).help(help))))]
    names: Vec<String>,
}

#[derive(Debug, Default, PartialEq)]
struct Tally {
    passed: usize,
    failed: usize,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let binary = workspace::binary()?;
    let node_modules = install_harnesses()?;
    let tools = codegen::install_tools()?;
    let by_default = |name| args.names.is_empty() && !ON_REQUEST.contains(name);
    let chosen = SUITES.iter().filter(|(name, _)| by_default(name) || args.names.iter().any(|n| n == name));
    if chosen.clone().any(|(name, _)| NEED_PACKAGES.contains(name)) {
        build_packages(&binary, &tools)?;
    }
    let waiting = Mutex::new(chosen);
    let work = || -> Result<Vec<(Tally, String)>> {
        let next = || waiting.lock().ok()?.next();
        std::iter::from_fn(next).map(|(name, _)| run_suite(name, &binary, &node_modules, &tools)).collect()
    };
    let mut total = Tally::default();
    for suites in thread::scope(|scope| [(); AT_ONCE].map(|()| scope.spawn(work)).map(|worker| worker.join())) {
        for (tally, report) in suites.ok().context("a suite's thread panicked")?? {
            // Again, because the end of a long log is often all that is kept or read.
            if tally.failed > 0 {
                print!("FAILED: {report}");
            }
            total.passed += tally.passed;
            total.failed += tally.failed;
        }
    }
    Ok(workspace::verdict(total.passed, total.failed))
}

/// Installs the pinned harnesses, unless they are there already, and returns their `node_modules`.
fn install_harnesses() -> Result<Utf8PathBuf> {
    let folder = workspace::target().join("e2e");
    workspace::install_npm(&workspace::root().join("e2e"), &folder)?;
    Ok(folder.join("node_modules"))
}

/// Fills `packages` among the tools. No suite may be running, because maturin moves the binary away for a while.
fn build_packages(binary: &Utf8Path, tools: &Utf8Path) -> Result<()> {
    let out = tools.join("packages");
    std::fs::remove_dir_all(&out).ok();
    // maturin builds for itself. With the profile of the binary under test, it finds that done.
    let profile = if binary.parent().is_some_and(|folder| folder.ends_with("debug")) { "dev" } else { "release" };
    let wheel = ["build", "--quiet", "--profile", profile, "--compression-level", "1", "--out", out.as_str()];
    workspace::run(
        workspace::outside_cargo(tools.join("venv/bin/maturin")).args(wheel).current_dir(workspace::root()),
    )?;
    workspace::run(Command::new(workspace::root().join("packages/pack.sh")).arg(&out).arg(binary))
}

fn run_suite(name: &str, binary: &Utf8Path, node_modules: &Utf8Path, tools: &Utf8Path) -> Result<(Tally, String)> {
    let started = Instant::now();
    let suite = workspace::outside_cargo(tools.join("venv/bin/python"))
        .args(["-B", "-m", &format!("e2e.suites.{}", name.replace('-', "_"))])
        .current_dir(workspace::root())
        .env("HOOKTRAIL_BIN", binary)
        .env("E2E_NODE_MODULES", node_modules)
        .env("E2E_TOOLS", tools)
        .output()
        .with_context(|| format!("cannot start Python; delete {tools} and try again"))?;
    let [out, err] = [&suite.stdout, &suite.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let said = err.lines().chain(out.lines()).filter(|line| Tally::parse(line).is_none());
    let said: String = said.map(|line| format!("  {line}\n")).collect();
    let report = format!("{name}, in {} s:\n{said}", started.elapsed().as_secs());
    print!("{report}");
    Ok((Tally::settle(out.lines().rev().find_map(Tally::parse), suite.status.success()), report))
}

impl Tally {
    fn parse(line: &str) -> Option<Self> {
        let (passed, failed) = line.strip_suffix(" failed")?.split_once(" passed, ")?;
        Some(Self { passed: passed.parse().ok()?, failed: failed.parse().ok()? })
    }

    /// A suite that crashed, or reported nothing, counts as at least one failure.
    fn settle(reported: Option<Self>, exited_well: bool) -> Self {
        let tally = reported.unwrap_or(Self { passed: 0, failed: 1 });
        Self { failed: tally.failed.max(usize::from(!exited_well)), ..tally }
    }
}

#[cfg(test)]
mod tests {
    use super::Tally;

    #[test]
    fn a_suite_passes_only_if_it_says_so_and_exits_well() {
        let settle = |line, exited_well| Tally::settle(Tally::parse(line), exited_well);
        assert_eq!(settle("4 passed, 0 failed", true), Tally { passed: 4, failed: 0 });
        assert_eq!(settle("4 passed, 0 failed", false), Tally { passed: 4, failed: 1 });
        assert_eq!(settle("2 passed, 2 failed", false), Tally { passed: 2, failed: 2 });
        assert_eq!(settle("Traceback", true), Tally { passed: 0, failed: 1 });
    }
}
