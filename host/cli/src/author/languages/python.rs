//! Python, through componentize-py.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::author::language::Language;
use crate::author::project::Project;
use crate::author::tool::Tool;
use crate::author::{embedded, http};

pub static LANGUAGE: Language = Language {
    name: "python",
    sdk: "sdk/python",
    targets: &[],
    slow_first_call: "Import at the top of plugin.py, and call the library once there so that it loads the rest: that code runs once, at build time.",
    traces_lines: true,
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
    command.args(["--quiet", "--world", "interceptor"]);
    command.args(http::python_wit_arguments(&project.dir, scratch)?);
    // Tracebacks show these folders by their position, as `/0` and `/1`.
    command.args(["componentize", ENTRY, "-p", ".", "-p", "sdk", "-p"]);
    let environment = environment(&project.dir, scratch)?;
    command.arg(scratch).arg("--output").arg(&output);
    for folder in editable_folders(&project.dir, &environment, scratch)? {
        command.arg("-p").arg(folder);
    }
    command.env("VIRTUAL_ENV", environment);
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

/// The folders that hold the environment's editable installs, which componentize-py does not follow.
fn editable_folders(project: &Path, environment: &Path, scratch: &Path) -> Result<Vec<PathBuf>> {
    let programs = ["bin/python", "Scripts/python.exe"].map(|path| environment.join(path));
    let Some(program) = programs.iter().find(|program| program.is_file()) else {
        return Ok(Vec::new());
    };
    let mut command = Command::new(program);
    command.current_dir(project);
    command.args(["-I", "-B", "-c", include_str!("python/editable.py")]);
    let python = Tool {
        program: "python",
        install: "python3 -m venv .venv",
    };
    let listed = (python.output(command.arg(scratch.join("editable"))))
        .with_context(|| format!("cannot list what {} holds", environment.display()))?;
    // A `.pth` file may have printed before the script did.
    Ok(serde_json::from_str(
        listed.lines().last().unwrap_or_default(),
    )?)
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
