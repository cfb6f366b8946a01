//! What git and `gh` said, in a session's own folder, about the repository that the folder is in.

use std::collections::BTreeSet;

use camino::Utf8Path;
use envelope::{Action, Outcome, Timestamp};
use serde::{Deserialize, Serialize};

use crate::observe::{Body, Observation};
use crate::place::normalise_remote;
use crate::{Place, path};

/// More are not kept, since every session start reads the list of places.
const MAX_WORK_TREES: usize = 16;

/// All of it may be missing. Paths are resolved.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Printed {
    /// The session's own.
    folder: Option<String>,
    /// The address of `origin`.
    remote: Option<String>,
    /// The repositories that its pull requests went to.
    upstreams: BTreeSet<String>,
    /// Those of the pull requests that a harness linked, without saying where they were made.
    links: BTreeSet<String>,
    used_gh_elsewhere: bool,
    /// The top of the session's own work tree.
    pub top: Option<String>,
    pub main: Option<String>,
    /// The repository's linked work trees.
    pub linked: BTreeSet<String>,
    /// The last branch that git said was checked out.
    pub branch: Option<(Timestamp, String)>,
    /// The branches that the harness reported while git named another.
    pub contradicted: BTreeSet<String>,
}

impl Printed {
    pub(crate) fn in_folder(folder: Option<&Utf8Path>) -> Self {
        Self { folder: folder.map(|folder| path::resolve(None, folder.as_str())), ..Self::default() }
    }

    pub(crate) fn add(&mut self, seen: &Observation) {
        let tool = match &seen.body {
            Body::Tool(tool) if tool.action == Action::Command => tool,
            Body::PullRequest(url) => return self.links.extend(repository_of(url)),
            _ => return,
        };
        let Some(line) = tool.target.as_deref().filter(|line| line.contains("git") || line.contains("gh ")) else {
            return;
        };
        let Some(folder) = &self.folder.clone() else { return };
        let commands = shell::parse(line);
        let is_here = seen.context.cwd.as_ref().is_none_or(|cwd| path::resolve(None, cwd.as_str()) == *folder)
            && !commands.iter().any(|command| leaves(command, folder));
        let mut gh = commands.iter().filter_map(|command| arguments(command, "gh"));
        if !is_here {
            self.used_gh_elsewhere |= gh.next().is_some();
            return;
        }
        let output = tool.output.as_deref().unwrap_or_default();
        if gh.any(|words| words.starts_with(&["pr", "create"])) {
            self.upstreams.extend(output.lines().filter_map(repository_of));
        }
        let git: Vec<_> = commands.iter().filter_map(|command| arguments(command, "git")).collect();
        self.read_remote(&git, output);
        self.read_work_trees(folder, &git, output, tool.outcome);
        self.read_branch(&git, output, seen);
    }

    /// The disk's word stands, so a place that was found there gains only the work trees.
    pub(crate) fn add_to(&self, place: &mut Place) {
        let clues = &mut place.clues;
        clues.work_trees.clone_from(&self.linked);
        if clues.folder.is_some() {
            clues.part_of = self.main.clone().or(self.top.clone()).filter(|top| Some(top) != clues.folder.as_ref());
            clues.remote = self.remote.clone().filter(|_| place.remote.is_none());
            let links = self.links.iter().filter(|_| !self.used_gh_elsewhere);
            let upstreams = BTreeSet::from_iter(self.upstreams.iter().chain(links));
            clues.upstream = upstreams.first().filter(|_| upstreams.len() == 1).map(|it| it.to_string());
        }
    }

