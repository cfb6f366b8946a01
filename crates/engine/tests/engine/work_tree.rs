//! What is recorded of a work tree when a turn starts and ends.

use engine::LedgerQuery;
use serde_json::json;
use testkit::Claude;

use crate::repository::Shop;

const TAX: &str = "def tax(amount):\n    return amount * RATE\n";

fn changed(shop: &Shop, session: &str) -> Vec<String> {
    shop.sandbox.facts(session).files_changed
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[test]
fn what_a_script_changes_is_listed_and_git_says_what_is_uncommitted() {
    let shop =
        Shop::new(&[("tax.py", TAX), ("old.py", "import legacy_billing\n"), ("junk.txt", "junk\n"), ("mine.txt", "")]);
    shop.write("mine.txt", "The person's, from before the session\n");
    let script = "sed -i s/RATE/VAT/ tax.py; git mv old.py new.py; rm junk.txt; echo made > 'new file.txt'";
    shop.ask("s", "Tidy up").run(script).stop();
    assert_eq!(changed(&shop, "s"), ["junk.txt", "new file.txt", "new.py", "old.py", "tax.py"]);
    let note = shop.sandbox.note("s");
    assert_says(&note, "5 files changed and not committed: ");
    assert_says(
        &note,
        "`junk.txt` (deleted, −1), `new file.txt` (new, +1), `old.py` (moved to `new.py`) and `tax.py` (+1 −1)",
    );
    assert_says(&shop.sandbox.brief("shop"), "5 files changed and not committed");

    shop.sh("git commit -qam 'By hand'");
    assert_says(&shop.sandbox.brief("shop"), "HEAD has since moved to ");
    shop.ask("s", "Is that all?").stop();
    assert_says(&shop.sandbox.note("s"), "1 file changed and not committed: `new file.txt`.");

    let notes = shop.sandbox.notes();
    shop.sh("rm -rf .git *");
    shop.sandbox.engine().rebuild().unwrap();
    assert_eq!(shop.sandbox.notes(), notes);
}

#[test]
fn a_briefing_sees_a_push_that_was_made_after_the_session() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    shop.sh("git init -q --bare ../origin.git && git remote add origin ../origin.git && git push -q origin HEAD");
    shop.ask("s", "Rename the rate").run("sed -i s/RATE/VAT/ tax.py; git commit -am 'Rename it'").stop();
    assert_says(&shop.sandbox.brief("shop"), "1 commit not pushed");
    shop.sh("git push -q origin HEAD");
    assert_says(&shop.sandbox.brief("shop"), "Committed and pushed");
}

#[test]
fn a_change_between_turns_is_the_persons_and_one_outside_the_calls_is_nobodys() {
    let shop = Shop::new(&[("tax.py", TAX), ("readme.txt", "Shop\n")]);
    shop.ask("s", "Look around").run("ls").stop();
    shop.write("tax.py", &format!("{TAX}DISCOUNT_FOR_MEMBERS = 0.1\n"));
    let turn = shop.ask("s", "Now explain it").run("ls");
    shop.write("readme.txt", "Shop, edited while the agent was thinking\n");
    turn.stop();

    assert_eq!(changed(&shop, "s"), [""; 0]);
    assert_eq!((shop.authors("tax.py"), shop.authors("readme.txt")), ("- - -".into(), "-".into()));
    let note = shop.sandbox.note("s");
    assert_says(&note, "Changed by the person, after this turn: `tax.py` (+1).");
    assert_says(&note, "Changed outside the agent's calls, so the author is not known: `readme.txt` (+1 −1).");
    let mut query = LedgerQuery::default();
    query.file = Some("tax.py".into());
    let rows = shop.engine().ledger(&query).unwrap();
    assert_eq!((&*rows[0].what, &*rows[0].asked), ("edited tax.py by the person, after this turn", ""));
}

