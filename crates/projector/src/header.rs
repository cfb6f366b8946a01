//! Which session this is, and where it worked.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use camino::Utf8PathBuf;
use envelope::{Git, Key, Timestamp};
use serde::{Deserialize, Serialize};

use crate::observe::{Body, Context, Observation};
use crate::place::is_default;
use crate::text::neutralised;
use crate::work_tree::Printed;
use crate::{Commit, Place, path};

/// What is known of a session before its observations are merged.
pub(crate) struct Header {
    pub source: String,
    pub id: String,
    pub forked_from: Option<String>,
    /// When it says that it started, if that can be trusted.
    pub opened: Option<Timestamp>,
    pub first: (Timestamp, Key),
    pub place: Place,
    pub cwd: Option<Utf8PathBuf>,
    /// The top folders of the work trees that it is known to have used, the longest first.
    work_trees: Vec<String>,
    pub branch: Option<String>,
    pub left_branch: Option<(String, Timestamp)>,
    pub heads: Vec<Commit>,
}

/// Gathers a [`Header`] from observations, in order of time.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct HeaderBuilder {
    source: String,
    id: String,
    forked_from: Option<String>,
    /// Where the session began.
    origin: Option<Arc<Context>>,
    /// Of the recorded observations and of those of hooks: the first, and the time of the first start.
    first: [Option<(Timestamp, Key)>; 2],
    opened: [Option<Timestamp>; 2],
    git: Git,
    printed: Printed,
    visited: BTreeSet<Utf8PathBuf>,
    branches_in_folder: BTreeSet<String>,
    /// The last sight of each, the latest last.
    branches: Vec<Branch>,
    /// When a hook last named a commit, and from where.
    head: Option<(Timestamp, Arc<Context>)>,
    heads: Vec<Commit>,
    /// Most observations have the context of the one before.
    #[serde(skip)]
    previous: Option<Arc<Context>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Branch {
    name: String,
    by_hook: bool,
    at: Timestamp,
    ts: Timestamp,
}

/// [Sorted](crate::reconcile::sort) observations, with those of hooks among the rest.
pub(crate) fn in_time(all: &[Observation]) -> Vec<&Observation> {
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|seen| seen.at);
    all
}

/// The observation that says where a session began.
pub(crate) fn origin(all: &[Observation]) -> Option<&Observation> {
    let is_placed = |context: &Context| context.cwd.is_some() || context.hint.is_some() || context.git.is_some();
    all.iter().filter(|seen| is_placed(&seen.context)).min_by_key(|seen| (!seen.is_main(), seen.at))
}

impl HeaderBuilder {
    /// `all` is sorted, and is still to be added.
    pub(crate) fn new(source: String, id: String, forked_from: Option<String>, all: &[Observation]) -> Self {
        let origin = origin(all).map(|seen| seen.context.clone());
        let git = origin.as_ref().and_then(|origin| origin.git.clone()).unwrap_or_default();
        let printed = Printed::in_folder(origin.as_ref().and_then(|origin| origin.cwd.as_deref()));
        Self { source, id, forked_from, origin, git, printed, ..Self::default() }
    }

    pub(crate) fn has_origin(&self) -> bool {
        self.origin.is_some()
    }

    fn cwd(&self) -> Option<&Utf8PathBuf> {
        self.origin.as_ref()?.cwd.as_ref()
    }

    pub(crate) fn add(&mut self, seen: &Observation) {
        let side = usize::from(seen.is_hook());
        self.first[side].get_or_insert((seen.ts, seen.key));
        if matches!(seen.body, Body::Start { .. }) {
            self.opened[side] = self.opened[side].into_iter().chain([seen.ts]).min();
        }
        self.printed.add(seen);
        if self.previous.replace(seen.context.clone()).is_none_or(|it| !Arc::ptr_eq(&it, &seen.context)) {
            self.add_context(&seen.context);
        }
        let Some(git) = seen.context.git.as_ref().filter(|_| seen.is_main()) else { return };
        if let Some(name) = &git.branch {
            let known = self.branches.iter().rposition(|it| it.name == *name && it.by_hook == seen.is_hook());
            let name = known.map_or_else(|| name.clone(), |at| self.branches.remove(at).name);
            self.branches.push(Branch { name, by_hook: seen.is_hook(), at: seen.at, ts: seen.ts });
        }
        if seen.is_hook() && git.commit.is_some() && !matches!(seen.body, Body::Tree(..)) {
            self.add_head(seen, git);
        }
    }

    fn add_context(&mut self, context: &Context) {
        self.visited.extend(context.cwd.clone());
        let (Some(later), is_in_folder) = (&context.git, context.cwd.as_ref() == self.cwd()) else { return };
        let git = &mut self.git;
        if if git.root.is_some() { git.root == later.root } else { is_in_folder } {
            git.remote = git.remote.take().or_else(|| later.remote.clone());
            git.root = git.root.take().or_else(|| later.root.clone());
            git.common_dir = git.common_dir.take().or_else(|| later.common_dir.clone());
        }
        self.branches_in_folder.extend(later.branch.clone().filter(|_| is_in_folder && context.agent.is_none()));
    }

