//! Writes the JSON Schemas, the TypeScript and Python types, and the reference pages.

use std::fs;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use crate::{event_values, plugins, reference, workspace};

const NOTICE: &str = "Generated from schema/input.schema.json by `cargo xtask codegen`. Do not edit.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write nothing, and fail if a file is stale. Set HOOKTRAIL_BIN to skip the release build
    #[arg(long)]
    check: bool,
    /// Only the plugins, which need no build and no tools
    #[arg(long)]
    plugins: bool,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let mut files = plugins::files()?;
    if !args.plugins {
        files.extend(from_binary()?.into_iter().map(|(name, text)| (name.to_owned(), text)));
    }
    let mut outcome = ExitCode::SUCCESS;
    for (name, text) in files {
        let path = workspace::root().join(&name);
        if fs::read_to_string(&path).is_ok_and(|old| old == text) {
            continue;
        }
        if args.check {
            eprintln!("{name} is stale; run `cargo xtask codegen`");
            outcome = ExitCode::FAILURE;
        } else {
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(&path, text).with_context(|| format!("cannot write {path}"))?;
            println!("wrote {name}");
        }
    }
    Ok(outcome)
}

/// The files that follow from what the binary prints.
fn from_binary() -> Result<Vec<(&'static str, String)>> {
    let binary = workspace::binary()?;
    let tools = install_tools()?;
    let ask = |args: &[&str]| {
        output(Command::new(&binary).args(args).env_clear().envs([("HOME", &tools), ("HOOKTRAIL_HOME", &tools)]))
    };
    let schema = |name| ask(&["schema", name]);
    let input = schema("input")?;
    let for_types = tools.join("types.schema.json");
    fs::write(&for_types, with_known_event(&input)?.to_string())?;

    Ok(vec![
        ("docs/event-values.md", event_values::page(&input)?),
        ("schema/input.schema.json", input),
        ("schema/stored.schema.json", schema("stored")?),
        ("schema/config.schema.json", schema("config")?),
        ("docs/commands.md", reference::commands(&|words| ask(&[words, &["--help"]].concat()))?),
        ("docs/settings.md", reference::settings(&schema("config")?)?),
        ("packages/npm/src/envelope.ts", typescript(&tools, &for_types)?),
        ("packages/python/hooktrail/envelope.py", python(&tools, &for_types)?),
    ])
}

/// Installs the generators, validators and linters that `xtask/tools` pins, and returns their folder.
pub(crate) fn install_tools() -> Result<Utf8PathBuf> {
    let (pins, folder) = (workspace::root().join("xtask/tools"), workspace::target().join("codegen"));
    workspace::install_npm(&pins, &folder)?;
    let (requirements, installed) = (pins.join("requirements.txt"), folder.join("installed.txt"));
    if fs::read(&installed).ok() != Some(fs::read(&requirements)?) {
        workspace::run(Command::new("python3").args(["-m", "venv"]).arg(folder.join("venv")))?;
        let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement"];
        workspace::run(Command::new(folder.join("venv/bin/python")).args(install).arg(&requirements))?;
        fs::copy(requirements, installed)?;
    }
    Ok(folder)
}

/// Names the union of the known kinds. No type can say "any other string", so with the unknown kind in the same
/// union a type checker would pass every mistake.
fn with_known_event(input: &str) -> Result<Value> {
    let mut schema: Value = serde_json::from_str(input)?;
    let mut known = schema["oneOf"].as_array().context("the schema is not a union")?.clone();
    let unknown = known.pop();
    schema["$defs"]["KnownEvent"] = json!({"description": "An event of a kind that hooktrail knows.", "oneOf": known});
    schema["oneOf"] = json!([{"$ref": "#/$defs/KnownEvent"}, unknown]);
    Ok(schema)
}

fn typescript(tools: &Utf8Path, schema: &Utf8Path) -> Result<String> {
    let mut generator = Command::new(tools.join("node_modules/.bin/json2ts"));
    generator.args(["--input", schema.as_str(), "--bannerComment", &format!("// {NOTICE}")]);
    output(generator.current_dir(tools))
}

fn python(tools: &Utf8Path, schema: &Utf8Path) -> Result<String> {
    let mut generator = Command::new(tools.join("venv/bin/datamodel-codegen"));
    generator.args(["--input", schema.as_str(), "--input-file-type", "jsonschema"]);
    // Plain typed dictionaries, which need nothing installed.
    generator.args([
        "--output-model-type",
        "typing.TypedDict",
        "--no-use-closed-typed-dict",
        "--disable-future-imports",
    ]);
    generator.args(["--target-python-version", "3.11", "--use-schema-description", "--use-field-description"]);
    generator.args(["--formatters", "builtin", "--use-double-quotes", "--custom-file-header", &format!("# {NOTICE}")]);
    // It takes its line length from the `pyproject.toml` above its folder.
    output(generator.current_dir(workspace::root()))
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot start {program}"))?;
    ensure!(output.status.success(), "{program} failed with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
