//! Input just past a limit is refused by name, and costs only itself.

use serde_json::json;

use crate::sandbox::{Claude, Sandbox, feed};

fn assert_says(screen: &str, words: &str) {
    assert!(screen.contains(words), "{screen}");
}

#[test]
fn a_line_with_too_many_values_costs_only_itself() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    let crowded = json!({"type": "user", "message": {"content": vec![0; 250_000]}});
    let commas = ",".repeat(250_001);
    sandbox.write("s.jsonl", format!("{crowded}\n{}", session.turn(1, "first", &commas)));
    assert_says(&sandbox.screen(&["import", "s.jsonl"]), "s.jsonl:1: the JSON holds more than 250000 values");
    assert!(sandbox.show("s")["final_answer"].as_str().unwrap().starts_with(",,,"));

    let filtered = feed(&mut sandbox.command(&["redact", "--json"]), format!("{crowded}\n[1]\n").as_bytes());
    assert_says(&String::from_utf8_lossy(&filtered.stderr), "line 1: the JSON holds more than 250000 values");
    assert_eq!(filtered.stdout, b"[1]\n");
}

#[test]
fn broken_lines_are_all_counted() {
    let sandbox = Sandbox::new();
    sandbox.write("s.jsonl", Claude::new("s").turn(1, "first", "a") + &"x\n".repeat(500));
    assert_says(&sandbox.screen(&["import", "s.jsonl"]), "500 lines skipped");
}

#[test]
fn a_zstd_bomb_or_a_huge_window_holds_up_no_other_file() {
    let sandbox = Sandbox::new();
    sandbox.write("bomb.jsonl.zst", zstd::encode_all(&vec![0; 1 << 20][..], 1).unwrap().repeat(65));
    // A frame that asks for a window of 256 MiB, and holds one empty block.
    sandbox.write("window.jsonl.zst", [0x28, 0xb5, 0x2f, 0xfd, 0, 18 << 3, 1, 0, 0]);
    sandbox.write("good.jsonl", Claude::new("s").turn(1, "first", "a"));
    let screen = sandbox.screen(&["import", "bomb.jsonl.zst", "window.jsonl.zst", "good.jsonl"]);
    assert_says(&screen, "bomb.jsonl.zst: it unpacks to over 1000 times its size");
    assert_says(&screen, "window.jsonl.zst: Frame requires too much memory");
    assert_eq!(sandbox.show("s")["final_answer"], "a");
}

#[test]
fn a_config_that_is_too_large_is_named() {
    let sandbox = Sandbox::new();
    sandbox.configure(&"#".repeat((1 << 20) + 1));
    assert_says(&sandbox.screen(&["flush"]), "config.toml: it is larger than 1024 KiB");
}

#[test]
fn patterns_share_a_bounded_memory() {
    let sandbox = Sandbox::new();
    let with_patterns = |count| format!("[redact]\npatterns = {:?}\n", vec!["(?:a{100}){100}"; count]);
    sandbox.configure(&with_patterns(1));
    sandbox.run(&["flush"]);
    sandbox.configure(&with_patterns(1000));
    assert_says(&sandbox.screen(&["flush"]), "exceeds size limit");
}

#[test]
fn a_command_too_long_to_split_counts_as_naming_a_denied_file() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.hook(&session.ran(1, &format!("{}cat .env", "a;".repeat(1 << 19)), "plain-contents"));
    sandbox.assert_kept_out("plain-contents");
    sandbox.assert_stored("denied-path");
}

#[cfg(unix)]
mod endless_files {
    use super::*;

    fn make_pipe(sandbox: &Sandbox, path: &str) {
        let path = sandbox.write(path, "");
        std::fs::remove_file(&path).unwrap();
        assert!(sandbox.program("mkfifo").arg(path).status().unwrap().success());
    }

    #[test]
    fn a_pipe_or_a_device_is_no_transcript() {
        let sandbox = Sandbox::new();
        make_pipe(&sandbox, "pipe.jsonl");
        for path in ["pipe.jsonl", "/dev/zero"] {
            assert_says(&sandbox.screen(&["import", path]), &format!("{path}: it is not a regular file"));
        }
    }

    #[test]
    fn a_pipe_is_no_config() {
        let sandbox = Sandbox::new();
        make_pipe(&sandbox, sandbox.store.join("config.toml").as_str());
        assert_says(&sandbox.screen(&["flush"]), "config.toml: it is not a regular file");
    }

    #[test]
    fn a_pipe_among_a_repositorys_files_costs_no_event() {
        for file in ["HEAD", "config", "commondir", "packed-refs"] {
            let sandbox = Sandbox::new();
            let head = sandbox.write("shop/.git/HEAD", "ref: refs/heads/main\n");
            make_pipe(&sandbox, &format!("shop/.git/{file}"));
            sandbox.hook(&Claude::in_folder("s", head.ancestors().nth(2).unwrap()).prompt(1, "first"));
            assert_eq!(sandbox.show("s")["prompts"], json!(["first"]), "{file}");
        }
    }
}
