//! The sinks that work both ways, through a shared folder or a stream: what this store tells other machines, and what
//! it makes of what they tell it.

mod events;
mod names;
mod receive;
mod removals;
mod teammate;
mod zone;

use std::collections::{BTreeSet, HashSet};

use envelope::{Envelope, Key};
use inbox::{LogId, Removal, Rule};
use projector::Place;
use redact::Redacted;
use serde::{Deserialize, Serialize};
use sinks::peer::{Claim, Link, NOTE, Notice, Record};
use sinks::{Failure, Outbox, Outgoing, Sink};

use self::names::unannounced_names;
use self::receive::{Pulled, receive};
use self::zone::own_zone;
use crate::flush;
use crate::store::{Error, Store};

const KEYS_A_NOTICE: usize = 500;

type Connect<'a> = Box<dyn Fn() -> Result<Box<dyn Link>, Failure> + 'a>;

pub(crate) struct Replicator<'a> {
    store: &'a Store,
    outbox: &'a Outbox<'a>,
    connect: Connect<'a>,
    link: Option<Box<dyn Link>>,
    announced: Announced,
    pulled: Pulled,
    /// How many sessions have a scrub that the other end cannot be told of.
    unsent_scrubs: usize,
}

/// What the other end has been told, besides events.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Announced {
    epoch: String,
    /// The store's id at the time.
    machine: String,
    /// The offset in the list of removals.
    removals: u64,
    /// Set when no note was found or the store is a copy, so that what other machines have is unknown, until the
    /// removals have been announced.
    is_unsure: bool,
    zone: Option<Claim>,
    /// Digests of the projects' names.
    names: BTreeSet<Key>,
}

impl<'a> Replicator<'a> {
    /// `connect` is not called until the sink is run.
    pub(crate) fn new<L: Link + 'static>(
        store: &'a Store,
        outbox: &'a Outbox<'a>,
        connect: impl Fn() -> Result<L, Failure> + 'a,
    ) -> Self {
        let announced = outbox.note(NOTE).unwrap_or_default();
        let connect: Connect<'a> = Box::new(move || Ok(Box::new(connect()?)));
        Self { store, outbox, connect, link: None, announced, pulled: Pulled::default(), unsent_scrubs: 0 }
    }

    fn link(&mut self) -> Result<&mut dyn Link, Failure> {
        let link = self.link.take().map_or_else(&self.connect, Ok)?;
        Ok(self.link.insert(link).as_mut())
    }

    /// Sends everything again to a folder that was emptied, or a stream that was deleted.
    fn check_epoch(&mut self) -> Result<(), Failure> {
        let (epoch, machine) = (self.link()?.epoch()?, self.store.inbox().machine()?);
        let is_copy = !self.announced.machine.is_empty() && self.announced.machine != machine;
        if epoch != self.announced.epoch {
            self.outbox.start_over()?;
            let is_unsure = self.announced.epoch.is_empty();
            self.announced = Announced { epoch, is_unsure, ..Announced::default() };
        }
        if self.announced.machine != machine {
            self.announced.machine = machine.to_owned();
            self.announced.is_unsure |= is_copy;
            self.outbox.save_note_durably(NOTE, &self.announced)?;
        }
        Ok(())
    }

    /// Takes back what has been removed here, and passes on the removals that the delivery loop knows nothing of.
    fn announce_removals(&mut self) -> Result<(), Failure> {
        let (store, from) = (self.store, self.announced.removals);
        if store.inbox().removals(from)?.1 == from && !self.announced.is_unsure {
            return Ok(());
        }
        // A removal is listed before it is carried out.
        let (removals, end) = flush::exclusively(store, |lock| Ok(lock.inbox().removals(from)?))?;
        self.link()?.retract(&removals)?;
        self.announced.names.clear();
        let (mut notices, is_unsure) = (Vec::new(), self.announced.is_unsure);
        for removal in removals {
            match removal {
                Removal::Forgotten { log } if is_unsure || self.came_from_elsewhere(&log)? => {
                    notices.push(Notice::Forgotten(log))
                }
                Removal::Dropped { log, keys }
                    if is_unsure || self.came_from_elsewhere(&log)? || self.outbox.has_sent(&log) =>
                {
                    let notice = |keys: &[Key]| Notice::Dropped { log: log.clone(), keys: keys.to_vec() };
                    notices.extend(keys.chunks(KEYS_A_NOTICE).map(notice));
                }
                Removal::Scrubbed { log, keys } if self.came_from_elsewhere(&log)? => {
                    self.return_scrubbed(&log, keys)?
                }
                _ => {}
            }
        }
        self.link()?.send(None, &Vec::from_iter(notices.into_iter().map(Record::Notice)))?;
        (self.announced.removals, self.announced.is_unsure) = (end, false);
        // If this were lost, the next run would also take back the scrubbed events that are sent after it.
        Ok(self.outbox.save_note_durably(NOTE, &self.announced)?)
    }

    fn announce_names(&mut self) -> Result<(), Failure> {
        // A stream drops old messages, so a machine that disagrees may never have heard them.
        if self.pulled.has_declined {
            (self.announced.zone, self.announced.names) = Default::default();
        }
        let is_shared = |log: &LogId| self.outbox.has_sent(log) || self.has_pulled(log) == Ok(true);
        let (digests, mut notices): (Vec<_>, Vec<_>) =
            unannounced_names(self.store, &self.announced.names, is_shared)?.into_iter().unzip();
        let zone = flush::exclusively(self.store, own_zone)?;
        if self.announced.zone.as_ref() != Some(&zone) {
            notices.push(Notice::Zone(zone.clone()));
        }
        if !notices.is_empty() {
            self.link()?.send(None, &Vec::from_iter(notices.into_iter().map(Record::Notice)))?;
            self.announced.names.extend(digests);
            self.announced.zone = Some(zone);
            self.outbox.save_note_durably(NOTE, &self.announced)?;
        }
        Ok(())
    }

    fn has_pulled(&self, log: &LogId) -> Result<bool, Failure> {
        let name = self.outbox.settings().name();
        let is_ours = |rule: &Rule| matches!(rule, Rule::Pulled { sink, .. } if sink.eq_ignore_ascii_case(name));
        Ok(self.store.inbox().controls(log)?.iter().any(|control| is_ours(&control.rule)))
    }

    /// Whether another machine has a session. One that was copied in by hand counts if the sink takes every session.
    fn came_from_elsewhere(&self, log: &LogId) -> Result<bool, Failure> {
        let takes_all = self.outbox.settings().projects.is_none() && self.outbox.settings().since.is_none();
        Ok(self.has_pulled(log)? || takes_all && self.store.inbox().was_copied_in(log)?)
    }

    /// A scrub travels as what it left of each event, so it cannot once the events are pruned or may not leave.
    fn count_unsent_scrubs(&self) -> Result<usize, Failure> {
        let mut unsent = BTreeSet::new();
        for removal in self.store.inbox().removals(0)?.0 {
            match removal {
                Removal::Scrubbed { log, keys } => {
                    let was_pruned = keys.is_empty() && (self.outbox.has_sent(&log) || self.has_pulled(&log)?);
                    if was_pruned || self.outbox.is_rewrite_unsent(&log)? {
                        unsent.insert(log);
                    }
                }
                Removal::Forgotten { log } => drop(unsent.remove(&log)),
                Removal::Dropped { .. } => {}
            }
        }
        Ok(unsent.len())
    }

    /// Sends what is left of other machines' events back the way that they came.
    fn return_scrubbed(&mut self, log: &LogId, keys: Vec<Key>) -> Result<(), Failure> {
        let (inbox, keys, mut events) = (self.store.inbox(), HashSet::<_>::from_iter(keys), Vec::new());
        inbox.read_pulled(log, |event| events.extend(keys.contains(&event.key()).then_some(event)))?;
        let mut copied = Vec::new();
        inbox.read_copied(log, |event| copied.extend(keys.contains(&event.key()).then_some(event)))?;
        events.extend(self.outbox.permitted(log, copied)?);
        let Some(first) = events.first() else { return Ok(()) };
        let project = repository(&events).unwrap_or_else(|| Place::of(first.as_ref()).name);
        let records = Vec::from_iter(events.into_iter().map(|event| Record::Notice(Notice::Scrubbed(event.into()))));
        self.link()?.send(Some(&project), &records)
    }

    /// The keys of a session's events that were ever scrubbed.
    fn scrubbed(&mut self, session: &LogId) -> Result<HashSet<Key>, Failure> {
        let inbox = self.store.inbox();
        if inbox.end_of(session)?.generation == 0 {
            return Ok(HashSet::new());
        }
        // Or else it would later take back what is about to be sent.
        self.announce_removals()?;
        let keys = |removal| match removal {
            Removal::Scrubbed { log, keys } if log == *session => keys,
            _ => Vec::new(),
        };
        Ok(inbox.removals(0)?.0.into_iter().flat_map(keys).collect())
    }
}

