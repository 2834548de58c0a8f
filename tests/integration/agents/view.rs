//! `extensions.hookcell`, as an interceptor sees it.

use super::*;

/// What an interceptor that runs after `before` is shown.
fn seen(before: &str, agent: &str, event: &Value) -> Value {
    let keys = "at = ['pre_tool_call', 'post_tool_call']\nsettings.log_context = true";
    let home = Home::with_policy(&[before, &guest("scripted", keys)]);
    let run = home.send(&["hook", agent, "--verbose"], event.to_string());
    let logged = run
        .err
        .lines()
        .find_map(|line| line.strip_prefix("[scripted] "));
    let context: Value = serde_json::from_str(logged.expect(&run.err)).unwrap();
    let view = &context["extensions"]["hookcell"];
    assert_eq!(view["cwd"], "/home/user/project");
    assert_eq!(view["project"], "/home/user/project");
    assert_eq!(Path::new(view["home"].as_str().unwrap()), home.path(""));
    assert_eq!(context["agent"]["framework"], agent);
    context
}

/// As in "write new.txt".
fn files(context: &Value) -> Vec<String> {
    let files = context["extensions"]["hookcell"]["tool"]["files"].as_array();
    let describe = |file: &Value| {
        let [access, path, at] = ["access", "path", "at"].map(|key| file[key].as_str().unwrap());
        assert_has(context.pointer(at).unwrap(), path);
        format!("{access} {path}")
    };
    files.unwrap().iter().map(describe).collect()
}

#[test]
fn a_shell_command_is_found_the_same_way_on_both_agents() {
    for (agent, name) in [
        (CLAUDE, "PreToolUse"),
        (CLAUDE, "PostToolUse"),
        (CODEX, "PreToolUse"),
        (CODEX, "PreToolUse.code-mode"),
        (CODEX, "PostToolUse"),
    ] {
        let context = seen("", agent, &event(agent, name));
        let at = context["extensions"]["hookcell"]["tool"]["command"].as_str();
        assert_eq!(context.pointer(at.unwrap()).unwrap(), "cat note.txt");
    }
}

#[test]
fn file_tools_and_patches_list_their_paths() {
    for (agent, name, expected) in [
        (
            CLAUDE,
            "PreToolUse.Read",
            "read /home/user/project/note.txt",
        ),
        (
            CLAUDE,
            "PreToolUse.Write",
            "write /home/user/project/new.txt",
        ),
        (
            CLAUDE,
            "PreToolUse.Edit",
            "write /home/user/project/new.txt",
        ),
        (CODEX, "PreToolUse.apply_patch", "write new.txt"),
    ] {
        assert_eq!(files(&seen("", agent, &event(agent, name))), [expected]);
    }
}

#[test]
fn a_patch_lists_every_file_that_it_touches_and_is_no_command() {
    let mut patch = event(CODEX, "PreToolUse.apply_patch");
    patch["tool_input"]["command"] = "*** Begin Patch\r\n*** Add File: a b\r\n+*** Add File: text\r\n  \
        *** Delete File: c\r\n*** Update File: d\r\n*** Move to: e\r\n@@\r\n-x\r\n+y\r\n*** End Patch"
        .into();
    let context = seen("", CODEX, &patch);
    assert_eq!(
        files(&context),
        ["write a b", "write c", "write d", "write e"]
    );
    assert_eq!(
        context["extensions"]["hookcell"]["tool"].get("command"),
        None
    );
}

#[test]
fn the_view_follows_a_transform() {
    let patch = "*** Begin Patch\n*** Delete File: moved.txt\n*** End Patch\n";
    for (agent, name, path, value) in [
        (CLAUDE, "PreToolUse.Write", "$target.file_path", "moved.txt"),
        (CODEX, "PreToolUse.apply_patch", "$target.command", patch),
    ] {
        let before = rule("move", BEFORE_TOOL, &rewrite(path, value));
        let context = seen(&before, agent, &event(agent, name));
        assert_eq!(files(&context), ["write moved.txt"]);
    }
}

#[test]
fn another_tools_command_argument_is_not_taken_for_a_shell_command() {
    let mut call = event(CLAUDE, "PreToolUse");
    call["tool_name"] = "mcp__robot__steer".into();
    assert_eq!(
        seen("", CLAUDE, &call)["extensions"]["hookcell"].get("tool"),
        None
    );
}
