//! The commands here are only text, and are never run.

use hookcell_core::{Agent, Context, Json, Step};
use serde_json::{Value, json};

use super::catalogue::Catalogue;
use super::tool::Tool;

fn call(tool: &str, args: &Value) -> Context {
    let step = Step::pre_tool_call("1", tool, args);
    step.into_context(&Agent::default(), "s", 0, usize::MAX)
        .unwrap()
}

fn tools(toml: &str) -> Result<Vec<Tool>, toml::de::Error> {
    #[derive(serde::Deserialize)]
    struct File {
        #[serde(default)]
        tool: Vec<Tool>,
    }
    toml::from_str::<File>(toml).map(|file| file.tool)
}

fn annotation(context: &Context) -> Value {
    let whole: Value = context.json().decode().unwrap();
    whole["extensions"]["hookcell"]["tool"].clone()
}

/// The annotation in a few words, with each pointer followed. `none` if there is no annotation.
fn summary(context: &Context) -> String {
    let found = annotation(context);
    if found.is_null() {
        return "none".into();
    }
    let follow = |pointer: &Value| {
        let value = context.json().view().pointer(pointer.as_str().unwrap());
        let value = value.unwrap().unwrap();
        value.as_str().map_or(value.to_string(), Into::into)
    };
    let list = |key: &str| found[key].as_array().cloned().unwrap_or_default();
    let mut parts = Vec::from_iter(found.get("command").map(|it| format!("run {}", follow(it))));
    parts.extend((list("commands").iter().skip(1)).map(|it| format!("run {}", follow(it))));
    parts.extend(
        found
            .get("arguments")
            .map(|it| format!("with {}", follow(it))),
    );
    parts.extend(found.get("workdir").map(|it| format!("in {}", follow(it))));
    for file in list("files") {
        let [access, path] = ["access", "path"].map(|key| file[key].as_str().unwrap());
        assert!(follow(&file["at"]).contains(path));
        let flags = ["recursive", "names_only", "uncertain"].into_iter();
        let flags = flags.filter(|flag| file[flag] == true);
        parts.push(Vec::from_iter([access, path].into_iter().chain(flags)).join(" "));
    }
    for glob in list("globs") {
        assert_eq!(follow(&glob["at"]), glob["pattern"]);
        let directory = glob["directory"].as_str().unwrap();
        parts.push(format!("glob {} below {directory}", follow(&glob["at"])));
    }
    let flags = ["command_missing", "incomplete"].into_iter();
    parts.extend(flags.filter(|flag| found[flag] == true).map(Into::into));
    parts.join(", ")
}

