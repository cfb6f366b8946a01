//! Compares redaction with parsing the same JSON, and times what one hook does.
//!
//! The tool output is this workspace's own source, or the files given as arguments, in pieces of 4 KB.

use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use envelope::{Action, Draft, Event, Outcome, Timestamp, ToolUse};
use redact::{Level, Policy, Redactor};
use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let mut files: Vec<PathBuf> =
        std::env::args().skip(1).filter(|word| word != "--bench").map(PathBuf::from).collect();
    if files.is_empty() {
        sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), &mut files)?;
    }
    let text = files.iter().map(std::fs::read_to_string).collect::<Result<String, _>>()?;
    let outputs: Vec<_> = text.as_bytes().chunks(4096).map(String::from_utf8_lossy).collect();
    one_hook(&outputs[0][..outputs[0].floor_char_boundary(2048)])?;

    let lines: Vec<_> = outputs.iter().map(|output| json!({"stdout": output}).to_string()).collect();
    let redactor = Redactor::default();
    let parse = best(|| lines.iter().for_each(|line| drop(black_box(serde_json::from_str::<Value>(line)))));
    let redact = best(|| outputs.iter().for_each(|output| drop(black_box(redactor.text(output)))));
    let rate = |time: Duration| text.len() as f64 / time.as_secs_f64() / 1e6;
    println!("{} bytes: parsing {:.0} MB/s, redaction {:.0} MB/s", text.len(), rate(parse), rate(redact));
    println!("redaction costs {:.2} times parsing", redact.as_secs_f64() / parse.as_secs_f64());
    Ok(())
}

/// Makes a redactor with 60 variables and redacts one event: first with every page cold, as a hook does.
fn one_hook(output: &str) -> Result<(), Box<dyn Error>> {
    let mut variables: Vec<_> =
        (0..58).map(|n| (format!("APP_SETTING_{n}"), format!("/usr/local/share/{n}"))).collect();
    variables.extend(["A_TOKEN", "B_API_KEY"].map(|name| (name.to_owned(), format!("q7Zx{name}9fKv2Lm8"))));
    let call = ToolUse::new(Action::Command).with_target("cargo test | tail").with_output(output);
    let draft = Draft::new(
        "agent",
        "0199c3f2-7b1e-7a40-9d3c-5e8f1a2b4c6d",
        Event::ToolFinished(call.with_outcome(Outcome::Succeeded)),
    )
    .with_subject("toolu_01A9fKv2Lm8q7ZxB3nR5tY6w")
    .with_cwd("/home/dev/shop");
    let once = || -> Result<Duration, Box<dyn Error>> {
        let (variables, draft, start) = (variables.clone(), draft.clone(), Instant::now());
        let redactor = Redactor::new(&Policy::default())?.with_environment(variables);
        black_box(redactor.redact(draft, Level::Summary, Timestamp::UNIX_EPOCH)?);
        Ok(start.elapsed())
    };
    let cold = once()?;
    let warm = (0..200).try_fold(cold, |least, _| once().map(|time| time.min(least)))?;
    println!("one hook: {cold:?} the first time, {warm:?} warm");
    Ok(())
}

fn best(work: impl Fn()) -> Duration {
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..40).map(timed).min().unwrap_or_default()
}

/// The Rust files under `folder`, but for this crate's, which are all about secrets.
fn sources(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("redact") {
            sources(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files.sort();
    Ok(())
}
