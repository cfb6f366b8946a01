//! The repository that a folder is in, read from git's own files: spawning git would cost more than the whole hook.

use std::collections::HashMap;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use envelope::{Draft, Event, Git, SessionStart};
use projector::Place;

/// A larger file is passed over, so that a hook's cost stays constant.
const MAX_FILE_BYTES: u64 = 64 << 10;
/// The config gets more room, since it grows with every branch and the project's identity is in it.
const MAX_CONFIG_BYTES: u64 = 4 << 20;

/// A work tree as it is now.
#[derive(Debug)]
pub struct Checkout {
    root: Utf8PathBuf,
    common: Utf8PathBuf,
    branch: Option<String>,
}

impl Checkout {
    /// The work tree that `path` is in.
    pub fn around(path: &Utf8Path) -> Option<Self> {
        let git = discover(path)?;
        let root = git.root?;
        Some(Self { common: git.common_dir.or_else(|| git_dir(&root))?, root, branch: git.branch })
    }

    /// Its top folder.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// The branch that is checked out.
    pub fn branch(&self) -> Option<&str> {
        self.branch.as_deref()
    }

    /// Whether the repository surely has no such branch.
    pub fn lacks_branch(&self, branch: &str) -> bool {
        // Claude Code writes `HEAD` for no branch.
        branch != "HEAD"
            && self.branch() != Some(branch)
            && commit(&self.common, branch).is_none()
            && inbox::files::len(&self.common.join("packed-refs")) <= MAX_FILE_BYTES
            && !self.common.join("reftable").exists()
    }
}

/// Where a session that began in `folder` now would be filed.
pub fn place_of(folder: &Utf8Path) -> Place {
    let mut draft = Draft::new("", "", Event::SessionStarted(SessionStart::new())).with_cwd(folder);
    Repositories::default().locate(&mut draft, false);
    Place::of(&draft)
}

/// What has been found around each folder so far.
#[derive(Debug, Default)]
pub(crate) struct Repositories(HashMap<Utf8PathBuf, Found>);

#[derive(Debug)]
enum Found {
    Repository(Git),
    PlainFolder,
    Nothing,
}

impl Repositories {
    /// Adds where the event happened. What it says itself wins over what the disk says now, and only an event that is
    /// `live` can be on the branch that is checked out.
    pub(crate) fn locate(&mut self, draft: &mut Draft, live: bool) {
        if let Some(remote) = draft.git.as_mut().and_then(|git| git.remote.as_mut()) {
            *remote = normalise_remote(remote);
        }
        let Some(cwd) = &draft.cwd else { return };
        if !self.0.contains_key(cwd) {
            let outside = || if cwd.is_absolute() && cwd.is_dir() { Found::PlainFolder } else { Found::Nothing };
            self.0.insert(cwd.clone(), discover(cwd).map_or_else(outside, Found::Repository));
        }
        match self.0.get(cwd) {
            Some(Found::Repository(found)) => {
                let git = draft.git.get_or_insert_default();
                git.remote = git.remote.take().or_else(|| found.remote.clone());
                if git.root.is_none() {
                    (git.root, git.common_dir) = (found.root.clone(), found.common_dir.clone());
                }
                if live && git.branch.is_none() && git.commit.is_none() {
                    (git.branch, git.commit) = (found.branch.clone(), found.commit.clone());
                }
            }
            Some(Found::PlainFolder) if draft.project_hint.is_none() && draft.project_folder.is_none() => {
                draft.project_folder = Some(cwd.clone());
            }
            _ => {}
        }
    }
}

/// The repository around `folder`, which itself need no longer exist.
pub(crate) fn discover(folder: &Utf8Path) -> Option<Git> {
    // A relative path, or another system's, would be looked up from this process's folder.
    let mut ancestors = folder.ancestors().filter(|folder| folder.is_absolute());
    let (root, git_dir, head) = ancestors.find_map(|root| {
        let git_dir = git_dir(root)?;
        let head = first_line(&git_dir.join("HEAD"))?;
        Some((root, git_dir, head))
    })?;
    let common = first_line(&git_dir.join("commondir")).map_or(git_dir.clone(), |path| join(&git_dir, &path));
    let mut git = Git::new().with_root(root);
    git.remote = read(&common.join("config"), MAX_CONFIG_BYTES).and_then(|config| remote(&config));
    match head.strip_prefix("ref: refs/heads/") {
        // A repository that keeps its refs in a reftable has only this placeholder in HEAD.
        Some(".invalid") => {}
        Some(branch) => {
            git.commit = commit(&common, branch);
            git.branch = Some(branch.to_owned());
        }
        None => git.commit = short_hash(&head),
    }
    // A submodule's git folder is inside its parent's, but it has no other work trees.
    git.common_dir = Some(common).filter(|common| *common != git_dir);
    Some(git)
}

