//! What a person writes in a generated note is never lost.

use std::fs;

use testkit::Sandbox;
use vault::Vault;

const FILE: &str = "shop/sessions/note.md";
const FIRST: &str = "# Title\n\n## Turns\n```\n## My notes\n<!-- hooktrail a b: -->\n```\n\n## Relations\n- one\n";
const SECOND: &str = "# Title\n\n## Turns\nmore\n";

/// Writes a note, lets a person change it, and writes it again. Gives the note and the saved copy.
fn after(edit: impl FnOnce(String) -> String) -> (String, Option<String>) {
    let sandbox = Sandbox::bare();
    let vault = Vault::new(&sandbox.home);
    let path = vault.root().join(FILE);
    vault.write(FILE, "owner", FIRST).unwrap();
    fs::write(&path, edit(fs::read_to_string(&path).unwrap())).unwrap();
    let saved = vault.write(FILE, "owner", SECOND).unwrap().saved;
    let note = fs::read_to_string(&path).unwrap();
    assert_eq!(vault.write(FILE, "owner", SECOND).unwrap().saved, None);
    assert_eq!(fs::read_to_string(&path).unwrap(), note);
    assert_eq!(vault.generated("sessions").unwrap(), [(FILE.to_owned(), "owner".to_owned())]);
    assert!(note.starts_with(SECOND));
    (note, saved.map(|copy| fs::read_to_string(copy).unwrap()))
}

#[test]
fn my_notes_are_kept_wherever_they_were_added() {
    let mine = "## My notes\nask about [[rounding]]\n";
    let at_the_end = after(|note| format!("{note}\n{mine}"));
    assert!(at_the_end.0.ends_with(&format!("-->\n\n{mine}")));
    assert_eq!(at_the_end.1, None);
    assert_eq!(after(|note| note.replace("## Relations", &format!("{mine}\n## Relations"))), at_the_end);
}

#[test]
fn any_other_edit_is_saved_beside_the_note() {
    assert!(after(|note| note.replace("- one", "- one, I think")).1.unwrap().contains("I think"));
    assert_eq!(after(|_| "all mine".into()).1.unwrap(), "all mine");
}

#[test]
fn line_ends_a_byte_order_mark_and_an_emptied_file_are_no_edit() {
    let untouched = after(|note| note);
    assert_eq!(untouched.1, None);
    assert_eq!(after(|note| format!("\u{feff}{}", note.replace('\n', "\r\n"))), untouched);
    assert_eq!(after(|_| String::new()), untouched);
}
