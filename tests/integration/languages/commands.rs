//! What `new` and `build` do with mistakes.

use std::fs;
use std::path::Path;

use hookcell_tests::plugins::{Toolchain, component, files, hookcell, succeed};

/// The stderr of a command that must exit with 2.
fn refusal(dir: &Path, args: &[&str]) -> String {
    let output = hookcell().current_dir(dir).args(args).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{error}");
    error
}

#[test]
fn the_tests_cover_every_language_that_new_offers() {
    let error = refusal(Path::new("."), &["new", "--lang", "cobol", "x"]);
    let (_, offered) = error.split_once("[possible values: ").unwrap();
    let mut offered = Vec::from_iter(offered.split(']').next().unwrap().split(", "));
    let mut tested = Vec::from(Toolchain::ALL.map(|toolchain| toolchain.0));
    offered.sort_unstable();
    tested.sort_unstable();
    tested.dedup();
    assert_eq!(offered, tested);
}

#[test]
fn new_writes_nothing_if_one_of_its_files_exists() {
    for taken in ["plugin.toml", "src/lib.rs", "sdk/mine.txt"] {
        let dir = tempfile::tempdir().unwrap();
        let mine = dir.path().join(taken);
        fs::create_dir_all(mine.parent().unwrap()).unwrap();
        fs::write(&mine, "mine").unwrap();
        let error = refusal(dir.path(), &["new", "--lang", "rust", "."]);
        assert!(error.contains("already exists"), "{error}");
        assert_eq!(fs::read_to_string(&mine).unwrap(), "mine");
        assert_eq!(files(dir.path(), &[]), [mine]);
    }
}

#[test]
fn a_bad_manifest_or_target_is_named() {
    let dir = tempfile::tempdir().unwrap();
    let error = refusal(dir.path(), &["build"]);
    assert!(error.contains("plugin.toml") && error.contains("hookcell new"));
    for (manifest, expected) in [
        (
            "name = '../up'\nlanguage = 'rust'",
            "plugin.toml: name: use",
        ),
        ("name = 'a'\nlanguage = 'cobol'", "language: `cobol` is not"),
        ("name = 'a'\nlang = 'rust'", "unknown field `lang`"),
        (
            "name = 'a'\nlanguage = 'c'\nsettings_schema.type = 'table'",
            "settings_schema: it is no JSON Schema",
        ),
        (
            "name = 'a'\nlanguage = 'c'\nsettings_schema = 'gone.json'",
            "cannot read gone.json",
        ),
        ("name = 'a'\nlanguage = 'go'", "leave out --target"),
        (
            "\u{feff}name = 'a'\r\n\r\nlanguage = 'rust'\r\n",
            "must be wasm32-wasip2 or",
        ),
    ] {
        fs::write(dir.path().join("plugin.toml"), manifest).unwrap();
        let error = refusal(dir.path(), &["build", "--target", "x86"]);
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_failed_build_shows_its_cause_and_keeps_the_last_plugin() {
    let outer = tempfile::tempdir().unwrap();
    let dir = outer.path().join("failing");
    succeed(hookcell().args(["new", "--lang", "rust"]).arg(&dir));
    succeed(hookcell().arg("build").arg(&dir));
    let good = fs::read(component(&dir)).unwrap();

    let source = fs::read_to_string(dir.join("src/lib.rs")).unwrap();
    for (old, new, expected) in [
        ("Verdict::allow()", "Verdict::permit()", "`permit`"),
        ("Ok(Self { blocked })", "panic!(\"no start\")", "no start"),
        ("hookcell_guest::export!(Guard);", "", "`configure`"),
    ] {
        fs::write(dir.join("src/lib.rs"), source.replace(old, new)).unwrap();
        let error = refusal(&dir, &["build"]);
        let (_, cause) = error.split_once("error").unwrap();
        assert!(cause.contains(expected), "{error}");
        assert!(fs::read(component(&dir)).unwrap() == good);
    }
}

#[test]
fn the_guide_shows_each_template_as_it_is() {
    let read = |path: &str| fs::read_to_string(hookcell_tests::root().join(path)).unwrap();
    let guide = read("docs/plugin-languages.md");
    for file in [
        "rust/src/lib.rs",
        "python/plugin.py",
        "javascript/index.js",
        "typescript/index.ts",
        "c/guard.c",
        "go/guard.go",
    ] {
        let template = read(&format!("host/cli/templates/{file}"));
        let code = template.split("\n#[cfg(test)]").next().unwrap();
        assert!(guide.contains(code), "copy {file} into the guide");
    }
}
