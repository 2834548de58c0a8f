//! JavaScript and TypeScript, through the SDK's build script, which drives esbuild and
//! componentize-qjs.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::author::language::Language;
use crate::author::project::Project;
use crate::author::tool::Tool;

pub static JAVASCRIPT: Language = Language {
    name: "javascript",
    sdk: "sdk/javascript",
    targets: &[],
    slow_first_call: "Create schemas, patterns and tables at the top level of the module, and use each once there: that code runs once, at build time.",
    traces_lines: true,
    build: |project, _| build(project, "index.js"),
};

pub static TYPESCRIPT: Language = Language {
    name: "typescript",
    build: |project, _| build(project, "index.ts"),
    ..JAVASCRIPT
};

const NODE: Tool = Tool {
    program: "node",
    install: "\
brew install node                  # macOS
winget install OpenJS.NodeJS.LTS   # Windows
sudo apt install nodejs npm        # Debian 13 or later; for other systems see https://nodejs.org",
};

/// The oldest Node.js that the SDK's packages support.
const OLDEST: (u32, u32) = (20, 19);

fn build(project: &Project, entry: &str) -> Result<Vec<u8>> {
    let module = project.dir.join(entry);
    ensure!(
        module.is_file(),
        "{} does not exist: it must export the interceptor as its default",
        module.display()
    );
    let version = NODE.output(NODE.command(&project.dir).arg("--version"))?;
    let (version, (major, minor)) = (version.trim(), OLDEST);
    ensure!(
        !is_too_old(version),
        "Node.js {version} is too old: install {major}.{minor} or later from https://nodejs.org"
    );

    let scratch = project.scratch()?;
    let output = scratch.join("component.wasm");
    let mut node = NODE.command(&project.dir);
    node.args(["sdk/build/main.js", entry, &project.name]);
    NODE.run(node.arg(&output).arg(&scratch))?;
    fs::read(&output).with_context(|| format!("cannot read {}", output.display()))
}

fn is_too_old(version: &str) -> bool {
    let mut numbers = version.trim_start_matches('v').split('.').map(str::parse);
    matches!(
        (numbers.next(), numbers.next()),
        (Some(Ok(major)), Some(Ok(minor))) if (major, minor) < OLDEST
    )
}

#[cfg(test)]
mod tests {
    use super::is_too_old;

    #[test]
    fn node_versions_compare_as_numbers() {
        assert!(["v8.17.0", "v18.20.4", "v20.9.0"].map(is_too_old) == [true; 3]);
        assert!(["v20.19.0", "v22.0.0", "v100.1.0"].map(is_too_old) == [false; 3]);
    }
}
