//! Reads the memories in the vault.

use super::sessions::MATCHES_NAMED;
use crate::store::{Article, Error, Snapshot, project_filter};

pub(crate) fn list_memories(snapshot: &Snapshot, project: Option<&str>) -> Result<Vec<Article>, Error> {
    let project = project_filter(snapshot, project)?;
    let (rules, zone) = (snapshot.rules()?, snapshot.zone()?);
    Ok(snapshot
        .vault()
        .memories(project.as_deref())?
        .into_iter()
        .map(|memory| Article::new(memory, rules, &zone))
        .collect())
}

pub(crate) fn find_memory(snapshot: &Snapshot, name: &str, project: Option<&str>) -> Result<Article, Error> {
    let ending = format!("/{}.md", name.replace('\\', "/").trim_end_matches(".md"));
    for project in project.into_iter().map(Some).chain([None]) {
        let mut matches = list_memories(snapshot, project)?;
        // The whole path of a memory for all projects is also the end of the path of a project's.
        let is_exact = |article: &Article| article.id == name || article.path == name;
        if matches.iter().any(is_exact) {
            matches.retain(is_exact);
        } else {
            matches.retain(|article| format!("/{}", article.path).ends_with(&ending));
        }
        if matches.len() > 1 {
            let candidates = matches.into_iter().take(MATCHES_NAMED).map(|article| article.path).collect();
            return Err(Error::Ambiguous { name: name.into(), candidates });
        }
        if let Some(article) = matches.pop() {
            return Ok(article);
        }
    }
    Err(Error::not_found("memory", name, "list or search the memories to find its id"))
}
