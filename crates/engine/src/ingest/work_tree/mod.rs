//! Observes a session's work tree when a turn starts or ends, in the process that the hook leaves behind.

mod changes;
mod contents;
mod state;

use std::time::Duration;

use camino::Utf8Path;
use capture::internal::{Checkout, IngestMode};
use envelope::{Draft, Event, Git, Key, ObservedCommit, Origin, Provenance, Timestamp, WorkTree};
use inbox::LogId;
use inbox::files::{self, Durability};

use self::contents::Reader;
use self::state::{Observed, TreeState};
use crate::git::{GitError, Repository};
use crate::store::{Error, FlushRequest, ObserveRequest, Store, real_path};

/// The most files that an event lists as uncommitted.
const MAX_UNCOMMITTED: usize = 200;
/// A session whose turn never ended is taken for dead once it has been silent for longer than a command may run.
const SILENCE: Duration = Duration::from_mins(10);
/// An older state is no use to a session that resumes.
const KEPT: Duration = Duration::from_hours(7 * 24);

/// Makes the observation that a hook asked for. Its errors become faults.
pub(crate) fn observe_for(store: &Store, request: &FlushRequest) {
    if let Some(Err(error)) = request.observe.as_ref().map(|request| observe(store, request)) {
        store.faults().record("the work tree was not observed", &error.to_string());
    }
}

/// Has each session's next observation start afresh, and so tell nothing of what changed before it.
pub(crate) fn forget_work_trees(store: &Store) -> Result<(), Error> {
    let mut states = files::walk(&store.paths().work_trees())?;
    states.retain(|path| path.extension() != Some("lock"));
    Ok(states.iter().try_for_each(|path| files::remove(path))?)
}

/// Records the tree's state, and what has changed in it since the session's last observation.
fn observe(store: &Store, request: &ObserveRequest) -> Result<(), Error> {
    // To a repository of dot files, all that a person owns is untracked.
    let home = store.home().user_folder().and_then(|home| real_path(home).ok());
    let checkout = Checkout::around(&request.cwd).filter(|checkout| real_path(checkout.root()).ok() != home);
    let Some(root) = checkout.as_ref().map(Checkout::root) else { return Ok(()) };
    let route = store.capture().route(&request.source, &request.session, Some(&request.cwd))?;
    let (log, store) = (route.id.clone(), &store.over(store.capture().in_scope(route.scope())?));
    let folder = store.paths().work_trees().join(Key::of([root.as_str()]).citation());
    let path = folder.join(Key::of([log.to_string()]).citation());
    // One at a time for each tree, so that each finds the others' turns.
    let _lock = inbox::FileLock::wait(&folder.with_extension("lock"))?;

    let last = files::read(&path)?.and_then(|bytes| serde_json::from_slice::<TreeState>(&bytes).ok());
    if last.as_ref().is_some_and(|last| last.observed.ts > request.ts) {
        log::debug!("{log}: a later hook's observation came first");
        return Ok(());
    }
    let pauses = store.capture().pauses()?;
    let last = last.filter(|last| !pauses.overlap(last.observed.ts..request.ts));
    let last_worked =
        last.as_ref().and_then(|last| if last.observed.in_turn { Some(request.ts) } else { last.observed.last_worked });
    let observed = Observed { log: log.to_string(), ts: request.ts, in_turn: request.starts_turn, last_worked };
    let (mut tree, mut git) = (WorkTree::new(), Git::new());
    if let Some(Observed { ts, in_turn, .. }) = last.as_ref().map(|last| &last.observed) {
        (tree.since, tree.in_turn) = (Some(*ts), *in_turn);
        tree.shared = is_shared(store, &folder, &path, *ts)?;
    }
    let reader = Reader::new(root, route.policy, [store.home().store().into(), store.vault_folder()]);
    let looked = look(store, reader, last.as_ref(), observed, &mut tree, &mut git);
    tree.failure = looked.as_ref().err().map(ToString::to_string);

    let is_news = |now: &TreeState| last.as_ref().is_none_or(|last| !now.lists_the_same(last));
    if tree.in_turn || !tree.changes.is_empty() || looked.as_ref().map_or(true, is_news) {
        let mut draft = Draft::new(&request.source, &request.session, Event::WorkTreeObserved(tree));
        draft = draft.with_ts(request.ts).with_subject(request.ts.to_string()).with_cwd(&request.cwd).with_git(git);
        let draft = draft.with_provenance_ref(Provenance::new(Origin::Hook));
        if store.capture().intake().ingest(IngestMode::Live, [draft])?.stored == 0 {
            return Ok(files::remove(&path)?);
        }
    }
    match looked {
        Ok(now) => Ok(files::write_json(&path, &now, Durability::Rebuildable)?),
        Err(_) => Ok(files::remove(&path)?),
    }
}

fn look(
    store: &Store,
    reader: Reader,
    last: Option<&TreeState>,
    observed: Observed,
    tree: &mut WorkTree,
    git: &mut Git,
) -> Result<TreeState, GitError> {
    let repository = Repository::open(reader.root(), store.home().user_folder())?;
    let status = repository.status()?;
    (git.branch, git.commit) = (status.branch, status.head.as_ref().map(|head| head.chars().take(12).collect()));
    let (mut reflog, mut unpushed) = (Vec::new(), None);
    if let Some(head) = &status.head {
        (reflog, unpushed) = (repository.reflog()?, repository.unpushed(head)?);
    }
    let files = reader.dirty_files(status.dirty, last);
    let last_move = reflog.first().map(|(entry, _)| entry.clone());
    let now = TreeState { observed, head: status.head, last_move, unpushed, files };

    let newest = now.newest_first();
    tree.uncommitted = newest.iter().take(MAX_UNCOMMITTED).map(Into::into).collect();
    (tree.unpushed, tree.partial) = (unpushed, newest.len() > MAX_UNCOMMITTED);
    let mut commits = Vec::new();
    for (at, (entry, subject)) in reflog.iter().enumerate() {
        if last.is_none_or(|last| last.has_seen(entry)) {
            break;
        }
        if entry.is_commit {
            commits.insert(0, (reflog.get(at + 1).map(|(before, _)| before.sha.as_str()), entry.sha.as_str()));
            tree.commits.insert(0, ObservedCommit::new(&entry.sha, subject, entry.ts));
        }
    }
    changes::add_changes(&repository, &reader, last, &now, &commits, tree)?;
    Ok(now)
}

/// Whether another session may have changed the tree since a time. It also deletes the states that are too old.
fn is_shared(store: &Store, folder: &Utf8Path, own: &Utf8Path, since: Timestamp) -> Result<bool, Error> {
    #[derive(serde::Deserialize)]
    struct Other {
        observed: Observed,
    }

    let mut is_shared = false;
    for path in files::walk(folder)?.iter().filter(|path| *path != own) {
        if files::age(path).is_some_and(|age| age > KEPT) {
            files::remove(path)?;
        }
        let Some(Ok(Other { observed })) = files::read(path)?.map(|bytes| serde_json::from_slice(&bytes)) else {
            continue;
        };
        let last_event = LogId::parse(&observed.log).map(|log| store.inbox().modified(&log)).transpose()?.flatten();
        let is_alive = last_event.and_then(|time| Timestamp::try_from(time + SILENCE).ok()) > Some(since);
        is_shared |= if observed.in_turn { is_alive } else { observed.last_worked > Some(since) };
    }
    Ok(is_shared)
}