#[test]
fn an_interrupted_turn_keeps_what_its_calls_changed_and_no_more() {
    let shop = Shop::new(&[("tax.py", TAX), ("readme.txt", "Shop\n")]);
    shop.ask("s", "Rename the rate").run("sed -i s/RATE/STANDARD_VAT_RATE/ tax.py");
    shop.write("readme.txt", "Shop, by hand\n");
    shop.ask("s", "Stop that").stop();
    assert_eq!((changed(&shop, "s"), shop.authors("tax.py")), (vec!["tax.py".into()], "- s".into()));
}

#[test]
fn a_command_that_never_returned_claims_nothing() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    shop.ask("s", "Run the server");
    let call = json!({"tool_name": "Bash", "tool_use_id": "killed", "tool_input": {"command": "./serve"}});
    shop.sandbox.hook(&Claude::in_folder("s", shop.sandbox.home.join("shop")).event("PreToolUse", call));
    shop.write("tax.py", &format!("{TAX}DISCOUNT_FOR_MEMBERS = 0.1\n"));
    shop.ask("s", "Go on").stop();
    assert_eq!((changed(&shop, "s"), shop.authors("tax.py")), (vec![], "- - -".into()));
}

#[test]
fn what_an_edit_tool_found_in_a_file_is_the_agents_only_if_a_command_wrote_there() {
    for (script, authors) in [("sed -n p tax.py; ls", "- s -"), ("sed -i s/RATE/VAT/ tax.py", "- s s")] {
        let shop = Shop::new(&[("tax.py", TAX)]);
        let turn = shop.ask("s", "Round it").run(script);
        shop.write("tax.py", &format!("{TAX}DISCOUNT_FOR_MEMBERS = 0.1\n"));
        let line = |value: &str| format!("def tax(amount):\n    return {value}\n");
        let [first, last] = ["round(amount)", "round(amount * STANDARD_RATE)"].map(line);
        turn.edit("tax.py", TAX, &first).edit("tax.py", &first, &last).stop();
        assert_eq!(shop.authors("tax.py"), authors);
    }
}

#[test]
fn an_appended_text_takes_no_lines_that_the_person_wrote_meanwhile() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    let turn = shop.ask("s", "Add shipping");
    shop.write("tax.py", &format!("{TAX}DISCOUNT_FOR_MEMBERS = 0.1\n"));
    turn.edit("tax.py", "", "SHIPPING_PRICE_PER_KILO = 2\n").stop();
    assert_eq!(shop.authors("tax.py"), "s - - -");
}

#[test]
fn a_conflict_is_resolved_without_claiming_either_side() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    shop.sh("git switch -qc theirs; echo 'def written_by_a_colleague(): pass' >> tax.py; git commit -qam Theirs");
    shop.sh("git switch -q main; echo 'def written_by_the_person(): pass' >> tax.py; git commit -qam Ours");
    shop.ask("s", "Merge it").run("git merge theirs || true").stop();
    let script = "sed -i '/^[<=>]/d' tax.py; echo 'def written_by_the_agent(): pass' >> tax.py; git commit -qam Merge";
    shop.ask("s", "Resolve it").run(script).stop();
    assert_eq!(shop.authors("tax.py"), "- - - - s");
    assert_says(&shop.sandbox.note("s"), &shop.sh("git rev-parse HEAD")[..7]);
}

#[test]
fn only_a_repository_at_the_home_folder_itself_is_not_observed() {
    let shop = Shop::new(&[]);
    shop.sh("git init -q ~; git init -q ~/home/site");
    for (id, folder, is_observed) in [("dot-files", "", false), ("site", "home/site", true)] {
        shop.sandbox.hook_and_wait(&Claude::in_folder(id, shop.sandbox.home.join(folder)).prompt(1, "Look around"));
        assert_eq!(shop.sandbox.events_of(id).iter().any(|it| it["event"] == "work_tree_observed"), is_observed);
    }
}