impl Sink for Replicator<'_> {
    fn pull(&mut self) -> Result<usize, Failure> {
        self.check_epoch()?;
        while let Some(fetched) = self.link()?.fetch()? {
            self.pulled.add(receive(self.store, self.outbox, fetched)?);
        }
        self.announce_removals()?;
        if self.pulled.events > 0 || !self.pulled.changes.is_empty() {
            // For the lists of memories, which a mere read does not bring up to date.
            flush::now(self.store, &[])?;
        }
        Ok(self.pulled.events)
    }

    fn send(&mut self, session: &mut Outgoing<'_>, events: &[Redacted]) -> Result<(), Failure> {
        let events = Vec::from_iter(events.iter().map(|event| event.envelope().clone()));
        // Fixed for the session, so that its events stay in order on one subject.
        let mut project: String = session.memo();
        if project.is_empty() {
            project = repository(&events).unwrap_or_else(|| session.project().to_owned());
            session.remember(&project)?;
        }
        let scrubbed = self.scrubbed(session.log())?;
        let record = |event: Envelope| match scrubbed.contains(&event.key()) {
            true => Record::Notice(Notice::Scrubbed(event.into())),
            false => Record::Event(event.into()),
        };
        self.link()?.send(Some(&project), &Vec::from_iter(events.into_iter().map(record)))
    }

    fn forget(&mut self, session: &mut Outgoing<'_>) -> Result<(), Failure> {
        self.link()?.send(None, &[Record::Notice(Notice::Forgotten(session.log().clone()))])
    }

    fn close(&mut self) -> Result<(), Failure> {
        self.announce_removals()?;
        self.announce_names()?;
        self.unsent_scrubs = self.count_unsent_scrubs()?;
        self.link()?.close()
    }

    fn remarks(&self) -> Vec<String> {
        let unsent = (self.unsent_scrubs > 0).then(|| {
            let sessions = projector::internal::count(self.unsent_scrubs, "pruned or no longer shared session");
            format!("the scrub of {sessions} cannot be sent, so run it on the other machines too")
        });
        self.pulled.remarks().into_iter().chain(unsent).collect()
    }
}

/// The name that a project has on every machine, whatever its folder is called.
fn repository(events: &[Envelope]) -> Option<String> {
    let remote = events.iter().find_map(|event| event.git()?.remote.as_deref())?;
    remote.rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).map(str::to_owned)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::unavailable(error)
    }
}
