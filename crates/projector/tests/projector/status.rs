//! "Where it stands" says only what the evidence shows.

use envelope::Outcome::{self, Failed, Succeeded, Unknown};
use envelope::{Draft, Event};
use insta::assert_snapshot;

use crate::support::*;

fn after_an_edit(line: &str, outcome: Outcome, output: &str) -> String {
    status_line([edited("e", "sum.py", Succeeded), ran("a", line, outcome, output)])
}

fn exited(code: i64, line: &str, output: &str) -> Draft {
    let mut draft = ran("a", line, Failed, output);
    if let Event::ToolFinished(call) = &mut draft.event {
        call.exit_code = Some(code);
    }
    draft
}

#[test]
fn a_commit_through_any_wrapper_counts() {
    for line in ["rtk git commit -m Round", "quiet-run -- git commit -m Round", "sudo -u ci git commit -qm Round"] {
        assert_eq!(after_an_edit(line, Succeeded, "ok"), "Committed “Round”.", "{line}");
    }
}

#[test]
fn nothing_is_called_uncommitted_after_what_may_have_committed_it() {
    for (line, outcome, output) in [
        ("git commit -m Round", Unknown, ""),
        ("git commit -m Round &", Succeeded, ""),
        ("git commit -qm Round && git push", Failed, "connection reset"),
        ("./scripts/commit-all.sh", Succeeded, ""),
        ("jj commit -m Round", Succeeded, ""),
        ("git stash", Succeeded, ""),
        ("git commit -m Round", Failed, "nothing to commit, working tree clean"),
        ("git status", Succeeded, "nothing to commit, working tree clean"),
    ] {
        assert_eq!(after_an_edit(line, outcome, output), "Changed sum.py.", "{line}");
    }
}

#[test]
fn what_made_no_commit_here_leaves_the_change_uncommitted() {
    for (line, outcome, output) in [
        ("git commit -m Round", Failed, "lint found 2 problems"),
        ("rtk git commit -m Round", Succeeded, "FAILED: git commit"),
        ("echo git commit -m Round", Succeeded, ""),
        ("cd /tmp/trial && git commit -m Seed", Succeeded, "[main 1a2b3c4] Seed"),
        ("cd $(mktemp -d) && git init && git commit -m Seed", Succeeded, "[main 1a2b3c4] Seed"),
    ] {
        let expected = "1 file changed and not committed by the agent: sum.py.";
        assert_eq!(after_an_edit(line, outcome, output), expected, "{line}");
    }
}

#[test]
fn a_file_outside_any_repository_is_not_uncommitted() {
    assert_eq!(status_line([edited("a", "/home/dev/notes.md", Succeeded)]), "Changed 1 file outside the project.");
    assert_eq!(status_line([edited("a", "~/notes.md", Succeeded)]), "Changed ~/notes.md.");
    assert_eq!(status_line([edited("a", "list.md", Succeeded).with_project_folder("/work/shop")]), "Changed list.md.");
}

#[test]
fn only_a_push_that_went_through_is_told() {
    let pushed = |line, outcome, output| {
        status_line([
            ran("a", "git commit -m Round", Succeeded, "[main 1a2b3c4] Round"),
            ran("b", line, outcome, output),
        ])
        .contains("pushed")
    };
    assert!(pushed("git push 2>&1 | tail", Succeeded, "To host:shop\n   1a2b3c4..5d6e7f8  main -> main"));
    assert!(pushed("git push -q", Succeeded, ""));
    assert!(!pushed("git push -q origin docs", Succeeded, ""));
    assert!(!pushed("git push --tags", Succeeded, ""));
    assert!(!pushed("git push | tail", Succeeded, " ! [rejected]  main -> main (fetch first)"));
    assert!(!pushed("git pull; git push | tail", Succeeded, "   1a2b3c4..5d6e7f8  main -> origin/main"));
    assert!(!pushed("git push origin --delete old", Succeeded, ""));
}

