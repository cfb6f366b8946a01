//! The memories, and where their links lead.

use jiff::civil::Date;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::{Article, Engine, Error};

/// Every memory, as read at one moment.
#[derive(Debug)]
pub struct Library {
    articles: Vec<Article>,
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

#[doc(hidden)]
impl Engine {
    /// Every memory of every project.
    pub fn library(&self) -> Result<Library, Error> {
        Ok(Library { articles: self.memories(None)? })
    }
}

impl Library {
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

    /// Follows a wikilink or a relative link: by path, the end of a path, id or title, and the nearest of several.
    pub fn follow(&self, from: &Article, link: &str) -> Option<Target<'_>> {
        let name = plain(link);
        let beside = projector::resolve(Some(&format!("/{}/..", plain(&from.path))), &name);
        let nearness = |to: &&Article| {
            (beside != format!("/{}", plain(&to.path)), to.project != from.project, to.project.is_some())
        };
        let memory = self.articles.iter().filter(|article| answers_to(article, &name)).min_by_key(nearness);
        memory.map(Target::Memory).or_else(|| match name.rsplit('/').collect::<Vec<_>>()[..] {
            [stem, "sessions" | "ledgers", ..] => Some(Target::Session(stem.to_owned())),
            [day] | [day, "daily", ..] if day != "index" => day.parse().ok().map(Target::Day),
            ["index", ..] => Some(Target::Index),
            _ => None,
        })
    }

    /// The other memories that link to this one.
    pub fn backlinks(&self, to: &Article) -> Vec<&Article> {
        let links_here = |from: &&Article| {
            Parser::new_ext(&from.text, Options::ENABLE_WIKILINKS).any(|event| {
                matches!(event, Event::Start(Tag::Link { dest_url: link, .. })
                    if answers_to(to, &plain(&link)) && self.follow(from, &link) == Some(Target::Memory(to)))
            })
        };
        self.articles.iter().filter(|from| from.path != to.path).filter(links_here).collect()
    }
}

fn answers_to(article: &Article, name: &str) -> bool {
    let ending = format!("/{}", name.trim_start_matches(['.', '/']));
    format!("/{}", plain(&article.path)).ends_with(&ending)
        || [&article.id, &article.title].iter().any(|own| fold(own) == name)
}

/// A link or a path without its heading and extension, folded.
fn plain(link: &str) -> String {
    let name = fold(&link.split('#').next().unwrap_or(link).replace("%20", " "));
    // In a table, the bar before an alias is escaped.
    let name = name.trim_end_matches('\\').replace('\\', "/");
    name.trim_end_matches(".md").trim_end_matches(".markdown").to_owned()
}

/// People spell a link as a title or as a file's name.
fn fold(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '_'], "-")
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
        let library = Library {
            articles: vec![
                article("blog/knowledge/concepts/money.md", "Money", "[[money]]"),
                article("knowledge/money.md", "Money", "`[[concepts/money]]`"),
                article("shop/knowledge/concepts/money.md", "Money is Decimal", ""),
                article("shop/knowledge/qa/why.md", "Why?", "See [this](../concepts/money.md)."),
            ],
        };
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
