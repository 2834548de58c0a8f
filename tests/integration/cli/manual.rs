//! Runs the examples in the README and under docs/. Those in Rust are doctests.

use std::fs;

use hookcell::Config;
use hookcell_tests::plugins::files;
use hookcell_tests::{builder, guest, root};

use super::*;

pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(root().join(page)).unwrap();
    let block = |rest: &str| rest.split("```").next().unwrap().to_owned();
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(block)
        .collect()
}

pub(super) fn pages() -> Vec<String> {
    let name = |page: std::path::PathBuf| page.strip_prefix(root()).unwrap().display().to_string();
    let docs = files(&root().join("docs"), &[]).into_iter().map(name);
    let docs = docs.filter(|page| page.ends_with(".md"));
    docs.chain(["README.md".to_owned()]).collect()
}

#[test]
fn the_readme_shows_what_the_demo_prints() {
    let printed = Scratch::new().run(&["demo"]).out;
    let shown = &blocks("README.md", "text")[0];
    assert!(shown.lines().count() > 8);
    for line in shown.lines() {
        assert!(
            printed.lines().any(|printed| printed == line),
            "{line}\n{printed}"
        );
    }
}

#[test]
fn the_readmes_quick_start_ends_in_a_blocked_command() {
    let (scratch, mut printed) = (Scratch::new(), String::new());
    for line in blocks("README.md", "sh")[0]
        .lines()
        .filter(|line| line.starts_with("hookcell"))
    {
        let words = line.split('#').next().unwrap().split_whitespace().skip(1);
        let mut command = scratch.command(&Vec::from_iter(words));
        let output = command
            .env_remove("CLAUDE_CONFIG_DIR")
            .env_remove("CODEX_HOME")
            .output()
            .unwrap();
        assert!(output.status.success(), "{line}\n{output:?}");
        printed = String::from_utf8(output.stdout).unwrap();
    }
    assert!(printed.contains("rm -rf /"), "{printed}");
}

#[tokio::test]
async fn every_policy_in_the_manual_loads() {
    let mut tried = 0;
    for (page, block) in pages().iter().flat_map(|page| {
        blocks(page, "toml")
            .into_iter()
            .map(move |block| (page, block))
    }) {
        let scratch = Scratch::new();
        let dir = scratch.0.path();
        if block.starts_with("# plugin.toml") || block.starts_with("# cases.toml") {
            // The tests of their pages build or run these.
            continue;
        }
        tried += 1;
        // The files that the examples name.
        scratch.write("host.json", &blocks("docs/declarations.md", "json")[0]);
        scratch.write("company.toml", &blocks("docs/layers.md", "toml")[0]);
        for name in ["my-guard", "refund-limit", "classifier"] {
            let dist = dir.join(name).join("dist");
            fs::create_dir_all(&dist).unwrap();
            fs::copy(guest("rogue"), dist.join(format!("{name}.wasm"))).unwrap();
        }
        let heading = block
            .starts_with("[[interceptor.settings")
            .then(|| rules("rules", &[]));
        let policy = heading.unwrap_or_default() + &block;

        let load = async {
            builder(Config::from_toml(&policy, dir.join("hookcell.toml"))?.rehearsal())
                .load()
                .await
        };
        load.await
            .unwrap_or_else(|error| panic!("{page}: {error}\n{block}"));
    }
    assert!(tried >= 15);
}

#[test]
fn the_context_in_the_manual_gets_the_answer_shown() {
    let (scratch, shown) = (Scratch::new(), blocks("docs/commands.md", "json"));
    scratch.write("context.json", &shown[0]);
    let answer = scratch.run(&["eval", "context.json"]).out;
    assert!(
        answer.starts_with(shown[1].split('…').next().unwrap()),
        "{answer}"
    );
}

/// The language tests build and run the templates.
#[test]
fn the_guests_side_by_side_are_the_templates() {
    let templates = [
        ("rust", "rust/src/lib.rs"),
        ("python", "python/plugin.py"),
        ("js", "javascript/index.js"),
        ("ts", "typescript/index.ts"),
        ("c", "c/guard.c"),
        ("go", "go/guard.go"),
    ];
    for (language, file) in templates {
        let template = fs::read_to_string(root().join("host/cli/templates").join(file)).unwrap();
        let mut lines = template.lines();
        for shown in blocks("docs/plugin-languages.md", language)[0]
            .lines()
            .filter(|line| !line.is_empty())
        {
            assert!(lines.any(|line| line == shown), "{file} lacks: {shown}");
        }
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    for page in pages() {
        let file = root().join(&page);
        let text = fs::read_to_string(&file).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() {
                file.clone()
            } else {
                file.with_file_name(path)
            };
            let is_there = |line: &str| {
                let title = line
                    .trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-");
                line.starts_with('#')
                    && title.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
                        == anchor
            };
            let found = target.exists()
                && (anchor.is_empty() || fs::read_to_string(target).unwrap().lines().any(is_there));
            assert!(found, "{page}: {link}");
        }
    }
}

#[test]
fn bash_completes_a_command() {
    let script = Scratch::new().run(&["completions", "bash"]).out;
    let ask = "COMP_WORDS=(hookcell rep); COMP_CWORD=1; _hookcell hookcell rep hookcell; echo ${COMPREPLY[*]}";
    let scratch = Scratch::new();
    scratch.write("script", format!("{script}\n{ask}"));
    let output = Command::new("bash")
        .arg(scratch.0.path().join("script"))
        .output()
        .unwrap();
    assert_eq!(output.stdout, b"replay\n", "{output:?}");
}
