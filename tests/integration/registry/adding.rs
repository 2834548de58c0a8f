//! `hookcell add`.

use hookcell_tests::plugins;

use super::*;

#[test]
fn the_policy_keeps_its_comments_and_layout() {
    let registry = Registry::start();
    let source = registry.source("guard:1");
    User::new().push(&packed("allow"), &source);
    let tables = "# Ours.\nmode   = 'enforce' # why\n\n[[interceptor]]\n  source = 'builtin:allow'\n\n[state]\n# url = 'x'\n";
    let entry = format!(
        "\n[[interceptor]]\nname = \"guard\"\nsource = \"{source}\"\ngrant.transform = false\n"
    );
    let windows = |text: &str| text.replace('\n', "\r\n");
    for (before, added) in [
        (tables.to_owned(), entry.clone()),
        (tables.trim_end().to_owned(), format!("\n{entry}")),
        (format!("\u{feff}{}", windows(tables)), windows(&entry)),
    ] {
        let user = User::with_policy(&before);
        assert_has(
            user.run(&format!("add {source}")).passes(),
            "it is not signed",
        );
        assert_eq!(user.read("hookcell.toml"), before + &added);
        user.run("check").passes();
        user.run(&format!("add {source}"))
            .fails("already has guard");
    }
    let user = User::with_policy("interceptor = [\n  { source = 'builtin:allow' }, # first\n]\n");
    user.run(&format!("add {source}")).passes();
    assert_has(user.read("hookcell.toml"), "# first\n  { name = \"guard\"");
    assert_has(user.run("check").passes(), &source);
}

#[test]
fn nothing_is_granted_unasked() {
    let (registry, policy) = (Registry::start(), listing("builtin:allow"));
    let (source, user) = (registry.source("guard:1"), User::with_policy(&policy));
    user.push(&needy(), &source);
    user.run(&format!("add {source}"))
        .fails("`word` must be a string");
    let add = format!(r#"add {source} --settings {{"word":"w"}}"#);
    let refused = user.run(&add).fails("--grant state --grant files=DIR");
    assert_has(&refused.out, "grant.state, to keep values");
    user.run(&format!("{add} --grant state --grant files=absent"))
        .fails("grant.files");
    user.write("lists/a", "");
    let add = format!("{add} --grant state --grant files=lists");
    user.run(&format!("{add} --dry-run")).passes();
    assert_eq!(user.read("hookcell.toml"), policy);
    user.assert_nothing_is_stored();

    user.run(&add).passes();
    assert_has(
        user.read("hookcell.toml"),
        "grant.state = true\ngrant.files = \"lists\"\n",
    );
    assert_eq!(user.judge("deny")["verdict"]["reason"], "s:0");
}

#[test]
fn a_key_joins_the_list_only_if_it_signed_and_the_policy_still_loads() {
    let (registry, user) = (Registry::start(), User::with_policy(""));
    let [signed, unsigned] = ["signed:1", "unsigned:1"].map(|name| registry.source(name));
    user.make_key("a");
    user.make_key("b");
    user.cosign(2, "sign", "a", &user.push(&packed("allow"), &signed));
    user.push(&packed("allow"), &unsigned);
    user.run(&format!("add {unsigned}")).passes();
    user.run(&format!("add {signed} --key a.pub"))
        .fails("the policy would not load");

    user.write("hookcell.toml", "[trust]\nkeys = ['b.pub'] # ours\n");
    user.run(&format!("add {unsigned}"))
        .fails("has no cosign signature");
    user.run(&format!("add {signed} --key b.pub"))
        .fails("checked against b.pub");
    user.run(&format!("add {signed} --key a.pub")).passes();
    user.run(&format!("add {signed} --key a.pub --name again"))
        .passes();
    assert_has(
        user.read("hookcell.toml"),
        "keys = ['b.pub', \"a.pub\"] # ours\n",
    );
}

/// With C for the language, since that builds quickest, and with cosign kept offline.
#[test]
fn the_page_leads_from_new_to_a_colleagues_verified_plugin() {
    let (registry, author, colleague) = (Registry::start(), User::new(), User::new());
    let page = fs::read_to_string(root().join("docs/sharing.md")).unwrap();
    let page = page
        .replace("ghcr.io", &registry.host)
        .replace("--lang python", "--lang c");
    let blocks = page.split("```sh\n").skip(1);
    let mut blocks = blocks.map(|rest| rest.split("```").next().unwrap().lines());
    let bare = |line: &str| line.split('#').next().unwrap().trim().to_owned();

    let mut pinned = String::new();
    for line in blocks.next().unwrap().map(bare) {
        match line.split_once(' ').unwrap() {
            ("hookcell", rest) => {
                let mut command = plugins::hookcell();
                command
                    .current_dir(author.0.path())
                    .env("DOCKER_CONFIG", author.0.path());
                pinned = Run::of(command.args(rest.split(' '))).passes();
            }
            ("cosign", "generate-key-pair") => author.make_key("cosign"),
            ("cosign", _) => author.cosign(3, "sign", "cosign", pinned.trim()),
            _ => panic!("{line}"),
        }
    }
    colleague.write("cosign.pub", author.read("cosign.pub"));
    let run = |line: String| {
        colleague
            .run(line.strip_prefix("hookcell ").unwrap())
            .passes()
    };
    let printed: String = blocks.next().unwrap().map(bare).map(run).collect();
    assert_has(&printed, "cosign.pub (sha256:");
    drop(registry);
    assert_eq!(
        colleague.judge("delete_database")["verdict"]["reason"],
        "blocked_tool"
    );
}
