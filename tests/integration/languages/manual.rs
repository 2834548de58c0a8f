//! The plugins and unit tests that the manual and the SDKs' pages show.

use std::fs;

use hookcell_tests::plugins::{hookcell, succeed, with_tools};
use hookcell_tests::root;
use tempfile::TempDir;

use crate::cli::manual::blocks;

const GUIDE: &str = "docs/writing-interceptors.md";
const UNIT_TESTS: &str = "docs/unit-tests.md";

/// A new project, with these files in place of the sample's.
fn project(language: &str, files: [(&str, &String); 2]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    succeed(hookcell().args(["new", "--lang", language]).arg(dir.path()));
    for (name, text) in files {
        fs::write(dir.path().join(name), text).unwrap();
    }
    dir
}

#[test]
fn the_c_and_go_pages_plugins_pass_the_guides_cases() {
    let cases = &blocks(GUIDE, "toml")[0];
    for language in ["c", "go"] {
        let source = &blocks(&format!("guest-sdk/{language}/README.md"), language)[0];
        let file = format!("guard.{language}");
        let dir = project(language, [(&file, source), ("cases.toml", cases)]);
        succeed(hookcell().arg("build").arg(dir.path()));
        let said = succeed(hookcell().arg("test").arg(dir.path()));
        assert!(said.contains("3 passed"), "{said}");
    }
}

#[test]
fn the_python_pages_plugin_passes_the_unit_tests_shown() {
    let page = blocks("guest-sdk/python/README.md", "python");
    for test in [&page[1], &blocks(UNIT_TESTS, "python")[0]] {
        let files = [("plugin.py", &page[0]), ("test_plugin.py", test)];
        let dir = project("python", files);
        let mut pytest = with_tools(root().join(".tools/python-host/bin/pytest"));
        let said = succeed(pytest.current_dir(&dir));
        assert!(said.contains("1 passed"), "{said}");
    }
}

#[test]
fn the_javascript_plugins_pass_the_unit_tests_shown() {
    let page = blocks("guest-sdk/javascript/README.md", "ts");
    let tests = blocks(UNIT_TESTS, "js");
    let (refund_limit, classifier) = (blocks(GUIDE, "js"), blocks("docs/http.md", "js"));
    for (language, extension, plugin, test) in [
        ("typescript", "ts", &page[0], &page[1]),
        ("javascript", "js", &refund_limit[0], &tests[0]),
        ("javascript", "js", &classifier[0], &tests[1]),
    ] {
        let plugin_file = format!("index.{extension}");
        let test_file = format!("test/index.test.{extension}");
        let dir = project(language, [(&plugin_file, plugin), (&test_file, test)]);
        let said = succeed(with_tools("npm").arg("test").current_dir(&dir));
        assert!(said.contains("pass 1"), "{said}");
    }
}
