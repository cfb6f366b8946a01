//! The memories in the vault.

use std::collections::BTreeMap;

use engine::internal::{Library, PageApi, Target};
use engine::{Article, Engine};
use maud::{Markup, html};
use serde::Deserialize;

use super::{Page, Shown};
use crate::page::{href, markdown, parts};

const GIST_CHARS: usize = 200;

#[derive(Deserialize)]
pub(in crate::page) struct Asked {}

pub(in crate::page) fn list(engine: &Engine, _: Asked) -> Shown {
    let (library, mut shelves) = (engine.library()?, BTreeMap::<_, Vec<_>>::new());
    library.articles().iter().for_each(|article| shelves.entry(&article.project).or_default().push(article));
    let fix = format!(
        "Accept a candidate under Review, run `hooktrail remember TEXT`, or write a Markdown file in `{}`.",
        engine.vault_folder().join("knowledge")
    );
    let body = html! {
        header.heading { div { h1 { "Knowledge" } p.meta { span { "What you accepted or wrote. New sessions are told of it." } } } }
        @if shelves.is_empty() { (parts::empty("No memories yet", &fix)) }
        @for (project, articles) in shelves {
            section.panel {
                header { h2 { (project.as_deref().unwrap_or("All projects")) } span.quiet { (articles.len()) } }
                ul.rows { @for article in articles { (row(&library, article)) } }
            }
        }
    };
    Ok(Page { section: "/knowledge", title: "Knowledge".into(), body })
}

fn row(library: &Library, article: &Article) -> Markup {
    let gist = markdown::opening(&article.text);
    html! {
        li {
            div.line {
                a.title data-item href=(href::memory(library.name_of(article))) { (parts::ticked(&article.title)) }
                @if let Some(day) = article.updated { p.meta { (parts::date(day)) } }
            }
            @if gist != article.title.replace('`', "") { p.snippet { (projector::shorten(&gist, GIST_CHARS)) } }
        }
    }
}

pub(in crate::page) fn show(engine: &Engine, name: &str, _: Asked) -> Shown {
    let library = engine.library()?;
    let article = library.find(name)?;
    let follow = |link: &str| {
        library.follow(article, link).map(|target| match target {
            Target::Memory(other) => href::memory(library.name_of(other)),
            Target::Index => "/knowledge".into(),
            Target::Session(stem) => href::session_named(&stem),
            Target::Day(day) => href::day("", day),
        })
    };
    let backlinks = library.backlinks(article);
    let quotes = Vec::from_iter(engine.why(&article.path)?.evidence.into_iter().map(|trace| trace.quote));
    let body = html! {
        header.heading {
            div {
                h1 { (parts::ticked(&article.title)) }
                p.meta {
                    span { (article.project.as_deref().unwrap_or("all projects")) }
                    @if let Some(day) = article.updated { (parts::date(day)) }
                }
            }
        }
        div.columns {
            article.panel { (markdown::render_linked(&article.text, &follow)) }
            aside {
                @if !quotes.is_empty() {
                    section.panel { header { h2 { "Evidence" } } (parts::evidence(&quotes, &engine.zone()?)) }
                }
                section.panel {
                    header { h2 { "Linked from" } }
                    @if backlinks.is_empty() { p.quiet { "No other memory links here." } }
                    ul.list { @for from in backlinks { li { a data-item href=(href::memory(library.name_of(from))) { (parts::ticked(&from.title)) } } } }
                }
                section.panel {
                    header { h2 { "Its file" } }
                    p.path { (article.path) }
                    p.quiet { "Edit, move or delete it in the vault, and hooktrail follows." }
                }
            }
        }
    };
    Ok(Page { section: "/knowledge", title: article.title.clone(), body })
}
