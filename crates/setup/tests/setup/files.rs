//! Links, permissions and backups.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use camino::Utf8Path;
use setup::Scope;

use crate::home::{CLAUDE, Home, PROGRAM};

fn mode(path: &Utf8Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

fn linked_to_dotfiles() -> Home {
    let home = Home::new("claude");
    fs::create_dir(home.root.join(".claude")).unwrap();
    symlink("../dotfiles.json", home.root.join(CLAUDE)).unwrap();
    home
}

#[test]
fn a_link_and_its_targets_permissions_stay() {
    let home = linked_to_dotfiles();
    let real = home.write("dotfiles.json", "{}");
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    home.install(PROGRAM);
    assert!(home.read("dotfiles.json").contains(PROGRAM));
    home.remove();
    assert_eq!((home.read("dotfiles.json").as_str(), mode(&real)), ("{}", 0o640));
    assert!(home.root.join(CLAUDE).is_symlink());
}

#[test]
fn a_dangling_link_is_written_through_and_dangles_again() {
    let home = linked_to_dotfiles();
    home.install(PROGRAM);
    assert!(home.read("dotfiles.json").contains(PROGRAM));
    home.remove();
    assert!(home.root.join(CLAUDE).is_symlink() && !home.root.join("dotfiles.json").exists());
}

#[test]
fn a_file_and_folder_that_the_install_made_go_away() {
    let home = Home::new("claude");
    let plan = home.harness.install(&home.host, &Scope::User, PROGRAM.into()).unwrap();
    assert!(home.shorten(plan.diff()).starts_with("--- /dev/null\n+++ ~/.claude/settings.json\n@@ -0,0 "));
    assert!(!home.root.join(".claude").exists());
    home.install(PROGRAM);
    assert!(home.remove().diff().contains("+++ /dev/null"));
    assert!(!home.root.join(".claude").exists());
    assert!(home.remove().is_empty());
}

#[test]
fn no_copy_of_the_settings_is_kept_and_old_ones_go() {
    let home = Home::with("claude", CLAUDE, r#"{"hooks": {}, "env": {"KEY": "nightjar"}}"#);
    home.write("backups/0123456789ab.settings.json", "nightjar");
    home.install(PROGRAM);
    assert_ne!(home.backups().read_dir().unwrap().count(), 0);
    for path in home.backups().read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path()) {
        let receipt: serde_json::Value = serde_json::from_str(&home.read(path.as_str())).unwrap();
        let edits: Option<Vec<(serde_json::Value, Vec<u8>)>> =
            serde_json::from_value(receipt["edits"].clone()).unwrap();
        let bytes: usize = edits.iter().flatten().map(|(_, bytes)| bytes.len()).sum();
        assert!(bytes <= r#""hooks": {}, "#.len() && mode(&path) == 0o600, "{receipt}");
    }
}

#[test]
fn the_command_runs_whatever_its_path_holds() {
    let home = Home::new("claude");
    let program = home.write_program("Zoë's \"$tools\" \\ & `more`/hooktrail");
    home.install(&program);
    let settings: serde_json::Value = serde_json::from_str(&home.read(CLAUDE)).unwrap();
    let command = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    let output = Command::new("/bin/sh").args(["-c", command]).env_clear().output().unwrap();
    assert_eq!(output.stdout, b"hook Stop --harness=claude-code\n");
    assert!(home.install(&program).is_empty());
    assert_eq!(home.problems(), "");
}
