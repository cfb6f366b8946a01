//! `install` and `remove`.

use capture::Home;
use clap::Args;
use engine::{Setup, Wired};

use crate::failure::{Failure, Outcome};
use crate::{context, output};

#[derive(Debug, Args)]
pub(super) struct Selection {
    /// A harness, such as claude-code or codex; by default, each one on this machine
    #[arg(long = "harness", value_name = "NAME")]
    harnesses: Vec<String>,
    /// Show the changes and make none
    #[arg(long)]
    dry_run: bool,
}

impl From<Selection> for Setup {
    fn from(selection: Selection) -> Self {
        let mut setup = Self::default();
        (setup.harnesses, setup.dry_run) = (selection.harnesses, selection.dry_run);
        setup
    }
}

pub(super) fn install(selection: Selection) -> Outcome {
    let (setup, home, machine) = (Setup::from(selection), Home::from_env()?, context::machine()?);
    let wired = engine::install(&home, &machine, &context::program()?, &setup)?;
    let outcome = report(&wired, setup.dry_run, "installed in", "already installed");
    if !setup.dry_run && wired.iter().any(|wired| wired.error.is_none()) {
        let engine = context::engine()?;
        output::line(format_args!(
            "\nCapture is on, at the {} level: see `level` in {}.\n\
             New sessions' prompts, answers, commands, file names and outcomes are stored on this machine, \
             with secrets removed.\nNotes appear in {}.",
            engine.capture().config().level,
            home.config_file(),
            engine.vault_folder(),
        ))?;
        if !machine.history().is_empty() {
            output::line("To add your earlier sessions, run `hooktrail import`.")?;
        }
    }
    outcome
}

pub(super) fn remove(selection: Selection) -> Outcome {
    let (setup, home) = (Setup::from(selection), Home::from_env()?);
    let wired = engine::remove(&home, &context::machine()?, &setup)?;
    report(&wired, setup.dry_run, "removed from", "not installed")?;
    if !setup.dry_run && home.store().exists() {
        output::line(format_args!("\nWhat was captured is still in {}.", home.store()))?;
    }
    Ok(())
}

fn report(wired: &[Wired], dry_run: bool, changed: &str, unchanged: &str) -> Outcome {
    for Wired { title, files, diff, next_steps, error, .. } in wired {
        let files = files.iter().map(|file| file.as_str()).collect::<Vec<_>>().join(" and ");
        match error {
            Some(error) => output::aside(format_args!("{title}: {error}")),
            None if files.is_empty() => output::line(format_args!("{title}: {unchanged}"))?,
            None if dry_run => output::line(format_args!("{title}: would change {files}\n{diff}"))?,
            None => output::line(format_args!("{title}: {changed} {files}"))?,
        }
        next_steps.iter().try_for_each(|step| output::line(format_args!("  Left for you: {step}")))?;
    }
    match wired.iter().filter(|wired| wired.error.is_some()).map(|wired| wired.title).collect::<Vec<_>>() {
        failed if failed.is_empty() => Ok(()),
        failed => Err(Failure::Message(format!("the settings of {} were left as they were", failed.join(" and ")))),
    }
}
