//! One time zone for all of a user's machines, since notes are named and dated by it.

use camino::Utf8PathBuf;
use envelope::Timestamp;
use inbox::files::{self, Durability};
use sinks::peer::Claim;

use super::receive::Pulled;
use crate::handle::zone_named;
use crate::{Engine, Error};

impl Engine {
    /// The store's zone. If it is not what the last sync left, the user has chosen it.
    pub(super) fn own_zone(&self) -> Result<Claim, Error> {
        let (name, now) = (self.zone_name()?, self.capture().now());
        let saved = files::read(&self.zone_record())?.and_then(|bytes| serde_json::from_slice::<Claim>(&bytes).ok());
        let zone = match saved {
            Some(saved) if saved.name == name => return Ok(saved),
            Some(_) => Claim { name, since: now, chosen: true },
            None => {
                let created = files::modified(&self.inbox().paths().machine());
                Claim { name, since: created.and_then(|at| Timestamp::try_from(at).ok()).unwrap_or(now), chosen: false }
            }
        };
        self.save_zone(&zone)?;
        Ok(zone)
    }

    /// Takes another machine's zone if it has the better claim, and this system knows it. The next flush follows.
    pub(super) fn consider_zone(&self, offered: &Claim, tally: &mut Pulled) -> Result<(), Error> {
        self.exclusively(|| {
            let own = self.own_zone()?;
            if own.outranks(offered) {
                tally.has_declined |= own.name != offered.name;
            } else if zone_named(&offered.name).is_none() {
                tally.problems.push("this system does not know your other machines' time zone".into());
            } else if own != *offered {
                let line = format!("{}\n", offered.name);
                files::replace(&self.inbox().paths().timezone(), line.as_bytes(), Durability::Synced)?;
                self.save_zone(offered)?;
                if own.name != offered.name {
                    tally.changes.push(format!("notes now use another machine's time zone, {}", offered.name));
                }
            }
            Ok(())
        })
    }

    fn zone_record(&self) -> Utf8PathBuf {
        self.inbox().paths().synced_zone()
    }

    fn save_zone(&self, zone: &Claim) -> Result<(), Error> {
        Ok(files::replace(&self.zone_record(), &serde_json::to_vec(zone).unwrap_or_default(), Durability::Synced)?)
    }
}
