//! The shared policy with real personal data. The crate `masking` tests it in depth.

use hookcell_guest::testing::{self, tool_call, tool_result};
use hookcell_guest::{Decision, Result, json};

use crate::Pii;

#[test]
fn structured_content_is_masked_and_cannot_be_written_back() -> Result<()> {
    let mut pii = testing::load::<Pii>(json!({"allow": ["*@shop.org"]}))?;
    let value =
        json!({"card": 4482200046392853u64, "a@b.org": 1, "c@d.org": 2, "help@shop.org": 3});
    let shown = pii.run(tool_result("get", value))?.target;
    let expected = json!({"card": "[REDACTED:card]", "[REDACTED:email]": 1, "[REDACTED:email#2]": 2, "help@shop.org": 3});
    assert_eq!(shown, expected);
    let mut write = tool_call("write", json!({"content": shown.to_string()}));
    write["extensions"]["hookcell"]["tool"] =
        json!({"files": [{"path": "a.json", "access": "write"}]});
    assert_eq!(pii.run(write)?.verdict.decision(), Decision::Deny);
    Ok(())
}
