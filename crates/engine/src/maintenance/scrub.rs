//! Applies today's rules, and given values, to all that is stored.

use camino::Utf8PathBuf;
use inbox::{Control, LogId, Removal, Rule};
use redact::Redactor;

use super::scrub_plan::ScrubPlan;
use crate::flush::{self, Task, discard_state, write_indexes};
use crate::ingest::{Reading, catch_up, drain_spools, scrub_quarantine};
use crate::store::{BadRequest, Error, Store, WriteLock, read_pruned, redacted, save_pruned, scrub_aliases};

/// Removing less than this everywhere would shred the store.
const SHORTEST_VALUE_CHARS: usize = 4;

/// What to scrub. By default, what today's rules find in what hooktrail wrote.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Scrub {
    /// A value to remove as well. It is never stored.
    pub value: Option<String>,
    /// Also rewrite what a person wrote in the vault.
    pub personal: bool,
    /// Only report.
    pub dry_run: bool,
}

impl Scrub {
    fn rewrites_personal(&self) -> bool {
        self.personal && !self.dry_run
    }
}

impl std::fmt::Debug for Scrub {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scrub")
            .field("personal", &self.personal)
            .field("dry_run", &self.dry_run)
            .finish_non_exhaustive()
    }
}

/// What a scrub changed, or would.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scrubbed {
    /// How many sessions held something.
    pub sessions: usize,
    /// How many of their events did. A pruned session has none.
    pub events: usize,
    /// How many envelopes in `inbox/rejected` and `inbox/later` did.
    pub set_aside: usize,
    /// The files whose name or personal text holds something. They are renamed and rewritten only on request.
    pub personal: Vec<Utf8PathBuf>,
}

/// Finishes the scrubs that were killed, or that had no room to read what was waiting.
pub(crate) const FINISH_SCRUBS: Task =
    Task { is_due: |snapshot| Ok(!ScrubPlan::abandoned(snapshot)?.is_empty()), run: finish_scrubs };

/// Scrubs each store. All get the plan first, so that a kill in one leaves none out.
pub(crate) fn scrub(stores: &[Store], request: &Scrub) -> Result<Scrubbed, Error> {
    let request = Scrub { value: request.value.as_deref().map(|value| value.trim().to_owned()), ..request.clone() };
    let value = request.value.as_deref();
    if value.is_some_and(|value| value.chars().count() < SHORTEST_VALUE_CHARS) {
        return Err(BadRequest::ShortValue(SHORTEST_VALUE_CHARS).into());
    }
    let save = |store| (!request.dry_run).then(|| ScrubPlan::save(store, &request)).transpose();
    let (plans, mut total) = (stores.iter().map(save).collect::<Result<Vec<_>, _>>()?, Scrubbed::default());
    for (store, plan) in stores.iter().zip(plans) {
        let mut scrubbed = flush::exclusively(store, |lock| match plan {
            Some(plan) => {
                let scrubbed = scrub_as_planned(lock, &request, plan)?;
                finish_scrubs(lock).map(|()| scrubbed)
            }
            None => take_in(lock).and_then(|_| scrub_stored(lock, &request)),
        })?;
        total.sessions += scrubbed.sessions;
        total.events += scrubbed.events;
        total.set_aside += scrubbed.set_aside;
        total.personal.append(&mut scrubbed.personal);
    }
    Ok(total)
}

fn finish_scrubs(lock: &WriteLock) -> Result<(), Error> {
    for plan in ScrubPlan::abandoned(lock)? {
        // The value may be only in what has not been read yet.
        if !take_in(lock)? {
            break;
        }
        match scrub_as_planned(lock, &plan.request(lock)?, plan) {
            Err(error) if needs_a_person(&error) => lock.faults().record("a scrub did not finish", &error.to_string()),
            other => other.map(drop)?,
        }
    }
    Ok(())
}

fn scrub_as_planned(lock: &WriteLock, request: &Scrub, mut plan: ScrubPlan) -> Result<Scrubbed, Error> {
    lock.exclude_readers()?;
    flush::follow_vault(lock)?;
    let has_read_all = take_in(lock)?;
    let scrubbed = flush::with_reserve(lock, || {
        request.value.iter().try_for_each(|value| plan.note_places(lock, value, has_read_all))?;
        scrub_stored(lock, request)
    });
    if has_read_all && scrubbed.as_ref().err().is_none_or(needs_a_person) {
        lock.sync_removals()?;
        plan.remove()?;
    }
    scrubbed
}

/// Whether trying again would change nothing.
fn needs_a_person(error: &Error) -> bool {
    matches!(
        error,
        Error::ScrubUnfinished(_) | Error::NoteNotScrubbed(_) | Error::Unredactable | Error::Unreadable { .. }
    )
}

/// Reads what would bring the value in again afterwards. Returns false if there was no room for it.
fn take_in(lock: &WriteLock) -> Result<bool, Error> {
    match catch_up(lock, Reading::All).and_then(|()| drain_spools(lock)) {
        Err(error) if error.is_unwritable() => Ok(false),
        other => other.map(|()| true),
    }
}

