//! The official `openai` and `anthropic` SDKs. The cases are in `tests/agents/test_sdks.py`.

use std::fs;
use std::process::Command;

use hookcell_tests::{binary, cache, root};

const POLICY: &str = r#"
[[interceptor]]
source = "builtin:secrets"

[[interceptor]]
source = "builtin:rules"
[[interceptor.settings.rule]]
when = "point in ['input', 'post_model_call'] && target.content != null && target.content.contains('FORBIDDEN')"
verdict = { decision = "deny", reason = "forbidden", message = "not here" }
[[interceptor.settings.rule]]
when = "point == 'pre_tool_call' && target.command == 'touch marker'"
verdict = { decision = "deny", reason = "forbidden", message = "not here" }
"#;

#[test]
fn the_official_sdks_work_through_the_gateway() {
    let home = tempfile::tempdir().unwrap();
    let directory = home.path().join(".config/hookcell");
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join("hookcell.toml"), POLICY).unwrap();
    let output = Command::new(root().join(".tools/python-host/bin/python"))
        .args([
            "-B",
            "-m",
            "pytest",
            "--quiet",
            "--tb=short",
            "-p",
            "no:cacheprovider",
        ])
        .arg(root().join("tests/agents/test_sdks.py"))
        .current_dir(home.path())
        .env_clear()
        .env("HOME", home.path())
        .env("HOOKCELL", binary())
        .env("HOOKCELL_CACHE_DIR", cache())
        .env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        .output()
        .expect("the SDKs are not installed: run scripts/setup");
    let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{out}{err}");
}
