//! Errors name their cause and the author's own line.

use std::fs;
use std::path::Path;

use hookcell_tests::plugins::{build, component, hookcell, succeed, with_tools};
use hookcell_tests::root;

fn write(dir: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = dir.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

fn new_project(language: &str) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    succeed(hookcell().args(["new", "--lang", language]).arg(dir.path()));
    dir
}

/// All that a command prints, which must exit with `code`.
fn printed(command: &str, dir: &Path, code: i32) -> String {
    let output = hookcell().arg(command).arg(dir).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    text
}

/// Runs `cases` on the suite's guest, of which one must fail.
fn failing(language: &str, cases: &str) -> String {
    let wasm = build(&root().join("tests/languages").join(language), None);
    let dir = tempfile::tempdir().unwrap();
    let manifest = format!("name = 'guard'\nlanguage = '{language}'");
    let top = "settings.tag = ''\ngrant = { state = true, files = '.' }\ntimeout_ms = 2000";
    let cases = format!("{top}\ncase = [{cases}]");
    write(
        dir.path(),
        &[("plugin.toml", &manifest), ("cases.toml", &cases)],
    );
    fs::create_dir(dir.path().join("dist")).unwrap();
    fs::write(dir.path().join("dist/guard.wasm"), wasm).unwrap();
    printed("test", dir.path(), 1)
}

/// As in `plugin.py:12`: the line of the suite's source that holds `code`.
fn place(language: &str, file: &str, code: &str) -> String {
    let source = fs::read_to_string(root().join("tests/languages").join(language).join(file));
    let index = source.unwrap().lines().position(|line| line.contains(code));
    format!("{file}:{}", index.unwrap() + 1)
}

fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part}\n{text}");
    }
}

const MISTAKES: &str = "{ name = 'a', tool = 'slashless', expect = 'allow' },
    { name = 'b', tool = 'stall', expect = 'allow' }";

#[test]
fn python_names_the_line_of_a_bad_pointer_a_timeout_and_a_late_import() {
    let late = "{ name = 'quick', tool = 'allow', expect = 'allow' },
        { name = 'lazy', tool = 'late', expect = 'allow' }";
    let said = failing("python", &format!("{MISTAKES}, {late}"));
    let at = |code| place("python", "plugin.py", code);
    assert_holds(
        &said,
        &[
            &format!("{}: this line gave a malformed", at("\"target.text\"")),
            "write \"/target/text\"",
            &format!("time ran out at {}, in intercept", at("re.fullmatch")),
            "(lazy)",
            "Import at the top of plugin.py",
            &format!("{}: imports `_strptime`", at("datetime.strptime")),
        ],
    );
}

#[test]
fn javascript_names_the_line_of_a_bad_pointer_and_the_last_read_before_a_timeout() {
    let said = failing("javascript", MISTAKES);
    let at = |code| place("javascript", "quirks.js", code);
    assert_holds(
        &said,
        &[
            &format!("{}: this line gave a malformed", at("slashless")),
            &format!("time ran out at or after {}", at("const text =")),
        ],
    );
}

#[test]
fn an_import_of_node_or_of_native_code_is_traced_to_the_authors_line() {
    let project = new_project("javascript");
    let source =
        "import 'node:fs';\nimport 'outer';\nimport 'addon';\nimport 'events';\nexport default {};";
    write(
        project.path(),
        &[
            ("index.js", source),
            ("node_modules/outer/index.js", "require('@a/inner/net');"),
            ("node_modules/@a/inner/net.js", "\n\n\n\nrequire('net');"),
            ("node_modules/addon/index.js", "require('path');"),
            ("node_modules/addon/prebuilds/linux/addon.node", ""),
            // A package may stand in for one of Node's modules.
            ("node_modules/events/index.js", ""),
        ],
    );
    let said = printed("build", project.path(), 2);
    assert_holds(
        &said,
        &[
            "index.js:1: `node:fs` is built into Node.js",
            "index.js:2: `net` is built into Node.js",
            "`@a/inner` imports it",
            "index.js:3: this import needs `addon`, which has native code",
        ],
    );
    assert!(
        !said.contains("events") && !said.contains("platform"),
        "{said}"
    );
}

/// The import that fails lies behind both kinds of editable install, so one short build shows all.
#[test]
fn editable_installs_are_found_and_native_code_behind_them_is_named() {
    let (project, elsewhere) = (new_project("python"), tempfile::tempdir().unwrap());
    let venv = project.path().join(".venv");
    succeed(
        with_tools("python3")
            .args(["-m", "venv", "--without-pip"])
            .arg(&venv),
    );
    let version = fs::read_dir(venv.join("lib")).unwrap().next().unwrap();
    let site = version.unwrap().path().join("site-packages");
    write(
        elsewhere.path(),
        &[
            ("src/by_path.py", "import by_hook"),
            ("lib/__init__.py", "import fast"),
        ],
    );
    let elsewhere = elsewhere.path().display();
    let finder = format!(
        "import sys, importlib.util as util
class Finder:
    def find_spec(self, name, path=None, target=None):
        if name == 'by_hook':
            return util.spec_from_file_location(name, '{elsewhere}/lib/__init__.py')
sys.meta_path.append(Finder())"
    );
    let origin = r#"{"url": "file:///", "dir_info": {"editable": true}}"#;
    write(
        &site,
        &[
            ("by_path.pth", &format!("{elsewhere}/src\n")),
            ("by_hook.pth", "import finder\n"),
            ("finder.py", &finder),
            ("by_hook-1.dist-info/METADATA", "Name: by-hook\n"),
            ("by_hook-1.dist-info/direct_url.json", origin),
            ("fast/__init__.py", "from . import _core"),
            ("fast/_core.cpython-311-x86_64-linux-gnu.so", ""),
        ],
    );
    write(
        project.path(),
        &[("plugin.py", "import re\nimport by_path")],
    );
    let said = printed("build", project.path(), 2);
    assert_holds(
        &said,
        &["plugin.py:2: this needs `fast`, which has native code"],
    );
}

#[test]
fn build_writes_the_manifests_description_and_the_same_bytes_in_any_directory() {
    let guide = fs::read_to_string(root().join("docs/plugin-projects.md")).unwrap();
    let manifest = guide.split("```toml\n# plugin.toml\n").nth(1).unwrap();
    let manifest = manifest.split("```").next().unwrap().replace("python", "c");
    let built = [(); 2].map(|()| {
        let project = new_project("c");
        write(project.path(), &[("plugin.toml", &manifest)]);
        assert_holds(
            &printed("build", project.path(), 0),
            &["First call ", ", warm call "],
        );
        let file = component(project.path());
        let about = [
            "version  1.2.0",
            "license  MIT",
            "setting  blocked (array of string",
        ];
        assert_holds(&printed("inspect", &file, 0), &about);
        fs::read(file).unwrap()
    });
    assert!(built[0] == built[1]);
}
