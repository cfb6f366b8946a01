//! Markdown as HTML that can run nothing and load nothing.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Alignment, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);
const WEB: [&str; 3] = ["https://", "http://", "mailto:"];

/// Text that belongs to no vault, such as an agent's answer.
pub(super) fn render(text: &str) -> Markup {
    convert(Parser::new_ext(text, OPTIONS), &|_| None)
}

/// A memory. `follow` gives the address of a wikilink or a relative link, if it leads anywhere.
pub(super) fn render_linked(text: &str, follow: &dyn Fn(&str) -> Option<String>) -> Markup {
    convert(Parser::new_ext(text, OPTIONS | Options::ENABLE_WIKILINKS), follow)
}

/// The words of the first paragraph or list item, with no markup.
pub(super) fn opening(text: &str) -> String {
    let events = Parser::new_ext(text, OPTIONS | Options::ENABLE_WIKILINKS);
    let first = events.skip_while(|event| !matches!(event, Event::Start(Tag::Paragraph | Tag::Item)));
    let words = first.take_while(|event| !matches!(event, Event::End(TagEnd::Paragraph | TagEnd::Item)));
    let word = |event| match event {
        Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => text.into_string(),
        Event::SoftBreak | Event::HardBreak => " ".into(),
        _ => String::new(),
    };
    words.map(word).collect()
}

fn convert(parser: Parser<'_>, follow: &dyn Fn(&str) -> Option<String>) -> Markup {
    let mut closers = Vec::new();
    let events = parser.map(|event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
        Event::Start(Tag::HtmlBlock) => Event::Html(r#"<p class="typed">"#.into()),
        Event::End(TagEnd::HtmlBlock) => Event::Html("</p>".into()),
        // An image is a link to it.
        Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
            let (opener, closer) = link(link_type, &dest_url, follow);
            closers.push(closer);
            Event::Html(opener.into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => Event::Html(closers.pop().unwrap_or_default().into()),
        // The page's own headings stay above them.
        Event::Start(Tag::Heading { level, .. }) => Event::Html(format!("<{}>", lower(level)).into()),
        Event::End(TagEnd::Heading(level)) => Event::Html(format!("</{}>", lower(level)).into()),
        // Alignment is written as an inline style, which the content security policy forbids.
        Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
        other => other,
    });
    let mut body = String::new();
    pulldown_cmark::html::push_html(&mut body, events);
    html! { div.prose { (PreEscaped(body)) } }
}

/// The tags around a link's text.
fn link(kind: LinkType, target: &str, follow: &dyn Fn(&str) -> Option<String>) -> (String, &'static str) {
    let escaped = |text: &str| html! { (text) }.into_string();
    let is_wiki = matches!(kind, LinkType::WikiLink { .. });
    let target = if kind == LinkType::Email { format!("mailto:{target}") } else { target.to_owned() };
    let is_web = |scheme: &&str| target.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    if !is_wiki && WEB.iter().any(is_web) {
        (format!(r#"<a class="away" rel="noreferrer" href="{0}" title="{0}">"#, escaped(&target)), "</a>")
    } else if let Some(address) = follow(&target) {
        (format!(r#"<a href="{}">"#, escaped(&address)), "</a>")
    } else {
        (format!(r#"<span class="dead" title="Leads nowhere here: {}">"#, escaped(&target)), "</span>")
    }
}

fn lower(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_runs_and_nothing_loads() {
        let texts = [
            "<script>alert(1)</script>",
            "a <img src=x onerror=alert(1)> b",
            "[a](javascript:alert(1)) [b]( JaVaScRiPt:alert(1)) [c](java&#9;script:alert(1)) <javascript:alert(1)>",
            "[a](data:text/html,x) [b](//example.com) [c](/review) [[javascript:alert(1)]]\n\n[r]\n\n[r]: vbscript:x",
            "![a](data:image/svg+xml,x) ![[b.png]] [![c](d)](e)",
            "```\"><script>\nx\n```",
            "| a |\n|--:|\n| <iframe> |",
        ];
        for text in texts {
            let html = render_linked(text, &|_| None).into_string();
            for banned in ["<script", "<img", "<iframe", "<a ", "style="] {
                assert!(!html.contains(banned), "{html}");
            }
        }
    }

    #[test]
    fn links_lead_to_the_web_or_where_the_vault_says() {
        let text = "![Logo](https://example.com/a\"b.png) [[money|cents]] [[gone]]";
        let html = render_linked(text, &|link| (link == "money").then(|| "/knowledge/m".into())).into_string();
        assert!(html.contains(r#"rel="noreferrer" href="https://example.com/a&quot;b.png""#) && !html.contains("<img"));
        assert!(html.contains(r#"<a href="/knowledge/m">cents</a>"#), "{html}");
        assert!(html.contains(r#"here: gone">gone</span>"#), "{html}");
    }
}
