//! A progress bar on standard error, shown only on a terminal.

use engine::{Engine, Progress};
use indicatif::{ProgressBar, ProgressStyle};

/// Runs `work` on the engine with a bar, which is gone when it returns.
pub(crate) fn with_bar<T>(engine: Engine, work: impl FnOnce(&Engine) -> T) -> T {
    let bar = ProgressBar::no_length().with_style(style(""));
    let shown = bar.clone();
    let result = work(&engine.with_progress(move |progress| {
        let (total, template) = match progress {
            Progress::Reading(bytes) => (bytes, "Reading transcripts {wide_bar} {bytes}/{total_bytes}, {eta} left"),
            Progress::Projecting(sessions) => (sessions, "Writing notes {wide_bar} {pos}/{len}"),
            Progress::Compiling(logs) => (logs, "Compiling daily logs {wide_bar} {pos}/{len}"),
            Progress::Advanced(step) => return shown.inc(step),
            _ => return,
        };
        shown.set_style(style(template));
        shown.set_length(total);
        shown.reset();
    }));
    bar.finish_and_clear();
    result
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

pub(crate) fn warn_if_behind(progress: Progress) {
    if let Progress::Behind(cause) = progress {
        crate::output::aside(format_args!("warning: this may be out of date: {cause}"));
    }
}
