//! Which session this is, and where it worked.

use camino::Utf8PathBuf;
use envelope::{Key, Timestamp};

use crate::observe::{Body, Context, Observation};
use crate::text::neutralised;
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
    work_tree: Option<String>,
    pub branch: Option<String>,
    pub heads: Vec<Commit>,
}

impl Header {
    /// `all` is sorted, and not empty.
    pub(crate) fn new(source: String, id: String, forked_from: Option<String>, all: &[Observation]) -> Self {
        let placed = all
            .iter()
            .filter(|seen| seen.context.cwd.is_some() || seen.context.hint.is_some() || seen.context.git.is_some());
        let first = placed.clone().min_by_key(|seen| (!seen.is_main(), seen.at)).map(|seen| &*seen.context);
        let cwd = first.and_then(|first| first.cwd.clone());
        let mut git = first.and_then(|first| first.git.clone()).unwrap_or_default();
        for context in placed.clone().map(|seen| &seen.context) {
            let Some(later) = &context.git else { continue };
            let is_same_tree = if git.root.is_some() { git.root == later.root } else { context.cwd == cwd };
            if is_same_tree {
                git.remote = git.remote.or_else(|| later.remote.clone());
                git.root = git.root.or_else(|| later.root.clone());
                git.common_dir = git.common_dir.or_else(|| later.common_dir.clone());
            }
        }
        let branches = placed.filter(|seen| seen.is_main());
        let branches = branches.filter_map(|seen| Some((seen.at, seen.context.git.as_ref()?.branch.as_ref()?)));
        let starts = all.iter().filter(|seen| matches!(seen.body, Body::Start { .. }));
        Self {
            source,
            id,
            forked_from,
            opened: starts.filter(|seen| seen.is_hook() == all[0].is_hook()).map(|seen| seen.ts).min(),
            first: (all[0].ts, all[0].key),
            place: Place::new(first.and_then(|first| first.hint.as_deref()), cwd.as_deref(), Some(&git))
                .or_in(first.and_then(|first| first.plain_folder.as_deref())),
            work_tree: git.root.as_ref().or(cwd.as_ref()).map(|folder| path::resolve(None, folder.as_str())),
            branch: branches.max_by_key(|(at, _)| *at).map(|(_, branch)| neutralised(branch.clone())),
            heads: heads(all),
            cwd,
        }
    }

    /// A path as notes show it: relative to the work tree if it is inside.
    pub(crate) fn locate(&self, context: &Context, file: &str) -> String {
        let cwd = context.cwd.as_ref().or(self.cwd.as_ref());
        let file = path::resolve(cwd.map(|cwd| cwd.as_str()), file);
        // An agent may move to another work tree of the same repository.
        let git = context.git.as_ref().filter(|git| git.common_dir.is_some());
        let git = git.filter(|git| Place::new(None, None, Some(git)).root == self.place.root);
        let other = git.and_then(|git| Some(path::resolve(None, git.root.as_ref()?.as_str())));
        let inside = other.iter().chain(&self.work_tree).find_map(|tree| path::below(tree, &file));
        neutralised(inside.unwrap_or(&file).into())
    }
}

fn heads(all: &[Observation]) -> Vec<Commit> {
    let hooks = all.iter().filter(|seen| seen.is_hook() && seen.is_main());
    let states = hooks.filter_map(|seen| Some((seen, seen.context.git.as_ref().filter(|git| git.commit.is_some())?)));
    let moves = states.clone().zip(states.skip(1)).filter(|((_, old), (_, new))| {
        old.commit != new.commit && old.root == new.root && old.branch.is_some() && old.branch == new.branch
    });
    moves
        .map(|((before, _), (after, git))| Commit {
            sha: git.commit.clone().map(neutralised),
            subject: String::new(),
            key: after.key,
            ts: before.ts,
        })
        .collect()
}
