//! What a memory's Markdown refers to.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

/// The links and code spans of some Markdown. Nothing inside code is a link.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct References {
    /// The target of each `[[wikilink]]`, without its label and heading.
    pub wikilinks: Vec<String>,
    /// The target of each `[link](file.md)` to a Markdown file by a relative path.
    pub relative_links: Vec<String>,
    /// The words outside links, quotes and code blocks, among which may be names of files.
    pub words: Vec<String>,
}

impl References {
    /// Reads them.
    pub fn of(markdown: &str) -> Self {
        let (mut found, mut prose, mut set_apart) = (Self::default(), String::new(), Vec::new());
        for event in Parser::new_ext(markdown, Options::ENABLE_WIKILINKS) {
            match event {
                Event::Start(tag) => {
                    if let Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. } = &tag {
                        found.add_link(*link_type, dest_url);
                    }
                    set_apart.push(matches!(tag, Tag::Link { .. } | Tag::BlockQuote(_) | Tag::CodeBlock(_)));
                }
                Event::End(_) => drop(set_apart.pop()),
                // An escape splits a text in two.
                Event::Text(text) | Event::Code(text) if !set_apart.contains(&true) => {
                    prose.push_str(&text);
                    continue;
                }
                _ => {}
            }
            prose.push(' ');
        }
        found.words = prose.split_whitespace().map(str::to_owned).collect();
        found
    }

    fn add_link(&mut self, kind: LinkType, target: &str) {
        // In a table, the bar before a label is escaped.
        let target = target.split('#').next().unwrap_or_default().trim_end_matches('\\').trim();
        match kind {
            LinkType::WikiLink { .. } if !target.is_empty() => self.wikilinks.push(target.to_owned()),
            _ if target.ends_with(".md") && !target.contains(':') && !target.starts_with('/') => {
                self.relative_links.push(target.replace("%20", " "));
            }
            _ => {}
        }
    }
}
