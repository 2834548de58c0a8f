use super::*;

#[test]
fn a_change_of_any_byte_or_of_the_key_is_another_string() {
    let (mut clean, text) = (CleanStrings::default(), "a".repeat(1000));
    clean.insert("content", &text);
    assert!(clean.contains("content", &text));
    assert!(!clean.contains("password", &text));
    assert!(!clean.contains("content", &format!("{text}a")));
    for at in 0..text.len() {
        let changed = format!("{}b{}", &text[..at], &text[at + 1..]);
        assert!(!clean.contains("content", &changed), "{at}");
    }
}

#[test]
fn it_keeps_its_bound_and_makes_room_for_the_next_conversation() {
    let mut clean = CleanStrings::default();
    let mut known_in_request = |letter: &str| {
        let messages = (0..30).map(|index| letter.repeat(100_000 + index));
        let is_known = |text: &String| {
            let is_known = clean.contains("", text);
            if !is_known {
                clean.insert("", text);
            }
            is_known
        };
        let known = messages.filter(is_known).count();
        let sizes = clean.entries.values().map(|it| size(&it.key, &it.written));
        assert_eq!(sizes.sum::<usize>(), clean.bytes);
        assert!(clean.bytes <= MAX_BYTES);
        clean.end_request();
        known
    };
    let known = ["a", "a", "a", "b", "b", "b"].map(&mut known_in_request);
    assert_eq!(known, [0, 20, 20, 0, 0, 20]);
}
