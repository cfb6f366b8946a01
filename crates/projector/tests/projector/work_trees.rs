//! What a session shows of the work tree that it ran in.

use envelope::{Draft, Git, Outcome};
use projector::Session;

use crate::support::{edited, prompt, ran, session, transcript};

fn after(folder: &str, line: &str, output: &str, file: &str) -> Session {
    let drafts = [prompt("Fix it"), ran("a", line, Outcome::Succeeded, output), edited("b", file, Outcome::Succeeded)];
    session(transcript(drafts.map(|draft: Draft| draft.with_cwd(folder).with_git(Git::new().with_branch("outer")))))
}

#[test]
fn only_origin_in_the_sessions_own_folder_gives_its_remote() {
    let remote = |line| after("/w/task", line, "To example.com:acme/shop.git", "a").place.clues.remote;
    for line in ["git push", "cd /w/task && rtk git push -u origin fix 2>&1"] {
        assert_eq!(remote(line).as_deref(), Some("example.com/acme/shop"), "{line}");
    }
    for line in ["cd ../other && git push", "git -C /w/other push", "git push upstream fix", "cat git.log"] {
        assert_eq!(remote(line), None, "{line}");
    }
}

#[test]
fn a_pull_request_made_elsewhere_says_nothing() {
    let upstream = |line| after("/w/task", line, "https://example.com/acme/shop/pull/7", "a").place.clues.upstream;
    assert_eq!(upstream("gh pr create --fill").as_deref(), Some("example.com/acme/shop"));
    assert_eq!(upstream("gh pr create --repo acme/shop"), None);
}

#[test]
fn a_list_of_work_trees_gives_the_main_one_and_the_top_of_paths() {
    let list = "/w/shop  1a2b3c4 [main]\n/w/my task  5d6e7f8 [fix]";
    let session = after("/w/my task/api", "git worktree list", list, "/w/my task/web/a.ts");
    assert_eq!(session.place.clues.part_of.as_deref(), Some("/w/shop"));
    assert_eq!(session.turns[0].edits[0].path, "web/a.ts");
}

#[test]
fn a_nested_work_tree_reports_its_own_branch() {
    let branch = |folder| after(folder, "git status", "On branch fix", "a").branch;
    assert_eq!(branch("/w/shop/.claude/worktrees/x").as_deref(), Some("fix"));
    assert_eq!(branch("/w/shop").as_deref(), Some("outer"));
}
