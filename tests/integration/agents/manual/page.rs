//! Reads the examples of a page as shell commands.

use hookcell_tests::root;

pub struct Example {
    pub command: String,
    /// What it must print. If the page does not say, it must succeed.
    pub shown: Option<String>,
}

impl Example {
    fn succeeding(command: String) -> Self {
        let shown = None;
        Self { command, shown }
    }
}

pub fn examples(page: &str) -> Vec<Example> {
    let (mut examples, mut lines, mut claim) = (Vec::new(), page.lines(), None);
    while let Some(line) = lines.next() {
        if let Some(language) = line.trim_start().strip_prefix("```") {
            let block = lines.by_ref().take_while(|line| line.trim() != "```");
            let block = String::from_iter(block.map(|line| format!("{line}\n")));
            examples.extend(of_block(language, block, claim.take()));
        }
        match directive(line) {
            Some(("run", command)) => examples.push(Example::succeeding(command.to_owned())),
            Some(other) => assert!(claim.replace(other).is_none(), "no block before {line}"),
            None => {}
        }
    }
    assert_eq!(claim, None, "no block follows");
    examples
}

fn directive(line: &str) -> Option<(&str, &str)> {
    let comment = line.strip_prefix("<!-- ")?.strip_suffix(" -->")?;
    comment.split_once(": ")
}

fn of_block(language: &str, block: String, claim: Option<(&str, &str)>) -> Vec<Example> {
    match (claim, language) {
        (Some(("save", file)), _) => {
            let command = format!("cat > {file} <<'BLOCK'\n{block}BLOCK");
            vec![Example::succeeding(command)]
        }
        (Some(("shows", command)), _) => {
            let (command, shown) = (command.to_owned(), Some(block));
            vec![Example { command, shown }]
        }
        (Some(("tested by", test)), _) => {
            assert!(root().join(test).exists(), "there is no {test}");
            Vec::new()
        }
        (None, "sh") => script(&block),
        (None, "console") => transcript(&block),
        (None, "toml") => Vec::new(),
        _ => panic!("nothing tests this block:\n{block}"),
    }
}

/// A command for each line of `block`, with the indented lines that follow it.
fn script(block: &str) -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    for line in block.lines() {
        match examples.last_mut() {
            Some(last) if line.starts_with(' ') => last.command += &format!("\n{line}"),
            _ => examples.push(Example::succeeding(line.to_owned())),
        }
    }
    examples
}

fn transcript(block: &str) -> Vec<Example> {
    let mut examples = Vec::new();
    for line in block.lines() {
        if let Some(command) = line.strip_prefix("$ ") {
            let (command, shown) = (command.to_owned(), Some(String::new()));
            examples.push(Example { command, shown });
        } else {
            let last = examples.last_mut().expect("a transcript starts with `$ `");
            *last.shown.get_or_insert_default() += &format!("{line}\n");
        }
    }
    examples
}

#[test]
#[should_panic(expected = "nothing tests this block")]
fn output_that_no_command_is_compared_with_is_refused() {
    examples("```sh\nhookcell check\n```\n\n```text\nLoaded\n```\n");
}
