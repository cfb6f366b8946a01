//! `status`.

use capture::Home;
use clap::Args;

use crate::failure::{Failure, Outcome};
use crate::{context, output};

#[derive(Debug, Args)]
pub(super) struct Status {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Status {
    pub(super) fn run(self) -> Outcome {
        let scope = context::SCOPE.get().map(String::as_str);
        if scope.is_some()
            && let Err(error @ Failure::Capture(capture::Error::NoScope { .. })) = context::engine()
        {
            return Err(error);
        }
        let status = engine::status(&Home::from_env()?, &context::machine()?, &context::folder(), scope);
        if self.json {
            return Ok(output::json(&status)?);
        }
        let row = |name: &str, value: String| [name.to_owned(), value];
        let mut rows = vec![row("gate", status.gate)];
        rows.extend(status.kept_out.map(|why| row("here", format!("nothing is captured: {why}"))));
        let level = status.level.zip(status.visibility);
        rows.extend(level.map(|(level, visibility)| row("level", format!("{level}, with {visibility} visibility"))));
        rows.extend(status.scope.map(|scope| row("scope", scope)));
        rows.extend([row("config", status.config.into()), row("store", status.store.into())]);
        rows.extend(status.vault.map(|vault| row("notes", vault.into())));
        let sessions = output::count(status.sessions as usize, "session");
        rows.push(match status.store_problem {
            Some(problem) => row("problem", problem),
            None => row("stored", format!("{sessions} in {}", output::count(status.projects, "project"))),
        });
        for harness in status.harnesses {
            let state = if harness.installed { "hooks installed" } else { "no hooks; run `hooktrail install`" };
            rows.push(row(harness.name, state.into()));
            rows.extend(harness.problems.into_iter().map(|problem| row("", problem)));
        }
        rows.extend(status.sinks.iter().flat_map(super::sync::status_rows));
        output::table(&rows)?;
        if !status.faults.is_empty() {
            output::line("\nRecent faults (times in UTC):")?;
        }
        for fault in status.faults {
            let times = if fault.count > 1 { format!(" ({} times)", fault.count) } else { String::new() };
            output::line(format_args!(
                "{}  {}{times}: {}",
                output::minute(&fault.ts.to_string()),
                fault.what,
                fault.cause
            ))?;
        }
        Ok(())
    }
}
