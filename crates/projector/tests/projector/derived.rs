//! Test runs, commits, changed files, corrections and titles.

use envelope::Outcome::{self, Denied, Failed, Interrupted, Succeeded, Unknown};
use envelope::{Event, SessionTitle};
use projector::correction_keyword;

use crate::support::*;

fn test_run(line: &str, outcome: Outcome, output: &str) -> Option<Outcome> {
    session(transcript([ran("a", line, outcome, output)])).test_runs().next().map(|run| run.outcome)
}

#[test]
fn runners_are_known_behind_their_wrappers() {
    let lines = "pytest -q
        cd api && CI=1 uv run --with pytest-cov python -m pytest
        timeout -s KILL 60 env A=1 .venv/bin/python3.12 -W error -m unittest discover
        poetry run python manage.py test
        npx --yes vitest@3 run
        npm --prefix web run test:unit
        pnpm --filter web exec jest
        yarn workspace web test
        node --test
        cargo +nightly test -p shop
        cargo nextest run
        go test ./...
        ./gradlew clean :app:test
        mvn -q verify
        make -C lib check
        bundle exec rspec
        php vendor/bin/phpunit
        docker compose exec -T web pytest
        corepack pnpm test
        rtk test bun run test
        node --run test:unit
        python3 -m unittest -v tests.test_sum
        python3 -munittest
        bash -lc 'dotnet test'";
    for line in lines.lines() {
        assert_eq!(test_run(line, Succeeded, ""), Some(Succeeded), "{line}");
    }
}

#[test]
fn naming_a_runner_runs_no_tests() {
    let lines = "echo pytest
        pytest --help
        pytest --collect-only
        cargo test --no-run
        cargo check
        pip install pytest
        npm install jest
        python -c 'import pytest'
        git commit -m 'cargo test'
        make -C test
        ./gradlew build -x test
        cat tests/test_a.py
        test -f x";
    for line in lines.lines() {
        assert_eq!(test_run(line, Succeeded, ""), None, "{line}");
    }
}

#[test]
fn the_exit_code_counts_only_when_it_is_the_runners() {
    for (line, outcome, output, expected) in [
        ("cd a && pytest", Failed, "", Some(Failed)),
        ("cd a && pytest", Failed, "bash: line 1: cd: a: No such file or directory", None),
        ("pytest | tail", Succeeded, "", Some(Unknown)),
        ("set -o pipefail; pytest | tail", Succeeded, "", Some(Succeeded)),
        ("pytest; echo done", Succeeded, "", Some(Unknown)),
        ("pytest || true", Succeeded, "", Some(Unknown)),
        ("pytest &", Succeeded, "", Some(Unknown)),
        ("pytest && git log | head", Succeeded, "", Some(Succeeded)),
        ("pytest && git commit", Failed, "", Some(Unknown)),
        ("pytest && git commit", Failed, "3 passed in 0.1s\nnothing to commit", Some(Succeeded)),
        ("ruff check && pytest", Failed, "Found 2 errors.", None),
        ("cargo test", Interrupted, "test result: ok. 3 passed; 0 failed", Some(Interrupted)),
        ("pytest", Denied, "", None),
    ] {
        assert_eq!(test_run(line, outcome, output), expected, "{line}: {output}");
    }
}

#[test]
fn the_runners_summary_wins() {
    for (passing, failing) in [
        ("=== 3 passed, 1 warning in 0.12s ===", "=== 1 failed, 2 passed in 0.12s ==="),
        ("\u{1b}[32m3 passed\u{1b}[0m in 0.1s", "1 error in 0.31s"),
        ("Ran 3 tests in 0.001s\n\nOK", "Ran 3 tests in 0.001s\n\nFAILED (errors=1)"),
        (
            "test result: ok. 3 passed; 0 failed; 0 ignored",
            "test result: ok. 1 passed; 0 failed\nerror: could not compile `a`",
        ),
        ("ok  \texample.com/a\t0.01s", "ok  \texample.com/a\t0.01s\nFAIL\texample.com/b\t0.01s"),
        ("Tests:       3 passed, 3 total", "Tests:       1 failed, 2 passed, 3 total"),
        (" Tests  3 passed (3)", " Tests  1 failed | 2 passed (3)"),
        ("  3 passing (9ms)", "  2 passing (9ms)\n  1 failing"),
        ("# pass 3\n# fail 0", "ℹ pass 2\nℹ fail 1"),
        ("3 examples, 0 failures", "3 examples, 1 failure"),
        ("[INFO] Tests run: 3, Failures: 0, Errors: 0", "[ERROR] Tests run: 3, Failures: 0, Errors: 1"),
        ("100% tests passed, 0 tests failed out of 3", "67% tests passed, 1 tests failed out of 3"),
        ("OK (3 tests, 3 assertions)", "Tests: 3, Assertions: 3, Failures: 1."),
        (
            "Passed!  - Failed: 0, Passed: 3, Skipped: 0, Total: 3, Duration: 1 ms - A.dll",
            "Failed!  - Failed: 1, Passed: 2, Skipped: 0, Total: 3, Duration: 1 ms - A.dll",
        ),
    ] {
        assert_eq!(test_run("make test | tail", Unknown, passing), Some(Succeeded), "{passing}");
        assert_eq!(test_run("make test | tail", Succeeded, failing), Some(Failed), "{failing}");
    }
}

