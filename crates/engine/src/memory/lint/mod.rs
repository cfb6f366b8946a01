//! Looks the memories over, and changes nothing.

mod evidence;
mod files;
mod likeness;
mod links;

use std::collections::BTreeSet;

use serde::Serialize;
use vault::References;

use self::evidence::missing_evidence;
use self::files::missing_files;
pub(crate) use self::likeness::likeness;
use crate::query::list_memories;
use crate::store::{Article, Error, Snapshot, Store, compile_backlog, project_filter};

/// What [`Engine::lint`](crate::Engine::lint) looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LintCheck {
    /// A link leads nowhere.
    BrokenLink,
    /// A file cannot be read whole, or its front matter is not YAML.
    MalformedFile,
    /// Two memories have one id.
    DuplicateId,
    /// Two memories say nearly the same.
    NearDuplicate,
    /// The model finds that two memories cannot both hold.
    Contradiction,
    /// A memory names a file that its project no longer has.
    MissingFile,
    /// Nothing shows why a memory holds.
    MissingEvidence,
    /// Daily logs wait for `compile`.
    NotCompiled,
    /// No other memory links to this one.
    Orphan,
    /// A link between memories goes one way.
    MissingBacklink,
}

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// Something is broken.
    Error,
    /// An agent may be misled.
    Warning,
    /// The vault could be easier to find one's way in.
    Suggestion,
}

/// One thing to fix.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// The file, relative to the vault.
    pub path: String,
    /// What found it.
    pub check: LintCheck,
    /// What is wrong, and the fix.
    pub message: String,
}

/// What [`Engine::lint`](crate::Engine::lint) found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Linted {
    /// How many memories were read.
    pub memories: usize,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// How many private memories the model was not shown.
    pub private: usize,
    /// Why the model did not compare them all. The other checks were not held up.
    pub failure: Option<String>,
}

/// A memory, with what several checks need of it.
pub(crate) struct Page {
    pub article: Article,
    references: References,
    words: BTreeSet<String>,
}

impl Page {
    fn new(article: Article) -> Self {
        let references = References::of(&article.text);
        let words = recall::keywords(&format!("{} {}", article.title, references.words.join(" ")));
        Self { article, references, words }
    }

    pub(crate) fn finding(&self, severity: Severity, check: LintCheck, message: String) -> Finding {
        Finding { severity, path: self.article.path.clone(), check, message }
    }

    /// Whether one session can be told of both.
    fn meets(&self, other: &Self) -> bool {
        self.article.project.as_ref().zip(other.article.project.as_ref()).is_none_or(|(own, theirs)| own == theirs)
    }
}

/// Every check that needs no model, with the memories that were read.
pub(crate) fn lint(snapshot: &Snapshot, project: Option<&str>) -> Result<(Linted, Vec<Page>), Error> {
    let project = project_filter(snapshot, project)?;
    let project = project.as_deref();
    let mut pages: Vec<_> = list_memories(snapshot, None)?.into_iter().map(Page::new).collect();
    // Links come from other projects too.
    let mut findings = links::check(&snapshot.vault_folder(), &pages)?;
    pages.retain(|page| project.zip(page.article.project.as_deref()).is_none_or(|(wanted, own)| wanted == own));
    findings.retain(|finding| pages.iter().any(|page| page.article.path == finding.path));

    findings.extend(malformed_files(snapshot, project)?);
    findings.extend(likeness::duplicates(&pages));
    findings.extend(missing_files(snapshot, &pages)?);
    findings.extend(missing_evidence(snapshot, &pages)?);
    findings.extend(logs_not_compiled(snapshot, project)?);
    findings.sort();
    findings.dedup();
    Ok((Linted { memories: pages.len(), findings, ..Linted::default() }, pages))
}

fn malformed_files(store: &Store, project: Option<&str>) -> Result<Vec<Finding>, Error> {
    let (vault, rules) = (store.vault(), store.rules()?);
    let finding = |listed: vault::MemoryFile| {
        let (message, path) = (vault.problem(&listed)?, rules.text(&listed.file).into_owned());
        Some(Finding { severity: Severity::Warning, path, check: LintCheck::MalformedFile, message })
    };
    Ok(vault.memory_files(project)?.into_iter().filter_map(finding).collect())
}

/// One finding for all, since years of imported history would bury the others.
fn logs_not_compiled(snapshot: &Snapshot, project: Option<&str>) -> Result<Option<Finding>, Error> {
    let mut days: Vec<_> = compile_backlog(snapshot, project, None)?.into_keys().map(|(date, _)| date).collect();
    days.dedup();
    let (severity, fix) = match snapshot.config().model {
        Some(_) => (Severity::Warning, "run `hooktrail compile`"),
        None => (Severity::Suggestion, "`hooktrail compile` needs a [model] in the config"),
    };
    let later = match days[..] {
        [] => return Ok(None),
        [_] => String::new(),
        [_, last] => format!(", nor is that of {last}"),
        [.., last] => format!(", nor are {} later ones up to {last}", days.len() - 1),
    };
    let (path, message) = (format!("daily/{}.md", days[0]), format!("this log is not compiled{later}; {fix}"));
    Ok(Some(Finding { severity, path, check: LintCheck::NotCompiled, message }))
}
