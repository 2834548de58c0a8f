//! How the files of a stack are found, watched, protected and shown.

use std::time::Duration;

use hookcell_tests::service::eventually;
use hookcell_tests::{cache, guest};

use super::*;

#[tokio::test]
async fn a_missing_broken_empty_or_circular_higher_file_is_an_error() {
    for (company, text) in [
        (None, "cannot be read"),
        (Some("mood = 1"), "company.toml:1: mood"),
        (Some(""), "it has none, so it denies everything"),
        (Some("{}"), "a host declaration"),
        (Some("extends = '.'"), "not a regular file"),
        (Some("extends = 'company.toml'"), "in a circle"),
        (Some("extends = '../home/./user.toml'"), "in a circle"),
    ] {
        let files = Files::new(company.unwrap_or_default(), ALLOW);
        if company.is_none() {
            fs::remove_file(files.path("etc/company.toml")).unwrap();
        }
        let error = files.error().await.to_string();
        assert!(error.contains(text), "{error}");
    }
}

#[test]
fn a_stack_has_eight_layers_at_most() {
    let files = Files::new("", "");
    files.write("1.toml", ALLOW);
    for number in 2..=9 {
        files.write(
            &format!("{number}.toml"),
            format!("extends = '{}.toml'", number - 1),
        );
    }
    let eight = files.config("8.toml").unwrap();
    assert_eq!(eight.layers().len(), 8);
    for error in [
        files.config("9.toml"),
        Config::stack([eight, Config::default_policy()]),
    ] {
        assert!(error.unwrap_err().message().contains("8 layers at most"));
    }
}

#[test]
fn a_file_that_is_reached_twice_counts_once() {
    let files = Files::new(SHELL, ALLOW);
    std::os::unix::fs::symlink(files.path("etc/company.toml"), files.path("link.toml")).unwrap();
    files.write("project.toml", "extends = 'link.toml'");
    let names = ["etc/company.toml", "home/user.toml", "project.toml"];
    let stack = Config::stack(names.map(|name| files.config(name).unwrap())).unwrap();
    let found = Vec::from_iter(stack.layers().into_iter().filter_map(|layer| layer.file));
    assert_eq!(found, names.map(|name| files.path(name)));
    assert_eq!(stack.interceptors.len(), 2);
}

#[tokio::test]
async fn each_layer_has_its_plugin_directory_and_all_files_are_protected() {
    let company = "plugins = 'plugins'\n[[interceptor]]\nsource = 'builtin:path-guard'";
    let files = Files::new(company, "plugins = 'plugins'");
    for directory in ["etc", "home"] {
        files.write(
            &format!("{directory}/plugins/a.toml"),
            "settings.rules = []",
        );
        fs::copy(
            guest("scripted"),
            files.path(&format!("{directory}/plugins/a.wasm")),
        )
        .unwrap();
    }
    let host = files.host().await;
    let names = Vec::from_iter(host.interceptors().into_iter().map(|one| one.config.name));
    assert_eq!(names, ["a", "path-guard", "a@2"]);
    assert_eq!(host.config().files().unwrap().len(), 8);
    for (name, passes) in [
        ("etc/company.toml", false),
        ("etc/plugins/b.wasm", false),
        ("home/user.toml", false),
        ("home/plugins/a.toml", false),
        ("home/notes.md", true),
    ] {
        let args = json!({"file_path": files.path(name), "content": ""});
        let outcome = host
            .session("s")
            .emit(Step::pre_tool_call("1", "Write", args))
            .await;
        assert_eq!(outcome.proceeds(), passes, "{name}");
    }
}

#[tokio::test]
async fn the_digest_covers_every_layer_and_not_their_directories() {
    let digest = async |company: &str, user: &str| Files::new(company, user).host().await.digest();
    let asking = format!("{YES}{ALLOW}");
    assert_eq!(digest(&asking, SHELL).await, digest(&asking, SHELL).await);
    let mut seen = std::collections::BTreeSet::new();
    for (company, user) in [
        (ALLOW.to_owned(), SHELL),
        (asking, SHELL),
        (format!("{ALLOW}{SHELL}"), ""),
        (format!("mode = 'evaluate_only'\n{ALLOW}"), SHELL),
        (
            format!("composition.profile = 'parallel/strictest'\n{ALLOW}"),
            SHELL,
        ),
        (
            format!("tool = [{{ name = 'x', shell = true }}]\n{ALLOW}"),
            SHELL,
        ),
    ] {
        assert!(seen.insert(digest(&company, user).await), "{company}");
    }
}

#[test]
fn a_change_to_a_higher_file_is_reloaded() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let files = Files::new(ALLOW, "");
    let path = files.path("home/user.toml");
    let watching = Host::builder_with(move || Config::from_file(&path)).cache_dir(Some(cache()));
    let host = runtime
        .block_on(watching.watch(Duration::from_millis(20)).load())
        .unwrap();
    let passes = || runtime.block_on(call(&host.session("s"), "x")).proceeds();
    assert!(passes());
    files.write("etc/company.toml", rule("a", "true", DENY));
    eventually("the reload", || (!passes()).then_some(()));
}
