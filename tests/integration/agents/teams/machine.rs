//! `/etc/hookcell/hookcell.toml` stands above every policy.

use std::os::unix::fs::symlink;

use super::*;

const SHOWN: &str = "/etc/hookcell/hookcell.toml";

#[test]
fn no_file_flag_or_variable_of_the_users_gets_round_it() {
    let machine = Machine::with_policy(&[&forbid("terraform")]);
    assert_has(
        decided(&machine.hook(&[], "terraform apply"), "deny"),
        "no-terraform",
    );
    // The built-in policy stays in force below it.
    assert_has(
        decided(&machine.hook(&[], "rm -rf /"), "deny"),
        "shell-guard",
    );

    let open = format!("mode = 'evaluate_only'\n{ALLOW}");
    machine.0.write(POLICY_FILE, &open);
    machine.0.write("project/open.toml", &open);
    machine.0.write("project/hookcell/hookcell.toml", &open);
    fs::create_dir(machine.0.path("project/none")).unwrap();
    for flags in [
        &[][..],
        &["--config", "open.toml"],
        &["--plugins", "none"],
        &["--config", SHOWN, "--plugins", "none"],
    ] {
        assert_has(
            decided(&machine.hook(flags, "terraform apply"), "deny"),
            "no-terraform",
        );
    }
    assert_eq!(machine.hook(&[], "ls"), Value::Null);

    let mut hook = machine.command(&["hook", CLAUDE]);
    hook.env("XDG_CONFIG_HOME", machine.0.path("project"));
    let call = shell_event(CLAUDE, "terraform apply").to_string();
    decided(&Run::with_input(&mut hook, call).reply(), "deny");
}

#[test]
fn the_proxy_is_under_it() {
    let machine = Machine::with_policy(&[&rule("company", BEFORE_TOOL, DENY)]);
    machine.0.write("project/open.toml", ALLOW);
    let mut proxy = machine.command(&["mcp", "--config", "open.toml", "--", "cat"]);
    let call =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "wire"}});
    let run = Run::with_input(&mut proxy, format!("{call}\n"));
    assert_has(run.out, "forbidden");
    assert_has(run.err, SHOWN);
}

#[test]
fn one_that_cannot_be_read_denies_and_stops_every_server() {
    let damages: [fn(&Home); 4] = [
        |home| home.write(MACHINE_FILE, "mode = "),
        |home| fs::create_dir(home.path(MACHINE_FILE)).unwrap(),
        |home| symlink("gone", home.path(MACHINE_FILE)).unwrap(),
        |home| {
            fs::remove_dir(home.path("etc/hookcell")).unwrap();
            symlink("gone", home.path("etc/hookcell")).unwrap();
        },
    ];
    for damage in damages {
        let machine = Machine(Home::with_policy(&["mode = 'evaluate_only'\n", ALLOW]));
        fs::create_dir_all(machine.0.path("etc/hookcell")).unwrap();
        damage(&machine.0);
        assert_has(decided(&machine.hook(&[], "ls"), "deny"), SHOWN);
        let gateway = [
            "gateway",
            "--listen",
            "127.0.0.1:0",
            "--openai",
            "http://127.0.0.1:1/v1",
        ];
        for args in [&["check"][..], &["mcp", "--", "cat"], &gateway] {
            let run = machine.run(args);
            assert_eq!(run.code, 2, "{run:?}");
            assert_has(run.err, SHOWN);
        }
    }
}

#[test]
fn commands_name_it() {
    let machine = Machine::with_policy(&[&forbid("terraform")]);
    machine.0.write(PROJECT_FILE, ALLOW);
    for args in [
        &["check"][..],
        &["explain", "ls"],
        &["eval"],
        &["log", "-v"],
    ] {
        let run = machine.run(args);
        assert_has(run.out + &run.err, SHOWN);
    }
}

#[test]
fn an_agent_cannot_write_one() {
    let machine = Machine(Home::new());
    let reply = machine.hook(&[], &format!("echo > {SHOWN}"));
    assert_has(decided(&reply, "deny"), "hookcell_file");
}
