//! Go, through its own compiler.

use std::fs;

use anyhow::{Context, Result};

use crate::author::language::{Language, PREPARE_LESS};
use crate::author::project::Project;
use crate::author::tool::Tool;

pub static LANGUAGE: Language = Language {
    name: "go",
    sdk: "sdk/go",
    targets: &[],
    slow_first_call: PREPARE_LESS,
    traces_lines: false,
    build,
};

const GO: Tool = Tool {
    program: "go",
    install: "\
brew install go                            # or
conda install -c conda-forge go-nocgo      # or Go 1.24 or later from https://go.dev/dl/",
};

fn build(project: &Project, _: Option<&str>) -> Result<Vec<u8>> {
    let module = project.scratch()?.join("module.wasm");
    let mut go = GO.command(&project.dir);
    go.envs([("GOOS", "wasip1"), ("GOARCH", "wasm"), ("CGO_ENABLED", "0")]);
    // No path of this machine and no commit gets in, so that the same sources give the same digest.
    go.args([
        "build",
        "-buildmode=c-shared",
        "-trimpath",
        "-buildvcs=false",
    ]);
    // The SDK links to the runtime's `sbrk`, for memory that the collector does not manage.
    let name = &project.name;
    go.arg(format!("-ldflags=-checklinkname=0 -X hookcell.name={name}"));
    GO.run(go.arg("-o").arg(&module).arg("."))?;
    fs::read(&module).with_context(|| format!("cannot read {}", module.display()))
}
