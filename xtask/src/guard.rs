//! Holds the hook to a budget in what load does not change: instructions, system calls, syncs and processes.

use std::fs;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::home::{Home, Invocation};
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
    Budget { event: "PostToolUse", instructions: 2_200_000, system_calls: 175, syncs: 1, processes: 0 },
    Budget { event: "Stop", instructions: 1_600_000, system_calls: 195, syncs: 1, processes: 1 },
    // After a compaction, the most expensive case: much of it goes on the word lists that find the session's corrections.
    Budget { event: "SessionStart", instructions: 5_200_000, system_calls: 370, syncs: 1, processes: 1 },
];

pub(crate) fn run() -> Result<ExitCode> {
    let home = Home::new(&workspace::binary()?)?;
    workspace::run(Command::new("git").args(["init", "-q"]).arg(home.path.join("shop")).env("HOME", &home.path))?;
    observe(&home, "UserPromptSubmit", &["strace", "-o", "report"])?;

    let (mut passed, mut failed) = (0, 0);
    for budget in &BUDGETS {
        let trace = observe(&home, budget.event, &["strace", "-o", "report"])?;
        let calls =
            |names: &[&str]| trace.lines().filter(|line| names.iter().any(|name| line.starts_with(name))).count();
        let profile =
            observe(&home, budget.event, &["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=report"])?;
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
    Ok(workspace::verdict(passed, failed))
}

/// Runs one hook under a tool that writes to `report`, and returns that.
fn observe(home: &Home, event: &str, tool: &[&str]) -> Result<String> {
    let payload = payload(home, event).to_string();
    let hook =
        home.run_under(tool, &Invocation::with_input(&format!("hook {event} --harness=claude-code"), &payload))?;
    ensure!(hook.status.success(), "{} failed: {}", tool[0], String::from_utf8_lossy(&hook.stderr));
    // It flushes, so that every call starts from the same state.
    let status: Value = serde_json::from_str(&home.run("status --json")?)?;
    ensure!(status["sessions"] == 1 && status["faults"] == json!([]), "the hook did not work: {status}");
    Ok(fs::read_to_string(home.path.join("report"))?)
}

fn payload(home: &Home, event: &str) -> Value {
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
    payload["cwd"] = json!(home.path.join("shop"));
    payload
}
