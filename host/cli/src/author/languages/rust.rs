//! Rust, through cargo.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::author::language::{Language, PREPARE_LESS};
use crate::author::project::Project;
use crate::author::tool::Tool;

pub static LANGUAGE: Language = Language {
    name: "rust",
    sdk: "sdk/rust",
    // In order of preference: with WASI, clocks, randomness and `println!` work.
    targets: &["wasm32-wasip2", "wasm32-unknown-unknown"],
    slow_first_call: PREPARE_LESS,
    traces_lines: false,
    build,
};

const INSTALL: &str = "\
curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- --target wasm32-wasip2";
const CARGO: Tool = Tool {
    program: "cargo",
    install: INSTALL,
};
const RUSTC: Tool = Tool {
    program: "rustc",
    install: INSTALL,
};

/// The line of cargo's output that tells of a compiled crate.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

fn build(project: &Project, target: Option<&str>) -> Result<Vec<u8>> {
    let target = installed_target(&project.dir, target)?;
    let manifest = project.dir.join("Cargo.toml");
    let mut cargo = CARGO.command(&project.dir);
    cargo.args(["build", "--release", "--lib", "--target", target]);
    cargo.arg("--manifest-path").arg(&manifest);
    cargo.arg("--message-format=json-render-diagnostics");
    // Stack traces need function names, whatever the workspace's profile strips.
    cargo.args(["--config", "profile.release.strip='debuginfo'"]);
    // A relative one counts from where the user stands, not from the project.
    if let Some(dir) = env::var_os("CARGO_TARGET_DIR") {
        cargo.env("CARGO_TARGET_DIR", std::path::absolute(dir)?);
    }

    let messages = CARGO.output(&mut cargo)?;
    let module = messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Artifact>(line).ok())
        .filter(|artifact| artifact.manifest_path == manifest)
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|ending| ending == "wasm"))
        .with_context(|| {
            let cure = "set `crate-type = [\"cdylib\"]` under [lib]";
            format!("{}: cargo made no .wasm file: {cure}", manifest.display())
        })?;
    fs::read(&module).with_context(|| format!("cannot read {}", module.display()))
}

/// Asks in `dir`, where a rust-toolchain.toml may choose the toolchain.
fn installed_target<'a>(dir: &Path, chosen: Option<&'a str>) -> Result<&'a str> {
    let candidates = chosen.map_or(LANGUAGE.targets.to_vec(), |target| vec![target]);
    for target in &candidates {
        let question = ["--print", "target-libdir", "--target", target];
        let library = RUSTC.output(RUSTC.command(dir).args(question))?;
        if Path::new(library.trim_end()).is_dir() {
            return Ok(target);
        }
    }
    let target = candidates[0];
    bail!("Rust's {target} target is missing. Install it with:\n  rustup target add {target}")
}
