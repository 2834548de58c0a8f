use hookcell_guest::{Value, json};

use crate::compare::equal;
use crate::json::Node;
use crate::tests::check::assert_hold;

#[test]
fn json_means_the_same_however_it_is_written() {
    let plain = r#"{"a":["é😀\"]}\\/\n\b",-0.0,100.0,true,null,[],{}],"b\t":18446744073709551615}"#;
    let odd = r#" { "b\u0009" : 18446744073709551615 , "\u0061" :
        [ "\u00e9\ud83d\uDE00\u0022]}\u005c\/\u000a\u0008" , -0 , 1E+2 , true , null , [ ] , { } ] } "#;
    let read = |json: &str| Node::root(json.to_owned()).into();
    assert!(equal(&read(plain), &read(odd)).unwrap());
    assert!(!equal(&read(plain), &read(&odd.replace("1E+2", "1E+3"))).unwrap());
}

#[test]
fn half_a_surrogate_pair_is_the_replacement_character() {
    let node = Node::root(r#""a\ud83d\n\ude00""#.to_owned());
    assert_eq!(&*node.string(), "a\u{fffd}\n\u{fffd}");
}

#[test]
fn look_ups_agree_below_and_above_the_size_that_is_indexed() {
    for count in (0..130).chain([2000]) {
        let key = |n: usize| format!("k\"{n}{}", "x".repeat(n % 7));
        let keys: Vec<_> = (0..count).map(key).collect();
        let positions: Value = (0..count).map(|n| (key(n), json!(n))).collect();
        assert_hold(
            &json!({"keys": keys, "positions": positions, "count": count}),
            &[
                "target.positions.all(key, target.keys[target.positions[key]] == key)",
                "size(target.keys) == target.count && size(target.positions) == target.count",
                "!target.keys[?target.count].hasValue() && !('k' in target.positions)",
            ],
        );
    }
}

#[test]
fn a_part_is_the_same_before_and_after_its_whole_is_read() {
    assert_hold(
        &json!({"a": {"b": [1], "text": "x\n"}, "ab": 2}),
        &[
            "target.a.b == [1] && size(target.a) == 2 && target.a.b == [1] && target.ab == 2",
            r"size(context) > 0 && target.a.text == 'x\n' && !has(target.a.c)",
            "context.target == target",
        ],
    );
}
