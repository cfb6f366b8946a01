//! `redact`.

use serde_json::json;

use crate::sandbox::{Sandbox, feed, files, succeed};

#[test]
fn redact_filters_text_and_json_without_a_config() {
    let sandbox = Sandbox::bare();
    let text = succeed(&mut sandbox.command(&["redact"]), b"a\r\n<private>one\ntwo</private>\nb");
    assert_eq!(text, "a\r\n[REDACTED:private]\nb");
    let output = feed(&mut sandbox.command(&["redact", "--json"]), b"{\"password\": \"swordfish\"}\n\n{swordfish\n1");
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!((output.status.code(), out.as_str()), (Some(1), "{\"password\":\"[REDACTED:password]\"}\n1\n"));
    assert!(err.contains("line 3") && !err.contains("swordfish"), "{err}");
    assert!(files(&sandbox.store).is_empty());
}

#[test]
fn a_line_with_too_many_values_is_named_and_left_out() {
    let crowded = json!({"content": vec![0; 250_000]});
    let filtered = feed(&mut Sandbox::new().command(&["redact", "--json"]), format!("{crowded}\n[1]\n").as_bytes());
    assert!(String::from_utf8_lossy(&filtered.stderr).contains("line 1: the JSON holds more than 250000 values"));
    assert_eq!(filtered.stdout, b"[1]\n");
}
