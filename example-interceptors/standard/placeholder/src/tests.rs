use crate::{Key, Names, find, parts, text};

const SPELLINGS: [[&str; 2]; 7] = [
    ["ann@shop.org", "Ann@SHOP.org"],
    ["a.nn@shop.org", " A.NN@shop.org "],
    ["+1 (202) 555-0143", "+12025550143"],
    ["1 202 555 0143", "1.202.555.0143x"],
    ["DE89 3704 0044 0532 0130 00", "de89370400440532013000"],
    ["20.25.50.143", "20.25.50.143"],
    ["2001:db8::1", "[2001:DB8:0::1]"],
];

#[test]
fn a_value_and_its_placeholder_find_each_other_and_nothing_else() {
    let key = Key::random();
    let (before, after) = (Names::new("s", &[]), Names::new("s", &[key.label()]));
    for (row, [masked, _]) in SPELLINGS.into_iter().enumerate() {
        let placeholder = text("kind", &key.id("s", masked));
        for (other_row, spellings) in SPELLINGS.into_iter().enumerate() {
            for value in spellings {
                let is_same = row == other_row && !value.ends_with('x');
                let finds = |seen, met| after.all(met).contains(&before.own(seen).unwrap());
                assert_eq!(finds(value, &placeholder), is_same, "{masked}, {value}");
                assert_eq!(finds(&placeholder, value), is_same, "{masked}, {value}");
            }
        }
    }
}

#[test]
fn an_id_depends_on_the_key_the_session_and_the_spelling() {
    let key = |digit: &str| Key::from_label(&format!("placeholder_key:{}", digit.repeat(32)));
    let (one, other) = (key("1").unwrap(), key("2").unwrap());
    let id = one.id("s", "ann@shop.org");
    let read_back = Key::from_label(&one.label()).unwrap();
    assert_eq!(id, read_back.id("s", "ann@shop.org"));
    assert_ne!(id, other.id("s", "ann@shop.org"));
    assert_ne!(id, one.id("t", "ann@shop.org"));
    assert_ne!(id, one.id("s", "Ann@shop.org"));
    assert!(key("x").is_none());
}

#[test]
fn only_the_exact_form_is_a_placeholder() {
    let good = "[PII:email:k3vq7mzt2ahx5wpd]";
    assert_eq!(parts(good), Some(("email", "k3vq7mzt2ahx5wpd")));
    let around = format!("é[PII:{good}]");
    let found = Vec::from_iter(find(&around).map(|span| &around[span]));
    assert_eq!(found, [good]);
    for (old, new) in [
        ("]", ""),
        ("k3", "k"),
        ("k3", "K3"),
        ("d]", "é]"),
        ("email", ""),
    ] {
        assert_eq!(find(&good.replace(old, new)).count(), 0, "{old}");
    }
    assert_eq!(Names::new("s", &[]).own("general"), None);
}
