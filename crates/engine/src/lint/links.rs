//! Broken links, orphans and links that go one way.

use std::collections::{BTreeSet, HashMap};

use camino::Utf8Path;
use inbox::files;

use super::{Finding, LintCheck, Page, Severity};
use crate::Error;

pub(super) fn check(vault: &Utf8Path, pages: &[Page]) -> Result<Vec<Finding>, Error> {
    let targets = Targets::new(vault, pages)?;
    let (mut findings, mut links) = (Vec::new(), BTreeSet::new());
    for (from, page) in pages.iter().enumerate() {
        let wikilinks = page.references.wikilinks.iter().map(|target| (target, format!("[[{target}]]")));
        let relative = page.references.relative_links.iter().map(|target| (target, format!("the link to {target}")));
        for (target, shown) in wikilinks.chain(relative) {
            match targets.resolve(page, target) {
                Some(target) => links.extend(target.page.filter(|&to| to != from).map(|to| (from, to))),
                None => findings.push(page.finding(
                    Severity::Error,
                    LintCheck::BrokenLink,
                    format!("{shown} leads nowhere"),
                )),
            }
        }
    }
    for &(from, to) in links.iter().filter(|&&(from, to)| !links.contains(&(to, from))) {
        // A memory for all projects need not name each that uses it.
        if pages[from].article.project == pages[to].article.project {
            let message = format!("{} links here, and there is no link back", pages[from].article.path);
            findings.push(pages[to].finding(Severity::Suggestion, LintCheck::MissingBacklink, message));
        }
    }
    let linked: BTreeSet<_> = links.iter().map(|&(_, to)| to).collect();
    for (at, page) in pages.iter().enumerate().filter(|(at, _)| !linked.contains(at)) {
        if pages.iter().enumerate().any(|(other, candidate)| other != at && candidate.meets(page)) {
            findings.push(page.finding(Severity::Suggestion, LintCheck::Orphan, "no other memory links here".into()));
        }
    }
    Ok(findings)
}

struct Target {
    /// From the top of the vault, as [`plain`] gives it, with a slash in front.
    path: String,
    page: Option<usize>,
}

/// Every file of the vault by its name, as Obsidian finds it, and every memory by its title, as Basic Memory does.
#[derive(Default)]
struct Targets {
    by_name: HashMap<String, Vec<Target>>,
    by_title: HashMap<String, Vec<Target>>,
}

impl Targets {
    fn new(vault: &Utf8Path, pages: &[Page]) -> Result<Self, Error> {
        let (mut targets, mut memories) = (Self::default(), HashMap::new());
        for (at, Page { article, .. }) in pages.iter().enumerate() {
            let path = format!("/{}", plain(&article.path));
            targets
                .by_title
                .entry(plain(&article.title))
                .or_default()
                .push(Target { path: path.clone(), page: Some(at) });
            memories.insert(path, at);
        }
        let all = files::walk(vault)?;
        let others = all.iter().filter_map(|file| Some(format!("/{}", plain(file.strip_prefix(vault).ok()?.as_str()))));
        for path in others.chain(memories.keys().cloned()).collect::<BTreeSet<_>>() {
            let page = memories.get(&path).copied();
            targets.by_name.entry(name_in(&path).to_owned()).or_default().push(Target { path, page });
        }
        Ok(targets)
    }

    /// Of several, the nearest to `from`.
    fn resolve(&self, from: &Page, target: &str) -> Option<&Target> {
        let (own, target) = (format!("/{}", plain(&from.article.path)), plain(target));
        let beside = projector::resolve(own.rsplit_once('/').map(|(folder, _)| folder), &target);
        let ending = format!("/{}", target.trim_start_matches('/'));
        let named = self.by_name.get(name_in(&target)).into_iter().flatten();
        let fitting = named.filter(|file| file.path == beside || file.path.ends_with(&ending));
        let shared = |path: &str| path.split('/').zip(own.split('/')).take_while(|(a, b)| a == b).count();
        let titled = self.by_title.get(&target).into_iter().flatten();
        fitting.chain(titled).max_by_key(|file| (target.contains('/') && file.path == ending, shared(&file.path)))
    }
}

fn plain(path: &str) -> String {
    let path = path.replace('\\', "/").to_lowercase();
    [".md", ".markdown"].iter().find_map(|extension| path.strip_suffix(extension)).unwrap_or(&path).to_owned()
}

fn name_in(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