#[test]
fn commits() {
    for (line, outcome, output, expected) in [
        ("git commit -m x", Succeeded, "[main (root-commit) 1a2b3c4] Start\n 1 file changed", "1a2b3c4 Start"),
        ("git -C a commit -am x && git push", Failed, "[detached HEAD 1a2b3c4] Fix [it] up", "1a2b3c4 Fix [it] up"),
        ("git add . && git commit -qm 'Fix it' && git log | head -1", Succeeded, "", "- Fix it"),
        ("git commit -q -m \"$(cat <<'EOF'\nFix \"it\"\n\nWhy.\nEOF\n)\"", Succeeded, "", "- Fix \"it\""),
        ("git commit -q -F - <<EOF\nFix it\nEOF", Succeeded, "", "- Fix it"),
        ("git commit -qm Fix; git log --oneline", Succeeded, "1a2b3c4 Fix", "- Fix"),
        ("git commit -qm Fix || true", Succeeded, "nothing to commit", ""),
        ("git commit -qm Fix", Unknown, "", ""),
        ("git commit --dry-run -m Fix", Succeeded, "", ""),
        ("cat log.txt", Succeeded, "[main 1a2b3c4] Old", ""),
    ] {
        let session = session(transcript([ran("a", line, outcome, output)]));
        let told =
            session.commits().map(|commit| format!("{} {}", commit.sha.as_deref().unwrap_or("-"), commit.subject));
        assert_eq!(told.collect::<String>(), expected, "{line}");
    }
}

#[test]
fn changed_files_are_relative_to_the_work_tree() {
    let unix = session(transcript([
        edited("a", "/work/shop/src/../a.py", Succeeded),
        edited("b", "../a.py", Succeeded).with_cwd("/work/shop/src"),
        edited("c", "/work/shopping/b.py", Succeeded),
        edited("d", "failed.py", Failed),
        edited("e", "unknown.py", Unknown),
    ]));
    assert_eq!(unix.files_changed(), ["/work/shopping/b.py", "a.py"]);
    let windows = [edited("a", r"c:\Shop\src\a.py", Succeeded), edited("b", r".\b.py", Succeeded)];
    assert_eq!(
        session(transcript(windows.map(|edit| edit.with_cwd(r"C:\shop")))).files_changed(),
        ["b.py", "src/a.py"]
    );
}

#[test]
fn corrections() {
    for text in
        ["no, use Decimal", "also, never commit without asking", "That’s wrong.", "아니, Decimal을 써", "float 쓰지 마"]
    {
        assert!(correction_keyword(text).is_some(), "{text}");
    }
    for text in [
        "no problem",
        "No",
        "No, thanks",
        "Never mind. Go on.",
        "I don't know why",
        "now fix it",
        "아니면 이건 어때?",
        "",
    ] {
        assert_eq!(correction_keyword(text), None, "{text}");
    }
}

#[test]
fn titles() {
    for (texts, expected) in [
        (&["hi", "/init", "yes", "Fix the totals in a.py. Then commit."][..], "Fix the totals in a.py"),
        (&["```\nTraceback\n```\nWhy does this crash?"], "Why does this crash?"),
        (&["Hello there! Deploy with [REDACTED:token]"], "Deploy with"),
        (&["/review"], "/review"),
        (&["<context>\nYou are in an editor.\n</context>\nRound refunds once"], "Round refunds once"),
        (&["Rebase the refund work\nThen audit it"], "Rebase the refund work; Then audit it"),
        (&["/polish make the basket fit a phone"], "make the basket fit a phone"),
        (&["/verify plans/refunds.md", "Fix the lint"], "/verify plans/refunds.md"),
        (&["The export drops rows when\nthe list is empty. Why?"], "The export drops rows when the list is empty"),
        (&["Can you take a look at this?\n\nRefunds round twice."], "Refunds round twice"),
        (&["commit and push", "2", "Tidy [sum.py](src/sum.py) a little"], "Tidy sum.py a little"),
        (&["", ""], "2 requests in shop"),
    ] {
        assert_eq!(session(transcript(texts.iter().map(|text| prompt(text)))).title, expected);
    }
    let named = |title| event(Event::SessionTitled(SessionTitle::new(title)));
    assert_eq!(session(transcript([named("First"), prompt("Fix it"), named("Last")])).title, "Last");
}
