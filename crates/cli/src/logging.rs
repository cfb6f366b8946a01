//! The debug log. It goes to standard error, which for a detached flush is a file in the store.

use std::fs::File;
use std::process::Stdio;

use capture::Home;
use inbox::StorePaths;
use inbox::files::{self, Durability};
use log::LevelFilter;

pub(crate) const VARIABLE: &str = "HOOKTRAIL_LOG";
/// A file that has grown past this is started again.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub(crate) fn start() {
    let Some(level) = std::env::var(VARIABLE).ok().and_then(|level| level.parse::<LevelFilter>().ok()) else { return };
    // Only our own lines: those of a network library could quote what is sent.
    env_logger::Builder::new().filter_module("engine", level).filter_module("capture", level).init();
}

/// A log that cannot be written must not stop the flush.
pub(crate) fn detached_output(home: &Home) -> Stdio {
    let open = || {
        let path = StorePaths::of(home.store()).debug_log();
        if files::len(&path) > MAX_FILE_BYTES {
            files::remove(&path)?;
        }
        files::create(&path, File::options().append(true), Durability::Rebuildable)
    };
    (log::max_level() > LevelFilter::Off).then(open).and_then(Result::ok).map_or_else(Stdio::null, Stdio::from)
}
