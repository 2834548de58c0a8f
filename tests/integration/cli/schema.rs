//! `hookcell schema`, held to the manual and to the reader of `hookcell.toml`.

use hookcell::Config;
use hookcell_tests::plugins::files;
use hookcell_tests::root;
use jsonschema::Validator;

use super::manual::{blocks, pages};
use super::*;

fn schema() -> Value {
    serde_json::from_str(&Scratch::new().run(&["schema"]).out).unwrap()
}

fn faults(validator: &Validator, policy: &str) -> Vec<String> {
    let document: Value = toml::from_str(policy).unwrap();
    let faults = validator.iter_errors(&document);
    faults.map(|fault| fault.to_string()).collect()
}

/// Each key that the schema describes, with its own schema.
fn keys<'a>(schema: &'a Value, found: &mut Vec<(&'a str, &'a Value)>) {
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        found.push((key, inner));
        // The keys of `composition.at` are points.
        if key != "at" {
            keys(inner.get("items").unwrap_or(inner), found);
        }
    }
}

#[test]
fn every_policy_in_the_manual_and_every_recipe_fits_the_schema() {
    let validator = jsonschema::draft7::new(&schema()).unwrap();
    let mut policies = vec![Config::DEFAULT_POLICY.to_owned()];
    let shown = pages().into_iter().flat_map(|page| blocks(&page, "toml"));
    let other_files = ["# cases.toml", "# plugin.toml"];
    for block in shown.filter(|block| !other_files.iter().any(|name| block.starts_with(name))) {
        let is_fragment = block.starts_with("[[interceptor.settings");
        policies.push(if is_fragment {
            rules("rules", &[]) + &block
        } else {
            block
        });
    }
    let recipes = files(&root().join("example-interceptors/recipes"), &[]).into_iter();
    let recipes = recipes.filter(|file| file.ends_with("hookcell.toml"));
    policies.extend(recipes.map(|file| std::fs::read_to_string(file).unwrap()));
    assert!(policies.len() >= 20);
    for policy in policies {
        assert_eq!(faults(&validator, &policy), [""; 0], "{policy}");
    }
}

#[test]
fn the_schema_refuses_what_the_reader_refuses() {
    let validator = jsonschema::draft7::new(&schema()).unwrap();
    for policy in [
        "mood = 'enforce'",
        "mode = 'watch'",
        "max_context_mb = 257",
        "composition.profile = 'run_all'",
        "composition.at.pre_tool_use.profile = 'parallel/strictest'",
        "composition.at.output.profile = 'strictest'",
        "approval.resolver = 'mail'",
        "approval.timeout_ms = 0",
        "interceptor = [{ name = 'no source' }]",
        "interceptor = { source = 'builtin:allow' }",
        "interceptor = [{ source = 'builtin:allow', mode = 'off' }]",
        "interceptor = [{ source = 'builtin:allow', at = [] }]",
        "interceptor = [{ source = 'builtin:allow', at = ['pre_tool_use'] }]",
        "interceptor = [{ source = 'builtin:allow', memory_mb = 4097 }]",
        "interceptor = [{ source = 'builtin:allow', settings = 1 }]",
        "interceptor = [{ source = 'builtin:allow', grant.network = true }]",
        "tool = [{ shell = true }]",
    ] {
        assert!(Config::from_toml(policy, "x.toml").is_err(), "{policy}");
        assert_ne!(faults(&validator, policy), [""; 0], "{policy}");
    }
}

#[test]
fn every_key_is_described_in_the_schema_and_named_in_the_manual() {
    let (schema, mut found) = (schema(), Vec::new());
    assert!(!schema.to_string().contains("null"), "TOML has no null");
    keys(&schema, &mut found);
    assert!(found.len() >= 50);
    let read = |page| std::fs::read_to_string(root().join(page)).unwrap();
    let manual: String = pages().into_iter().map(read).collect();
    for (key, inner) in found {
        assert!(inner["description"].is_string(), "{key}: {inner}");
        let forms = ["`", "]", ".", " = "].map(|end| format!("{key}{end}"));
        assert!(forms.iter().any(|form| manual.contains(form)), "{key}");
    }
}

#[test]
fn an_editor_finds_the_schema_from_what_init_writes() {
    let scratch = Scratch::new();
    let init = ["init", "--config", "etc/a.toml", "--plugins", "plugins"];
    assert_eq!(scratch.run(&init).code, 0);
    let policy = scratch.read("etc/a.toml");
    let named = policy.lines().next().unwrap().strip_prefix("#:schema ");
    let file = format!("etc/{}", named.unwrap());
    assert_eq!(scratch.read(&file), scratch.run(&["schema"]).out);

    scratch.write(&file, "mine");
    assert_eq!(scratch.run(&["init", "--config", "etc/b.toml"]).code, 0);
    assert_eq!(scratch.read(&file), "mine");
}
