//! One name for a project on all of a user's machines, once a rename, a merge or a memory has fixed it on any.

use std::collections::BTreeSet;

use capture::internal::{Alias, folder_name};
use envelope::Key;
use inbox::LogId;
use sinks::peer::{Claim, Notice};

use super::receive::Pulled;
use crate::flush;
use crate::store::{Error, Store, add_alias, edit_aliases, finish_moving, project_names, projects_of, read_aliases};

/// How many of a project's latest sessions show whether a sink knows of it.
const SESSIONS_ASKED: u32 = 32;

fn claim(alias: &Alias) -> Claim {
    Claim { name: alias.name.clone(), since: alias.since, chosen: alias.chosen }
}

/// Changes when an alias has to be told again.
fn digest(alias: &Alias) -> Key {
    Key::of([format!("{:?}", claim(alias))].into_iter().chain(alias.places.iter().map(Key::to_string)))
}

/// The names that are not yet `announced`, of the projects that have a shared session. Each comes with its digest.
pub(super) fn unannounced_names(
    store: &Store,
    announced: &BTreeSet<Key>,
    is_shared: impl Fn(&LogId) -> bool,
) -> Result<Vec<(Key, Notice)>, Error> {
    let mut aliases = read_aliases(store)?;
    aliases.retain(|alias| !announced.contains(&digest(alias)));
    if aliases.is_empty() {
        return Ok(Vec::new());
    }
    flush::read(store, |snapshot| {
        let mut notices = Vec::new();
        for alias in &aliases {
            if snapshot.index.latest(Some(&alias.name), SESSIONS_ASKED)?.iter().any(|entry| is_shared(&entry.log)) {
                notices.push((digest(alias), Notice::Project { claim: claim(alias), places: alias.places.clone() }));
            }
        }
        Ok(notices)
    })
}

/// Gives the project at these places another machine's name for it, if that has the better claim and is free.
pub(super) fn consider_name(
    store: &Store,
    offered: Claim,
    places: BTreeSet<Key>,
    tally: &mut Pulled,
) -> Result<(), Error> {
    let to = &offered.name;
    if folder_name(&store.rules()?.text(to)) != *to {
        return Ok(());
    }
    let (known, limits) = flush::read(store, |snapshot| {
        let limits = store.capture().sinks().filter_map(|sink| projects_of(snapshot, sink).transpose());
        Ok((snapshot.index.places()?, limits.collect::<Result<Vec<_>, _>>()?))
    })?;
    flush::exclusively(store, |lock| {
        let (projects, aliases) = (project_names(store, known)?, read_aliases(store)?);
        let names = projects.names().map(|(_, name)| name).chain(aliases.iter().map(|alias| alias.name.as_str()));
        let alias = |name: &str| aliases.iter().find(|alias| alias.name == name);
        let (same, others): (BTreeSet<_>, BTreeSet<_>) = BTreeSet::from_iter(names).into_iter().partition(|name| {
            !projects.digests(name).is_disjoint(&places)
                || alias(name).is_some_and(|it| !it.places.is_disjoint(&places))
        });
        if let Some(better) = same.iter().filter_map(|name| alias(name)).find(|own| claim(own).outranks(&offered)) {
            tally.has_declined |= better.name != *to;
            return Ok(());
        }
        if others.iter().any(|other| other.to_lowercase() == to.to_lowercase()) {
            tally.problems.push(format!("another machine calls a project {to}, but here that is another's name"));
            return Ok(());
        }
        let splits = |taken: &Vec<String>| {
            (1..same.len()).contains(&same.iter().filter(|name| taken.iter().any(|it| it == *name)).count())
        };
        if limits.iter().any(splits) {
            tally.problems.push(format!("another machine merged projects into {to}, but a sink here takes only some"));
            return Ok(());
        }
        for from in same.into_iter().filter(|from| from != to) {
            finish_moving(lock)?;
            add_alias(lock, from, to, projects.digests(from))?;
            finish_moving(lock)?;
            tally.changes.push(format!("the project {from} is now {to}, as on another machine"));
        }
        edit_aliases(lock, |aliases| {
            let own = aliases.extract_if(.., |alias| alias.name == *to).last();
            let (formerly, mut known) = own.map(|own| (own.formerly, own.places)).unwrap_or_default();
            known.extend(places);
            aliases.push(Alias {
                name: to.clone(),
                formerly,
                places: known,
                since: offered.since,
                chosen: offered.chosen,
            });
        })
    })
}
