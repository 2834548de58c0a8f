//! Holds the command lines in the manual and in `--help` to what the parser takes.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};

use crate::Cli;

/// Parses each line that runs `hookcell`, and counts them.
fn check(text: &str) -> usize {
    let mut count = 0;
    for line in text.lines().filter(|line| line.contains("hookcell ")) {
        // Two spaces start a remark.
        let words = shlex::split(line.trim().split("  ").next().unwrap());
        assert!(
            words.is_some() || !line.trim().starts_with("hookcell "),
            "{line}"
        );
        let words = words.unwrap_or_default();
        for command in words.split(|word| word == "|" || word == "&&") {
            let mut parts = command.split(|word| word == "<" || word == ">");
            let command = parts.next().unwrap();
            if command.len() > 1 && command[0] == "hookcell" {
                <Cli>::try_parse_from(command).unwrap_or_else(|error| panic!("{line}\n{error}"));
                count += 1;
            }
        }
    }
    count
}

fn pages_in(directory: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            pages.extend(pages_in(&path));
        } else if path.extension().is_some_and(|it| it == "md") {
            pages.push(path);
        }
    }
    pages
}

#[test]
fn every_command_has_an_example_that_parses() {
    let cli = <Cli>::command();
    for command in cli.get_subcommands().chain([&cli]) {
        let examples = command
            .get_after_help()
            .map(ToString::to_string)
            .unwrap_or_default();
        assert!(examples.contains("hookcell"), "{}", command.get_name());
        check(&examples);
    }
}

#[test]
fn every_command_line_in_the_manual_parses() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let texts = pages_in(&root.join("docs"))
        .into_iter()
        .chain([root.join("README.md")])
        .map(|page| fs::read_to_string(page).unwrap());
    let in_blocks = |text: String| {
        let blocks = text.split("```sh\n").skip(1);
        blocks
            .map(|block| check(block.split("```").next().unwrap()))
            .sum::<usize>()
    };
    assert!(texts.map(in_blocks).sum::<usize>() >= 20);
}