#[test]
fn two_sessions_in_one_tree_claim_only_what_their_edit_tools_wrote() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    let (a, b) = (shop.ask("a", "Rename the rate"), shop.ask("b", "Add shipping"));
    let a = a.run("sed -i s/RATE/STANDARD_VAT_RATE/ tax.py");
    let b = b.write("ship.py", "def shipping(weight):\n    return weight * PRICE_PER_KILO\n");
    a.stop();
    b.stop();
    assert_eq!((changed(&shop, "a"), changed(&shop, "b")), (vec![], vec!["ship.py".into()]));
    assert_says(&shop.sandbox.note("a"), "another session worked in this tree, so the author is not known: `tax.py`");
    assert_eq!((shop.authors("tax.py"), shop.authors("ship.py")), ("- -".into(), "b b".into()));

    shop.ask("a", "And again, alone").run("sed -i s/STANDARD/REDUCED/ tax.py").stop();
    assert_eq!(shop.authors("tax.py"), "- a");
}

#[test]
fn a_file_that_two_sessions_changed_is_in_both_notes() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    let (a, b) = (shop.ask("a", "Rename the rate"), shop.ask("b", "Rename the function"));
    let a = a.run("sed -i s/RATE/STANDARD_VAT_RATE/ tax.py");
    b.edit("tax.py", "def tax(amount):", "def value_added_tax(amount):").stop();
    a.stop();
    assert_eq!((changed(&shop, "b"), shop.authors("tax.py")), (vec!["tax.py".into()], "b -".into()));
    assert_says(&shop.sandbox.note("a"), "another session worked in this tree, so the author is not known: `tax.py`");
}

#[test]
fn what_git_brings_in_is_not_the_agents() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    shop.sh("git switch -qc theirs; echo 'def written_by_a_colleague(): pass' > theirs.py; git add -A; git commit -qm Theirs");
    shop.sh("git switch -q main; echo 'STASHED_BY_THE_PERSON_EARLIER = True' >> tax.py; git stash -q");
    let script =
        "echo 'def written_by_the_agent(): pass' > own.py; git add -A; git commit -qm Own; git rebase -q theirs";
    shop.ask("s", "Add it and rebase").run(script).stop();
    assert_eq!(changed(&shop, "s"), ["own.py"]);
    shop.ask("s", "Get my stash back").run("git stash pop -q").stop();
    assert_eq!(["own.py", "theirs.py", "tax.py"].map(|file| shop.authors(file)), ["s", "-", "- - -"]);
    shop.sh("git commit -qam Stash; git switch -q --detach theirs~");
    shop.ask("s", "Squash theirs").run("git switch -q theirs; git reset --soft HEAD~; git commit -qm All").stop();
    assert_eq!(shop.authors("theirs.py"), "-");
}

#[test]
fn a_commit_through_a_wrapper_is_the_sessions_and_git_says_whether_it_is_pushed() {
    let shop = Shop::new(&[("save", "git commit -qam \"$1\"\n"), ("tax.py", TAX)]);
    shop.sh("git init -q --bare ../origin; git remote add origin ../origin; git push -q origin main");
    shop.ask("s", "Rename the rate").run("sed -i s/RATE/VAT/ tax.py; sh save 'Use VAT'").stop();
    let sha = shop.sh("git rev-parse HEAD");
    assert_eq!(json!(shop.sandbox.facts("s").commits), json!([{"sha": sha.trim(), "subject": "Use VAT"}]));
    assert_says(&shop.sandbox.note("s"), "“Use VAT”; 1 commit not pushed.");
    shop.sh("git push -q origin main");
    shop.ask("s", "Thanks").stop();
    assert_says(&shop.sandbox.note("s"), "Committed and pushed ");
}

