//! `search`.

use crate::sandbox::{Claude, Sandbox};

fn import(sandbox: &Sandbox, id: &str, transcript: &str) {
    sandbox.run(&["import", sandbox.write(&format!("transcripts/{id}.jsonl"), transcript).as_str()]);
}

fn found(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let hits = sandbox.rows(&[&["search", "--all"], args].concat());
    hits.iter().map(|hit| hit["session"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_person_sees_where_to_read_on_or_how_to_widen() {
    let sandbox = Sandbox::new();
    let (session, filler) = (Claude::new("abc"), "Some words come before it. ".repeat(12));
    let answer = format!("{filler}The totals were rounded\n\x1b[2Jtwice. {filler}");
    import(
        &sandbox,
        "abc",
        &(session.turn(1, "Fix the invoice", "Which?") + &session.turn(2, "The last one", &answer)),
    );

    let screens = [&["rounding", "total"][..], &["zebra", "--branch=main"], &["*"], &["x", "--since", "soon"]]
        .map(|query| sandbox.screen(&[&["search", "--project", "shop"], query].concat()));
    insta::assert_snapshot!(screens.concat());
    let hit = sandbox.rows(&["search", "rounding", "--all"]).remove(0);
    let [start, end] = ["start", "end"].map(|edge| hit["highlights"][0][edge].as_u64().unwrap() as usize);
    assert_eq!(&hit["snippet"].as_str().unwrap()[start..end], "rounded");
}

#[test]
fn any_argument_that_is_no_option_is_part_of_the_query() {
    let sandbox = Sandbox::new();
    import(&sandbox, "s", &Claude::new("s").turn(1, "Never run rm -rf, nor push with --force", "Done."));
    for query in [&["rm", "-rf"][..], &["-rf"], &["--force"]] {
        assert_eq!(found(&sandbox, query), ["s"], "{query:?}");
    }
    for query in ["\"", "*", "-", "#all", &"long ".repeat(5000)] {
        assert_eq!(found(&sandbox, &[query]), [""; 0]);
    }
    assert_eq!(found(&sandbox, &[""]), ["s"]);
}

#[test]
fn each_filter_reaches_the_search() {
    let (sandbox, work) = (Sandbox::new(), Claude::new("work"));
    import(&sandbox, "may", &Claude::new("may").turn_at("2025-05-10T09", 1, "Deploy the shop", "Done."));
    for event in
        [work.prompt(1, "Deploy it"), work.edited(1, "src/feed.py"), work.ran(2, "pytest | tail", "1 failed in 0.1s")]
    {
        sandbox.hook(&event);
    }
    assert_eq!(found(&sandbox, &["--harness", "claude-code"]), ["work", "may"]);
    assert_eq!(found(&sandbox, &["deploy", "--until", "2025"]), ["may"]);
    for filter in ["--since=June 2025", "--file=feed.py", "--outcome=failed"] {
        assert_eq!(found(&sandbox, &["deploy", filter]), ["work"], "{filter}");
    }
    for filter in ["--outcome=passed", "--harness=codex", "--branch=next", "--only=memories"] {
        assert_eq!(found(&sandbox, &["deploy", filter]), [""; 0], "{filter}");
    }
    let day = sandbox.rows(&["search", "shop", "--all", "--only", "days", "--until", "2025"]).remove(0);
    assert_eq!(day["note"], sandbox.store.join("vault/daily/2025-05-10.md").as_str());
}
