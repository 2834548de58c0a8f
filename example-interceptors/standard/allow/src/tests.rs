use hookcell_guest::{Decision, Point, json, testing};

use crate::Allow;

#[test]
fn allows_at_every_point() {
    let mut allow = testing::load::<Allow>(json!({})).unwrap();
    for point in Point::ALL {
        let outcome = allow.run(testing::context(point, json!({}))).unwrap();
        assert_eq!(outcome.verdict.decision(), Decision::Allow);
    }
}

#[test]
fn refuses_any_setting() {
    let error = testing::load::<Allow>(json!({"tools": []})).err().unwrap();
    assert!(error.to_string().contains("`tools`"), "{error}");
}
