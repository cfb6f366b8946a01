//! `archive`.

use clap::Args;
use engine::Engine;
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
        let (mut sessions, mut before, mut after, mut failures) = (0, 0, 0, Vec::new());
        for engine in context::engines()? {
            let archived = engine.archive(self.older_than)?;
            sessions += archived.sessions;
            (before, after) = (before + archived.bytes_before, after + archived.bytes_after);
            failures.extend(archived.failures);
        }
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
