//! Checks the policies and links in the README and under docs/. `agents::manual` runs the commands,
//! and the examples in Rust are doctests.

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
fn every_page_that_shows_more_than_policies_is_read_by_a_test() {
    let directories = [
        "tests/install",
        "tests/integration",
        "tests/src",
        "host/node/tests",
        "host/python/tests",
        "scripts",
    ];
    let sources = directories.map(|dir| files(&root().join(dir), &["node_modules", "__pycache__"]));
    let sources = sources.iter().flatten();
    let tests = String::from_iter(sources.filter_map(|file| fs::read_to_string(file).ok()));
    let mut untested = pages();
    untested.retain(|page| {
        let text = fs::read_to_string(root().join(page)).unwrap();
        let mut blocks = text.split("```").skip(1).step_by(2);
        // A block with no language is a drawing.
        blocks.any(|block| !block.starts_with("toml\n") && !block.starts_with('\n'))
            && !tests.contains(page)
    });
    assert_eq!(untested, [""; 0], "list these in agents/manual.rs");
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

/// The language tests build and run the templates.
#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let others = ["CHANGELOG.md", "CONTRIBUTING.md"].map(str::to_owned);
    for page in pages().into_iter().chain(others) {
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
