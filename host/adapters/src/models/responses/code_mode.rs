//! Finds the calls in a script of Codex's code mode, such as `await tools.exec_command({cmd: "ls"})`.
//!
//! The script is not run, nor even parsed. Every use of the word `tools` counts, so a call in a
//! comment or in a branch that was not taken is judged too, and none can be missed.

use hookcell::{Json, JsonKind};

use super::js_literal::{is_word_char, read_argument};
use crate::models::call::one_argument;

const TOOLS: &str = "tools";

/// The tool and the arguments of each call. `None` where the text does not spell them out.
pub fn calls_in_script(script: &str) -> Vec<Option<(String, Json)>> {
    let mut calls = Vec::new();
    let mut rest = script;
    while let Some((before, after)) = rest.split_once(TOOLS) {
        rest = after;
        if before.ends_with(is_word_char) || after.starts_with(is_word_char) {
            continue;
        }
        calls.push(literal_call(after).map(|(name, args, remainder)| {
            rest = remainder;
            (name.to_owned(), args)
        }));
    }
    calls
}

/// Reads `.name(literal)`, and also returns what follows it.
fn literal_call(text: &str) -> Option<(&str, Json, &str)> {
    let text = text.trim_start().strip_prefix('.')?.trim_start();
    let (name, rest) = text.split_at(text.find(|c| !is_word_char(c)).filter(|end| *end > 0)?);
    let (argument, rest) = read_argument(rest.trim_start().strip_prefix('(')?)?;
    let args = match argument.view().kind() {
        JsonKind::Object => argument,
        JsonKind::String => one_argument("input", &argument),
        _ => return None,
    };
    Some((name, args, rest))
}

#[cfg(test)]
mod tests {
    fn calls(script: &str) -> Vec<String> {
        let show =
            |call: Option<_>| call.map_or("?".to_owned(), |(name, args)| format!("{name}{args}"));
        super::calls_in_script(script)
            .into_iter()
            .map(show)
            .collect()
    }

    #[test]
    fn literal_arguments_are_read_as_javascript_reads_them() {
        let script = r#"const r = await tools.a({cmd: 'ls \'tools\')', "n": [1, -2.5,], on: true,});
            await Promise.all([tools .b(), tools.c(`x
\x41\u{1f600}\ud83d\ude00\$`)]); text(mytools.d(r) + toolset);"#;
        let expected = [
            r#"a{"cmd":"ls 'tools')","n":[1,-2.5],"on":true}"#,
            "b{}",
            r#"c{"input":"x\nA😀😀$"}"#,
        ];
        assert_eq!(calls(script), expected);
    }

    #[test]
    fn a_call_that_is_worked_out_is_never_guessed() {
        for script in [
            "tools.a({cmd})",
            "tools.a({cmd: command})",
            "tools.a({cmd: 'ls ' + dir})",
            "tools.a({cmd: `ls ${dir}`})",
            "tools.a({...base, n: 1})",
            "tools.a({n: 1 - 2})",
            "tools.a({n: 1, n: 2})",
            "tools.a({cmd: '\\162m'})",
            "tools.a(patch)",
            "tools.a({n: 1}",
            "tools['a']({})",
            "const {a} = tools; a({})",
        ] {
            assert_eq!(calls(script), ["?"], "{script}");
        }
    }
}
