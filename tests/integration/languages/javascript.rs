//! What only JavaScript can get wrong: promises, lone surrogates, a missing verdict.

use hookcell_tests::plugins::{build, hookcell, succeed};
use hookcell_tests::root;

#[test]
fn the_guest_passes_its_own_cases() {
    let project = root().join("tests/languages/javascript");
    build(&project, None);
    let said = succeed(hookcell().arg("test").arg(&project));
    assert!(said.contains("passed, 0 failed"), "{said}");
}
