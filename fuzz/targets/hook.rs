//! A hook's standard input, all the way to a line of the log. The input is an event's name, a line feed and a payload.
#![no_main]

use std::io::Read;

use adapters::repair_json;
use hooktrail_fuzz::{LEVELS, store};
use redact::Redactor;
use serde_json::Value;

#[path = "../../crates/cli/src/hook/input.rs"]
mod input;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(end) = data.iter().position(|&byte| byte == b'\n') else { return };
    let (event, stdin) = (String::from_utf8_lossy(&data[..end]), &data[end + 1..]);
    let (first, rest) = stdin.split_at(stdin.len() / 2);
    let payload = input::read_value(stdin, |_| {});
    assert_eq!(input::read_value(first.chain(rest), |_| {}), payload);
    let Ok(payload) = payload else { return };

    let repaired = repair_json(&payload);
    if let Ok(object @ Value::Object(_)) = serde_json::from_slice(stdin) {
        assert_eq!(serde_json::from_str::<Value>(&repaired).unwrap(), object, "sound JSON was cut or changed");
    }
    assert_eq!(repair_json(repaired.as_bytes()), repaired);

    for adapter in adapters::builtin() {
        for (level, detail) in LEVELS {
            let Ok(hook) = adapter.hook(&event, &repaired, detail) else { continue };
            for stored in hook.drafts.into_iter().filter_map(|draft| store(draft, level)) {
                assert_eq!(Redactor::default().rescan(stored.clone()).unwrap().into_envelope(), stored);
            }
        }
    }
});
