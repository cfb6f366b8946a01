//! What a hook hands to the flush that it starts.

use std::time::Duration;

use camino::Utf8PathBuf;
use capture::Capture;
use serde::{Deserialize, Serialize};

/// What a hook hands to the flush that it starts.
#[derive(Default, Serialize, Deserialize)]
pub struct FlushRequest {
    variables: Vec<(String, String)>,
    pub(crate) transcripts: Vec<Utf8PathBuf>,
    /// How long the transcripts may take to be complete.
    pub(crate) lag: Duration,
}

impl FlushRequest {
    pub(crate) fn new(capture: &Capture, transcripts: Vec<Utf8PathBuf>) -> Self {
        Self { variables: capture.secret_variables().to_vec(), transcripts, lag: Duration::ZERO }
    }

    /// The variables whose values the hook removed, for [`Capture::with_environment`].
    pub fn secret_variables(&self) -> &[(String, String)] {
        &self.variables
    }
}

impl std::fmt::Debug for FlushRequest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FlushRequest").field("transcripts", &self.transcripts).finish_non_exhaustive()
    }
}
