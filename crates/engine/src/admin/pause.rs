//! A break from capture.

use crate::{Engine, Error};

impl Engine {
    /// Stops capture on this machine, in every scope, until [`unpause`](Self::unpause). Nothing from the time between
    /// is imported later. New sessions are still briefed. Returns false if capture was paused already.
    ///
    /// # Errors
    ///
    /// If the pause cannot be recorded.
    pub fn pause(&self) -> Result<bool, Error> {
        if self.capture().pauses()?.since().is_some() {
            return Ok(false);
        }
        // A hook in the pause shuts out all of its transcript that is still unread.
        self.flush_and_set_paused(true)?;
        Ok(true)
    }

    /// Ends a pause. Returns false if there was none.
    ///
    /// # Errors
    ///
    /// If that cannot be recorded.
    pub fn unpause(&self) -> Result<bool, Error> {
        let paused = self.capture().pauses()?.since().is_some();
        if paused {
            // If the clock was set back in the pause, the times of its records will no longer show them to be in it.
            self.flush_and_set_paused(false)?;
        }
        Ok(paused)
    }

    /// A flush that fails must not stop the switch.
    fn flush_and_set_paused(&self, paused: bool) -> Result<(), Error> {
        if let Err(error) = self.each_scope(Self::flush) {
            crate::Faults::of(self.capture().home())
                .record("the notes were not brought up to date", &error.to_string());
        }
        Ok(self.capture().set_paused(paused)?)
    }
}
