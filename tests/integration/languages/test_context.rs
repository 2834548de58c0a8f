//! The Python and JavaScript SDKs' test contexts, which run a guest with no sandbox.

use std::process::Command;

use hookcell_tests::plugins::{Toolchain, build, hookcell, succeed, with_tools};
use hookcell_tests::{binary, root};

/// Runs the cases of `tests/languages/sameness` natively, and then through `hookcell test`.
fn assert_the_sandbox_agrees(language: &str) {
    let mut python = with_tools(root().join(".tools/python/bin/python"));
    let check = root().join("tests/languages/sameness/check.py");
    python.env("HOOKCELL_BIN", binary());
    let said = succeed(python.arg("-B").arg(check).arg(language));
    assert!(said.contains("cases agree"), "{said}");
}

#[test]
fn python_gives_the_results_of_the_sandbox() {
    Toolchain::PYTHON.suite_guest();
    build(&root().join("tests/http/post-python"), None);
    assert_the_sandbox_agrees("python");
}

#[test]
fn javascript_gives_the_results_of_the_sandbox() {
    build(&root().join("tests/http/post-typescript"), None);
    assert_the_sandbox_agrees("javascript");
}

fn run_in_a_new_project(language: &str, command: &mut Command) -> String {
    let outside = tempfile::tempdir().unwrap();
    let project = outside.path().join("my plugins/Tool Guard");
    succeed(hookcell().args(["new", "--lang", language]).arg(&project));
    succeed(command.current_dir(&project))
}

#[test]
fn a_new_python_project_passes_pytest_before_any_build() {
    let mut pytest = with_tools(root().join(".tools/python-host/bin/pytest"));
    let said = run_in_a_new_project("python", &mut pytest);
    assert!(said.contains("1 passed"), "{said}");
}

#[test]
fn a_new_node_project_passes_its_test_with_coverage_before_any_build() {
    for (language, file) in [("javascript", "index.js"), ("typescript", "index.ts")] {
        let said = run_in_a_new_project(language, with_tools("npm").arg("test"));
        assert!(said.contains("pass 1"), "{said}");
        let said = run_in_a_new_project(language, with_tools("npm").args(["run", "coverage"]));
        let is_covered = |line: &str| line.contains(file) && line.contains("100.00");
        assert!(said.lines().any(is_covered), "{said}");
    }
}

#[test]
fn an_editor_finds_the_test_contexts_types() {
    run_in_a_new_project("typescript", with_tools("tsc").args(["--project", "test"]));
}
