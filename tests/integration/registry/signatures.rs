//! `trust.keys`, with signatures by both versions of cosign.

use hookcell::oci::Digest;

use super::*;

fn trusting(keys: &str, source: &str) -> String {
    format!("trust.keys = [{keys}]\n{}", listing(source))
}

/// Who the console's Policy view says has signed the first guard.
fn signer_in_console(user: &User) -> String {
    let token = user.run("console token add dana").passes();
    let command = user.command("console --listen 127.0.0.1:0 --config hookcell.toml");
    let console = hookcell_tests::service::Replica::spawn(command);
    let bearer = format!("Bearer {}", token.trim());
    let policy = console.send("GET", "/api/policy", &[("authorization", &bearer)], "");
    policy.json()["guards"][0]["signer"].to_string()
}

#[test]
fn only_a_listed_key_lets_a_plugin_load() {
    for version in [2, 3] {
        let registry = Registry::start();
        let source = registry.source("guard:1");
        let user = User::with_policy(&trusting("'good.pub'", &source));
        user.make_key("good");
        user.make_key("other");
        let pinned = user.push(&packed("allow"), &source);
        user.run("pull").fails("has no cosign signature");
        user.cosign(version, "sign", "other", &pinned);
        user.run("pull").fails("by no key in `trust.keys`");
        user.assert_nothing_is_stored();

        user.cosign(version, "sign", "good", &pinned);
        assert_has(user.run("pull").passes(), "by good.pub");
        drop(registry);
        assert_eq!(user.judge("any")["proceed"], true);
        assert_has(signer_in_console(&user), "good.pub (sha256:");

        user.make_key("new");
        for keys in ["'new.pub'", ""] {
            user.write("hookcell.toml", trusting(keys, &source));
            user.run("check").fails("is no longer in `trust.keys`");
        }
        user.write("hookcell.toml", trusting("'new.pub', 'other.pub'", &source));
        user.run("check").passes();
    }
}

#[test]
fn a_signature_for_another_digest_is_refused() {
    for (version, end) in [(2, ".sig"), (3, "")] {
        let registry = Registry::start();
        let user = User::with_policy(&trusting("'a.pub'", &registry.source("guard:2")));
        user.make_key("a");
        let signed = user.push(&packed("allow"), &registry.source("guard:1"));
        let unsigned = user.push(&needy(), &registry.source("guard:2"));
        user.cosign(version, "sign", "a", &signed);
        let tag = |pinned| digest_in(pinned).replace(':', "-") + end;
        let (from, to) = (tag(&signed), tag(&unsigned));
        user.tool(
            "oras",
            &format!("tag --plain-http {}/guard:{from} {to}", registry.host),
        );
        user.run("pull")
            .fails(&format!("for another digest: {}", digest_in(&signed)));
        user.assert_nothing_is_stored();
    }
}

#[test]
fn loading_believes_neither_the_lock_file_nor_the_stored_signature() {
    let registry = Registry::start();
    let (first, second) = (registry.source("guard:1"), registry.source("guard:2"));
    let (user, other) = (
        User::with_policy(&listing(&first)),
        User::with_policy(&listing(&second)),
    );
    user.make_key("a");
    let signed = user.push(&packed("allow"), &first);
    let unsigned = user.push(&needy(), &second);
    user.cosign(3, "sign", "a", &signed);
    assert_has(user.run("pull").passes(), "not verified");
    other.run("pull").passes();
    drop(registry);

    // As a pasted key looks.
    let pasted = format!("\u{feff}  {}", user.read("a.pub").replace('\n', " \r\n  "));
    for (one, source) in [(&user, &first), (&other, &second)] {
        one.write("a.pub", &pasted);
        one.write("hookcell.toml", trusting("'a.pub'", source));
    }
    user.run("check").passes();
    other.run("check").fails("has no cosign signature");
    let signatures = fs::read_to_string(user.fetched(".signatures.json")).unwrap();
    fs::write(other.fetched(".signatures.json"), &signatures).unwrap();
    other.run("check").fails("for another digest");
    let hex = |pinned| &digest_in(pinned)["sha256:".len()..];
    let edited = signatures.replace(hex(&signed), hex(&unsigned));
    fs::write(other.fetched(".signatures.json"), edited).unwrap();
    other.run("check").fails("by no key in `trust.keys`");

    user.write("hookcell.toml", trusting("'a.key'", &first));
    user.run("check").fails("a.key: it is a private key");
    user.write("hookcell.toml", trusting("'hookcell.lock'", &first));
    user.run("check").fails("not a public key");
}

#[test]
fn an_attestation_is_no_signature() {
    let registry = Registry::start();
    let source = registry.source("guard:1");
    let user = User::with_policy(&trusting("'a.pub'", &source));
    user.make_key("a");
    user.write("scan.json", r#"{"result": "malicious"}"#);
    let attest = "attest --predicate scan.json --type https://example.com/scan";
    user.cosign(3, attest, "a", &user.push(&packed("allow"), &source));
    user.run("pull").fails("has no cosign signature");
}

#[test]
fn signatures_are_found_whatever_the_referrers_api_answers() {
    let (registry, user) = (Registry::start(), User::new());
    user.make_key("a");
    let pinned = user.push(&packed("allow"), &registry.source("guard:1"));
    user.cosign(3, "sign", "a", &pinned);
    let tag = digest_in(&pinned).replace(':', "-");
    let index = user.tool(
        "oras",
        &format!("manifest fetch --plain-http {}/guard:{tag}", registry.host),
    );
    let mut index: Value = serde_json::from_str(&index).unwrap();
    let mut deleted = index["manifests"][0].clone();
    deleted["digest"] = json!(Digest::of(b"deleted"));
    index["manifests"].as_array_mut().unwrap().push(deleted);

    let with_api = Front::start(&registry, move |request| match &request.path {
        path if path.contains("/referrers/") => Reply::json(&index),
        path if path.ends_with(&tag) => Reply::Own(404, String::new(), String::new()),
        _ => Reply::Forward,
    });
    let refusing = Front::start(&registry, |request| {
        match request.path.contains("/referrers/") {
            true => Reply::Own(405, String::new(), String::new()),
            false => Reply::Forward,
        }
    });
    for front in [with_api, refusing] {
        user.write(
            "hookcell.toml",
            trusting("'a.pub'", &front.source("guard:1")),
        );
        user.run("pull").passes();
    }
}

#[test]
fn the_manuals_offline_commands_sign_what_its_policy_trusts() {
    let registry = Registry::start();
    let shown = |language| crate::cli::manual::blocks("docs/registries.md", language).remove(0);
    let policy = shown("text").replace("ghcr.io", &registry.host);
    let source = format!("oci://{}/acme/my-guard:1.0", registry.host);
    // A blank line parts the commands for the two versions.
    for (cosign, commands) in ["cosign2", "cosign3"].iter().zip(shown("sh").split("\n\n")) {
        let user = User::with_policy(&policy);
        let pinned = user.push(&packed("allow"), &source);
        user.make_key("cosign");
        user.write("acme.pub", user.read("cosign.pub"));
        user.run("pull").fails("sign");
        let target = format!("--yes --allow-http-registry {pinned}");
        for line in commands.lines() {
            let line = line.split('#').next().unwrap().strip_prefix("cosign ");
            user.tool(cosign, &line.unwrap().replace("\"$PUSHED\"", &target));
        }
        user.run("pull").passes();
    }
}
