//! One time zone for all of a user's machines, since notes are named and dated by it.

use envelope::Timestamp;
use inbox::files::{self, Durability};
use sinks::peer::Claim;

use super::receive::Pulled;
use crate::flush;
use crate::store::{Error, Store, WriteLock, zone_named};

/// The store's zone. If it is not what the last sync left, the user has chosen it.
pub(super) fn own_zone(lock: &WriteLock) -> Result<Claim, Error> {
    let (name, now) = (lock.zone_name()?, lock.now());
    let saved =
        files::read(&lock.paths().synced_zone())?.and_then(|bytes| serde_json::from_slice::<Claim>(&bytes).ok());
    let zone = match saved {
        Some(saved) if saved.name == name => return Ok(saved),
        Some(_) => Claim { name, since: now, chosen: true },
        None => {
            let created = files::modified(&lock.paths().machine());
            Claim { name, since: created.and_then(|at| Timestamp::try_from(at).ok()).unwrap_or(now), chosen: false }
        }
    };
    save_zone(lock, &zone)?;
    Ok(zone)
}

/// Takes another machine's zone if it has the better claim, and this system knows it. The next flush follows.
pub(super) fn consider_zone(store: &Store, offered: &Claim, tally: &mut Pulled) -> Result<(), Error> {
    flush::exclusively(store, |lock| {
        let own = own_zone(lock)?;
        if own.outranks(offered) {
            tally.has_declined |= own.name != offered.name;
        } else if zone_named(&offered.name).is_none() {
            tally.problems.push("this system does not know your other machines' time zone".into());
        } else if own != *offered {
            let line = format!("{}\n", offered.name);
            files::replace(&store.paths().timezone(), line.as_bytes(), Durability::Synced)?;
            save_zone(lock, offered)?;
            if own.name != offered.name {
                tally.changes.push(format!("notes now use another machine's time zone, {}", offered.name));
            }
        }
        Ok(())
    })
}

fn save_zone(lock: &WriteLock, zone: &Claim) -> Result<(), Error> {
    Ok(files::write_json(&lock.paths().synced_zone(), zone, Durability::Synced)?)
}