#[test]
fn the_repository_is_not_written_to_and_its_config_runs_nothing() {
    let shop =
        Shop::new(&[("tax.py", TAX), (".gitattributes", "* filter=a=b diff=d\n*.txt filter=p\n"), ("a.txt", "a\n")]);
    shop.sh("printf '#!/bin/sh\\ntouch ~/ran; cat' > ../program; chmod +x ../program");
    let keys = "core.fsmonitor core.pager diff.external diff.d.textconv diff.d.command gpg.program filter.a=b.clean \
                filter.p.process pager.blame pager.status";
    shop.sh(&format!("for key in {keys}; do git config $key ~/program; done"));
    shop.sh(
        "git config filter.p.required true; git config log.showSignature true; git config blame.ignoreRevsFile gone",
    );
    let before = testkit::files(&shop.sandbox.home.join("shop/.git"));
    shop.ask("s", "Rename the rate").run("sed -i s/amount/amuont/ tax.py; echo b > a.txt").stop();
    assert_eq!((changed(&shop, "s"), shop.authors("tax.py")), (vec!["a.txt".into(), "tax.py".into()], "s s".into()));
    assert!(shop.blame(".gitattributes")[0].commit.is_some() && shop.sessions_in("HEAD").is_empty());
    shop.engine().export_agent_trace(&shop.sandbox.home.join("shop")).unwrap();
    assert!(!shop.sandbox.home.join("ran").exists());
    assert!(testkit::files(&shop.sandbox.home.join("shop/.git")) == before);

    shop.sh("git status > /dev/null 2>&1 || true");
    assert!(shop.sandbox.home.join("ran").exists(), "the config could run nothing anyway");
}

#[test]
fn a_note_says_what_git_could_not_tell() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    shop.sh("echo damaged > .git/index");
    shop.ask("s", "Rename the rate").edit("tax.py", "amount * RATE", "amount * VAT").stop();
    assert_says(
        &shop.sandbox.note("s"),
        "not committed by the agent: `tax.py`; what commands changed is not known (`git said: ",
    );

    shop.sandbox.write("plain/notes.txt", "");
    let plain = Claude::in_folder("plain", shop.sandbox.home.join("plain"));
    [plain.prompt(1, "Tidy"), plain.ran(1, "./tidy", ""), plain.stop(1, "Done.")]
        .iter()
        .for_each(|it| shop.sandbox.hook_and_wait(it));
    assert_says(&shop.sandbox.note("plain"), "What commands changed is not known (`no git repository`).");
    assert!(shop.sandbox.status().faults.is_empty());
}

#[test]
fn a_new_repository_and_one_with_a_submodule_are_observed() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    shop.sandbox.repository("lib");
    shop.sh("git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm Lib");
    shop.ask("s", "Change both").run("echo x > lib/inner.txt; echo 'OUTER_SETTING = 1' > outer.py").stop();
    assert_eq!(changed(&shop, "s"), ["outer.py"]);

    shop.sh("rm -rf .git .gitmodules *; git init -q");
    shop.ask("new", "Begin").run("echo 'print(\"hello, world\")' > main.py; git add -A; git commit -qm Begin").stop();
    assert_eq!((shop.authors("main.py"), shop.sessions_in("HEAD")), ("new".into(), vec!["new".into()]));
}

/// Whether a line's fingerprint is anywhere in the store, in either of its spellings.
fn has_fingerprint(shop: &Shop, line: &str) -> bool {
    let fingerprint = envelope::Fingerprint::of(line);
    let files =
        testkit::files(&shop.sandbox.store).into_values().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    files
        .into_iter()
        .any(|text| text.contains(&fingerprint.to_string()) || text.contains(&u32::from(fingerprint).to_string()))
}

#[test]
fn no_contents_are_stored_and_no_fingerprint_of_a_secret_or_a_denied_file() {
    let shop = Shop::new(&[("secret/.hooktrail.toml", "capture_events = false\n")]);
    let secret = ["password = \"hun", "ter2-Xk9\""].concat();
    shop.sandbox.write("script", format!("echo 'quokka = 1' > a.py; echo '{secret}' >> a.py; echo 'WOMBAT=1' > .env"));
    shop.sandbox.append("script", "; echo 'numbat = 1' > secret/bilby.txt; ln -s .env link.txt");
    let turn = shop.ask("s", "Set it up").run("sh ../script");
    turn.write("b.py", &format!("dingo = 1\n{secret}\n")).write(".env.local", "EMU=1\n").stop();

    assert_eq!(changed(&shop, "s"), [".env", ".env.local", "a.py", "b.py", "link.txt"]);
    ["quokka", "dingo", "bilby"].into_iter().for_each(|word| shop.sandbox.assert_kept_out(word));
    let lines = ["quokka = 1", "dingo = 1", &secret, "WOMBAT=1", "EMU=1", "numbat = 1"];
    assert_eq!(lines.map(|line| has_fingerprint(&shop, line)), [true, true, false, false, false, false]);

    shop.sandbox.forget("s");
    assert_eq!(lines.map(|line| has_fingerprint(&shop, line)), [false; 6]);
}