#[test]
fn tests_do_not_fail_when_the_runner_never_started() {
    for (code, line, output) in [
        (127, "pnpm test", "zsh: pnpm: not here"),
        (1, "python3 -m pytest", "/usr/bin/python3: No module named pytest"),
        (1, "npm test", "npm error Missing script: \"test\""),
        (2, "rtk bun test", "error: unrecognized subcommand 'bun'"),
        (1, "npm run lint && npm test", "3 problems"),
    ] {
        assert_eq!(
            status_line([exited(code, line, output)]),
            "No edits, test runs or commits were recorded.",
            "{line}"
        );
    }
    assert_snapshot!(status_line([exited(1, "vitest run", "Error: listen EPERM")]), @"The last test command ended in an error, with no result (vitest run: Error: listen EPERM).");
}

#[test]
fn a_later_pass_inside_a_script_or_a_git_hook_counts() {
    let failed = || ran("a", "npm test", Failed, "Tests: 1 failed, 2 passed, 3 total");
    let then = |line| status_line([failed(), ran("b", line, Succeeded, "Tests: 3 passed, 3 total")]);
    assert_snapshot!(then("npm run validate"), @"Tests pass (npm run validate: Tests: 3 passed, 3 total).");
    assert_snapshot!(then("vault-run --env dev -- npm test"), @"Tests pass (vault-run --env dev -- npm test: Tests: 3 passed, 3 total).");
    assert_snapshot!(then("git commit -m Round"), @"Tests pass (in a hook of git commit: Tests: 3 passed, 3 total); committed “Round”.");
    let unseen = status_line([failed(), ran("b", "npm run validate", Succeeded, "All done.")]);
    assert_eq!(unseen, "The last test run's result is unknown (npm run validate).");
    assert!(then("cat old.log").starts_with("Tests fail"));
}

#[test]
fn a_narrow_pass_does_not_hide_a_wider_failure() {
    let after = |failed, passed| status_line([ran("a", failed, Failed, ""), ran("b", passed, Succeeded, "")]);
    assert_snapshot!(after("pytest", "pytest tests/test_sum.py -k total"), @"Some tests passed (pytest tests/test_sum.py -k total); another test command failed earlier and was not run again (pytest).");
    assert!(!after("npm run test:e2e", "npx jest tests/e2e/").contains("failed"));
    for (failed, passed) in [("go test ./sum", "go test ./sum -run Total"), ("npm run test:e2e", "npm test")] {
        assert!(after(failed, passed).contains("failed earlier"), "{failed}");
    }
    for (failed, passed) in
        [("pytest -k total", "pytest -q"), ("pnpm test", "corepack pnpm test"), ("make test-e2e", "make test-all")]
    {
        assert!(after(failed, passed).starts_with("Tests pass"), "{failed}");
    }
}

#[test]
fn one_suites_count_is_not_the_total() {
    let summary =
        |line, output| session(transcript([ran("a", line, Succeeded, output)])).turns[0].test_runs[0].summary.clone();
    let two =
        "api test: Tests: 12 passed, 12 total\nweb test:  Test Files  2 passed (2)\nweb test:  Tests  3 passed (3)";
    assert_eq!(summary("pnpm -r test", two).unwrap(), "15 passed in 2 suites");
    assert_eq!(summary("pnpm -r test | tail -3", two), None);
    assert_eq!(summary("cargo test | tail -2", "test result: ok. 4 passed; 0 failed"), None);
    assert_eq!(summary("go test ./...", "ok  \tshop/a\t1s\nok  \tshop/b\t1s").unwrap(), "2 suites passed");
    assert_eq!(summary("pytest | tail -1", "7 passed in 0.1s").unwrap(), "7 passed in 0.1s");
}

