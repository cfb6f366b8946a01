//! Where a session worked.

use camino::{Utf8Path, Utf8PathBuf};
use envelope::{Draft, Git};
use serde::{Deserialize, Serialize};

use crate::path;
use crate::text::shorten;

const NAME_CHARS: usize = 100;

/// What is known of the project that an event belongs to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// The project's hint, or else its folder's name. Not safe as a file name.
    pub name: String,
    /// The repository's remote.
    pub remote: Option<String>,
    /// The repository's main work tree, which is the same from each of its work trees; or a folder in no repository.
    pub root: Option<Utf8PathBuf>,
}

impl Place {
    /// The place of one event.
    ///
    /// ```
    /// use envelope::{Draft, Event, Git, Prompt};
    ///
    /// let git = Git::new().with_root("/src/shop-fix").with_common_dir("/src/shop/.git");
    /// let draft = Draft::new("my-agent", "run-1", Event::PromptSubmitted(Prompt::new("Hello"))).with_git(git);
    /// assert_eq!(projector::Place::of(&draft).name, "shop");
    /// ```
    pub fn of(draft: &Draft) -> Self {
        Self::new(draft.project_hint.as_deref(), draft.cwd.as_deref(), draft.git.as_ref())
            .or_in(draft.project_folder.as_deref())
    }

    pub(crate) fn or_in(self, plain_folder: Option<&Utf8Path>) -> Self {
        Self { root: self.root.or(plain_folder.map(Into::into)), ..self }
    }

    pub(crate) fn new(hint: Option<&str>, cwd: Option<&Utf8Path>, git: Option<&Git>) -> Self {
        let root = git.and_then(main_work_tree);
        let folder = root.as_deref().or(cwd).map(|folder| path::resolve(None, folder.as_str()));
        let folder = folder.as_deref().and_then(|folder| folder.rsplit('/').next());
        let name = [hint, folder.map(|name| name.strip_suffix(".git").unwrap_or(name))]
            .into_iter()
            .flatten()
            .map(|name| shorten(&crate::neutralise(name), NAME_CHARS))
            .find(|name| !name.is_empty());
        Self { name: name.unwrap_or_else(|| "unknown".into()), remote: git.and_then(|git| git.remote.clone()), root }
    }
}

fn main_work_tree(git: &Git) -> Option<Utf8PathBuf> {
    let Some(common) = &git.common_dir else { return git.root.clone() };
    let parent = common.as_str().trim_end_matches(['/', '\\']).strip_suffix(".git");
    Some(parent.and_then(|parent| parent.strip_suffix(['/', '\\'])).map_or_else(|| common.clone(), Into::into))
}