#[test]
fn a_scrubbed_value_takes_the_fingerprints_of_its_sessions_for_good() {
    const LINE: &str = "door_code_of_the_office = quokka";
    for is_pruned in [false, true] {
        let shop = Shop::new(&[]);
        shop.ask("other", "Add tax").write("tax.py", TAX).stop();
        shop.ask("live", "The code is quokka").run(&format!("echo '{LINE}' > a.py")).write("b.py", LINE).stop();
        let session = Claude::in_folder("read", shop.sandbox.home.join("shop"));
        let input = json!({"file_path": format!("{}/c.py", session.cwd), "content": LINE});
        let call = json!([{"type": "tool_use", "id": "t", "name": "Write", "input": input}]);
        let result = json!([{"type": "tool_result", "tool_use_id": "t", "content": "ok"}]);
        let transcript = session.turn(1, "The code is quokka", "On it.")
            + &session.record("2026-03-02T09:02:00Z", 1, "assistant", call)
            + &session.record("2026-03-02T09:02:01Z", 1, "user", result);
        shop.sandbox.import(&[shop.sandbox.write("read.jsonl", &transcript)]);
        shop.write("c.py", LINE);
        if is_pruned {
            assert_eq!(shop.sandbox.prune(0), 3);
        }
        let authors = || ["a.py", "b.py", "c.py", "tax.py"].map(|file| shop.authors(file)).join(" ");
        assert_eq!((&*authors(), has_fingerprint(&shop, LINE)), ("live live read other other", true));

        assert_eq!(shop.sandbox.scrub("quokka").sessions, 2);
        shop.sandbox.import(&[shop.sandbox.write("copy.jsonl", &transcript)]);
        assert_eq!((&*authors(), has_fingerprint(&shop, LINE)), ("- - - other other", false));
    }
}

#[test]
fn the_pointer_level_lists_files_and_takes_no_fingerprints() {
    let shop = Shop::new(&[]);
    shop.sandbox.configure("capture_events = true\nlevel = \"pointer\"\n");
    shop.ask("s", "Begin")
        .run("echo 'quokka = 1' > a.py; git add -A; git commit -qm Wombat")
        .write("b.py", "dingo = 1\n")
        .stop();
    assert_eq!(changed(&shop, "s"), ["a.py", "b.py"]);
    assert!(!has_fingerprint(&shop, "quokka = 1") && !has_fingerprint(&shop, "dingo = 1"));
    shop.sandbox.assert_kept_out("Wombat");
}

#[test]
fn what_changed_during_a_pause_stays_out() {
    let shop = Shop::new(&[]);
    shop.ask("s", "Begin").stop();
    shop.engine().pause().unwrap();
    shop.ask("s", "In private").run("echo x > quokka.txt; git add -A; git commit -qm Wombat").stop();
    shop.engine().unpause().unwrap();
    shop.ask("s", "Go on").stop();
    ["quokka", "Wombat"].into_iter().for_each(|word| shop.sandbox.assert_kept_out(word));
}

#[test]
fn what_changed_during_a_pause_stays_out_though_the_clock_was_set_back() {
    let shop = Shop::new(&[]);
    shop.ask("s", "Begin").stop();
    shop.engine().pause().unwrap();
    shop.sh(shop.sandbox.note_input("echo x > quokka.txt; git add -A; git commit -qm Wombat"));
    shop.sandbox.engine_at("2001-01-01T00:00:00Z").unpause().unwrap();
    // As if the clock had then run up to just before the pause again.
    let pauses = shop.sandbox.file("pauses.jsonl");
    let text = std::fs::read_to_string(&pauses).unwrap();
    std::fs::write(pauses, text.replacen(r#""ts":"20"#, r#""ts":"21"#, 1)).unwrap();
    shop.ask("s", "Go on").stop();
    ["quokka", "Wombat"].into_iter().for_each(|word| shop.sandbox.assert_kept_out(word));
}
