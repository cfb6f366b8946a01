//! The workspace's folders, its binary, and running other programs.

use std::ffi::OsStr;
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

pub(crate) fn root() -> &'static Utf8Path {
    let xtask = Utf8Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

pub(crate) fn target() -> Utf8PathBuf {
    root().join(env::var("CARGO_TARGET_DIR").as_deref().unwrap_or("target"))
}

/// The binary that `HOOKTRAIL_BIN` names, or else a fresh release build.
pub(crate) fn binary() -> Result<Utf8PathBuf> {
    if let Some(path) = named_by("HOOKTRAIL_BIN")? {
        return Ok(path);
    }
    run(outside_cargo(env!("CARGO")).args(["build", "--release", "--package", "hooktrail-cli"]).current_dir(root()))?;
    Ok(target().join(format!("release/hooktrail{}", env::consts::EXE_SUFFIX)))
}

/// The file or folder that a variable names, if it is set.
pub(crate) fn named_by(variable: &str) -> Result<Option<Utf8PathBuf>> {
    let path = env::var(variable).ok().filter(|path| !path.is_empty());
    path.map(|path| Utf8Path::new(&path).canonicalize_utf8().with_context(|| format!("{variable} names {path}")))
        .transpose()
}

/// Installs into `folder` what the `package-lock.json` in `project` pins, unless it is there already.
pub(crate) fn install_npm(project: &Utf8Path, folder: &Utf8Path) -> Result<()> {
    let (lock, installed) = (project.join("package-lock.json"), folder.join("installed.json"));
    let pins = fs::read(&lock).with_context(|| format!("cannot read {lock}"))?;
    if fs::read(&installed).ok().as_ref() != Some(&pins) {
        fs::create_dir_all(folder)?;
        fs::write(&installed, "")?;
        for name in ["package.json", "package-lock.json"] {
            fs::copy(project.join(name), folder.join(name))?;
        }
        // With scripts off, no harness code ever runs with the developer's own home and environment.
        run(Command::new("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(folder))?;
        fs::write(installed, pins)?;
    }
    Ok(())
}

/// A command without the variables in which `cargo run` describes xtask. ring's build script watches them, so a build
/// that inherited them would compile ring again, and all that depends on it.
pub(crate) fn outside_cargo(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a command that must succeed.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot start {program}; is it installed?"))?;
    ensure!(status.success(), "{program} failed with {status}");
    Ok(())
}

/// Prints how many checks passed and failed, and gives the task's exit code.
pub(crate) fn verdict(passed: usize, failed: usize) -> ExitCode {
    println!("{passed} passed, {failed} failed");
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
