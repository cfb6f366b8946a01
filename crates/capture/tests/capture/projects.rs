//! Which project a folder that no longer exists belongs to.

use std::collections::BTreeSet;

use capture::internal::{Alias, Projects, place_of};
use envelope::{Draft, Event, Git, Key, Prompt, Timestamp};
use projector::Place;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// From `FOLDER BRANCH`, with `push=REMOTE`, `pr=REPOSITORY` or `made=WORK_TREE` after it. `~` is a home.
fn place(line: &str) -> Place {
    let line = line.replace('~', "/home/dev");
    let words: Vec<_> = line.split(' ').collect();
    let draft = Draft::new("agent", "s", Event::PromptSubmitted(Prompt::new("Work")));
    let mut place = Place::of(&draft.with_cwd(words[0]).with_git(Git::new().with_branch(words[1])));
    let value = |key| words.iter().find_map(|word| word.strip_prefix(key));
    place.clues.remote = value("push=").map(|it| format!("example.com/{it}"));
    place.clues.upstream = value("pr=").map(|it| format!("example.com/{it}"));
    place.clues.work_trees.extend(value("made=").map(Into::into));
    place
}

fn second(at: usize) -> Timestamp {
    Timestamp::from_second(at.try_into().unwrap()).unwrap()
}

fn projects(lines: &[&str], aliases: Vec<Alias>) -> Projects {
    Projects::new(lines.iter().enumerate().map(|(at, line)| (place(line), second(at))), aliases)
}

/// With `*` for a suffix that tells namesakes apart.
fn names(lines: &[&str], aliases: Vec<Alias>) -> String {
    let mut projects = projects(lines, aliases);
    let names = lines.iter().map(|line| match projects.name(&place(line), second(99)) {
        name if name.rsplit('-').next().unwrap().len() == 6 && name.contains('-') => {
            format!("{}*", &name[..name.len() - 7])
        }
        name => name,
    });
    names.collect::<Vec<_>>().join(" ")
}

const ONE_REPOSITORY: &[&[&str]] = &[
    &["~/a/shop/.worktrees/x/y fix", "~/a/shop/api main", "~/a/shop main"],
    &["~/a/shop/.claude/worktrees/x fix"],
    &["~/a/shop.worktrees/x fix", "~/a/shop-worktrees/y other"],
    &["~/a/shop-login feat/login", "~/a/2026-shop 2026-shop", "~/a/shop main"],
    &["~/a/hotfix fix", "~/a/shop main made=~/a/hotfix"],
    &["~/worktrees/shop/2026-03/task fix", "~/a/shop main"],
    &["~/wt/shop/oslo fix", "~/wt/shop/lima other push=acme/shop"],
    &["~/tool/workspaces/shop/oslo fix", "~/tool/workspaces/shop/lima other"],
    &["~/tool/workspaces/shop/oslo fix pr=acme/mall", "~/tool/workspaces/shop/lima other"],
    &["~/.tool/worktrees/ab12/shop HEAD", "/tmp/tool/worktrees/task/shop fix", "~/a/shop main"],
    &["/tmp/task-1 fix push=acme/shop", "/tmp/task-2 other pr=acme/shop"],
    &["~/worktrees/shop/x fix pr=acme/shop", "~/a/shop main push=me/shop"],
    &["~/worktrees/shop/x fix push=me/shop pr=acme/shop", "~/a/shop main"],
];

const SEVERAL: &[(&[&str], &str)] = &[
    (&["~/a/shop main", "~/a/shop-admin main", "~/a/shop-web fix"], "shop shop-admin shop-web"),
    (&["~/a/api main push=one/api", "~/b/api main push=two/api"], "api api*"),
    (&["~/a/api main pr=one/api", "~/b/api main pr=two/api"], "api api*"),
    (&["~ main", "~/src main", "~/src/shop fix", "~/blog fix"], "dev src shop blog"),
    (&["~/all HEAD", "~/all/shop fix"], "all shop"),
    (&["~/acme/acme main push=acme/acme", "~/acme/web fix"], "acme web"),
    (&["~/a/shop main push=acme/shop", "~/a/shop/vendor/lib main push=other/lib"], "shop lib"),
    (&["~/worktrees/shop/x fix push=acme/shop", "~/worktrees/shop/y other push=acme/blog"], "shop blog"),
    (&["~/worktrees/shop/api fix", "~/a/api main", "~/a/shop main"], "shop api shop"),
    (&["~/workspaces/acme/web fix", "~/workspaces/acme/api other"], "web api"),
];

#[test]
fn work_trees_belong_to_their_repository_under_its_name() {
    let found = ONE_REPOSITORY.iter().map(|lines| (lines, names(lines, Vec::new())));
    let wrong: Vec<_> = found.filter(|(_, names)| names.split(' ').any(|name| name != "shop")).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_likeness_of_names_or_a_common_folder_joins_nothing() {
    let found: Vec<_> = SEVERAL.iter().map(|(lines, _)| names(lines, Vec::new())).collect();
    assert_eq!(found, Vec::from_iter(SEVERAL.iter().map(|(_, expected)| *expected)));
}

fn alias(name: &str, places: BTreeSet<Key>) -> Vec<Alias> {
    vec![Alias { name: name.into(), formerly: BTreeSet::new(), places, since: second(0), chosen: true }]
}

#[test]
fn a_name_that_was_tied_to_a_folders_name_still_holds() {
    let lines = ["~/worktrees/shop/oslo fix", "~/worktrees/shop/lima other", "~/a/shop main push=acme/shop"];
    assert_eq!(names(&lines, alias("oslo", [Key::of(["oslo"])].into())), "oslo shop shop");
    assert_eq!(names(&lines, alias("mall", [Key::of(["shop"])].into())), "mall mall mall");
}

#[test]
fn a_name_outlasts_later_evidence() {
    let digests = projects(&["~/a/shop main"], Vec::new()).digests("shop");
    assert_eq!(names(&["~/a/shop main push=acme/shop", "~/worktrees/shop/x fix"], alias("mall", digests)), "mall mall");
}

#[test]
fn gits_record_of_a_removed_work_tree_names_its_repository() {
    let sandbox = testkit::Sandbox::bare();
    let top = sandbox.home.join("all/mine");
    let record = top.join("shop/.git/worktrees/hotfix");
    std::fs::create_dir_all(&record).unwrap();
    let link = format!("{top}/hotfix/.git");
    for (file, text) in [("HEAD", "ref: refs/heads/fix"), ("commondir", "../.."), ("gitdir", &link)] {
        std::fs::write(record.join(file), text).unwrap();
    }
    assert_eq!(place_of(&top.join("hotfix/api")).root, Some(top.join("shop")));
    assert_eq!(place_of(&top.join("other")).root, None);
}

fn every_line() -> Vec<(usize, &'static str)> {
    let lists = ONE_REPOSITORY.iter().copied().chain(SEVERAL.iter().map(|(lines, _)| *lines));
    lists.flatten().copied().enumerate().collect()
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_order_of_import_changes_no_name(lines in prop::sample::subsequence(every_line(), 12).prop_shuffle()) {
        let named = |lines: &[(usize, &str)]| {
            let mut projects = Projects::default();
            lines.iter().for_each(|(at, line)| drop(projects.name(&place(line), second(*at))));
            Vec::from_iter(projects.names().map(|(place, name)| (place.clone(), name.to_owned())))
        };
        let mut sorted = lines.clone();
        sorted.sort_unstable();
        prop_assert_eq!(named(&lines), named(&sorted));
    }
}
