//! The end-to-end tests are in the workspace's `tests/`. This one makes cargo build the binary
//! before them.

#[test]
fn the_binary_reports_its_version() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_hookcell"));
    let output = command.arg("--version").output().unwrap();
    let expected = format!("hookcell {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
}