    fn add_head(&mut self, seen: &Observation, new: &Git) {
        let Some((ts, before)) = self.head.replace((seen.ts, seen.context.clone())) else { return };
        let has_moved = |old: &Git| {
            old.commit != new.commit && old.root == new.root && old.branch.is_some() && old.branch == new.branch
        };
        if before.git.as_ref().is_some_and(has_moved) {
            let sha = new.commit.clone().map(neutralised);
            self.heads.push(Commit { sha, subject: String::new(), is_aside: false, key: seen.key, ts });
        }
    }

    pub(crate) fn header(self) -> Header {
        let cwd = self.cwd().cloned();
        let Self { source, id, forked_from, origin, first, opened, git, printed, heads, .. } = self;
        let folder = cwd.as_ref().map(|cwd| path::resolve(None, cwd.as_str()));
        let root = git.root.as_ref().map(|root| path::resolve(None, root.as_str()));
        let (hint, plain) = origin.as_ref().map_or((None, None), |it| (it.hint.as_deref(), it.plain_folder.as_deref()));
        let in_folder = self.branches_in_folder.iter().map(String::as_str);
        let mut place = Place::new(hint, cwd.as_deref(), Some(&git)).or_in(plain, in_folder);
        printed.add_to(&mut place);

        let work_trees = work_trees(printed.top.clone().or(root).or(folder.clone()), &self.visited, &printed);
        let is_nested = folder.as_deref().is_some_and(|folder| {
            let main = printed.main.clone().or(place.root.as_ref().map(|root| path::resolve(None, root.as_str())));
            let own = work_trees.iter().find(|tree| path::ancestors(folder).any(|above| above == *tree));
            main.zip(own).is_some_and(|(main, own)| path::below(&main, own).is_some())
                || is_in_hidden_work_trees(folder)
        });
        // In a nested work tree, a harness may report the branch of the outer one.
        let is_outer =
            |it: &Branch| is_nested && !it.by_hook && (is_default(&it.name) || printed.contradicted.contains(&it.name));
        let mut branches = self.branches.iter().filter(|branch| !is_outer(branch));
        let said_by_git = printed.branch.iter().filter(|_| is_nested).map(|(at, name)| (*at, name));
        let named = branches.clone().map(|branch| (branch.at, &branch.name)).chain(said_by_git);
        let branch = named.max_by_key(|(at, _)| *at).map(|(_, name)| name);
        let left = branches.rfind(|it| Some(&it.name) != branch && it.name != "HEAD" && !is_default(&it.name));
        let side = usize::from(first[0].is_none());
        Header {
            source,
            id,
            forked_from,
            opened: opened[side],
            first: first[side].unwrap_or((Timestamp::MIN, Key::of([""]))),
            place,
            work_trees,
            branch: branch.cloned().map(neutralised),
            left_branch: left.map(|left| (neutralised(left.name.clone()), left.ts)),
            heads,
            cwd,
        }
    }
}

impl Header {
    /// All of it that turns depend on.
    pub(crate) fn folders(&self) -> impl Hash {
        (&self.cwd, &self.place.root, &self.work_trees)
    }

    /// A path as notes show it: relative to the work tree if it is inside.
    pub(crate) fn locate(&self, context: &Context, file: &str) -> String {
        let cwd = context.cwd.as_ref().or(self.cwd.as_ref());
        let file = path::resolve(cwd.map(|cwd| cwd.as_str()), file);
        // An agent may move to another work tree of the same repository.
        let git = context.git.as_ref().filter(|git| git.common_dir.is_some());
        let git = git.filter(|git| Place::new(None, None, Some(git)).root == self.place.root);
        let other = git.and_then(|git| Some(path::resolve(None, git.root.as_ref()?.as_str())));
        let inside = other.iter().chain(&self.work_trees).filter_map(|tree| path::below(tree, &file));
        let inside = inside.min_by_key(|inside| inside.len());
        neutralised(inside.unwrap_or(&file).into())
    }
}

/// Its `own` work tree, and those that it went into: the ones that git named, and the ones that their paths give away.
fn work_trees(own: Option<String>, visited: &BTreeSet<Utf8PathBuf>, printed: &Printed) -> Vec<String> {
    let visited: BTreeSet<_> = visited.iter().map(|cwd| path::resolve(None, cwd.as_str())).collect();
    let was_entered = |tree: &&String| visited.iter().any(|cwd| path::ancestors(cwd).any(|above| above == *tree));
    let mut trees: Vec<_> = own.into_iter().chain(printed.linked.iter().filter(was_entered).cloned()).collect();
    for cwd in visited.iter().filter(|cwd| is_in_hidden_work_trees(cwd)) {
        if !trees.iter().any(|tree| is_in_hidden_work_trees(tree) && path::ancestors(cwd).any(|above| above == tree)) {
            trees.push(cwd.clone());
        }
    }
    trees.sort_by_key(|tree| Reverse(tree.len()));
    trees
}

/// Whether a folder is below `.worktrees` or `.tool/worktrees` in a project, which no source folder is.
fn is_in_hidden_work_trees(folder: &str) -> bool {
    let mut holders = path::ancestors(folder).skip(1).filter(|it| path::holds_work_trees(path::name(it)));
    holders.any(|holder| {
        let hidden = path::ancestors(holder).take(2).find(|it| path::name(it).starts_with('.'));
        hidden.and_then(|it| path::ancestors(it).nth(1)).is_some_and(|project| !path::is_home(project))
    })
}
