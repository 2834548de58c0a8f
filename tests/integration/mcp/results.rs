//! Large and oddly cut results.

use hookcell_tests::samples;

use super::rig::Rig;
use super::*;

fn assert_screenshot_passes(bytes: usize) {
    let mut result = samples::screenshot(bytes);
    let response = Rig::new(SECRETS).exchange(call(1, "t", json!({})), &result);
    result["content"][1]["text"] = "Signed in with [REDACTED:github]".into();
    assert!(response["result"] == result);
}

#[test]
fn a_screenshot_of_9_mib_passes_and_the_secret_beside_it_is_masked() {
    assert_screenshot_passes(9 << 20);
}

#[test]
#[ignore = "slow: run `just test-servers`"]
fn a_result_of_32_mib_passes() {
    assert_screenshot_passes(32 << 20);
}

#[test]
fn half_of_a_surrogate_pair_is_judged_and_passed_on() {
    let mut rig = Rig::new(PII);
    for body in [
        r#""result":{"content":[{"type":"text","text":"cut \ud83d"}]}"#,
        r#""result":{"\ude00":"cut \ud83d","to":"pat@example.com"}"#,
        r#""error":{"code":1,"message":"cut \ud83d","data":"pat@example.com"}"#,
    ] {
        rig.ask(call(1, "t", json!({})));
        let response = format!(r#"{{"jsonrpc":"2.0","id":1,{body}}}"#);
        rig.server.send(&response);
        let received = rig.client().line().unwrap();
        assert!(
            received.contains(&body.replace(ADDRESS, MASKED)),
            "{received}"
        );
    }
    let request = call(2, "t", json!({"HALF": "cut HALF"})).to_string();
    let request = request.replace("HALF", r"\ud83d");
    rig.client().send(&request);
    assert_eq!(rig.server.line().unwrap(), request);
}