fn git_dir(root: &Utf8Path) -> Option<Utf8PathBuf> {
    let path = root.join(".git");
    if path.metadata().ok()?.is_dir() {
        return Some(path);
    }
    Some(join(root, first_line(&path)?.strip_prefix("gitdir:")?.trim()))
}

fn read(path: &Utf8Path, limit: u64) -> Option<String> {
    let bytes = inbox::files::read_at_most(path, limit).ok()??;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn first_line(path: &Utf8Path) -> Option<String> {
    Some(read(path, MAX_FILE_BYTES)?.lines().next()?.trim().to_owned())
}

fn join(base: &Utf8Path, path: &str) -> Utf8PathBuf {
    let mut joined = Utf8PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Utf8Component::ParentDir => drop(joined.pop()),
            other => joined.push(other),
        }
    }
    joined
}

fn commit(common: &Utf8Path, branch: &str) -> Option<String> {
    let name = format!("refs/heads/{branch}");
    if let Some(loose) = first_line(&common.join(&name)) {
        return short_hash(&loose);
    }
    let packed = read(&common.join("packed-refs"), MAX_FILE_BYTES)?;
    packed.lines().find_map(|line| short_hash(line.strip_suffix(&name)?.strip_suffix(' ')?))
}

fn short_hash(hash: &str) -> Option<String> {
    hash.get(..12).filter(|_| hash.bytes().all(|byte| byte.is_ascii_hexdigit())).map(str::to_owned)
}

/// The URL of `origin`, or else of the first remote.
fn remote(config: &str) -> Option<String> {
    let (mut section, mut first) = ("", None);
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            section = line;
        } else if let Some((key, url)) = line.split_once('=')
            && section.starts_with("[remote ")
            && key.trim().eq_ignore_ascii_case("url")
        {
            let url = normalise_remote(url.trim().trim_matches('"'));
            if section.starts_with("[remote \"origin\"]") {
                return Some(url);
            }
            first.get_or_insert(url);
        }
    }
    first
}

/// One spelling for all the URLs of a repository: host and path, with no scheme, credentials, port or `.git`.
fn normalise_remote(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or(url).trim_end_matches('/');
    let url = url.strip_suffix(".git").unwrap_or(url).trim_end_matches('/');
    let without_user = |text: &'_ str| text.rsplit('@').next().unwrap_or(text).to_owned();
    match (url.split_once("://"), url.split_once(':')) {
        (Some((_, rest)), _) => {
            let rest = without_user(rest);
            let (host, path) = rest.split_once('/').unwrap_or((&rest, ""));
            let host = host.split(':').next().unwrap_or(host);
            if host.is_empty() { rest.clone() } else { format!("{host}/{path}").to_lowercase() }
        }
        // `user@host:path`, but not a Windows drive.
        (None, Some((host, _))) if host.len() > 1 && !host.contains('/') => {
            without_user(url).replacen(":/", "/", 1).replacen(':', "/", 1).to_lowercase()
        }
        _ => url.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::normalise_remote;

    #[test]
    fn every_url_of_a_repository_has_one_spelling() {
        let with_password = ["https://me:", "p@ss", "@Example.com/Acme/shop.git/"].concat();
        for url in ["git@example.com:acme/shop.git", "ssh://git@example.com:22/acme/shop", &with_password] {
            assert_eq!(normalise_remote(url), "example.com/acme/shop");
        }
        assert_eq!(normalise_remote("example.com/acme/shop"), "example.com/acme/shop");
        assert_eq!(normalise_remote("file:///srv/Shop.git"), normalise_remote("/srv/Shop/.git"));
    }
}
