//! Which repository a place belongs to when the disk could not say, as for a work tree that was since removed.
//!
//! A folder is first traced to the folder of its repository, and that then to a remote. A similar name never
//! decides alone: a name must be the repository's exactly, or come with evidence that the folder is a work tree.

use std::collections::{BTreeMap, HashMap, HashSet};

use projector::Place;
use projector::internal::path::{self, ancestors, holds_work_trees, is_shared};
use projector::internal::{BranchKind, Clues};

/// The repository of one place.
#[derive(Clone, Debug)]
pub(crate) struct Repository {
    /// The name of its folder.
    pub name: String,
    /// Whether that may be the name of a task, so that the remote's is better.
    pub is_name_doubtful: bool,
    pub remote: Option<String>,
    pub folder: Option<String>,
    /// The repository's folder on the place's own path. It differs where only the name led to `folder`.
    pub traced: Option<String>,
    /// Whether the folder was seen on disk. One that was not is known by its remote, or else by its name.
    pub is_on_disk: bool,
    /// Whether the place surely shares its git config with that folder, so that another remote there is a move.
    pub shares_config: bool,
}

/// The repository of each place. They are given in the order of their first sessions.
pub(crate) fn trace(places: &[&Place]) -> Vec<Repository> {
    let folders = Folders::new(places);
    let mut found: Vec<_> = places.iter().map(|place| folders.repository(place)).collect();
    unify_remotes(places, &mut found);
    join_unidentified(places, &mut found);
    found
}

/// All that sessions tell of one folder.
#[derive(Default)]
struct Folder<'a> {
    is_on_disk: bool,
    remote: Option<&'a str>,
    upstream: Option<&'a str>,
    branch: Option<BranchKind>,
    /// The work tree that git said it is in, or was made from.
    part_of: Option<&'a str>,
}

impl Folder<'_> {
    fn is_in_repository(&self) -> bool {
        self.remote.is_some() || self.upstream.is_some() || self.branch.is_some()
    }

    /// Git checks a branch out only once, so the default one is seldom in a linked work tree.
    fn is_checkout(&self) -> bool {
        self.is_on_disk || self.branch == Some(BranchKind::Default)
    }

    fn remote_name(&self) -> Option<&str> {
        self.remote.or(self.upstream).map(path::name)
    }
}

struct Folders<'a> {
    all: BTreeMap<&'a str, Folder<'a>>,
    /// Repositories' names in lower case, and whether each is surely one.
    names: HashMap<String, bool>,
    /// The folders that hold unrelated repositories.
    mixed: HashSet<&'a str>,
    /// The folders below which a session has a remote of the folder's own name.
    named_by_remote: HashSet<&'a str>,
    /// For each name, how many folders end in it.
    endings: HashMap<&'a str, usize>,
}

