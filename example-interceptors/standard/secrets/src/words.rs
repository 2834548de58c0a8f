//! One pass for every fixed word that a search starts from: markers, names, programs and callees.
//!
//! Few places get as far as a search, so those are marked `inline(never)`: the loop stays small.

use masking::Detection;
use masking::places::Places;

use crate::name::KEYWORDS;
use crate::openings::Openings;
use crate::token::infix::{self, INFIXES};
use crate::value::MIN_LENGTH;
use crate::{call, command, cookie, keywords, private_key, url};

static OPENINGS: Openings = {
    let mut openings = Openings::new();
    // A constant cannot use `for`.
    macro_rules! add_each {
        ($list:expr $(, $field:tt)?) => {
            let mut index = 0;
            while index < $list.len() {
                openings.add($list[index]$(.$field)?);
                index += 1;
            }
        };
    }
    add_each!(INFIXES, marker);
    add_each!(private_key::ENCODED_LABELS);
    add_each!([private_key::BEGIN, url::SCHEME_END, url::TCP]);
    add_each!(command::PROGRAMS, 0);
    add_each!(KEYWORDS, 0);
    add_each!(call::CALLEES);
    add_each!([command::IDENTIFIED, cookie::WORD]);
    openings
};

pub fn find(key: &[u8], text: &[u8], found: &mut Vec<Detection>) {
    if text.len() >= MIN_LENGTH {
        let places = Places::new(text, |block| OPENINGS.select(block));
        find_at(places, key, text, found);
    }
}

/// `places` rise, and hold the start of each word.
pub fn find_at(
    places: impl Iterator<Item = usize>,
    key: &[u8],
    text: &[u8],
    found: &mut Vec<Detection>,
) {
    let (mut in_urls, mut announced) = (Vec::new(), Vec::new());
    let (mut keys, mut urls) = (private_key::Search::default(), url::Search::default());
    let mut keywords = keywords::Search::new(key, text, &mut announced);
    for at in places {
        found.extend(infix::at(text, at).or_else(|| keys.at(text, at)));
        in_urls.extend(urls.at(text, at));
        keywords.find(text, at, &mut announced);
    }
    // Among detections of one span the first names the mask, so the most telling go first.
    found.extend(in_urls.into_iter().chain(announced));
}