fn scrub_stored(lock: &WriteLock, request: &Scrub) -> Result<Scrubbed, Error> {
    let redactor = lock.rules()?.clone().with_values(request.value.clone());
    let mut scrubbed =
        Scrubbed { set_aside: scrub_quarantine(lock, &redactor, request.dry_run)?, ..Scrubbed::default() };
    if !request.dry_run {
        lock.discard_index()?;
        scrub_aliases(lock, &redactor)?;
    }
    let mut damage = None;
    for log in lock.inbox().sessions()? {
        match scrub_session(lock, &log, &redactor, request, &mut scrubbed) {
            Err(error @ Error::Store(inbox::Error::DamagedArchive { .. })) => damage = Some(error),
            other => other?,
        }
    }
    // Before the flush, which would index the old names.
    scrubbed.personal = scrub_names(lock, &redactor, request)?;
    if !request.dry_run {
        if let Some(failure) = flush::reproject(lock)?.failures.first() {
            return Err(Error::NoteNotScrubbed(failure.clone()));
        }
        discard_state(lock, |text| redactor.text(text) != text)?;
    }
    let left = scrub_personal(lock, &redactor, request, &mut scrubbed.personal)?;
    if !request.dry_run {
        write_indexes(lock);
    }
    match damage.map(|error| error.to_string()).or(left) {
        Some(cause) => Err(Error::ScrubUnfinished(cause)),
        None => Ok(scrubbed),
    }
}

/// Returns the memories whose names hold something, under the names that they have afterwards.
fn scrub_names(lock: &WriteLock, redactor: &Redactor, request: &Scrub) -> Result<Vec<Utf8PathBuf>, Error> {
    let vault = lock.vault();
    let rename = |(file, stem): (String, String)| match request.rewrites_personal() {
        true => Ok(vault.rename_memory(&file, &stem)?),
        false => Ok(lock.vault_folder().join(file)),
    };
    vault.telling_names(redactor.values(), |text| redactor.text(text).into_owned())?.into_iter().map(rename).collect()
}

/// Adds to `found` the files in which a person's text holds something. Returns why some were not rewritten.
fn scrub_personal(
    lock: &WriteLock,
    redactor: &Redactor,
    request: &Scrub,
    found: &mut Vec<Utf8PathBuf>,
) -> Result<Option<String>, Error> {
    let mut left = Vec::new();
    lock.vault().documents(|document| {
        let clean = redactor.text(&document.personal);
        if clean != document.personal {
            match request.rewrites_personal() {
                true if document.is_utf8 => document.set_personal(&clean)?,
                true => left.push(document.path.to_string()),
                false => {}
            }
            found.push(document.path.clone());
        }
        Ok(())
    })?;
    found.sort_unstable();
    found.dedup();
    let fix = "text that is not UTF-8 cannot be rewritten; edit it, or save it as UTF-8 and scrub again";
    Ok((!left.is_empty()).then(|| format!("a secret is left in {}: {fix}", left.join(", "))))
}

fn scrub_session(
    lock: &WriteLock,
    log: &LogId,
    redactor: &Redactor,
    request: &Scrub,
    tally: &mut Scrubbed,
) -> Result<(), Error> {
    let inbox = lock.inbox();
    let folder = inbox.opening(log)?.and_then(|opening| opening.cwd);
    let policy = folder.and_then(|folder| lock.capture().policy(Some(&folder)).with_denials(&lock.config().redact));
    // `status` names a repository's pattern that does not compile. It must not hold up the user's own rules.
    let own = policy.and_then(|policy| Redactor::new(&policy).ok());
    let own = own.map(|own| own.with_values(redactor.values().to_vec()));
    let redactor = own.as_ref().unwrap_or(redactor);
    let find = |redactor: &Redactor| -> Result<_, Error> {
        let pruned_log = read_pruned(lock, log)?.map(|pruned_log| redacted(redactor, &pruned_log)).transpose()?;
        Ok((inbox.scrubbable(log, redactor)?, pruned_log.flatten()))
    };
    let (lines, pruned_log) = find(redactor)?;
    let holds_something = !lines.is_empty() || pruned_log.is_some();
    tally.events += lines.len();
    tally.sessions += usize::from(holds_something);
    if request.dry_run {
        return Ok(());
    }
    // The fingerprint of a line that held the value would confirm a guess at it, and nothing tells which that is.
    let stricter = (holds_something && request.value.is_some()).then(|| redactor.clone().without_fingerprints());
    let (lines, pruned_log) = stricter.as_ref().map_or(Ok((lines, pruned_log)), find)?;
    let redactor = stricter.as_ref().unwrap_or(redactor);
    let keys = Vec::from_iter(lines.iter().flatten().copied());
    if pruned_log.is_some() {
        inbox.add_removal(&Removal::Scrubbed { log: log.clone(), keys: Vec::new() })?;
    }
    if !keys.is_empty() {
        inbox.add_removal(&Removal::Scrubbed { log: log.clone(), keys: keys.clone() })?;
    }
    if request.value.is_some() && !lines.is_empty() {
        // No rule knows the value, so a fork's copy of these records must stay out, and the hook's copy of a
        // text must stand in for the transcript's.
        inbox.keep_out_records(&keys)?;
        inbox.add_control(log, &Control::new(lock.now(), Rule::KnownValuesRemoved))?;
    }
    pruned_log.map_or(Ok(()), |pruned_log| save_pruned(lock, log, &pruned_log))?;
    Ok(inbox.scrub(log, redactor).map(drop)?)
}
