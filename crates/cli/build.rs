//! Links the release binary statically and at a fixed address on Linux with glibc.
//!
//! Loading shared libraries and applying relocations is a third of what a hook costs. `-C target-feature=+crt-static`
//! would do this, but cannot be set for one binary: it also reaches procedural macros, which it breaks. So each system
//! library that Rust asks for is shadowed by a linker script that names its static form.
//!
//! Page faults are most of the rest, so `hook.ld` puts the functions that a hook runs side by side.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Each library that Rust's standard library links, and the archives that stand in for it.
const LIBRARIES: [(&str, &[&str]); 7] = [
    ("gcc_s", &["gcc_eh"]),
    ("util", &["util"]),
    ("rt", &["rt"]),
    ("pthread", &["pthread"]),
    ("m", &["m"]),
    ("dl", &["dl"]),
    ("c", &["c", "gcc_eh", "gcc"]),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=hook.ld");
    println!("cargo::rustc-check-cfg=cfg(static_glibc)");
    println!("cargo::rerun-if-env-changed=HOOKTRAIL_LINK");
    let var = |name| env::var(name).unwrap_or_default();
    let is_plain_native_build = var("TARGET") == var("HOST")
        && var("TARGET").ends_with("-linux-gnu")
        && ["CARGO_ENCODED_RUSTFLAGS", "RUSTC_LINKER"].iter().all(|name| var(name).is_empty());
    if var("PROFILE") != "release" || var("HOOKTRAIL_LINK") == "dynamic" || !is_plain_native_build {
        return Ok(());
    }
    // Some distributions package the static libraries apart. The binary is then linked as usual.
    let Some(scripts) =
        LIBRARIES.iter().map(|(name, archives)| Some((name, script(archives)?))).collect::<Option<Vec<_>>>()
    else {
        return Ok(());
    };
    let folder = PathBuf::from(var("OUT_DIR"));
    for (name, script) in scripts {
        fs::write(folder.join(format!("lib{name}.a")), script)?;
    }
    println!("cargo::rustc-cfg=static_glibc");
    let layout = format!("-T{}/hook.ld", var("CARGO_MANIFEST_DIR"));
    for argument in [&format!("-L{}", folder.display()), &layout, "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

fn script(archives: &[&str]) -> Option<String> {
    let locate = |name: &&str| {
        let found = Command::new("cc").arg(format!("-print-file-name=lib{name}.a")).output().ok()?;
        let path = String::from_utf8(found.stdout).ok()?;
        Path::new(path.trim()).is_absolute().then(|| format!("\"{}\"", path.trim()))
    };
    Some(format!("GROUP({})\n", archives.iter().map(locate).collect::<Option<Vec<_>>>()?.join(" ")))
}
