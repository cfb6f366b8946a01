//! Compiles once a day, in the first detached flush after the hour that the config sets.

use inbox::files::{self, Durability};
use jiff::ToSpan;
use jiff::civil::Date;

use super::Compilation;
use crate::{Engine, Error, Faults, Machine};

/// Setting an hour must not send years of imported history.
const DAYS_BACK: i32 = 7;

impl Engine {
    /// Compiles the last week's logs, if the config's hour has come since this last did. It is for a detached flush to
    /// call once it has let go of its lock. Errors go to [`Faults`], and the next day tries again.
    pub fn compile_if_due(&self, machine: &Machine) {
        let Some(hour) = self.capture().config().compile.after_hour else { return };
        if let Err(error) = self.compile_after(hour, machine) {
            Faults::of(self.capture().home()).record("the daily logs were not compiled", &error.to_string());
        }
    }

    fn compile_after(&self, hour: i8, machine: &Machine) -> Result<(), Error> {
        if !(0..24).contains(&hour) {
            return Err(Error::Refused("`after_hour` in [compile] must be from 0 to 23".into()));
        }
        let (now, file) =
            (self.zone()?.to_datetime(self.capture().now()), self.inbox().paths().last_scheduled_compile());
        let day = now.date().saturating_sub(i32::from(now.hour() < hour).days());
        let served: Option<Date> = files::read(&file)?.and_then(|text| str::from_utf8(&text).ok()?.parse().ok());
        if served == Some(day) {
            return Ok(());
        }
        let Some(_lock) = self.lock_compile()? else { return Ok(()) };
        files::replace(&file, day.to_string().as_bytes(), Durability::Rebuildable)?;
        // A new schedule waits for its hour, but an hour that passed with no flush is made up for.
        if served.is_none() && day < now.date() {
            return Ok(());
        }
        let since = Some(day.saturating_sub(DAYS_BACK.days()).to_string());
        let logs =
            self.compile_locked(self.model(machine)?.as_ref(), &Compilation { since, ..Compilation::default() })?;
        logs.into_iter().find_map(|log| log.failure).map_or(Ok(()), |cause| Err(Error::Refused(cause)))
    }
}
