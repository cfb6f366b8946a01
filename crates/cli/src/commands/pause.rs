//! `pause` and `unpause`.

use crate::failure::Outcome;
use crate::{context, output};

pub(super) fn pause() -> Outcome {
    let state = if context::engine()?.pause()? { "paused" } else { "already paused" };
    Ok(output::line(format_args!("Capture is {state}. Nothing is recorded until `hooktrail unpause`."))?)
}

pub(super) fn unpause() -> Outcome {
    let ended = context::engine()?.unpause()?;
    Ok(output::line(if ended {
        "The pause is over. What happened during it stays out."
    } else {
        "Capture was not paused."
    })?)
}
