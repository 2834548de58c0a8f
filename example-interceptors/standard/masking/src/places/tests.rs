use super::*;
use crate::scan::byte;

#[test]
fn places_are_those_that_a_test_of_each_byte_gives() {
    let mut random = fastrand::Rng::with_seed(1);
    for length in 0..400 {
        let text = Vec::from_iter((0..length).map(|_| random.u8(..)));
        let select = |block: Block| {
            block.matching(-3, alphanumeric) & !block.matching(16, |it| between(it, b'-', b'9'))
                | block.equal_to(0, 0)
        };
        let is_selected = |&at: &usize| {
            byte(&text, at.wrapping_sub(3)).is_ascii_alphanumeric()
                && !(b'-'..=b'9').contains(&byte(&text, at + 16))
                || text[at] == 0
        };
        assert!(Places::new(&text, select).eq((0..length).filter(is_selected)));

        let (mut places, mut from) = (Places::new(&text, select), 0);
        while let Some(expected) = (from..length).find(is_selected) {
            assert_eq!(places.next_from(from), Some(expected));
            from = expected + random.usize(1..80);
        }
        assert_eq!(places.next_from(from), None);
    }
}
