//! Holds the hook to a budget in what load does not change: instructions, system calls, syncs and processes.

use std::fs::{self, File};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use crate::workspace;

/// What one kind of hook call may cost, in its own process.
struct Budget {
    event: &'static str,
    instructions: usize,
    system_calls: usize,
    syncs: usize,
    /// Threads count too.
    processes: usize,
}

const BUDGETS: [Budget; 3] = [
    Budget { event: "PostToolUse", instructions: 1_000_000, system_calls: 150, syncs: 1, processes: 0 },
    Budget { event: "Stop", instructions: 1_000_000, system_calls: 170, syncs: 1, processes: 1 },
    // After a compaction, its dearest case: a third goes on the word lists that find the session's corrections.
    Budget { event: "SessionStart", instructions: 3_500_000, system_calls: 340, syncs: 1, processes: 1 },
];

pub(crate) fn run() -> Result<ExitCode> {
    let folder = tempfile::tempdir()?;
    let home = Utf8Path::from_path(folder.path()).context("the temporary folder's path is not UTF-8")?;
    let sandbox = Sandbox::new(workspace::binary()?, home)?;
    sandbox.observe("UserPromptSubmit", &["strace", "-o", "report"])?;

    let (mut passed, mut failed) = (0, 0);
    for budget in &BUDGETS {
        let trace = sandbox.observe(budget.event, &["strace", "-o", "report"])?;
        let calls =
            |names: &[&str]| trace.lines().filter(|line| names.iter().any(|name| line.starts_with(name))).count();
        let profile =
            sandbox.observe(budget.event, &["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=report"])?;
        let total =
            profile.lines().find_map(|line| line.strip_prefix("summary: ")).context("callgrind gave no total")?;
        let costs = [
            ("instructions", total.trim().parse()?, 1, budget.instructions),
            ("system calls", trace.lines().count(), 1, budget.system_calls),
            // Fewer would mean that durability was lost.
            ("syncs", calls(&["fsync(", "fdatasync(", "sync"]), budget.syncs, budget.syncs),
            ("processes", calls(&["clone", "fork(", "vfork("]), 0, budget.processes),
        ];
        for (what, cost, least, most) in costs {
            let holds = (least..=most).contains(&cost);
            *if holds { &mut passed } else { &mut failed } += 1;
            println!("{:4} {:12} {cost:>9} {what} (budget {most})", if holds { "ok" } else { "FAIL" }, budget.event);
        }
    }
    println!("{passed} passed, {failed} failed");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A scratch home with capture on, and a repository.
struct Sandbox<'a> {
    binary: Utf8PathBuf,
    home: &'a Utf8Path,
}

impl<'a> Sandbox<'a> {
    fn new(binary: Utf8PathBuf, home: &'a Utf8Path) -> Result<Self> {
        let sandbox = Self { binary, home };
        fs::create_dir(home.join("store"))?;
        fs::write(home.join("store/config.toml"), "capture_events = true\n")?;
        workspace::run(sandbox.command("git").args(["init", "-q", "shop"]))?;
        Ok(sandbox)
    }

    /// Runs one hook under a tool that writes to `report`, and returns that.
    fn observe(&self, event: &str, tool: &[&str]) -> Result<String> {
        fs::write(self.home.join("payload"), self.payload(event).to_string())?;
        let mut hook = self.command(tool[0]);
        hook.args(&tool[1..]).arg(&self.binary).args(["hook", event, "--harness=claude-code"]);
        workspace::run(hook.stdin(File::open(self.home.join("payload"))?))?;
        // It waits for a detached flush, so that every call starts from the same state.
        let status = self.command(self.binary.as_str()).args(["status", "--json"]).stdout(Stdio::piped()).output()?;
        let status: Value = serde_json::from_slice(&status.stdout)?;
        ensure!(status["sessions"] == 1 && status["faults"] == json!([]), "the hook did not work: {status}");
        Ok(fs::read_to_string(self.home.join("report"))?)
    }

    fn payload(&self, event: &str) -> Value {
        let output: String = (0..40).map(|n| format!("tests/test_orders.py::test_refund_case_{n} PASSED\n")).collect();
        let mut payload = match event {
            "PostToolUse" => json!({
                "tool_name": "Bash",
                "tool_use_id": "toolu_1",
                "tool_input": {"command": "pytest -v"},
                "tool_response": {"stdout": output, "stderr": ""},
            }),
            "Stop" => json!({"last_assistant_message": "The tests pass."}),
            "SessionStart" => json!({"source": "compact"}),
            _ => json!({"prompt": "Run the tests"}),
        };
        payload["session_id"] = json!("guarded");
        payload["cwd"] = json!(self.home.join("shop"));
        payload
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.home).stdout(Stdio::null());
        command.env("PATH", "/usr/local/bin:/usr/bin:/bin").env("HOME", self.home);
        command.env("HOOKTRAIL_HOME", self.home.join("store"));
        command
    }
}
