//! `hookcell.lock`, updates, and the fetched files.

use std::time::Duration;

use super::*;

#[test]
fn loading_asks_no_registry_and_says_to_pull() {
    let registry = Registry::start();
    let front = Front::start(&registry, |_| Reply::Forward);
    let user = User::with_policy(&listing(&front.source("guard:1")));
    user.push(&packed("allow"), &registry.source("guard:1"));
    user.run("check").fails("run `hookcell pull`");
    assert!(front.seen().is_empty());

    assert_has(user.run("pull").err, "Fetching");
    let requests = front.seen().len();
    user.run("check").passes();
    user.run("pull").passes();
    fs::remove_dir_all(user.path(".hookcell")).unwrap();
    user.run("check")
        .fails("not been fetched: run `hookcell pull`");
    assert_eq!(front.seen().len(), requests);
}

#[test]
fn a_moved_tag_changes_nothing_until_an_update_which_shows_the_needs() {
    let registry = Registry::start();
    let source = registry.source("guard:1");
    let policy = listing(&source) + "settings.word = 'w'\n";
    let user = User::with_policy(&policy);
    user.write("first.wasm", hookcell_tests::components::component("", ""));
    let first = user.push(&user.path("first.wasm"), &source);
    user.run("pull").passes();
    let lock = user.read("hookcell.lock");
    assert_has(&lock, digest_in(&first));

    let second = user.push(&needy(), &source);
    let colleague = User::with_policy(&policy);
    let as_checked_out = format!("\u{feff}{}", lock.replace('\n', "\r\n"));
    colleague.write("hookcell.lock", &as_checked_out);
    for (one, lock) in [(&user, &lock), (&colleague, &as_checked_out)] {
        one.run("pull").passes();
        assert_eq!(&one.read("hookcell.lock"), lock);
        assert_eq!(one.judge("deny")["proceed"], true);
    }

    let held = user
        .run("pull --update")
        .fails("needs `grant.state` and `grant.files`");
    assert_has(&held.out, "now needs    grant.state");
    user.write(
        "hookcell.toml",
        policy + "grant = { state = true, files = '.' }\n",
    );
    user.run("pull --update other")
        .fails("no interceptor other");
    assert_has(
        user.run("pull --update --dry-run").passes(),
        digest_in(&second),
    );
    assert_eq!(user.read("hookcell.lock"), lock);

    user.run("pull --update guard").passes();
    assert_has(user.read("hookcell.lock"), digest_in(&second));
    assert_has(user.run("pull --prune").passes(), "Deleted 3 unused files");
    assert_eq!(user.judge("deny")["proceed"], false);
}

#[test]
fn a_changed_byte_on_disk_is_refused_and_pull_repairs_it() {
    let registry = Registry::start();
    let user = User::with_policy(&listing(&registry.source("guard:1")));
    user.push(&packed("allow"), &registry.source("guard:1"));
    user.run("pull").passes();
    for (end, part) in [(".wasm", "component"), (".manifest.json", "manifest")] {
        let mut bytes = fs::read(user.fetched(end)).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(user.fetched(end), bytes).unwrap();
        user.run("check")
            .fails(&format!("its {part} has been changed"));
        user.run("pull").passes();
        user.run("check").passes();
    }
}

#[test]
fn a_damaged_lock_file_is_named_and_kept() {
    let registry = Registry::start();
    let user = User::with_policy(&listing(&registry.source("guard:1")));
    let path_as_digest = "version = 1\n[[plugin]]\nsource = 'x'\ndigest = '../x'\ncomponent = ''";
    for (lock, cause) in [
        ("<<<<<<< HEAD\n", "merge conflict"),
        ("version = 2", "upgrade Hookcell"),
        (path_as_digest, "64 hex digits"),
    ] {
        user.write("hookcell.lock", lock);
        user.run("check").fails(cause);
        user.run("pull").fails(cause);
        assert_eq!(user.read("hookcell.lock"), lock);
    }
}

#[test]
fn one_missing_plugin_fails_the_pull_and_the_others_are_kept() {
    let registry = Registry::start();
    let (absent, present) = (registry.source("absent:1"), registry.source("present:1"));
    let user = User::new();
    user.write("policy/a.toml", listing(&absent) + &listing(&present));
    user.push(&packed("allow"), &present);
    assert_eq!(
        user.run("pull --config policy/a.toml").fails(&absent).code,
        1
    );
    user.write("policy/b.toml", listing(&present));
    user.run("check --config policy/b.toml").passes();
}

#[tokio::test]
async fn the_lock_the_keys_and_the_plugins_are_files_of_the_policy() {
    let registry = Registry::start();
    let source = registry.source("guard:1");
    let guards = listing("builtin:path-guard") + &listing(&source);
    let user = User::with_policy(&format!("trust.keys = ['a.pub']\n{guards}"));
    user.make_key("a");
    user.make_key("b");
    user.cosign(2, "sign", "a", &user.push(&packed("allow"), &source));
    user.run("pull").passes();

    let file = user.path("hookcell.toml");
    let builder = hookcell::Host::builder_with(move || hookcell::Config::from_file(&file));
    let builder = builder.cache_dir(Some(hookcell_tests::cache()));
    let host = builder
        .watch(Duration::from_millis(20))
        .load()
        .await
        .unwrap();
    let paths =
        ["hookcell.lock", "a.pub", ".hookcell/plugins/new", "b.pub"].map(|it| user.path(it));
    for path in paths.into_iter().chain([user.fetched(".wasm")]) {
        let args = json!({"file_path": path, "content": ""});
        let step = hookcell::Step::pre_tool_call("1", "Write", args);
        let outcome = host.session("s").emit(step).await;
        assert_eq!(
            outcome.into_target().is_ok(),
            path.ends_with("b.pub"),
            "{path:?}"
        );
    }

    let reloads = async |before: String| {
        let changed = async {
            while host.digest() == before {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(120), changed)
            .await
            .unwrap();
    };
    let before = host.digest();
    user.write("a.pub", user.read("a.pub") + &user.read("b.pub"));
    reloads(before).await;

    let before = host.digest();
    user.write("next.wasm", hookcell_tests::components::component("", ""));
    user.cosign(2, "sign", "b", &user.push(&user.path("next.wasm"), &source));
    user.run("pull --update").passes();
    reloads(before).await;
}
