//! `schema`.

use clap::{Args, ValueEnum};

use crate::failure::Outcome;
use crate::output;

#[derive(Debug, Args)]
pub(super) struct Schema {
    /// Which one
    #[arg(value_enum, default_value_t = Document::Input)]
    of: Document,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Document {
    /// An event as a producer sends it
    Input,
    /// An event as it is stored
    Stored,
    /// config.toml
    Config,
}

impl Schema {
    pub(super) fn run(self) -> Outcome {
        let schema = match self.of {
            Document::Input => envelope::schema::input(),
            Document::Stored => envelope::schema::stored(),
            Document::Config => capture::Config::schema(),
        };
        Ok(output::line(format_args!("{schema:#}"))?)
    }
}
