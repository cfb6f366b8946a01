//! `completions` and `man`, both made from the command line's own definition.

use std::io::Write;

use camino::Utf8PathBuf;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Cli;
use crate::failure::{Failure, Outcome};
use crate::output;

#[derive(Debug, Args)]
pub(super) struct Completions {
    /// The shell to complete in
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Outcome {
        // The generator panics if it cannot write, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "hooktrail", &mut script);
        Ok(std::io::stdout().write_all(&script)?)
    }
}

#[derive(Debug, Args)]
pub(super) struct Man {
    /// Write a page for every command into this folder, such as ~/.local/share/man/man1
    folder: Option<Utf8PathBuf>,
}

impl Man {
    pub(super) fn run(self) -> Outcome {
        let Some(folder) = self.folder else {
            return Ok(clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())?);
        };
        std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .map_err(|error| Failure::Message(format!("cannot write the pages into {folder}: {error}")))?;
        Ok(output::line(format_args!("Wrote the pages into {folder}."))?)
    }
}
