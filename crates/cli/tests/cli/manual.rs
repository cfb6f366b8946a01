//! The manual says only what works: its commands run, its settings load, and its links lead somewhere.
#![cfg_attr(not(unix), allow(unused, reason = "its commands are for a POSIX shell"))]

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use regex::Regex;
use testkit::ModelServer;

use crate::interface::helps;
use crate::sandbox::{Sandbox, feed, files, fixture};
use crate::served::Served;

fn pages() -> Vec<(Utf8PathBuf, String)> {
    let docs = fixture("../docs").read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
    let others = ["README.md", "CHANGELOG.md", "e2e/README.md", "packages/python/README.md", "packages/npm/README.md"];
    let others = others.map(|path| fixture(&format!("../{path}")));
    let pages = docs.filter(|path| path.extension() == Some("md")).chain(others);
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let block = Regex::new(&format!(r"(?ms)^```{language}\n(.*?)^```")).unwrap();
    block.captures_iter(page).map(|found| found.get(1).unwrap().as_str()).collect()
}

/// A page's shell commands, without their comments. One goes on while a quote is open, or after a backslash.
fn commands(page: &str) -> Vec<String> {
    let typed = blocks(page, "console").into_iter().flat_map(str::lines).filter_map(|line| line.strip_prefix("$ "));
    let mut commands: Vec<String> = Vec::new();
    for line in blocks(page, "sh").into_iter().flat_map(str::lines).chain(typed) {
        let line = line.split(" # ").next().unwrap().trim_end();
        match commands.last_mut() {
            Some(last) if last.ends_with('\\') || last.matches('\'').count() % 2 == 1 => *last += &format!("\n{line}"),
            _ if line.is_empty() => {}
            _ => commands.push(line.to_owned()),
        }
    }
    commands
}

/// The reader whom the examples have in mind: at work on `shop`, with Claude Code, a model and a shared folder.
fn reader(model: &ModelServer) -> Sandbox {
    let sandbox = Sandbox::bare();
    model.serve(&sandbox, "[[sinks]]\ntype = \"folder\"\npath = \"~/Sync\"");
    fs::create_dir(sandbox.home.join("Sync")).unwrap();
    let shop = sandbox.repository("shop");
    for (path, bytes) in files(&fixture("claude-code/fix-bug/projects")) {
        let transcript = String::from_utf8(bytes).unwrap().replace("/home/dev/invoicer", shop.as_str());
        sandbox.write(&format!(".claude/projects/{path}"), transcript);
    }
    let rule = testkit::Claude::in_folder("earlier", &shop).turn_at("2025-01-06T09", 1, "Never round twice.", "Noted.");
    sandbox.write(".claude/projects/shop/earlier.jsonl", rule);
    for (name, bytes) in files(&fixture("history/droid-session")) {
        sandbox.write(&format!("backup/sessions/{name}"), bytes);
    }
    sandbox.write("shop/src/invoice.py", "pass\n".repeat(24));
    sandbox.run(&["import"]);
    for project in ["old-site", "site"] {
        sandbox.work(project, 2, &[("Fix the footer", "It is fixed.")]);
    }
    sandbox
}

#[cfg(unix)]
#[test]
fn commands_run() {
    let model = ModelServer::start();
    let path = format!("{}:/usr/bin:/bin", Utf8Path::new(env!("CARGO_BIN_EXE_hooktrail")).parent().unwrap());
    let mut others = BTreeSet::new();
    for (name, page) in pages() {
        let sandbox = std::cell::LazyCell::new(|| reader(&model));
        for command in commands(&page) {
            let program = command.trim_start_matches("env HOOKTRAIL_LOG=debug ").split([' ', '=']).next().unwrap();
            if command == "hooktrail serve" {
                Served::of(&sandbox).html("/");
            } else if program == "curl" {
                let body = command.split('\'').nth(1).unwrap();
                assert!(command.contains("/v1/events/record"), "{command}");
                assert_eq!(Served::of(&sandbox).with_token("POST /v1/events/record", body).status, 200, "{command}");
            } else if ["hooktrail", "echo", "mkdir"].contains(&program) {
                if command == "hooktrail doctor" {
                    sandbox.run(&["install"]);
                }
                let mut shell = sandbox.program("sh");
                shell.args(["-c", &command]).env("PATH", &path).current_dir(sandbox.home.join("shop"));
                let typed = if command == "hooktrail scrub --value" { "a-leaked-value\n" } else { "" };
                let output = feed(&mut shell, typed.as_bytes());
                let said = [output.stdout, output.stderr].concat();
                assert!(output.status.success(), "{name}: {command}\n{}", String::from_utf8_lossy(&said));
            } else {
                others.insert(program.to_owned());
            }
        }
    }
    // These belong to other programs, which `cargo test` cannot count on.
    let known =
        "HOOKTRAIL_BIN apt cargo claude codex env export gemini nats nats-server npm packages/pack.sh scratch uvx while"
            .split(' ');
    assert_eq!(Vec::from_iter(others), Vec::from_iter(known), "run the new command in this test, or list its program");
}

#[test]
fn commands_and_options_named_in_passing_exist() {
    let (helps, mut unknown) = (helps(), Vec::new());
    let mention = Regex::new(r"`hooktrail ([a-z][^`]*)`").unwrap();
    for (path, page) in pages() {
        for found in mention.captures_iter(&page) {
            let words: Vec<_> = found[1].split_whitespace().map(|word| word.trim_matches(['[', ']'])).collect();
            let help = [2, 1].into_iter().find_map(|count| helps.get(&words.get(..count)?.join(" ")));
            let mut options = words.iter().filter(|word| word.starts_with("--"));
            if !help.is_some_and(|help| options.all(|option| help.contains(option.split('=').next().unwrap()))) {
                unknown.push(format!("{}: {}", path.file_name().unwrap(), &found[0]));
            }
        }
    }
    assert_eq!(unknown, [""; 0]);
}

#[test]
fn settings_load() {
    let sandbox = Sandbox::bare();
    for (path, page) in pages() {
        for settings in blocks(&page, "toml").into_iter().filter(|block| !block.starts_with("[dependencies]")) {
            sandbox.configure(settings);
            let screen = sandbox.screen(&["config", "get"]);
            assert!(screen.starts_with("exit 0") && !screen.contains("warning:"), "{path}: {screen}");
        }
    }
}

#[test]
fn links_lead_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let kept = heading.trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for (path, page) in pages() {
        for found in link.captures_iter(&page) {
            let target = if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            let has_heading = found.get(2).is_none_or(|wanted| {
                let text = fs::read_to_string(&target).unwrap_or_default();
                text.lines()
                    .any(|line| line.starts_with('#') && anchor(line.trim_start_matches('#')) == wanted.as_str())
            });
            if !target.exists() || !has_heading {
                broken.push(format!("{}: {}", path.file_name().unwrap(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(fixture("../README.md")).unwrap();
    let docs = pages().into_iter().filter(|(path, _)| path.parent().is_some_and(|folder| folder.ends_with("docs")));
    let names = docs.map(|(path, _)| path.file_name().unwrap().to_owned());
    let unlisted: Vec<_> = names.filter(|name| !readme.contains(&format!("(docs/{name})"))).collect();
    assert_eq!(unlisted, [""; 0]);
}

#[test]
fn the_readmes_note_is_what_the_demo_prints() {
    let readme = fs::read_to_string(fixture("../README.md")).unwrap();
    let screen = Sandbox::bare().screen(&["demo"]);
    assert!(screen.contains(blocks(&readme, "markdown")[0]), "{screen}");
}