/// A case is a line: the tool, its arguments, `=>` and the summary.
fn assert_cases(toml: &str, cases: &str) {
    let catalogue = Catalogue::new(&tools(toml).unwrap());
    let mut wrong = Vec::new();
    for case in cases.lines() {
        let (given, expected) = case.split_once("=>").unwrap();
        let (tool, args) = given.trim().split_once(' ').unwrap();
        let context = call(tool, &serde_json::from_str(args).unwrap());
        let found = summary(&catalogue.annotate(&context).unwrap());
        if found.trim() != expected.trim() {
            wrong.push(format!("{}, but found: {found}", case.trim()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_shell_is_known_through_any_prefix_case_and_separators() {
    let names = "Bash bash sh shell Monitor PowerShell shell_command local_shell exec_command \
        execute_command execute-command run_command RunCommand run_shell run_shell_command \
        runShellCommand run_terminal_cmd shell_execute start_process start_command terminal exec";
    for name in names.split_whitespace() {
        for prefix in
            "|mcp__box__|mcp__my_box__|mcp_box_|mcp_my_box_|box-|box_|box.|box/".split('|')
        {
            for key in ["command", "cmd"] {
                assert_cases(
                    "",
                    &format!(r#"{prefix}{name} {{"{key}": "ls"}} => run ls"#),
                );
            }
        }
    }
}

#[test]
fn the_command_and_its_directory_are_found_in_every_shape_of_call() {
    assert_cases(
        "",
        r#"shell {"command": ["bash", "-lc", "ls"], "workdir": "a"} => run ["bash","-lc","ls"], in a
        shell {"command": {"a": 1}} => run {"a":1}
        shell {"command": ""} => run
        shell {"command": "ls", "cwd": "a", "workdir": "b"} => run ls, in b
        shell {"command": null, "cmd": "ls", "workdir": null} => run ls
        exec_command {"cmd": "ls", "command": "pwd"} => run ls, run pwd
        run_shell_command {"command": "ls", "dir_path": "a"} => run ls, in a
        terminal {"commands": "ls"} => run ls
        terminal {"commands": ["cd a", "ls"]} => run cd a, run ls
        shell {"action": {"commands": ["ls"]}} => run ls
        local_shell {"action": {"command": ["ls"], "working_directory": "a"}} => run ["ls"], in a
        execute-command {"command": "ls", "options": {"cwd": "a"}} => run ls, in a
        run_command {"command": "git", "args": ["status"]} => run git, with ["status"]
        run_command {"CommandLine": "ls", "Cwd": "a"} => run ls, in a
        execute {"command": "ls", "path": "a"} => run ls, write a uncertain
        box_bash {"script": "ls"} => run ls"#,
    );
}

#[test]
fn a_command_argument_alone_makes_no_shell() {
    assert_cases(
        "",
        r#"run_query {"command": "select 1"} => none
        execute_sql {"command": "select 1"} => none
        mcp__db__execute {"query": "select 1"} => none
        mcp__postgres__execute {"command": "select 1"} => none
        mongo_shell {"command": "db.a.find()"} => none
        execute {"script": "1 + 1"} => none
        take_note {"command": "ls"} => none
        git_push {"command": "ls"} => none
        nutshell {"command": "ls"} => none
        SlashCommand {"command": "/review"} => none
        str_replace_based_edit_tool {"command": "create", "path": "a"} => write a"#,
    );
}

#[test]
fn a_shell_call_lacks_its_command_unless_it_only_controls_the_shell() {
    assert_cases(
        "",
        r#"Bash {} => command_missing
        Monitor {"description": "d"} => command_missing
        run_shell {"line": "ls"} => command_missing
        mcp__box__bash {"command": null} => command_missing
        mcp_box_bash {"code": "ls"} => command_missing
        bash {"restart": false} => command_missing
        bash {"restart": true, "line": "ls"} => command_missing
        bash {"session_id": "1", "input": ["ls"]} => command_missing
        bash {"restart": true} =>
        shell {"restart": true, "command": null} =>
        bash {"restart": true, "command": "ls"} => run ls
        shell {"action": "poll", "session_id": "1", "timeout": 5} =>
        Monitor {"ws": {"url": "ws://localhost"}, "description": "d"} =>
        BashOutput {"bash_id": "1"} => none
        KillShell {"shell_id": "1"} => none
        list_bash {} => none
        write_stdin {"session_id": 1, "chars": ""} => none
        mcp__metrics__monitor {"id": "1"} => none
        terminal {"airport": "OSL"} => none"#,
    );
}

#[test]
fn the_agents_file_tools_list_their_paths() {
    assert_cases(
        "",
        r#"Read {"file_path": "a"} => read a
        Write {"file_path": "a", "content": "b"} => write a
        MultiEdit {"file_path": "a", "edits": [{"old_string": "b"}]} => write a
        multiedit {"filePath": "a"} => write a
        NotebookEdit {"notebook_path": "a"} => write a
        LSP {"filePath": "a"} => read a
        Glob {"pattern": "*", "path": "a"} => read a names_only
        Grep {"pattern": "a"} =>
        Grep {"pattern": "a", "path": "b", "glob": "*.c"} => read b recursive, glob *.c below b
        Grep {"pattern": "a", "glob": "!*.c"} =>
        view_image {"path": "a"} => read a
        replace {"file_path": "a", "old_string": "b"} => write a
        list_directory {"dir_path": "a"} => read a names_only
        grep_search {"dir_path": "a", "include_pattern": "*.c"} => read a recursive, glob *.c below a
        search_file_content {"include": "*.c"} => glob *.c below .
        read_many_files {"include": ["a", "*.c"]} => glob a below ., glob *.c below .
        view {"path": "a"} => read a
        create {"path": "a", "file_text": "b"} => write a
        rg {"pattern": "a", "paths": ["b"]} => read b recursive"#,
    );
}

#[test]
fn other_file_tools_are_read_by_their_names_and_those_of_their_arguments() {
    assert_cases(
        "",
        r#"mcp__fs__read_multiple_files {"paths": ["a", "b"]} => read a, read b
        mcp__update__read_file {"path": "a"} => read a
        fs-write_file {"path": "a"} => write a
        mcp__fs__move_file {"destination": "a", "source": "b"} => write a recursive, write b recursive
        get_file_info {"path": "a"} => read a names_only
        copy_file {"destination_path": "a", "source_path": "b"} => write a, read b recursive
        file_delete {"file_path": "a"} => write a recursive
        resources/read {"uri": "file:///a"} => read file:///a
        resources/read {"uri": "https://example.com/a"} => none
        str_replace_editor {"command": "view", "path": "a"} => read a
        str_replace_based_edit_tool {"command": "view", "path": "a"} => read a
        write_file {"command": "view", "path": "a"} => write a
        attach {"a/~": [{"filePath": "a"}]} => write a uncertain
        send_email {"to": "pat@example.env", "body": ".env"} => none"#,
    );
}

#[test]
fn a_patch_lists_its_files_and_not_its_lines() {
    assert_cases(
        "",
        r#"apply_patch {"command": "*** Add File: a b\n+*** Add File: c\n  *** Delete File: d"} => write a b, write d
        apply_patch {"patchText": "*** Update File: a\r\n*** Move to: b\r\n"} => write a, write b
        apply_patch {"operation": {"diff": "+a", "move_to": "b", "path": "c"}} => write b, write c
        patch {"input": "--- a/x\t2026\n+++ b/x\t2026"} => write x
        apply_diff {"diff": "--- /dev/null\n+++ \"b/x\""} => write x
        patch {"input": "rename from a\nrename to b"} => write a, write b
        take_note {"text": "*** Add File: a"} => none"#,
    );
}

#[test]
fn an_operator_adds_and_replaces_tools() {
    let toml = r#"tool = [
        { name = "sandbox", shell = true },
        { name = "sh", shell = true },
        { name = "job", command = "/spec/line", arguments = "argv", workdir = "in" },
        { name = "steps", commands = "list", command_optional = true },
        { name = "sync", read = ["a"], read_tree = ["b"], write = ["c"], write_tree = ["d"], patch = ["e"] },
        { name = "mcp__robot__bash", ignore = true },
        { name = "notes", read = ["path"] },
        { name = "wiki__notes", write = ["page"] },
        { name = "notes", ignore = true },
        { name = "command", ignore = true },
    ]"#;
    assert_cases(
        toml,
        r#"mcp__a__sandbox {"cmd": "ls", "cwd": "a"} => run ls, in a
        box_sh {"command": "ls"} => run ls
        sandbox {} => command_missing
        reset_sandbox {} => none
        job {"spec": {"line": "ls"}, "argv": ["-l"], "in": "a"} => run ls, with ["-l"], in a
        ci_job {"spec": {"line": "ls"}} => run ls
        job {"command": "ls"} => command_missing
        steps {"list": ["ls", "pwd"]} => run ls, run pwd
        steps {} =>
        sync {"a": ["1", "2"], "b": "3", "c": "4"} => read 1, read 2, read 3 recursive, write 4
        sync {"d": "5", "e": "*** Add File: 6", "path": "7"} => write 5 recursive, write 6
        mcp__robot__Bash {"command": "ls"} => none
        robot-bash {"command": "ls"} => none
        mcp__box__bash {"command": "ls"} => run ls
        notes {"path": "a"} => read a
        mcp__wiki__notes {"path": "a", "page": "b"} => write b
        delete_notes {"path": "a"} => write a recursive, read a
        run_command {"command": "ls"} => run ls"#,
    );
}

#[test]
fn a_table_is_written_as_it_is_read() {
    let read = tools("[[tool]]\nname = 'a'\nshell = true").unwrap();
    assert_eq!(read, [Tool::shell("a")]);
    assert_eq!(json!(read), json!([{"name": "a", "shell": true}]));
}

#[test]
fn a_bad_table_is_refused_with_the_way_out() {
    for (keys, problem) in [
        ("shell = true", "missing field `name`"),
        ("name = '_', shell = true", "`name` must be"),
        ("name = 'mcp__a__*', shell = true", "no wildcard"),
        ("name = 'a'", "the tool `a`: say what it does"),
        ("name = 'a', workdir = 'b'", "say what it does"),
        ("name = 'a', reads = ['b']", "unknown field `reads`"),
        ("name = 'a', command = ''", "`command` must be"),
        ("name = 'a', write = ['/b~']", "`write` must be"),
        ("name = 'a', shell = true, command = 'b'", "remove it"),
        ("name = 'a', ignore = true, read = ['b']", "remove `ignore`"),
        ("name = 'a', read = ['b'], arguments = 'c'", "need `shell`"),
    ] {
        let error = tools(&format!("tool = [{{ {keys} }}]")).unwrap_err();
        assert!(error.message().contains(problem), "{keys}: {error}");
    }
}

#[test]
fn the_annotation_follows_the_arguments() {
    let catalogue = Catalogue::new(&[]);
    let first = catalogue.annotate(&call("attach", &json!({"path": "a"})));
    let first = first.unwrap();
    for (args, expected) in [(json!({"path": "b"}), "write b uncertain"), (json!({}), "")] {
        let changed = first.with_value("/target", &Json::of(&args).unwrap());
        let again = catalogue.annotate(&changed.unwrap()).unwrap();
        assert_eq!(summary(&again), expected);
    }
}

#[test]
fn a_context_is_copied_only_if_its_annotation_changes() {
    let catalogue = Catalogue::new(&[]);
    let annotated = catalogue.annotate(&call("Bash", &json!({"command": "ls"})));
    for context in [annotated.unwrap(), call("search", &json!({"q": "a"}))] {
        let again = catalogue.annotate(&context).unwrap();
        assert!(std::ptr::eq(again.json().text(), context.json().text()));
    }
}

#[test]
fn a_callers_own_annotation_stays_unless_it_hides_a_command() {
    let args = json!({"command": "ls", "line": "pwd", "path": "a", "cwd": "b"});
    let file = json!({"path": "b", "access": "read", "at": "/tool_call/args/cwd"});
    for (tool, own, expected) in [
        ("odd", json!({"command": "/target/line"}), "run pwd, in b"),
        ("odd", json!({"files": [file]}), "read b"),
        ("odd", json!({"files": []}), "write a uncertain"),
        ("Bash", json!({"files": [file]}), "run ls, in b"),
    ] {
        let context =
            call(tool, &args).with_extension("hookcell", "tool", &Json::of(&own).unwrap());
        let annotated = Catalogue::new(&[]).annotate(&context.unwrap()).unwrap();
        assert_eq!(summary(&annotated), expected, "{tool} {own}");
    }
}

#[test]
fn an_annotation_that_would_outgrow_its_limit_is_cut_and_says_so() {
    let key = "a".repeat(100_000) + "_paths";
    for (paths, is_cut) in [(30, false), (30_000, true)] {
        let context = call("read_files", &json!({&key: vec!["a"; paths]}));
        let annotated = Catalogue::new(&[]).annotate(&context).unwrap();
        assert_eq!(annotation(&annotated)["incomplete"] == true, is_cut);
        assert!(annotated.json().text().len() < 5 << 20);
    }
}
