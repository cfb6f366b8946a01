//! Help, completions, manual pages, colour and closed pipes.

use crate::sandbox::{Claude, Sandbox, files, succeed};

fn with_a_session() -> Sandbox {
    let sandbox = Sandbox::new();
    let transcript = sandbox.write("t.jsonl", Claude::new("s").turn(1, "Fix the rounding", "Done."));
    sandbox.run(&["import", transcript.as_str()]);
    sandbox
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = with_a_session();
    let commands = "--help, completions zsh, man, schema, status, sessions, show, events --json, config get, \
                    project list, stats, search --all rounding, brief --all, install --harness codex --dry-run";
    for command in commands.split(", ") {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(&Vec::from_iter(command.split(' '))).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{command}");
    }
}

#[test]
fn no_color_wins_even_where_colour_is_forced() {
    let sandbox = with_a_session();
    for args in [&["--help"][..], &["search", "--all", "rounding"]] {
        let is_styled = |no_color: &str| {
            succeed(sandbox.command(args).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color), b"").contains('\u{1b}')
        };
        assert!(is_styled("") && !is_styled("1") && !sandbox.run(args).contains('\u{1b}'), "{args:?}");
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_a_command() {
    let sandbox = Sandbox::bare();
    let script = sandbox.run(&["completions", "bash"])
        + "COMP_WORDS=(hooktrail project me); COMP_CWORD=2; _hooktrail hooktrail me project; echo ${COMPREPLY[@]}";
    assert_eq!(succeed(&mut sandbox.program("bash"), script.as_bytes()), "merge\n");
}

#[test]
fn every_command_has_a_manual_page() {
    let sandbox = Sandbox::bare();
    sandbox.run(&["man", "man1"]);
    let pages = files(&sandbox.home.join("man1"));
    assert!(String::from_utf8_lossy(&pages["hooktrail-install.1"]).contains(r"\-\-dry\-run"));
    assert!(pages.contains_key("hooktrail-project-merge.1") && sandbox.run(&["man"]).contains(".TH hooktrail 1"));
}

#[test]
fn every_command_is_in_a_group_and_the_everyday_ones_come_first() {
    let help = Sandbox::bare().run(&["--help"]);
    assert!(!help.contains("\nOther:"), "add the command to a group in commands/help.rs:\n{help}");
    let first = help.split("\n\n").nth(2).unwrap();
    let names = Vec::from_iter(first.lines().filter_map(|line| line.split_whitespace().next()));
    assert_eq!(names, ["Every", "search", "show", "brief", "review", "remember", "status"], "{help}");
}