#[test]
fn a_shown_command_can_be_pasted() {
    let shown = |draft| session(transcript([prompt("Go"), draft])).turns[0].test_runs[0].runner.clone();
    for (line, expected) in [
        ("cd api && TZ=UTC pytest -k 'a or b' 2>&1 | tail", "cd api && TZ=UTC pytest -k 'a or b'"),
        ("cd '/work/shop/my api'; ls; export DB=\"$PWD/x\"; pytest", "cd 'my api' && export DB=\"$PWD/x\" && pytest"),
        ("cd /work/shop && pytest", "pytest"),
        ("(cd api && make); pytest", "(cd api && make); pytest"),
        (". env/bin/activate && cd web && pytest", ". env/bin/activate && cd web && pytest"),
        ("cd $API && pytest", "cd $API && pytest"),
        ("PORT=$(free-port) pytest", "PORT=$(free-port) pytest"),
        ("pytest $(ls tests)", "pytest $(ls tests)"),
        ("bash -lc 'cd api && pytest'", "bash -lc 'cd api && pytest'"),
    ] {
        assert_eq!(shown(ran("a", line, Succeeded, "")), expected);
    }
    assert_eq!(shown(ran("a", "pytest", Succeeded, "").with_cwd("/work/shop/api")), "cd api && pytest");
}

#[test]
fn a_search_with_no_match_is_no_failure() {
    let outcome = |code, line, output| session(transcript([exited(code, line, output)])).turns[0].calls[0].outcome;
    for line in ["rg -n total src", "cd api && git grep total", "git log | grep -i total"] {
        assert_eq!(outcome(1, line, ""), Succeeded, "{line}");
    }
    assert_eq!(outcome(2, "rg '(' src", "regex parse error"), Failed);
    assert_eq!(outcome(1, "cd api && grep -r total .", "cd: api: no such folder"), Failed);
}

#[test]
fn every_way_to_pick_tests_makes_a_run_narrow() {
    let long = format!("env PATH={} vitest run test/sum.test.ts", "/opt/tools:".repeat(30));
    for line in [
        "cargo test test_total",
        "cargo test --lib",
        "pytest --lf",
        "pytest -ktotal",
        "pytest --ignore=tests/test_sum.py",
        "go test .",
        "make test TESTS=tests/sum",
        &long,
    ] {
        assert!(status_line([ran("a", line, Succeeded, "")]).starts_with("Some tests passed"), "{line}");
    }
    assert!(status_line([ran("a", "python3 -m unittest", Succeeded, "Ran 0 tests in 0.0s\n\nOK")]).contains("unknown"));
}

#[test]
fn one_languages_tests_do_not_stand_for_anothers() {
    assert!(
        status_line([ran("a", "pytest", Failed, ""), ran("b", "npm test", Succeeded, "")]).contains("failed earlier")
    );
}

#[test]
fn a_printed_hash_shows_a_commit_by_an_alias_and_puts_one_by_a_script_in_doubt() {
    assert_eq!(after_an_edit("git ci -am Round", Succeeded, "[main 1a2b3c4] Round"), "Committed 1a2b3c4 “Round”.");
    assert_eq!(after_an_edit("./ship.sh", Succeeded, "[main 1a2b3c4] Round"), "Changed sum.py.");
}

#[test]
fn a_commit_elsewhere_or_one_that_was_reset_is_not_where_the_work_stands() {
    let printed = "[main 1a2b3c4] Round";
    assert!(after_an_edit("cd ../docs && git commit -am Round", Succeeded, printed).contains("not committed"));
    let [commit, reset] =
        [ran("a", "git commit -am Round", Succeeded, printed), ran("b", "git reset --soft HEAD~1", Succeeded, "")];
    assert_eq!(status_line([edited("e", "sum.py", Succeeded), commit, reset]), "Changed sum.py.");
}

#[test]
fn a_command_that_is_not_known_puts_the_state_in_doubt() {
    let unknown = event(Event::ToolFinished(envelope::ToolUse::new(envelope::Action::Command)));
    let said = status_line([edited("e", "sum.py", Succeeded), ran("a", "pytest", Failed, ""), unknown]);
    assert_eq!(said, "The last test run's result is unknown; changed sum.py.");
}
