//! Compares the output that a page shows with what was printed.
//!
//! All of it must be the same, except for spacing, ids and lengths of time. `…` stands for any text.

/// The ids that the page shows, each with the one that this run printed in its place.
#[derive(Default)]
pub struct Ids(Vec<(String, String)>);

impl Ids {
    /// `text`, with this run's ids.
    pub fn real(&self, text: &str) -> String {
        let replace = |text: String, (shown, real): &(String, String)| text.replace(shown, real);
        self.0.iter().fold(text.to_owned(), replace)
    }

    /// Whether `printed` is what was `shown`. Ids that are new to both are paired in their order.
    pub fn matches(&mut self, shown: &str, printed: &str) -> bool {
        for id in ids(shown) {
            let is_new = |real: &&str| self.0.iter().all(|pair| pair.1 != *real);
            if self.0.iter().all(|pair| pair.0 != id)
                && let Some(real) = ids(printed).find(is_new)
            {
                self.0.push((id.to_owned(), real.to_owned()));
            }
        }
        fits(&squeezed(&self.real(shown)), &squeezed(printed))
    }
}

/// The ids of the log's lines and of questions.
fn ids(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    words.filter(|word| matches!(word.len(), 8 | 10) && word.chars().all(|c| c.is_ascii_hexdigit()))
}

/// `text` without its spacing, and with one mark for every length of time.
fn squeezed(text: &str) -> String {
    const UNITS: [&str; 7] = ["µs", "ms", "s", "second", "seconds", "minute", "minutes"];
    let mut words: Vec<&str> = Vec::new();
    for word in text.split_whitespace() {
        let is_unit = UNITS.contains(&word.trim_end_matches([',', '.']));
        match words.last_mut() {
            Some(number) if is_unit && number.parse::<f64>().is_ok() => *number = "<time>",
            _ => words.push(word),
        }
    }
    words.concat()
}

fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else {
        return pattern == text;
    };
    let (middle, end) = rest.rsplit_once('…').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let mut parts = middle.split('…');
    between
        .and_then(|text| parts.try_fold(text, |text, part| Some(text.split_once(part)?.1)))
        .is_some()
}

#[test]
fn only_spacing_ids_times_and_gaps_may_differ() {
    let shown = "5c1f09ab  12 minutes ago  blocked … in … shop\nsee 5c1f09ab";
    for (printed, is_same) in [
        ("0a1b2c3d 1 s ago blocked rm in a shop see 0a1b2c3d", true),
        ("0a1b2c3d 1 s ago masked rm in a shop see 0a1b2c3d", false),
        ("0a1b2c3d 1 s ago blocked rm at a shop see 0a1b2c3d", false),
        ("0a1b2c3d 1 s ago blocked rm in a shop see ffffffff", false),
        ("0a1b2c3d 1 s ago blocked in shop see 0a1b2c3d too", false),
    ] {
        assert_eq!(Ids::default().matches(shown, printed), is_same, "{printed}");
    }
}
