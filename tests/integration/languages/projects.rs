//! An author's three commands in each language, and the examples.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;

use hookcell_tests::plugins::{Toolchain, build, files, hookcell, succeed, with_tools};
use hookcell_tests::root;

use crate::cli::manual::blocks;

for_each!(
    [rust: RUST, python: PYTHON, javascript: JAVASCRIPT, typescript: TYPESCRIPT, c: C, go: GO],
    [
        a_new_project_builds_and_passes_outside_the_checkout,
        a_missing_tool_gets_its_install_command,
        the_example_passes_its_cases,
    ]
);

async fn a_new_project_builds_and_passes_outside_the_checkout(Toolchain(language, _): Toolchain) {
    let outside = tempfile::tempdir().unwrap();
    let run = |args: &[&str]| {
        let mut command = hookcell();
        // A cache of its own, since these bytes may never be seen again.
        command.env("HOOKCELL_CACHE_DIR", outside.path().join("cache"));
        succeed(command.current_dir(&outside).args(args))
    };
    let dir = "my plugins/Tool Guard";
    let project = outside.path().join(dir);

    let said = run(&["new", "--lang", language, dir]);
    assert!(
        said.contains("hookcell build 'my plugins/Tool Guard'"),
        "{said}"
    );
    for file in files(&project, &[]) {
        let text = fs::read_to_string(&file).unwrap();
        assert!(!text.contains("{{name}}"), "{file:?}");
    }
    run(&["build", dir]);
    assert!(project.join("dist/tool-guard.wasm").exists());
    let said = run(&["test", dir]);
    assert!(said.contains("4 passed"), "{said}");
    assert!(!said.contains("Compiling"), "`build` compiles it: {said}");
    assert_stands_alone(&project);
}

/// Outputs are left out: a tool may write its own path there, and the tools are in the checkout.
fn assert_stands_alone(project: &Path) {
    let project = project.canonicalize().unwrap();
    let checkout = root().as_os_str().as_bytes();
    for file in files(&project, &[".build", "dist"]) {
        assert!(
            file.canonicalize().unwrap().starts_with(&project),
            "{file:?}"
        );
        let bytes = fs::read(&file).unwrap();
        let mut places = bytes.windows(checkout.len());
        assert!(!places.any(|place| place == checkout), "{file:?}");
    }
}

async fn a_missing_tool_gets_its_install_command(Toolchain(language, _): Toolchain) {
    let dir = tempfile::tempdir().unwrap();
    succeed(hookcell().args(["new", "--lang", language]).arg(dir.path()));
    let mut command = hookcell();
    let command = command.env_clear().env("PATH", dir.path().join("none"));
    let output = command.arg("build").arg(dir.path()).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{error}");
    let expected = match language {
        "rust" => "https://sh.rustup.rs",
        "python" => "install componentize-py",
        "javascript" | "typescript" => "brew install node",
        "c" => "pipx install ziglang",
        "go" => "brew install go",
        other => panic!("{other}"),
    };
    assert!(error.contains(expected), "{error}");
}

async fn the_example_passes_its_cases(Toolchain(language, _): Toolchain) {
    let examples = fs::read_dir(root().join("example-interceptors")).unwrap();
    let mut examples: Vec<_> = examples.map(Result::unwrap).collect();
    let prefix = format!("{language}-");
    examples.retain(|entry| entry.file_name().as_bytes().starts_with(prefix.as_bytes()));
    assert!(!examples.is_empty(), "{language} has no example");
    for example in examples {
        build(&example.path(), None);
        succeed(hookcell().arg("test").arg(example.path()));
        assert_its_readmes_policy_loads(&example.path());
    }
}

fn assert_its_readmes_policy_loads(example: &Path) {
    let dir = tempfile::tempdir().unwrap();
    let policy = &blocks(example.join("README.md").to_str().unwrap(), "toml")[0];
    fs::write(dir.path().join("hookcell.toml"), policy).unwrap();
    symlink(example.join("dist"), dir.path().join("dist")).unwrap();
    let mut check = hookcell_tests::hookcell(dir.path());
    succeed(check.arg("check").env("OPENAI_API_KEY", "made-up"));
}

#[test]
fn a_new_rust_project_builds_and_passes_cargo_test_inside_a_workspace() {
    let outer = tempfile::tempdir().unwrap();
    fs::write(outer.path().join("Cargo.toml"), "[workspace]\n").unwrap();
    let project = outer.path().join("plugins/nested");
    succeed(hookcell().args(["new", "--lang", "rust"]).arg(&project));
    // As in a clone of a repository that ignores it.
    fs::remove_dir_all(project.join("sdk")).unwrap();
    succeed(hookcell().arg("build").current_dir(&project));
    assert!(!project.join("target").exists(), "CARGO_TARGET_DIR is set");

    let mut cargo = with_tools("cargo");
    let said = succeed(cargo.args(["test", "--release"]).current_dir(&project));
    assert!(said.contains("1 passed"), "{said}");
}