    fn read_remote(&mut self, git: &[Vec<&str>], output: &str) {
        let mut transfers = git.iter().filter(|words| matches!(words[..], ["push" | "pull" | "fetch", ..])).peekable();
        let is_origin = |words: &Vec<&str>| words.get(1).is_none_or(|remote| *remote == "origin");
        let used_origin = transfers.peek().is_some() && transfers.all(is_origin);
        let (listed, asked) =
            (git.iter().any(|words| words[..] == ["remote"]), git == [["remote", "get-url", "origin"]]);
        if self.remote.is_some() || !(used_origin || listed || asked) {
            return;
        }
        self.remote = output.lines().find_map(|line| {
            let url = match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["To" | "From", url] if used_origin => url,
                ["origin", url, "(fetch)"] if listed => url,
                [url] if asked => url,
                _ => return None,
            };
            let remote = normalise_remote(url);
            let is_address = url.contains(':') && remote.contains('/') && !path::is_absolute(&remote);
            (is_address && !remote.contains('[')).then_some(remote)
        });
    }

    fn read_work_trees(&mut self, folder: &str, git: &[Vec<&str>], output: &str, outcome: Outcome) {
        let holds_folder = |tree: &&String| path::ancestors(folder).any(|above| above == *tree);
        for words in git {
            match words[..] {
                ["worktree", "add", tree, ..] if outcome == Outcome::Succeeded && !tree.contains(['$', '~', '`']) => {
                    self.link([path::resolve(Some(folder), tree)]);
                }
                ["worktree", "list"] => {
                    let trees: Vec<_> = output.lines().filter_map(listed_tree).collect();
                    let Some(own) = trees.iter().filter(holds_folder).max_by_key(|tree| tree.len()) else { continue };
                    self.top = Some(own.clone());
                    // The main one is listed first, unless a pipe dropped it.
                    if trees.len() > 1 && !trees[1..].iter().any(|tree| path::below(tree, &trees[0]).is_some()) {
                        self.main.get_or_insert_with(|| trees[0].clone());
                        self.link(trees.into_iter().skip(1));
                    }
                }
                ["rev-parse"] => {
                    let lines: Vec<_> = output.lines().map(|line| path::resolve(None, line.trim())).collect();
                    self.top = self.top.take().or(lines.iter().filter(holds_folder).min().cloned());
                }
                _ => {}
            }
        }
        // Git names a linked tree's own files in its messages, such as the lock that it could not take.
        for (at, mark) in output.match_indices("/.git/worktrees/").filter(|_| !git.is_empty()) {
            let is_edge = |c: char| c.is_whitespace() || "'\"`".contains(c);
            let main = output[..at].rsplit(is_edge).next().filter(|main| path::is_absolute(main));
            let name = output[at + mark.len()..].split(|c| c == '/' || is_edge(c)).next();
            let own = path::ancestors(folder).find(|tree| Some(path::name(tree)) == name);
            if let Some((main, own)) = main.zip(own) {
                (self.main, self.top) = (Some(path::resolve(None, main)), Some(own.into()));
            }
        }
    }

    fn link(&mut self, trees: impl IntoIterator<Item = String>) {
        let room = MAX_WORK_TREES.saturating_sub(self.linked.len());
        self.linked.extend(trees.into_iter().take(room));
    }

    fn read_branch(&mut self, git: &[Vec<&str>], output: &str, seen: &Observation) {
        let ran = |verb: &str| git.iter().any(|words| words.first() == Some(&verb));
        let named = output.lines().rev().find_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
            ["On", "branch", name] if ran("status") => Some(name),
            ["##", name, ..] if ran("status") && name.contains("...") => name.split("...").next(),
            ["Switched", "to", .., "branch", name] if ran("checkout") || ran("switch") => Some(name.trim_matches('\'')),
            [name, hash, ..] if ran("commit") && hash.strip_suffix(']').is_some_and(is_hash) => name.strip_prefix('['),
            _ => None,
        });
        let Some(name) = named.filter(|_| seen.is_main()) else { return };
        let reported = seen.context.git.as_ref().and_then(|git| git.branch.clone());
        self.contradicted.extend(reported.filter(|reported| reported != name));
        self.branch = Some((seen.at, name.into()));
    }
}

/// Whether a command makes the line's output tell of another folder or repository.
fn leaves(command: &shell::Command, folder: &str) -> bool {
    let is_elsewhere = |to: Option<&String>| to.is_none_or(|to| path::resolve(Some(folder), to) != folder);
    let words = &command.words;
    let after = |flag: &str| words.iter().position(|word| word == flag).map(|at| words.get(at + 1));
    let has = |starts: &[&str]| words.iter().any(|word| starts.iter().any(|start| word.starts_with(start)));
    match command.program() {
        "cd" | "pushd" => is_elsewhere(words.get(1)),
        "ssh" | "docker" | "podman" | "kubectl" => true,
        _ if command.assignments.iter().any(|set| set.starts_with("GIT_DIR=") || set.starts_with("GH_REPO=")) => true,
        _ if arguments(command, "gh").is_some() => has(&["-R", "--repo"]),
        _ if arguments(command, "git").is_some() => {
            after("-C").is_some_and(is_elsewhere) || has(&["--git-dir", "submodule", "--recurse-submodules", "--all"])
        }
        _ => false,
    }
}

/// What follows `program`, even under a wrapper, without the options.
fn arguments<'a>(command: &'a shell::Command, program: &str) -> Option<Vec<&'a str>> {
    let at = command.words.iter().take(3).position(|word| shell::program_name(word) == program)?;
    let takes_value = |word: &str| matches!(word, "-C" | "-c" | "-b" | "-B");
    let pairs = command.words[at..].windows(2);
    Some(pairs.filter(|pair| !takes_value(&pair[0]) && !pair[1].starts_with('-')).map(|pair| &*pair[1]).collect())
}

/// The folder in a line of `git worktree list`.
fn listed_tree(line: &str) -> Option<String> {
    let columns = || {
        let end = line.rfind(" [").or_else(|| line.rfind(" ("))?;
        let (tree, hash) = line[..end].rsplit_once(' ')?;
        (is_hash(hash) || line.ends_with("(bare)")).then_some(tree.trim_end())
    };
    let tree = line.strip_prefix("worktree ").or_else(columns)?;
    path::is_absolute(tree).then(|| path::resolve(None, tree))
}

fn is_hash(word: &str) -> bool {
    word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The repository in a pull request's address, spelt as a remote.
fn repository_of(url: &str) -> Option<String> {
    let url = Some(url.trim()).filter(|url| url.starts_with("http") && !url.contains(' '))?;
    let marks = ["/pull/", "/-/merge_requests/", "/pull-requests/", "/pulls/"];
    marks.iter().find_map(|mark| url.rsplit_once(mark)).map(|(repository, _)| normalise_remote(repository))
}
