//! A small agent loop that records itself. Run it with `cargo run -p hooktrail-examples --example embed`.

use capture::Capture;
use envelope::{Action, Draft, Event, Prompt, Response, ToolUse};

/// What a model would decide on: a reason, and a command.
const PLAN: [(&str, &str); 2] = [("Find the compiler's version", "rustc --version"), ("Find git's", "git --version")];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let capture = Capture::from_env()?;
    let session = format!("run-{}", capture.now().as_millisecond());
    let folder = std::env::current_dir()?.display().to_string();
    let draft = |event| Draft::new("rust-agent", &session, event).with_cwd(&folder);

    capture.record(draft(Event::PromptSubmitted(Prompt::new("Which tools are installed here?"))))?;
    for (step, (reason, command)) in PLAN.into_iter().enumerate() {
        let (worked, output) = run(command);
        let call = ToolUse::new(Action::Command).with_target(command).with_reason(reason);
        let finished = Event::ToolFinished(call.with_outcome(worked).with_output(output));
        capture.record(draft(finished).with_source_tool("shell").with_subject(step.to_string()))?;
    }
    capture.record(draft(Event::ResponseCompleted(Response::new("I looked for rustc and git."))))?;

    println!("{}. `hooktrail show` prints the note.", capture.gate());
    Ok(())
}

fn run(command: &str) -> (bool, String) {
    let mut words = command.split(' ');
    match std::process::Command::new(words.next().unwrap_or_default()).args(words).output() {
        Ok(output) => (output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned()),
        Err(error) => (false, error.to_string()),
    }
}
