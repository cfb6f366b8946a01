//! A harness's settings: an install is refused, or a removal undoes it. The input's first byte says which file.
#![no_main]

use std::fs;

use hooktrail_fuzz::Scratch;
use setup::{Host, Scope};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (harness, file, original) = match data {
        [b'c', rest @ ..] => ("claude", ".claude/settings.json", rest),
        [b'j', rest @ ..] => ("codex", ".codex/hooks.json", rest),
        [b't', rest @ ..] => ("codex", ".codex/config.toml", rest),
        [b'g', rest @ ..] => ("gemini-cli", ".gemini/settings.json", rest),
        [b'o', rest @ ..] => ("openclaw", ".openclaw/openclaw.json", rest),
        [b'u', rest @ ..] => ("cursor", ".cursor/hooks.json", rest),
        [b'm', rest @ ..] => ("copilot-cli", ".copilot/mcp-config.json", rest),
        [b'q', rest @ ..] => ("qwen-code", ".qwen/settings.json", rest),
        [b'v', rest @ ..] => ("vscode", ".config/Code/User/mcp.json", rest),
        _ => return,
    };
    let (scratch, harness) = (Scratch::default(), setup::named(harness).unwrap());
    let (path, backups) = (scratch.write(file, original), scratch.root().join("backups"));
    let host = Host::new(scratch.root().to_owned(), []);
    let install = || harness.install(&host, &Scope::User, "/opt/bin/hooktrail".as_ref());

    let Ok(plan) = install() else { return };
    // An agent that gets only the MCP server is told of a broken file in a plan that changes nothing.
    let is_refused = plan.is_empty();
    plan.apply(&backups).unwrap();
    assert!(install().unwrap().is_empty(), "a second install changed something");
    assert!(harness.inspect(&host, &Scope::User).is_ok() || is_refused);
    harness.remove(&host, &Scope::User).unwrap().apply(&backups).unwrap();
    // A removal also takes out hooktrail's entries that were there before.
    if !String::from_utf8_lossy(original).contains("hooktrail") {
        assert_eq!(fs::read(path).unwrap(), original);
    }
});
