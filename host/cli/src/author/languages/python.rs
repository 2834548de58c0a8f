//! Python, through componentize-py.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::author::embedded;
use crate::author::language::Language;
use crate::author::project::Project;
use crate::author::tool::Tool;

pub static LANGUAGE: Language = Language {
    name: "python",
    sdk: "sdk/python",
    targets: &[],
    build,
};

const COMPONENTIZE: Tool = Tool {
    program: "componentize-py",
    install: "pipx install componentize-py==0.25.1",
};

/// The generated module that componentize-py imports. It hands over to the SDK.
const ENTRY: &str = "_hookcell_entry";

fn build(project: &Project, _target: Option<&str>) -> Result<Vec<u8>> {
    let source = project.dir.join("plugin.py");
    ensure!(
        source.is_file(),
        "{} does not exist: put the class marked `@export` there",
        source.display()
    );
    let scratch = tempfile::tempdir_in(project.scratch()?)?;
    let scratch = scratch.path();
    embedded::create(&scratch.join(format!("{ENTRY}.py")), &entry(&project.name))?;
    let output = scratch.join("plugin.wasm");

    let mut command = COMPONENTIZE.command(&project.dir);
    command.args(["--quiet", "--wit-path", "sdk/wit", "--world", "interceptor"]);
    // Tracebacks show these folders by their position, as `/0` and `/1`.
    command.args(["componentize", ENTRY, "-p", ".", "-p", "sdk", "-p"]);
    command.arg(scratch).arg("--output").arg(&output);
    command.env("VIRTUAL_ENV", environment(&project.dir, scratch)?);
    // The tool's own stack would bury the author's traceback.
    command.env("RUST_BACKTRACE", "0");
    COMPONENTIZE.run(&mut command)?;
    fs::read(&output).with_context(|| format!("cannot read {}", output.display()))
}

/// A project's name holds nothing that needs escaping.
fn entry(name: &str) -> String {
    // Cached bytecode goes by size and whole seconds, so it could hide a quick edit.
    format!(
        "import sys\n\
         sys.dont_write_bytecode = True\n\
         from hookcell_guest._component import world\n\
         WitWorld = world(\"{name}\")\n"
    )
}

/// Where packages come from. Given no environment, componentize-py would take the system's
/// packages, and the build would work on this machine only.
fn environment(project: &Path, scratch: &Path) -> Result<PathBuf> {
    let own = project.join(".venv");
    if own.is_dir() {
        return Ok(own);
    }
    if let Some(active) = env::var_os("VIRTUAL_ENV").filter(|dir| !dir.is_empty()) {
        return Ok(std::path::absolute(active)?);
    }
    let empty = scratch.join("venv");
    fs::create_dir_all(empty.join("lib/site-packages"))?;
    Ok(empty)
}
