//! `archive`.

use clap::Args;
use engine::{Archived, Engine};
use indicatif::HumanBytes;

use crate::context;
use crate::failure::{Failure, Outcome};
use crate::output::{self, count};

#[derive(Debug, Args)]
pub(super) struct Archive {
    /// Sessions idle for more than this many days; 0 means all
    #[arg(long, value_name = "DAYS", default_value_t = Engine::ARCHIVE_AFTER_DAYS)]
    older_than: u32,
}

impl Archive {
    pub(super) fn run(self) -> Outcome {
        let Archived { sessions, bytes_before: before, bytes_after: after, failures, .. } =
            context::scopes()?.archive(self.older_than)?;
        if sessions > 0 {
            let (before, after) = (HumanBytes(before), HumanBytes(after));
            output::line(format_args!("Archived {}: {before} became {after}.", count(sessions, "session")))?;
        }
        match failures.first() {
            Some(first) => Err(Failure::Message(format!("{first}. {} left as before", count(failures.len(), "log")))),
            None if sessions == 0 => Ok(output::line("Found nothing to archive.")?),
            None => Ok(()),
        }
    }
}
