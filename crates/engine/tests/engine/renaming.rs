//! Renaming and merging projects.

use std::fs;

use engine::Selection;
use testkit::{Claude, Sandbox, query};

/// Imports a session that began in `folder` in this hour, and returns its project.
fn work(sandbox: &Sandbox, folder: &str, hour: u32, prompt: &str) -> String {
    sandbox.write(&format!("{folder}/README"), "");
    let session = Claude::in_folder(&format!("s{hour}"), sandbox.home.join(folder));
    let transcript = sandbox.write("t.jsonl", session.turn_at(&format!("2026-03-02T{hour:02}"), 1, prompt, "Done."));
    sandbox.import(&[transcript]);
    project_of(sandbox, hour)
}

fn project_of(sandbox: &Sandbox, hour: u32) -> String {
    sandbox.facts(&format!("s{hour}")).session.project
}

#[test]
fn notes_memories_search_briefings_and_later_sessions_follow_a_rename() {
    let sandbox = Sandbox::new();
    work(&sandbox, "shop", 10, "Fix the rounding of invoices");
    let note = sandbox.notes().into_keys().find(|path| path.starts_with("shop/sessions/")).unwrap();
    let link = note.trim_end_matches(".md");
    sandbox.append(&format!("store/vault/{note}"), "\n## My notes\nAsk finance.\n");
    sandbox.write("store/vault/shop/knowledge/money.md", format!("# Money\nUse Decimal. See [[{link}]].\n"));
    sandbox.write("store/vault/shop/.sketch.png", "picture");

    sandbox.engine().rename_project("shop", "billing").unwrap();
    let notes = sandbox.notes();
    assert!(notes.iter().all(|(path, text)| !path.starts_with("shop") && !text.contains("[[shop/")), "{notes:#?}");
    assert!(notes[&note.replace("shop", "billing")].contains("Ask finance."));
    assert!(notes["billing/knowledge/money.md"].contains(&format!("[[{}]]", link.replace("shop", "billing"))));
    assert_eq!(notes["billing/.sketch.png"], "picture");
    assert!(!notes.keys().any(|path| path.contains(".edited-")));
    for text in ["rounding", "Decimal"] {
        assert_eq!(sandbox.engine().search(&query(text, Some("billing"))).unwrap().hits[0].project, "billing");
    }
    let briefing = sandbox.hook(&Claude::in_folder("new", sandbox.home.join("shop")).start("startup"));
    assert!(briefing.contains("Fix the rounding") && briefing.contains("Use Decimal"), "{briefing}");
    let recalled = sandbox.engine().brief_prompt("billing", "The rounding of invoices is off again").unwrap();
    assert!(recalled.unwrap().contains("Fix the rounding"));

    sandbox.rebuild();
    assert_eq!(sandbox.notes(), notes);
    assert_eq!(work(&sandbox, "shop", 11, "More"), "billing");
}

#[test]
fn a_merge_overwrites_nothing_and_old_names_still_find_the_project() {
    let sandbox = Sandbox::new();
    work(&sandbox, "web", 10, "One");
    work(&sandbox, "site", 11, "Two");
    for project in ["web", "site"] {
        sandbox.write(&format!("store/vault/{project}/knowledge/qa/deploy.md"), format!("Deploy {project}.\n"));
        sandbox.write(&format!("store/vault/{project}/knowledge/same.md"), "The same.\n");
    }
    sandbox.write("store/vault/knowledge/all.md", "[[web/knowledge/qa/deploy]] [[web/knowledge/same|same]] [[webs/a]]");
    assert_eq!(sandbox.engine().merge_projects("web", "site").unwrap().displaced.len(), 1);
    sandbox.engine().rename_project("site", "home").unwrap();

    let notes = sandbox.notes();
    assert_eq!(notes["home/knowledge/qa/deploy.md"], "Deploy site.\n");
    assert_eq!(notes["home/knowledge/qa/deploy.from-web.md"], "Deploy web.\n");
    assert_eq!(
        notes["knowledge/all.md"],
        "[[home/knowledge/qa/deploy.from-web]] [[home/knowledge/same|same]] [[webs/a]]"
    );
    fs::remove_dir_all(sandbox.home.join("web")).unwrap();
    assert_eq!(sandbox.engine().sessions(Some("web")).unwrap().len(), 2);
}