impl<'a> Folders<'a> {
    fn new(places: &[&'a Place]) -> Self {
        let mut all = BTreeMap::<&str, Folder>::new();
        for place in places {
            let Some(own) = folder_of(place) else { continue };
            let Clues { folder: gone, part_of, remote, upstream, branch, work_trees } = &place.clues;
            let folder = all.entry(own).or_default();
            folder.is_on_disk |= gone.is_none();
            folder.remote = folder.remote.or(place.remote.as_deref()).or(remote.as_deref());
            folder.upstream = folder.upstream.or(upstream.as_deref());
            folder.branch = folder.branch.max(*branch);
            folder.part_of = part_of.as_deref().or(folder.part_of);
            if let Some(top) = part_of {
                let top = all.entry(top).or_default();
                top.branch = top.branch.max(Some(BranchKind::Other));
            }
            let main = part_of.as_deref().unwrap_or(own);
            for tree in work_trees.iter().filter(|tree| *tree != main) {
                let tree = all.entry(tree).or_default();
                tree.part_of.get_or_insert(main);
            }
        }
        let (names, mixed, named_by_remote, endings) = Default::default();
        let mut folders = Self { all, names, mixed, named_by_remote, endings };
        folders.find_mixed();
        folders.find_names();
        folders
    }

    fn find_mixed(&mut self) {
        let mut remotes = HashMap::<&str, &str>::new();
        for (&own, folder) in &self.all {
            *self.endings.entry(path::name(own)).or_default() += 1;
            let remote = folder.remote.map(path::name);
            for (height, above) in ancestors(own).enumerate().skip(1) {
                let is_named_for_it = remote.is_some_and(|name| is_named(above, name) && !is_named(own, name));
                if is_named_for_it {
                    self.named_by_remote.insert(above);
                    continue;
                }
                let is_own_repository = remote.is_some_and(|name| is_named(own, name))
                    || folder.is_checkout() && !ancestors(above).any(|it| holds_work_trees(path::name(it)));
                let differs = remote.is_some_and(|name| *remotes.entry(above).or_insert(name) != name);
                if differs || height == 1 && is_own_repository {
                    self.mixed.insert(above);
                }
            }
        }
    }

    fn find_names(&mut self) {
        // Had such a folder been a repository, the disk would have claimed the ones below it.
        let gone = self.all.iter().filter(|(_, folder)| !folder.is_on_disk && folder.part_of.is_none());
        let plain: HashSet<&str> = gone.flat_map(|(own, _)| ancestors(own).skip(1)).collect();
        let mut names = HashMap::<String, bool>::new();
        for (&own, folder) in &self.all {
            names.extend(folder.remote_name().map(|name| (name.to_lowercase(), true)));
            let counts = match folder.is_on_disk {
                true => folder.remote.is_some() || !plain.contains(own),
                false => folder.is_in_repository() && folder.part_of.is_none() && self.around(own, folder).is_none(),
            };
            let is_task = folder.branch == Some(BranchKind::Namesake) || below_work_trees(own).is_some();
            if counts && (folder.is_on_disk || !is_task) {
                *names.entry(path::repository_name(own).to_lowercase()).or_default() |= folder.is_checkout();
            }
        }
        self.names = names;
    }

    fn repository(&self, place: &'a Place) -> Repository {
        let own = folder_of(place);
        let (root, shares_config) = own.map(|own| self.root_of(own)).unzip();
        let known = root.and_then(|root| self.all.get(root));
        let stays = root == own;
        let printed =
            place.clues.remote.as_ref().filter(|_| known.is_none_or(|it| !it.is_on_disk || it.remote.is_none()));
        let name = root.filter(|_| !stays).map_or(&*place.name, path::repository_name);
        Repository {
            name: name.into(),
            is_name_doubtful: known.is_some_and(|it| {
                let is_task = it.branch == Some(BranchKind::Namesake) || root.and_then(below_work_trees).is_some();
                !it.is_checkout() && (is_task || it.branch.is_some())
            }),
            remote: place.remote.as_ref().or(printed).cloned(),
            folder: root.map(Into::into),
            traced: root.map(Into::into),
            is_on_disk: known.is_some_and(|it| it.is_on_disk) || stays && place.root.is_some(),
            shares_config: shares_config.unwrap_or_default(),
        }
    }

    /// The folder of the repository that `own` belongs to, and whether they surely share git's config.
    fn root_of(&self, mut own: &'a str) -> (&'a str, bool) {
        // Sessions may contradict each other, so the steps are bounded.
        for _ in 0..8 {
            let Some(folder) = self.all.get(own).filter(|folder| !folder.is_on_disk) else { break };
            if let Some(outer) = folder.part_of.or_else(|| self.around(own, folder)) {
                own = outer;
                continue;
            }
            let root =
                self.named(own, folder).or_else(|| self.by_layout(own, folder)).or_else(|| self.beside(own, folder));
            return root.map_or((own, true), |root| (root, root == own));
        }
        (own, true)
    }

    /// The nearest work tree that it is inside.
    fn around(&self, own: &'a str, folder: &Folder) -> Option<&'a str> {
        let is_clone = folder.remote_name().is_some_and(|name| is_named(own, name));
        ancestors(own).skip(1).find(|above| {
            let Some(outer) = self.all.get(above).filter(|_| !is_shared(above)) else { return false };
            match (outer.remote, folder.remote) {
                (Some(outer), Some(inner)) => path::name(outer) == path::name(inner),
                (Some(_), None) => true,
                (None, _) if is_clone && !is_named(above, path::name(own)) => false,
                (None, _) => outer.part_of.is_some() || outer.is_in_repository(),
            }
        })
    }

    /// The folder on its path that has a repository's name.
    fn named(&self, own: &'a str, folder: &Folder) -> Option<&'a str> {
        let candidates = || candidates(own, folder).into_iter().filter(|it| *it == own || !is_shared(it));
        if let Some(name) = folder.remote_name()
            && let Some(root) = ancestors(own).find(|it| is_named(it, name) && (*it == own || !is_shared(it)))
        {
            return Some(if self.mixed.contains(root) && below_work_trees(own).is_none() { own } else { root });
        }
        candidates().find(|&it| {
            let known = self.names.get(&path::repository_name(it).to_lowercase());
            if it == own { known == Some(&true) } else { known.is_some() && self.may_hold(it, folder) }
        })
    }

    /// Where no repository's name is known, a folder of work trees still shows which part of the path is the task.
    fn by_layout(&self, own: &'a str, folder: &Folder) -> Option<&'a str> {
        let (holder, below) = below_work_trees(own)?;
        let beside_holder = ancestors(holder).find(|it| {
            let name = path::name(it);
            !name.starts_with('.') && (!holds_work_trees(name) || path::repository_name(it) != name)
        });
        let is_hidden_in = |root: &&str| own[root.len()..].starts_with("/.") || *root == holder || below.len() == 1;
        let is_task = folder.branch == Some(BranchKind::Namesake);
        let has_siblings = |first: &&str| {
            let start = format!("{first}/");
            self.all
                .range::<str, _>((std::ops::Bound::Included(&*start), std::ops::Bound::Unbounded))
                .nth(1)
                .is_some_and(|(next, _)| next.starts_with(&start))
        };
        let recurs = self.endings.get(path::name(own)).is_some_and(|count| *count > 1);
        let first = below.first().copied().filter(|first| *first != own && (is_task || !recurs && has_siblings(first)));
        let outer = beside_holder.filter(is_hidden_in).filter(|_| path::name(holder).contains("orktree"));
        [outer, first].into_iter().flatten().find(|root| !is_shared(root) && self.may_hold(root, folder))
    }

    /// The repository beside a folder that is named for both that repository and its own branch.
    fn beside(&self, own: &'a str, folder: &Folder) -> Option<&'a str> {
        let (parent, name) = own.rsplit_once('/').filter(|_| folder.branch == Some(BranchKind::Namesake))?;
        let cuts = || name.match_indices(['-', '_', '.']).map(|(at, _)| at);
        let mut parts = cuts().rev().map(|at| &name[..at]).chain(cuts().map(|at| &name[at + 1..]));
        parts.find_map(|part| {
            let (root, main) = self.all.get_key_value(&*format!("{parent}/{part}"))?;
            let agrees = folder.remote.zip(main.remote).is_none_or(|(own, other)| own == other);
            (agrees && (main.is_checkout() || main.remote.is_some())).then_some(*root)
        })
    }

    /// Whether `root` can stand for the repository of a folder below it.
    fn may_hold(&self, root: &str, folder: &Folder) -> bool {
        let is_plain = self.all.get(root).is_some_and(|it| it.is_on_disk && it.remote.is_none());
        let has_other_remote = folder.remote.is_some() && self.named_by_remote.contains(root);
        !is_plain && !has_other_remote && !self.mixed.contains(root)
    }
}

/// The folders on a path that may be named for its repository, the likeliest first.
fn candidates<'a>(own: &'a str, folder: &Folder) -> Vec<&'a str> {
    match below_work_trees(own) {
        // What is above `tool/worktrees/task/repository` is named for the tool.
        Some((holder, below)) if below.len() > 1 && !path::name(holder).starts_with('.') => {
            below.into_iter().chain([holder]).collect()
        }
        Some((holder, below)) => ancestors(holder).take(3).chain(below).collect(),
        None => ancestors(own).skip(usize::from(folder.branch == Some(BranchKind::Namesake))).collect(),
    }
}

/// The folder of work trees that `own` is in, and the folders from there down to `own`.
fn below_work_trees(own: &str) -> Option<(&str, Vec<&str>)> {
    let holder = ancestors(own).skip(1).find(|it| holds_work_trees(path::name(it)) && !is_collection(it))?;
    let mut below: Vec<_> = ancestors(own).take_while(|it| *it != holder).collect();
    below.reverse();
    Some((holder, below))
}

/// `~/workspaces` and `/workspaces` are where people keep their clones.
fn is_collection(folder: &str) -> bool {
    path::name(folder).eq_ignore_ascii_case("workspaces") && ancestors(folder).nth(1).is_none_or(path::is_home)
}

fn is_named(folder: &str, name: &str) -> bool {
    path::repository_name(folder).eq_ignore_ascii_case(name)
}

fn folder_of(place: &Place) -> Option<&str> {
    place.clues.folder.as_deref().or(place.root.as_ref().map(|root| root.as_str()))
}

/// A remote that git only printed may be a known one under an SSH alias, or a fork that serves to send pull requests
/// to it.
fn unify_remotes(places: &[&Place], found: &mut [Repository]) {
    let without_host = |remote: &str| remote.split_once('/').map_or(remote, |(_, rest)| rest).to_owned();
    let is_alias = |remote: &str| {
        remote.split('/').next().is_some_and(|host| {
            !host.contains('.') || host.rsplit('.').next().is_some_and(|end| end.contains(['-', '_']))
        })
    };
    let stated: HashSet<&str> = places.iter().filter_map(|place| place.remote.as_deref()).collect();
    let (mut real, mut upstreams) = (HashMap::new(), HashMap::new());
    for place in places {
        let Clues { remote, upstream, .. } = &place.clues;
        for known in [&place.remote, remote, upstream].into_iter().flatten().filter(|known| !is_alias(known)) {
            real.entry(without_host(known)).or_insert(known);
        }
        if let (Some(fork), Some(upstream)) = (remote, upstream)
            && path::name(fork) == path::name(upstream)
        {
            upstreams.entry(fork).or_insert(upstream);
        }
    }
    for repository in found {
        let Some(remote) = repository.remote.as_ref().filter(|remote| !stated.contains(remote.as_str())) else {
            continue;
        };
        let better = upstreams.get(remote).or_else(|| real.get(&without_host(remote)).filter(|_| is_alias(remote)));
        if let Some(better) = better {
            repository.remote = Some((*better).clone());
        }
    }
}

/// Finds the repository of each folder that is not on disk and showed no remote: by its pull requests, or its name.
fn join_unidentified(places: &[&Place], found: &mut [Repository]) {
    let (mut identified, mut upstreams) = (HashSet::new(), HashMap::new());
    let (mut by_name, mut by_upstream) = (HashMap::<String, Vec<Repository>>::new(), HashMap::new());
    for (place, repository) in places.iter().zip(&*found) {
        if let (Some(folder), Some(upstream)) = (&repository.folder, &place.clues.upstream) {
            upstreams.entry(folder.clone()).or_insert(upstream);
        }
    }
    for repository in found.iter().filter(|it| it.is_on_disk || it.remote.is_some()) {
        if repository.folder.as_ref().is_some_and(|folder| !identified.insert(folder.clone())) {
            continue;
        }
        let remote_name = repository.remote.as_deref().map(path::name);
        for name in remote_name.into_iter().chain([&*repository.name]) {
            let namesakes = by_name.entry(name.to_lowercase()).or_default();
            if namesakes.iter().all(|it| it.remote.is_none() || it.remote != repository.remote) {
                namesakes.push(repository.clone());
            }
        }
        if let Some(upstream) = repository.folder.as_ref().and_then(|folder| upstreams.get(folder)) {
            by_upstream.entry(*upstream).or_insert_with(|| repository.clone());
        }
    }
    let remotes: HashSet<String> = found.iter().filter_map(|it| it.remote.clone()).collect();
    for (place, repository) in places.iter().zip(found) {
        let Some(folder) = repository.folder.as_ref().filter(|folder| !identified.contains(*folder)) else { continue };
        let shared = |other: &&Repository| {
            let parts = other.folder.iter().flat_map(|other| other.split('/').zip(folder.split('/')));
            parts.take_while(|(one, other)| one == other).count()
        };
        let namesake = by_name.get(&repository.name.to_lowercase()).and_then(|all| all.iter().rev().max_by_key(shared));
        let is_work_tree = folder_of(place).is_some_and(|own| own != folder || below_work_trees(own).is_some());
        let upstream = upstreams.get(folder).copied();
        let known = match upstream {
            None => namesake,
            Some(upstream) if remotes.contains(upstream) && !is_work_tree => None,
            // The work tree of a fork sends its pull requests to another repository of the same name.
            Some(upstream) => namesake
                .filter(|it| match &it.remote {
                    Some(remote) if remotes.contains(upstream) => remote == upstream,
                    Some(remote) => is_work_tree && path::name(remote) == path::name(upstream),
                    None => true,
                })
                .or(by_upstream.get(upstream).filter(|_| !remotes.contains(upstream))),
        };
        match known {
            Some(known) => {
                let traced =
                    if known.name.eq_ignore_ascii_case(&repository.name) { &repository.traced } else { &known.traced };
                *repository = Repository { shares_config: false, traced: traced.clone(), ..known.clone() };
            }
            None => repository.remote = upstream.cloned(),
        }
    }
}
