//! Command lines as agents write them.

use proptest::prelude::*;
use shell::{Joint, parse};

fn words(line: &str) -> Vec<Vec<String>> {
    parse(line).into_iter().map(|command| command.words).collect()
}

#[test]
fn quoted_assignments_are_not_the_program() {
    let [command] = &parse(r#"PW="a b c" run --fast"#)[..] else { panic!("one command") };
    assert_eq!(command.assignments, ["PW=a b c"]);
    assert_eq!(command.words, ["run", "--fast"]);
}

#[test]
fn redirects_are_not_arguments() {
    let [command] = &parse("sort <in.txt >>out.txt 2>&1 # then | nothing")[..] else { panic!("one command") };
    assert_eq!(command.words, ["sort"]);
    assert_eq!(command.redirects, ["in.txt", "out.txt"]);
}

#[test]
fn a_here_document_holds_no_commands() {
    let commands = parse("cat > run.sh <<'EOF' && ls\npytest -q\nEOF\ngit status");
    assert_eq!(commands.iter().map(shell::Command::program).collect::<Vec<_>>(), ["cat", "ls", "git"]);
    assert_eq!(commands[0].here_document.as_deref(), Some("pytest -q\n"));
}

#[test]
fn scripts_groups_and_substitutions_are_opened() {
    assert_eq!(words("bash -lc 'cd a; make test'"), [vec!["cd", "a"], vec!["make", "test"]]);
    assert_eq!(words("export $(cat .env)"), [vec!["export"], vec!["cat", ".env"]]);
    assert_eq!(parse("(cd a && pytest) | tail")[1].then, Joint::Pipe);
}

#[test]
fn quotes_inside_a_quoted_substitution_do_not_end_it() {
    let message = "$(cat <<'EOF'\nSay \"hi\" (twice)\nEOF\n)";
    assert_eq!(
        words(&format!("git commit -m \"{message}\" && ls")),
        [vec!["git", "commit", "-m", message], vec!["ls"]]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_single_quoted_argument_is_one_word(text in "[^']*") {
        prop_assert_eq!(words(&format!("echo '{text}'")), [vec!["echo".to_owned(), text]]);
    }
}

#[test]
fn a_span_is_the_command_as_written() {
    let line = "if é; then A='x y' pytest -k \"$K\" 2>&1 >log | tail -1; fi";
    let written = Vec::from_iter(shell::parse(line).into_iter().map(|command| &line[command.span]));
    assert_eq!(written, ["é", "A='x y' pytest -k \"$K\"", "tail -1"]);
}
