//! What `push` writes, and what `pull` reads.

use hookcell::oci::{Digest, Reference};

use super::*;

#[test]
fn oras_reads_the_cncf_layout_from_a_push() {
    let (registry, user) = (Registry::start(), User::new());
    let mut about = hookcell::Metadata::default();
    (about.description, about.license) = (Some("Allows all".into()), Some("MIT".into()));
    let wasm = about.added_to(fs::read(packed("allow")).unwrap()).unwrap();
    user.write("my plugin.wasm", &wasm);
    let pinned = user.push(
        &user.path("my plugin.wasm"),
        &registry.source("team/guard:1"),
    );
    let fetch = |what: &str| -> Value {
        serde_json::from_str(&user.tool("oras", &format!("manifest {what} --plain-http {pinned}")))
            .unwrap()
    };
    let (manifest, config) = (fetch("fetch"), fetch("fetch-config"));
    assert_eq!(
        manifest["config"]["mediaType"],
        "application/vnd.wasm.config.v0+json"
    );
    assert_eq!(manifest["layers"].as_array().unwrap().len(), 1);
    assert_eq!(manifest["layers"][0]["mediaType"], "application/wasm");
    assert_eq!(
        manifest["annotations"]["org.opencontainers.image.licenses"],
        "MIT"
    );
    assert_eq!(
        (&config["architecture"], &config["os"]),
        (&json!("wasm"), &json!("wasip2"))
    );
    assert_eq!(config["layerDigests"], json!([Digest::of(&wasm)]));
    assert_has(&config["component"]["exports"], "\"intercept\"");
    user.tool("oras", &format!("pull --plain-http {pinned}"));
    assert_eq!(fs::read(user.path("guard.wasm")).unwrap(), wasm);

    assert_eq!(
        user.push(&user.path("guard.wasm"), &registry.source("team/guard:2")),
        pinned
    );
    let shown = user.run(&format!("add oci://{pinned} --dry-run")).passes();
    assert_has(&shown, "Allows all");
}

#[test]
fn what_oras_pushed_runs_with_the_registry_and_the_cache_gone() {
    let (registry, user) = (Registry::start(), User::new());
    fs::copy(needy(), user.path("x.wasm")).unwrap();
    user.write("config.json", "{}");
    let cncf = "--config config.json:application/vnd.wasm.config.v0+json x.wasm:application/wasm";
    let kubewarden = "config.json x.wasm:application/vnd.wasm.content.layer.v1+wasm";
    let mut policy = String::new();
    for (name, files) in [
        ("cncf", cncf),
        ("bare", "x.wasm"),
        ("kubewarden", kubewarden),
    ] {
        user.tool(
            "oras",
            &format!("push --plain-http {}/{name}:1 {files}", registry.host),
        );
        policy += &listing(&registry.source(&format!("{name}:1")));
        policy += "settings.word = 'w'\ngrant = { state = true, files = '.' }\n";
    }
    user.write("hookcell.toml", policy);
    let with_own_cache = |line| {
        Run::of(
            user.command(line)
                .env_remove("HOOKCELL_CACHE_DIR")
                .env_remove("XDG_CACHE_HOME"),
        )
    };
    with_own_cache("pull").passes();
    drop(registry);
    fs::remove_dir_all(user.path(".cache")).unwrap();
    assert_has(with_own_cache("check").passes(), "/kubewarden:1");
    assert_eq!(user.judge("allow")["proceed"], true);
    assert_eq!(user.judge("deny")["verdict"]["reason"], "s:0");
}

#[test]
fn what_is_no_plugin_is_neither_pushed_nor_pulled() {
    let registry = Registry::start();
    let source = registry.source("x:1");
    let user = User::with_policy(&listing(&source));
    user.run("pull").fails("has no x at 1");
    user.write("notes", "text");
    user.write("other.wasm", wat::parse_str("(component)").unwrap());
    for (file, cause) in [
        ("notes", "not a WebAssembly component"),
        ("other.wasm", "no Hookcell plugin"),
    ] {
        user.run(&format!("push {file} {source}")).fails(cause);
        user.tool(
            "oras",
            &format!("push --plain-http {}/x:1 {file}", registry.host),
        );
        user.run("pull").fails(cause);
    }
    user.tool(
        "oras",
        &format!("push --plain-http {}/x:1 notes other.wasm", registry.host),
    );
    user.run("pull").fails("0 layers of type application/wasm");
    user.assert_nothing_is_stored();
}

#[test]
fn references_are_read_as_registries_write_them() {
    let pinned = format!("oci://a.io/b:1@{}", Digest::of(b""));
    for (text, shown, is_loopback) in [
        (
            "oci://ghcr.io/a/b_c.d-e:V1.0",
            "oci://ghcr.io/a/b_c.d-e:V1.0",
            false,
        ),
        (
            " OCI://LocalHost:5000/a ",
            "oci://localhost:5000/a:latest",
            true,
        ),
        ("oci://[::1]:5000/a:1", "oci://[::1]:5000/a:1", true),
        ("oci://127.0.0.2/a:1", "oci://127.0.0.2/a:1", true),
        (
            "oci://127.0.0.1.test/a:1",
            "oci://127.0.0.1.test/a:1",
            false,
        ),
        (&pinned, &pinned, false),
    ] {
        let reference: Reference = text.parse().unwrap();
        assert_eq!(
            (&*reference.to_string(), reference.is_loopback()),
            (shown, is_loopback)
        );
    }
    for bad in [
        "a.io/b",
        "oci://b:1",
        "oci://a/B",
        "oci://a/../b",
        "oci://a/b:",
        "oci://a/b:1?x",
        "oci://a/b@sha256:0",
        "oci://u:p@a/b",
        "oci://a:99999/b",
    ] {
        assert!(bad.parse::<Reference>().is_err(), "{bad}");
    }
    User::with_policy(&listing("oci://b:1"))
        .run("check")
        .fails("hookcell.toml:2: interceptor[0].source: it lacks a host");
}
