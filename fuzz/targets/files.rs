//! The small files that hooktrail reads. The input's first byte says which.
#![no_main]

use std::fs;

use capture::internal::place_of;
use capture::{Capture, Gate, Home};
use envelope::Envelope;
use hooktrail_fuzz::{Scratch, assert_round_trip};
use inbox::LogId;
use inbox::lines::Lines;
use vault::{References, Vault};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    match data {
        [b'l', rest @ ..] => log(rest),
        [b'i', rest @ ..] => log_id(&String::from_utf8_lossy(rest)),
        [b'n', rest @ ..] => note(rest),
        [b'm', rest @ ..] => memory(rest),
        [b'g', rest @ ..] => git(&String::from_utf8_lossy(rest)),
        [b'c', rest @ ..] => config(rest),
        _ => {}
    }
});

fn log(bytes: &[u8]) {
    let (mut lines, mut read) = (Lines::new(bytes), 0);
    while let Some(line) = lines.next_line().unwrap() {
        read += line.len;
        if let Ok(envelope) = serde_json::from_slice::<Envelope>(line.text.unwrap()) {
            assert_round_trip(&envelope);
        }
    }
    assert_eq!(read, bytes.len() as u64);
}

fn log_id(text: &str) {
    let (source, session) = text.split_once('+').unwrap_or(("codex", text));
    for id in LogId::parse(text).into_iter().chain([LogId::new(source, session)]) {
        let name = id.to_string();
        assert!(name.is_ascii() && !name.contains(['.', '/', '\\', ':', '\0']), "{name}");
        assert_eq!(LogId::parse(&name), Some(id));
    }
}

/// Whatever a person made of a note, each of their lines outlives a rewrite, and the next one changes nothing.
fn note(added: &[u8]) {
    const FILE: &str = "sessions/note.md";
    let scratch = Scratch::default();
    let (vault, path) = (Vault::new(scratch.root()), scratch.root().join(FILE));
    vault.write(FILE, "owner", "# Old\n").unwrap();
    let generated = fs::read(&path).unwrap();
    let (above, below) = added.split_at(added.iter().position(|&byte| byte == b'|').unwrap_or(0));
    let edited = [above, &generated, below].concat();
    fs::write(&path, &edited).unwrap();

    let copy = vault.write(FILE, "owner", "# New\n").unwrap().saved;
    let rewritten = fs::read_to_string(&path).unwrap();
    match copy {
        Some(copy) => assert_eq!(fs::read(copy).unwrap(), edited),
        None => {
            for line in [above, below].into_iter().flat_map(|part| str::from_utf8(part).unwrap().lines()) {
                assert!(rewritten.contains(line.trim_start_matches('\u{feff}').trim()), "{line:?} was lost");
            }
        }
    }
    assert_eq!(vault.write(FILE, "owner", "# New\n").unwrap().saved, None);
    assert_eq!(vault.generated("sessions").unwrap(), [(FILE.to_owned(), "owner".to_owned())]);
}

/// Whatever a person saved as a memory is read, checked and listed, never rewritten, and its title names no other folder.
fn memory(bytes: &[u8]) {
    let scratch = Scratch::default();
    let (vault, path) = (Vault::new(scratch.root()), scratch.write("knowledge/concepts/a.md", bytes));
    for listed in vault.memory_files(None).unwrap() {
        vault.problem(&listed);
        if let Some(memory) = vault.read_memory(&listed).unwrap() {
            References::of(&memory.body);
            let name = vault::slug(&memory.title);
            assert!(!name.is_empty() && !name.contains(['.', '/', '\\', ':', '\0']), "{name}");
        }
    }
    vault.write_indexes(str::to_owned).unwrap();
    assert_eq!(fs::read(path).unwrap(), bytes);
}

/// `HEAD` is the first line, and the rest is both the config and the packed refs.
fn git(text: &str) {
    let scratch = Scratch::default();
    let (head, rest) = text.split_once('\n').unwrap_or((text, ""));
    // No input may name a file outside the scratch folder.
    scratch.write(".git/HEAD", head.replace("..", ""));
    scratch.write(".git/packed-refs", rest);
    scratch.write(".git/config", rest);
    assert!(!place_of(scratch.root()).name.is_empty());

    let host: String = head.chars().filter(|c| !"?#".contains(*c)).collect();
    scratch.write(".git/config", format!("[remote \"origin\"]\nurl = https://me:CANARY@{host}"));
    let remote = place_of(scratch.root()).remote.unwrap_or_default().to_lowercase();
    assert!(!remote.contains("canary") || host.to_lowercase().contains("canary"), "{remote}");
}

fn config(bytes: &[u8]) {
    let scratch = Scratch::default();
    let home = Home::at(scratch.root()).with_user_folder(scratch.root());
    scratch.write("shop/.hooktrail.toml", bytes);
    Capture::open(home.clone()).unwrap().policy(Some(&scratch.root().join("shop")));

    fs::write(home.config_file(), bytes).unwrap();
    if Capture::open(home).is_ok_and(|capture| capture.gate() == Gate::Open) {
        assert!(String::from_utf8_lossy(bytes).contains("true"), "the gate opened unasked");
    }
}
