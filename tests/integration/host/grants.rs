use std::fs;
use std::os::unix::fs::symlink;

use hookcell::HostError::InterceptorFailed;
use serde_json::json;

use super::fixtures::{call, load, load_error, rogue, said, surrounded};
use super::limits::assert_contained;

#[tokio::test]
async fn a_need_that_is_not_granted_stops_the_load_and_names_the_key() {
    for (keys, cure) in [
        ("settings.needs = ['state']", "set `grant.state = true`"),
        ("settings.needs = ['files']", "set `grant.files`"),
        (
            "settings.needs = ['transform']\ngrant.transform = false",
            "set `grant.transform = true`",
        ),
        ("settings.start = 'file'", "`grant.files` is not set"),
        (
            "settings.start = 'file'\ngrant.files = '.'",
            "without declaring that need",
        ),
        (
            "settings.start = 'increment'\nsettings.needs = ['state']\ngrant.state = true",
            "outside intercept",
        ),
    ] {
        let error = load_error(&rogue("rogue", keys)).await;
        assert!(error.contains(cure), "{keys}: {error}");
    }
}

#[tokio::test]
async fn a_use_that_was_not_declared_fails_the_call_even_if_it_is_granted() {
    let session = load(&surrounded("grant.state = true\ngrant.files = '.'"))
        .await
        .session("s");
    for tool in ["get", "increment", "swap", "file", "transform"] {
        assert_contained(
            &session,
            tool,
            json!({"n": 1}),
            InterceptorFailed,
            "without declaring that need",
        )
        .await;
    }
}

#[tokio::test]
async fn a_granted_directory_serves_its_regular_files_and_nothing_else() {
    let outer = tempfile::tempdir().unwrap();
    let dir = outer.path().join("granted");
    fs::create_dir_all(dir.join("sub")).unwrap();
    fs::write(dir.join("sub/list.txt"), "inside").unwrap();
    let secret = outer.path().join("secret");
    fs::write(&secret, "outside").unwrap();
    symlink("sub/list.txt", dir.join("inward")).unwrap();
    symlink("../secret", dir.join("outward")).unwrap();
    fs::File::create(dir.join("huge"))
        .unwrap()
        .set_len((16 << 20) + 1)
        .unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(dir.join("fifo"))
            .status()
            .unwrap()
            .success()
    );

    let session = load(&rogue(
        "rogue",
        &format!(
            "settings.needs = ['files']\ngrant.files = '{}'",
            dir.display()
        ),
    ))
    .await
    .session("s");
    let refused = [
        "../secret",
        "outward",
        secret.to_str().unwrap(),
        "sub",
        "fifo",
    ]
    .map(|path| (path, "Refused"));
    let others = [
        ("sub/list.txt", "inside"),
        ("inward", "inside"),
        ("none", "NotFound"),
        ("huge", "TooLarge"),
    ];
    for (path, answer) in others.into_iter().chain(refused) {
        let outcome = call(&session, "file", json!({"key": path})).await;
        assert!(said(&outcome, 0).ends_with(answer), "{path}: {outcome:?}");
    }
}

#[tokio::test]
async fn state_is_private_to_an_interceptor_and_scoped_as_it_asks() {
    let keys = "grant.state = true\nsettings.needs = ['state']\nisolation = 'call'";
    let host = load(&(rogue("a", keys) + &rogue("b", keys))).await;
    let mut sums = Vec::new();
    for (session, global) in [
        ("1", false),
        ("1", false),
        ("2", false),
        ("1", true),
        ("2", true),
    ] {
        let outcome = call(
            &host.session(session),
            "increment",
            json!({"global": global}),
        )
        .await;
        assert_eq!(said(&outcome, 0), said(&outcome, 1));
        sums.push(said(&outcome, 0).to_owned());
    }
    assert_eq!(sums, ["1", "2", "1", "1", "2"]);
}
