//! Compiles once a day, in the first detached flush after the hour that the config sets.

use inbox::files::{self, Durability};
use jiff::ToSpan;
use jiff::civil::Date;

use super::{Compilation, compile_locked, lock_compile};
use crate::llm::model::configured_model;
use crate::store::{BadRequest, Error, Machine, Store};

/// Setting an hour must not send years of imported history.
const DAYS_BACK: i32 = 7;

pub(crate) fn compile_if_due(store: &Store, machine: &Machine) {
    let Some(hour) = store.config().compile.after_hour else { return };
    if let Err(error) = compile_after(store, hour, machine) {
        store.faults().record("the daily logs were not compiled", &error.to_string());
    }
}

fn compile_after(store: &Store, hour: i8, machine: &Machine) -> Result<(), Error> {
    if !(0..24).contains(&hour) {
        return Err(BadRequest::CompileHour.into());
    }
    let (now, file) = (store.zone()?.to_datetime(store.now()), store.paths().last_scheduled_compile());
    let day = now.date().saturating_sub(i32::from(now.hour() < hour).days());
    let served: Option<Date> = files::read(&file)?.and_then(|text| str::from_utf8(&text).ok()?.parse().ok());
    if served == Some(day) {
        return Ok(());
    }
    let Some(_lock) = lock_compile(store)? else { return Ok(()) };
    files::replace(&file, day.to_string().as_bytes(), Durability::Rebuildable)?;
    // A new schedule waits for its hour, but an hour that passed with no flush is made up for.
    if served.is_none() && day < now.date() {
        return Ok(());
    }
    let since = Some(day.saturating_sub(DAYS_BACK.days()).to_string());
    let logs = compile_locked(
        store,
        configured_model(store, machine)?.as_ref(),
        &Compilation { since, ..Compilation::default() },
    )?;
    logs.into_iter().find_map(|log| log.failure).map_or(Ok(()), |cause| Err(Error::Model(cause)))
}