#[test]
fn a_name_stays_with_its_project_whatever_is_imported_later() {
    let sandbox = Sandbox::new();
    work(&sandbox, "work/api", 10, "One");
    sandbox.engine().rename_project("api", "backend").unwrap();
    assert_eq!(work(&sandbox, "play/api", 9, "An earlier namesake"), "api");
    assert!(work(&sandbox, "other/backend", 8, "A folder with the new name").starts_with("backend-"));
    fs::remove_dir_all(sandbox.store.join("state")).unwrap();
    assert_eq!(project_of(&sandbox, 10), "backend");
}

#[test]
fn a_rename_that_cannot_be_is_explained() {
    let sandbox = Sandbox::new();
    work(&sandbox, "web", 10, "One");
    work(&sandbox, "site", 11, "Two");
    sandbox.write("store/vault/Recipes/soup.md", "Mine");
    let before = sandbox.notes();
    let (engine, folder) = (sandbox.engine(), sandbox.home.join("web"));
    let renames = [["web", "SITE"], ["web", "../out"], ["web", "daily"], ["web", "Recipes"], ["wob", "x"]];
    let renames = renames.map(|[project, name]| sandbox.error(engine.rename_project(project, name)));
    let merges = [&sandbox.store, &folder].map(|into| sandbox.error(engine.merge_projects("web", into.as_str())));
    insta::assert_snapshot!([&renames[..], &merges].concat().join("\n"));
    assert_eq!(sandbox.notes(), before);
}

#[test]
fn a_flush_finishes_the_move_that_a_kill_interrupted() {
    let sandbox = Sandbox::new();
    work(&sandbox, "shop", 10, "One");
    sandbox.engine().rename_project("shop", "billing").unwrap();
    sandbox.write("store/vault/shop/knowledge/left.md", "Left behind");
    let table = fs::read_to_string(sandbox.store.join("projects.json")).unwrap();
    sandbox.write("store/projects.json", table.replacen('{', r#"{"moving": {"from": "shop", "to": "billing"},"#, 1));
    sandbox.flush();
    assert_eq!(sandbox.notes()["billing/knowledge/left.md"], "Left behind");
}

#[test]
fn the_name_of_a_forgotten_project_goes_with_it() {
    let sandbox = Sandbox::new();
    work(&sandbox, "shop", 10, "One");
    sandbox.engine().rename_project("shop", "takeover").unwrap();
    let takeover = sandbox.find_stored("takeover");
    let mut project = Selection::default();
    project.project = Some("takeover".into());
    assert_eq!(sandbox.forget_all(&project), 1);
    takeover.assert_gone();
}

#[test]
fn a_sink_follows_a_rename_and_no_merge_changes_what_it_is_sent() {
    let sandbox = Sandbox::new();
    // Its token is in a variable, so no flush runs it.
    let sink = "[[sinks]]\ntype = 'harness-mem'\nprojects = ['shop']\ntoken_variable = 'UNSET'\n";
    sandbox.append("store/config.toml", sink);
    work(&sandbox, "shop", 10, "One");
    work(&sandbox, "diary", 11, "Two");
    sandbox.engine().rename_project("shop", "billing").unwrap();
    let engine = sandbox.engine();
    for refused in [engine.merge_projects("diary", "billing"), engine.rename_project("diary", "shop")] {
        assert!(sandbox.error(refused).contains("takes only one of"));
    }
    assert_eq!(sandbox.sink().waiting_sessions, 1);
}

#[test]
fn indexes_and_decisions_follow_a_merge() {
    let sandbox = Sandbox::new();
    work(&sandbox, "web", 10, "Always use Decimal for money");
    work(&sandbox, "web", 11, "Never deploy on Fridays");
    work(&sandbox, "site", 12, "Two");
    let open = |project| sandbox.engine().candidates(Some(project)).unwrap();
    sandbox.accept(&open("web")[0].id);
    sandbox.remember(Some("site"), "The site is static");
    let left = open("web").remove(0).id;

    assert_eq!(sandbox.engine().merge_projects("web", "site").unwrap().displaced, [""; 0]);
    assert_eq!(sandbox.notes()["site/knowledge/index.md"].matches("[[site/knowledge/").count(), 2);
    assert_eq!(Vec::from_iter(open("site").iter().map(|candidate| &candidate.id)), [&left]);
    sandbox.accept(&left);
    assert_eq!(sandbox.engine().projects().unwrap()[0].memories, 3);
    assert!(sandbox.notes().iter().all(|(path, text)| !path.starts_with("web") && !text.contains("[[web/")));
}
