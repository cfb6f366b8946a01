//! Only a config whose privacy settings are all understood opens the gate.

use capture::Capture;
use testkit::{Claude, Sandbox};

use crate::{WORK, configured, session};

fn assert_says(message: &str, words: &str) {
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_config_that_is_too_large_is_named() {
    let sandbox = Sandbox::new();
    sandbox.configure(&"#".repeat((1 << 20) + 1));
    assert_says(&sandbox.error(Capture::open(sandbox.locations())), "config.toml: it is larger than 1024 KiB");
}

#[test]
fn patterns_share_a_bounded_memory() {
    let sandbox = Sandbox::new();
    let with_patterns = |count| format!("[redact]\npatterns = {:?}\n", vec!["(?:a{100}){100}"; count]);
    sandbox.configure(&with_patterns(1));
    sandbox.flush();
    sandbox.configure(&with_patterns(1000));
    assert_says(&sandbox.error(Capture::open(sandbox.locations())), "exceeds size limit");
}

#[cfg(unix)]
#[test]
fn a_pipe_is_no_config() {
    let sandbox = Sandbox::new();
    sandbox.pipe(sandbox.store.join("config.toml").as_str());
    assert_says(&sandbox.error(Capture::open(sandbox.locations())), "config.toml: it is not a regular file");
}

#[test]
fn only_a_boolean_opens_the_gate() {
    for (config, open) in [
        ("captureEvents = true", true),
        ("\u{feff}# mine\r\n\r\ncapture_events = true # on\r\n", true),
        ("", false),
        ("capture_events = \"true\"", false),
        ("capture_events = 1", false),
        ("capture_events = true\nlevle = \"pointer\"", false),
    ] {
        let sandbox = Sandbox::bare();
        sandbox.configure(config);
        sandbox.hook(&Claude::new("s").prompt(1, "quokka"));
        if open {
            sandbox.assert_stored("quokka")
        } else {
            sandbox.assert_kept_out("quokka")
        }
        assert_eq!(sandbox.status().capturing, open, "{config:?}");
    }
}

#[test]
fn a_broken_config_holds_turns_back_until_it_is_fixed() {
    for broken in
        ["redact.patterns = ['ACME-(']", "[recall]\nexclude = ['~/work']", "[recall]\nenabeld = false", "level ="]
    {
        let sandbox = configured(broken);
        sandbox.hook(&session(&sandbox, "s1", "work/shop", "marzipan").prompt(1, "marzipan"));
        sandbox.hook(&session(&sandbox, "s2", "diary", "heartache").prompt(1, "heartache"));
        let unrecorded = session(&sandbox, "s3", "shop", "quokka").prompt(1, "quokka");
        sandbox.hook_with("claude-code", &unrecorded, &[("HOOKTRAIL_DISABLE", "1")]);
        assert_says(&sandbox.status().gate, "capture is off because of");
        sandbox.assert_kept_out("marzipan");
        sandbox.configure(&format!("capture_events = true\nexclude = ['~/diary']\n{WORK}"));
        sandbox.flush();
        assert!(!sandbox.events_in("work").is_empty(), "{broken}");
        sandbox.import(&["history"]);
        sandbox.assert_kept_out("heartache");
        sandbox.assert_kept_out("quokka");
    }
}

#[test]
fn a_held_back_prompt_leaks_no_value_from_the_hooks_environment() {
    let value = ["walrus", "paper", "mango77"].join("-");
    for (settings, name) in [("redact.deny_variables = ['FOO']", "FOO"), (WORK, "MY_TOKEN")] {
        let sandbox = configured(&format!("bogus = 1\n{settings}"));
        let prompt = session(&sandbox, "s1", "work/shop", &value).prompt(1, &value);
        sandbox.hook_with("claude-code", &prompt, &[(name, &value)]);
        sandbox.configure(&format!("capture_events = true\n{settings}"));
        sandbox.import(&["history"]);
        sandbox.assert_kept_out(&value);
    }
}

#[test]
fn a_broken_config_that_turns_capture_off_keeps_turns_out_for_good() {
    let sandbox = Sandbox::bare();
    sandbox.configure("capture_events = false\nlevel =");
    sandbox.hook(&session(&sandbox, "s1", "shop", "marzipan").prompt(1, "marzipan"));
    sandbox.configure("capture_events = true");
    sandbox.import(&["history"]);
    sandbox.assert_kept_out("marzipan");
}

#[test]
fn a_fault_that_cannot_bear_on_privacy_does_not_stop_capture() {
    for fault in ["[recall]\nbudjet = 900", "[recall]\nbudget = 'lots'", "[review]\nrules = 3"] {
        let sandbox = configured(fault);
        sandbox.hook(&Claude::new("s").prompt(1, "marzipan"));
        sandbox.assert_stored("marzipan");
        assert_says(&sandbox.status().gate, "a setting is ignored");
    }
}

#[test]
fn settings_that_could_not_keep_their_promise_close_the_gate() {
    for (settings, cause) in [
        ("exclude = ['diary']", "write its whole path"),
        ("[[scopes]]\nname = '../up'\npaths = []", "letters, digits"),
        ("[[scopes]]\nname = 'Default'\npaths = []", "already a scope"),
        ("[[scopes]]\nname = 'a'\npaths = []\nvault = 'vault'", "shares its store or vault"),
    ] {
        assert!(configured(settings).status().gate.contains(cause), "{settings}");
    }
}
