//! Broken links, orphans and links that go one way.

use std::collections::BTreeSet;

use camino::Utf8Path;
use inbox::files;

use super::{Finding, LintCheck, Page, Severity};
use crate::query::Targets;
use crate::store::Error;

pub(super) fn check(vault: &Utf8Path, pages: &[Page]) -> Result<Vec<Finding>, Error> {
    let all = files::walk(vault)?;
    let others = all.iter().filter_map(|file| Some(file.strip_prefix(vault).ok()?.as_str()));
    let targets = Targets::new(pages.iter().map(|page| &page.article), others);
    let (mut findings, mut links) = (Vec::new(), BTreeSet::new());
    for (from, page) in pages.iter().enumerate() {
        let wikilinks = page.references.wikilinks.iter().map(|target| (target, format!("[[{target}]]")));
        let relative = page.references.relative_links.iter().map(|target| (target, format!("the link to {target}")));
        for (target, shown) in wikilinks.chain(relative) {
            match targets.resolve(&page.article, target) {
                Some(target) => links.extend(target.memory.filter(|&to| to != from).map(|to| (from, to))),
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
