//! `allow` and `explain` below a layer that says which exemptions may be made.

use hookcell::Config;

use super::*;

const PYTEST: &str = "$PYTHON -m pytest";
const COMMANDS: &str = "lower_layers.exemptions = { shell-guard = ['command'] }\n";
const SHOWN: &str = "/etc/hookcell/hookcell.toml does not let lower layers exempt";

#[test]
fn what_a_higher_layer_forbids_is_refused_with_its_file() {
    let machine = Machine::with_policy(&[COMMANDS, Config::DEFAULT_POLICY]);
    let secret = secret();
    for (allow, explain) in [
        (["allow", "--path", ".env"], ["explain", "--read", ".env"]),
        (
            ["allow", "--secret", &secret],
            ["explain", "--text", &secret],
        ),
    ] {
        let run = machine.run(&allow);
        assert_eq!(run.code, 1, "{run:?}");
        assert_has(run.err, SHOWN);
        let explained = machine.run(&explain).out;
        assert_has(&explained, SHOWN);
        assert_lacks(&explained, "hookcell allow --");
    }
    assert!(!machine.0.path(POLICY_FILE).exists());
}

#[test]
fn what_it_permits_works_and_can_be_undone() {
    let machine = Machine::with_policy(&[COMMANDS, Config::DEFAULT_POLICY]);
    machine.0.write(POLICY_FILE, Config::DEFAULT_POLICY);
    decided(&machine.hook(&[], PYTEST), "ask");
    assert_has(machine.run(&["explain", PYTEST]).out, "run: hookcell allow");

    let run = machine.run(&["allow", PYTEST]);
    assert_eq!(run.code, 0, "{run:?}");
    assert_eq!(machine.hook(&[], PYTEST), Value::Null);
    decided(&machine.hook(&[], "$PYTHON -m other"), "ask");
    assert_has(machine.run(&["allow", "--list"]).out, PYTEST);

    assert_eq!(machine.run(&["allow", "--undo", PYTEST]).code, 0);
    assert_eq!(machine.0.read(POLICY_FILE), Config::DEFAULT_POLICY);
}

#[test]
fn exemptions_that_have_since_been_forbidden_can_be_undone() {
    let machine = Machine::with_policy(&[COMMANDS, Config::DEFAULT_POLICY]);
    for command in [PYTEST, "$PYTHON -m other"] {
        assert_eq!(machine.run(&["allow", command]).code, 0);
    }
    machine.0.write(MACHINE_FILE, Config::DEFAULT_POLICY);
    assert_has(decided(&machine.hook(&[], "ls"), "deny"), SHOWN);
    for _ in 0..2 {
        assert_eq!(machine.run(&["allow", "--undo", "1"]).code, 0);
    }
    assert_eq!(machine.hook(&[], "ls"), Value::Null);
}

#[test]
fn the_same_holds_below_a_file_that_is_extended() {
    let home = Home::with_policy(&["extends = '~/company.toml'\n"]);
    home.write("company.toml", Config::DEFAULT_POLICY);
    assert_has(
        home.run(&["allow", PYTEST]).err,
        "company.toml does not let",
    );
    home.write("company.toml", [COMMANDS, Config::DEFAULT_POLICY].concat());
    home.succeed(&["allow", PYTEST]);
    home.succeed(&["explain", PYTEST]);
}

#[test]
fn a_higher_layers_rule_is_named_with_its_file() {
    let run = Machine::with_policy(&[&forbid("make")]).run(&["allow", "make all"]);
    assert_eq!(run.code, 1);
    assert_has(run.err, "changed only in /etc/hookcell/hookcell.toml");
}
