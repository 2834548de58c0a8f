//! Downloads that are wrong, too large or too slow.

use super::*;

#[test]
fn a_bad_download_is_refused_and_leaves_nothing() {
    let registry = Registry::start();
    User::new().push(&packed("allow"), &registry.source("guard:1"));
    let huge = || {
        let digest = hookcell::oci::Digest::of(b"");
        let layer = json!({"mediaType": "application/wasm", "digest": digest, "size": 1_u64 << 40});
        Reply::json(&json!({"layers": [layer]}))
    };
    type Case = (&'static str, fn() -> Reply, &'static str);
    let cases: [Case; 8] = [
        ("/blobs/", || Reply::Changed, "has been changed"),
        ("/manifests/", || Reply::Changed, "has been changed"),
        ("/blobs/", || Reply::Cut, "broke off"),
        ("/blobs/", || Reply::Endless(200), "sent more than"),
        ("/manifests/", huge, "over the limit of 64 MiB"),
        ("/manifests/", || Reply::Endless(200), "over the limit"),
        ("/blobs/", || Reply::Endless(500), "over the limit"),
        (
            "/blobs/",
            || Reply::Own(503, String::new(), "\u{1b}[2Jdown".into()),
            "answered 503",
        ),
    ];
    for (part, reply, cause) in cases {
        let front = Front::start(&registry, move |request| {
            match request.path.contains(part) {
                true => reply(),
                false => Reply::Forward,
            }
        });
        let user = User::with_policy(&listing(&front.source("guard:1")));
        assert!(!user.run("pull").fails(cause).err.contains('\u{1b}'));
        user.assert_nothing_is_stored();
    }
}

#[test]
fn a_silent_registry_is_given_up_on() {
    let registry = Registry::start();
    let front = Front::start(&registry, |_| Reply::Silence);
    let user = User::with_policy(&listing(&front.source("guard:1")));
    user.run("pull --timeout-seconds 1").fails("took over 1 s");
    user.assert_nothing_is_stored();
}
