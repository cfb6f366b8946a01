//! The memories, and where their links lead.

use jiff::civil::Date;
use vault::References;

use crate::query::links::{Targets, plain};
use crate::query::memories::list_memories;
use crate::store::{Article, Error, Snapshot};

/// Every memory, as read at one moment.
#[derive(Debug)]
pub struct Library {
    articles: Vec<Article>,
    targets: Targets,
}

/// Where a link in a memory leads.
#[derive(Debug, PartialEq, Eq)]
pub enum Target<'a> {
    /// To a memory.
    Memory(&'a Article),
    /// To the list of memories.
    Index,
    /// To the note or ledger that has this name.
    Session(String),
    /// To a daily log.
    Day(Date),
}

pub(crate) fn library(snapshot: &Snapshot) -> Result<Library, Error> {
    Ok(Library::of(list_memories(snapshot, None)?))
}

impl Library {
    fn of(articles: Vec<Article>) -> Self {
        Self { targets: Targets::new(&articles, []), articles }
    }

    /// The memory that has this id or path.
    pub fn find(&self, name: &str) -> Result<&Article, Error> {
        let found = self.articles.iter().find(|article| article.id == name || article.path == name);
        found.ok_or_else(|| Error::not_found("memory", name, "list or search the memories to find it"))
    }

    /// A name by which [`find`](Self::find) gives this memory: its id, unless a copy of its file has the same.
    pub fn name_of<'a>(&self, article: &'a Article) -> &'a str {
        if self.find(&article.id).is_ok_and(|first| first.path == article.path) { &article.id } else { &article.path }
    }

    /// Every memory, in the order of their paths.
    pub fn articles(&self) -> &[Article] {
        &self.articles
    }

    /// Follows a wikilink or a relative link as `lint` does. Notes are known by their names, so none is listed.
    pub fn follow(&self, from: &Article, link: &str) -> Option<Target<'_>> {
        // In a table, the bar before a label is escaped.
        let name = link.split('#').next()?.trim_end_matches('\\').trim().replace("%20", " ");
        let memory = self.targets.resolve(from, &name).and_then(|target| self.articles.get(target.memory?));
        memory.map(Target::Memory).or_else(|| match plain(&name).rsplit('/').collect::<Vec<_>>()[..] {
            ["index", ..] => Some(Target::Index),
            [stem, "sessions" | "ledgers", ..] => Some(Target::Session(stem.to_owned())),
            [day] | [day, "daily", ..] => day.parse().ok().map(Target::Day),
            _ => None,
        })
    }

    /// The other memories that link to this one.
    pub fn backlinks(&self, to: &Article) -> Vec<&Article> {
        let links_here = |from: &&Article| {
            let References { wikilinks, relative_links, .. } = References::of(&from.text);
            wikilinks.iter().chain(&relative_links).any(|link| self.follow(from, link) == Some(Target::Memory(to)))
        };
        self.articles.iter().filter(|from| from.path != to.path).filter(links_here).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn article(path: &str, title: &str, text: &str) -> Article {
        let project = path.split('/').next().filter(|name| *name != "knowledge").map(str::to_owned);
        Article {
            id: format!("id-{}", path.len()),
            project,
            path: path.into(),
            title: title.into(),
            text: text.into(),
            updated: None,
        }
    }

    #[test]
    fn a_link_leads_to_the_nearest_memory_of_its_name() {
        let library = Library::of(vec![
            article("blog/knowledge/concepts/money.md", "Money", "[[money]]"),
            article("knowledge/money.md", "Money", "`[[concepts/money]]`"),
            article("shop/knowledge/concepts/money.md", "Money is Decimal", ""),
            article("shop/knowledge/qa/why.md", "Why?", "See [this](../concepts/money.md)."),
        ]);
        let [_, general, own, from] = library.articles() else { panic!("four articles") };
        for link in ["money", "concepts/money#Rounding", "Money is Decimal", "../concepts/money.md", "MONEY\\"] {
            assert_eq!(library.follow(from, link), Some(Target::Memory(own)), "{link}");
        }
        assert_eq!(library.follow(from, "knowledge/money"), Some(Target::Memory(general)));
        assert_eq!(library.follow(from, "shop/sessions/2026-03-02-a"), Some(Target::Session("2026-03-02-a".into())));
        assert_eq!(library.follow(from, "daily/2026-03-02"), Some(Target::Day(jiff::civil::date(2026, 3, 2))));
        assert_eq!(library.follow(from, "index"), Some(Target::Index));
        assert_eq!(library.follow(from, "oney"), None);
        assert_eq!(library.backlinks(own), [from]);
        assert_eq!(library.name_of(own), own.path, "its id is also that of the first");
    }
}
