//! Where a link in a memory leads.

use std::collections::{BTreeSet, HashMap};

use crate::store::Article;

#[derive(Debug)]
pub(crate) struct Target {
    /// From the top of the vault, as [`plain`] gives it, with a slash in front.
    path: String,
    /// Its place among the memories, if it is one.
    pub memory: Option<usize>,
}

/// Every file of the vault by its name, as Obsidian finds it, and every memory by its title, as Basic Memory does.
#[derive(Debug, Default)]
pub(crate) struct Targets {
    by_name: HashMap<String, Vec<Target>>,
    by_title: HashMap<String, Vec<Target>>,
}

impl Targets {
    /// `files` are relative to the vault.
    pub(crate) fn new<'a>(
        articles: impl IntoIterator<Item = &'a Article>,
        files: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let (mut targets, mut memories) = (Self::default(), HashMap::new());
        for (at, article) in articles.into_iter().enumerate() {
            let path = format!("/{}", plain(&article.path));
            targets
                .by_title
                .entry(plain(&article.title))
                .or_default()
                .push(Target { path: path.clone(), memory: Some(at) });
            memories.insert(path, at);
        }
        let others = files.into_iter().map(|file| format!("/{}", plain(file)));
        for path in others.chain(memories.keys().cloned()).collect::<BTreeSet<_>>() {
            let memory = memories.get(&path).copied();
            targets.by_name.entry(name_in(&path).to_owned()).or_default().push(Target { path, memory });
        }
        targets
    }

    /// Of several, the nearest to `from`.
    pub(crate) fn resolve(&self, from: &Article, target: &str) -> Option<&Target> {
        let (own, target) = (format!("/{}", plain(&from.path)), plain(target));
        let beside = projector::resolve(own.rsplit_once('/').map(|(folder, _)| folder), &target);
        let ending = format!("/{}", target.trim_start_matches('/'));
        let named = self.by_name.get(name_in(&target)).into_iter().flatten();
        let fitting = named.filter(|file| file.path == beside || file.path.ends_with(&ending));
        let shared = |path: &str| path.split('/').zip(own.split('/')).take_while(|(a, b)| a == b).count();
        let titled = self.by_title.get(&target).into_iter().flatten();
        fitting.chain(titled).max_by_key(|file| (target.contains('/') && file.path == ending, shared(&file.path)))
    }
}

/// A path or a title as links are compared with it.
pub(super) fn plain(path: &str) -> String {
    let path = path.replace('\\', "/").to_lowercase();
    [".md", ".markdown"].iter().find_map(|extension| path.strip_suffix(extension)).unwrap_or(&path).to_owned()
}

fn name_in(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
