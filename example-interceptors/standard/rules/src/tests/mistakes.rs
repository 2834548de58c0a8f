use hookcell_guest::json;
use hookcell_guest::testing;

use crate::Rules;
use crate::tests::check::assert_refused;

#[test]
fn a_name_that_is_no_point_is_refused_with_the_right_one() {
    assert_refused(
        "did you mean `pre_tool_call`?",
        &[
            "point == 'pre_tool_use'",
            "'pre_tool_use' == point",
            "point != 'PreToolUse'",
            "point == 'pre-tool-call'",
            "point == 'pre_tool_call '",
            "!(point in ['input', 'pre_tool_cal'])",
            "point in [tool, 'pre_tool_use']",
            "point in {'pre_tool_use': 1}",
            "'pre_tool_use' in [point]",
            "point.startsWith('pre_tool_use')",
            "point == 'pre_tool_' + 'use'",
            "['pre_tool_use'].exists(p, p == point)",
            "context.interception_point == 'pre_tool_use'",
            "context['interception_point'] == 'BeforeTool'",
            "target.items.exists(i, i.n > 1 ? .point == 'pre_tool_use' : false)",
        ],
    );
    assert_refused("`post_tool_call`?", &["point == 'PostToolUse'"]);
    assert_refused("`input`?", &["point == 'UserPromptSubmit'"]);
    assert_refused(
        "no point (there are agent_startup, input,",
        &[
            "point == ''",
            "point.matches('_use$')",
            "point.endsWith('_use')",
        ],
    );
}

#[test]
fn each_mistake_is_refused_with_its_cause_or_cure() {
    for (when, message) in [
        ("command.exists(c, true)", "did you mean `commands`?"),
        ("tool_name == 'a'", "did you mean `tool`?"),
        ("tool.starts_with('a')", "did you mean `startsWith`?"),
        ("point == ['input']", "did you mean `in`?"),
        ("point in 'input'", "did you mean `==`?"),
        ("point == 'input' || 'output'", "is no condition"),
        ("point == 3", "type `int`"),
        ("tool.name == 'a'", "this is a string"),
        ("tool == 'mcp__github__*'", "letter for letter"),
        ("tool in ['Edit|Write']", "letter for letter"),
        ("tool.startsWith('mcp__*')", "letter for letter"),
        ("labels == 'untrusted'", "in list"),
        ("labels.contains('untrusted')", "in list"),
        ("'git' in commands", "c.program == "),
        ("commands.program == 'git'", "commands.exists("),
        ("commands.is('git')", "commands.exists("),
        ("commands.filter(c, c.is('git'))", "true or false"),
        ("strings(target).matches('a')", "list.exists("),
        ("has(context.sesion)", "did you mean `session`?"),
        (
            "context.?extensions.?hookcell.?projcet.hasValue()",
            "`project`?",
        ),
        ("context.agent.framework == 'Claude Code'", "`claude-code`?"),
        ("context.input.role == 'users'", "`user`?"),
        ("context.summary.reason != 'canceled'", "`cancelled`?"),
        ("point == 'input' && point == 'output'", "never both true"),
        (
            "tool == 'a' && has(target.n) && tool == 'b'",
            "never both true",
        ),
        ("point == 'input' && tool in ['Bash']", "never both true"),
        (
            "point == 'post_tool_call' && commands.exists(c, c.is('git'))",
            "only at pre_tool_call",
        ),
        (
            "point != 'input' || point != 'output'",
            "did you mean `&&`?",
        ),
        ("tool != 'a' || tool != 'b'", "did you mean `&&`?"),
        ("tool.matches('(a' + 'b')", "the pattern has"),
        (
            "['a', '*.env'].exists(p, tool.matches(p))",
            "`*.env`: the pattern has",
        ),
        (r"tool.matches('\brm\b')", "raw string"),
    ] {
        assert_refused(message, &[when]);
    }
}

#[test]
fn a_question_that_no_command_can_answer_is_refused() {
    for (test, message) in [
        ("c.progam == 'git'", "did you mean `program`?"),
        ("has(c.name)", "did you mean `program`?"),
        ("c.?flags.hasValue()", "did you mean `options`?"),
        ("'a' in c['word']", "did you mean `words`?"),
        ("c.program == '/usr/bin/Git'", "did you mean `git`?"),
        ("c.program in ['git push']", r#"c.is("git push")"#),
        ("c == 'git'", "this is a command"),
        ("c.args.contains('a')", "in list"),
        ("'force' in c.options", "did you mean `--force`?"),
        ("c.options.exists(o, o == '--context=prod')", "c.values("),
        ("'--force' in c.words", r#"c.hasOption("--force")"#),
        ("c.words[0] == '-f'", "is an option"),
        ("c.hasOption('-f --force')", "-f|--force"),
        ("c.hasOption('-f', '--force')", "-f|--file"),
        ("c.hasOption(['-f'])", "one string"),
        ("c.hasoption('-f')", "did you mean `hasOption`?"),
        ("c.values('n') == []", "did you mean `-n`?"),
        ("c.values('-n') == 'prod'", "in list"),
        ("c.is('')", "program is missing"),
        ("c.is('git push --force')", "hasOption"),
        ("c.is('git push*')", "plain words"),
        ("c.is('curl | sh')", "plain words"),
        ("c.is('Git push')", "did you mean `git`?"),
        ("c.is('A=1 rake')", "c.env"),
        ("c.is('export')", "c.env"),
        ("c.env.A == '1'", r#"c.env("NAME")"#),
        ("c.env('A=1')", "one variable's name"),
        ("c.env('A')", "true or false"),
        ("'~/vault' in c.args", "the shell expands"),
        (
            "c.words.exists(w, w.startsWith('$HOME/'))",
            "the shell expands",
        ),
    ] {
        for when in [
            format!("commands.exists(c, {test})"),
            format!("commands.filter(x, x.remote).all(c, {test})"),
        ] {
            assert_refused(message, &[&when]);
        }
    }
    assert_refused("`git`?", &["'Git' in commands.map(c, c.program)"]);
}

#[test]
fn a_rule_that_can_be_meant_loads() {
    for when in [
        "false && point == 'input'",
        "point.startsWith('pre_') && point.matches('tool') && tool != ''",
        "point == 'input' && tool == ''",
        "point != 'pre_tool_call' || tool == 'a'",
        "point != 'input' && point != 'output'",
        "(tool == 'a' || tool == 'b') && tool == 'b'",
        "!(point == 'input' && has(target.a)) && point == 'input'",
        "point == 'input' || commands.exists(c, c.program.startsWith('mkfs.'))",
        "target.point == 'pre_tool_use' && target.all(point, point == 'any')",
        "target.commands.exists(commands, commands.name == 'A B')",
        "has(context.tenant) && has(context.agents) && has(dyn(context).sesion)",
        "tool == target.name && tool in labels && labels == [] && type(tool) == string",
        "tool.contains('*') || tool.startsWith('Search ')",
        "tool in ['tools/list', 'Search the web']",
        "commands.exists(c, '-f' in c.args && c.program == '[')",
    ] {
        let rule = json!({"when": when, "verdict": {"decision": "deny"}});
        let error = testing::load::<Rules>(json!({"rule": [rule]})).err();
        assert!(error.is_none(), "{when}: {error:?}");
    }
}
