//! Which project a session belongs to.

use testkit::{Claude, Sandbox, files};

/// Imports one session in each folder, an hour apart, in the given order. Returns each one's project.
fn projects(sandbox: &Sandbox, folders: &[&str], order: &[usize]) -> Vec<String> {
    for &at in order {
        let session = Claude::in_folder(&format!("s{at}"), sandbox.home.join(folders[at]));
        let transcript =
            sandbox.write(&format!("{at}.jsonl"), session.turn_at(&format!("2026-03-02T1{at}"), 1, "Work", "Done."));
        sandbox.import(&[transcript]);
    }
    sandbox.sessions().into_iter().map(|session| session.project).collect()
}

#[test]
fn subfolders_work_trees_clones_and_deleted_folders_are_one_project() {
    let sandbox = Sandbox::new();
    sandbox.repository("shop");
    sandbox.write("shop/src/main.rs", "");
    sandbox.git("shop", &["remote", "add", "origin", "git@example.com:acme/shop.git"]);
    sandbox.git("shop", &["worktree", "add", "-q", "../hotfix"]);
    sandbox.repository("copy");
    sandbox.git("copy", &["remote", "add", "origin", "https://example.com/acme/shop"]);
    let before = files(&sandbox.home.join("shop"));
    let folders = ["shop/src", "hotfix", "copy", "shop/deleted", "gone/shop"];
    assert_eq!(projects(&sandbox, &folders, &[2, 4, 1, 0, 3]), ["shop"; 5]);
    assert!(sandbox.notes().keys().all(|path| path.starts_with("shop/") || path.starts_with("daily/")));
    assert_eq!(files(&sandbox.home.join("shop")), before);
}

#[test]
fn two_repositories_with_one_name_stay_apart_whichever_comes_in_first() {
    let sandbox = Sandbox::new();
    let folders = ["work/api", "play/api"];
    folders.iter().for_each(|folder| drop(sandbox.repository(folder)));
    let names = projects(&sandbox, &folders, &[1, 0]);
    assert!(names[0] == "api" && names[1].starts_with("api-"), "{names:?}");
    assert_eq!(sandbox.engine().sessions(Some(sandbox.home.join("play/api").as_str())).unwrap()[0].id, "s1");
    let notes = sandbox.notes();
    std::fs::remove_dir_all(&sandbox.store).unwrap();
    assert_eq!(projects(&sandbox, &folders, &[0, 1]), names);
    assert_eq!(sandbox.notes(), notes);
}

#[test]
fn a_repository_that_gains_or_changes_a_remote_keeps_its_project() {
    let sandbox = Sandbox::new();
    sandbox.repository("shop");
    projects(&sandbox, &["shop", "shop"], &[0]);
    sandbox.git("shop", &["remote", "add", "origin", "git@example.com:acme/shop.git"]);
    assert_eq!(projects(&sandbox, &["shop", "shop"], &[1]), ["shop"; 2]);
    sandbox.git("shop", &["remote", "set-url", "origin", "git@example.com:other/backend.git"]);
    assert_eq!(projects(&sandbox, &["shop"; 3], &[2]), ["shop"; 3]);
}

#[test]
fn a_folders_name_cannot_take_the_vaults_own() {
    let folders = ["daily", "knowledge", "a [b]: #c", "...", "nul"];
    let names = ["project-daily", "project-knowledge", "a--b----c", "unknown", "project-nul"];
    assert_eq!(projects(&Sandbox::new(), &folders, &[0, 1, 2, 3, 4]), names);
}

#[test]
fn plain_folders_with_one_name_stay_apart_and_survive_git_init() {
    let sandbox = Sandbox::new();
    let folders = ["old/blog", "new/blog", "new/blog"];
    folders.iter().for_each(|folder| drop(sandbox.write(&format!("{folder}/post.md"), "")));
    projects(&sandbox, &folders, &[0, 1]);
    sandbox.repository("new/blog");
    let names = projects(&sandbox, &folders, &[2]);
    assert!(names[0] == "blog" && names[1] != "blog" && names[1] == names[2], "{names:?}");
}

#[test]
fn last_stays_in_the_callers_project() {
    let sandbox = Sandbox::new();
    let [shop, blog, empty] = ["shop", "blog", "empty"].map(|name| sandbox.repository(name));
    for (id, folder, rule) in [("a", &shop, "indent with tabs"), ("b", &blog, "deploy on Mondays")] {
        sandbox.hook(&Claude::in_folder(id, folder).prompt(1, &format!("From now on always {rule}")));
    }
    let engine = |folder| sandbox.engine().in_folder(folder);
    assert_eq!(engine(&shop).find_session("last").unwrap().id, "a");
    assert_eq!(engine(&sandbox.home).find_session("last").unwrap().id, "b");
    assert!(engine(&shop).reject("last", &engine::Rejection::default()).unwrap().text.contains("tabs"));

    let last = testkit::session_named("last");
    assert!(engine(&empty).across_scopes(false).plan_forgetting(&last).is_err());
    let scopes = engine(&shop).across_scopes(false);
    scopes.forget(&scopes.plan_forgetting(&last).unwrap()).unwrap();
    assert_eq!(Vec::from_iter(sandbox.sessions().into_iter().map(|session| session.id)), ["b"]);
}
