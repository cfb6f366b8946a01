//! How a command fails.

use std::io;
use std::process::ExitCode;

use crate::output;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Engine(#[from] engine::Error),
    #[error(transparent)]
    Capture(#[from] capture::Error),
    #[error("cannot use the terminal or pipe: {0}")]
    Io(#[from] io::Error),
    #[error("{0}")]
    Message(String),
}

pub(crate) type Outcome = Result<(), Failure>;

impl Failure {
    pub(crate) fn report(self) -> ExitCode {
        // `hooktrail events | head` is no failure.
        if matches!(&self, Self::Io(error) if error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        output::aside(format_args!("error: {self}"));
        ExitCode::FAILURE
    }
}
