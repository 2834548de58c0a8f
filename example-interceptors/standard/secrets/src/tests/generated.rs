//! Passwords as generators make them, and text that is put together at random.

use fastrand::Rng;

use super::{is_likely_real, mask};

const ALPHANUMERIC: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/// Of password managers, of Django, and all that there is.
const PUNCTUATION: [&str; 3] = [
    "!@#$%^&*",
    "!@#$%^&*(-_=+)",
    r##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##,
];

type Quoting = fn(&str) -> String;

const PLAIN: Quoting = str::to_owned;
const DOUBLE: Quoting = |text| serde_json::to_string(text).unwrap();
const YAML: Quoting = |text| format!("'{}'", text.replace('\'', "''"));
const SHELL: Quoting = |text| format!("'{}'", text.replace('\'', r"'\''"));

const FRAMES: &[(&str, Quoting)] = &[
    ("HOST=db\nDB_PASSWORD=§\nPORT=5432\n", PLAIN),
    ("SECRET_KEY=§\n", PLAIN),
    ("export DB_PASSWORD=§\n", SHELL),
    ("DB_PASSWORD=§\n", DOUBLE),
    ("db:\n  password: §\n  port: 5432\n", PLAIN),
    ("db:\n  password: §\n", YAML),
    ("spring.datasource.password=§\n", PLAIN),
    ("[db]\npassword = §\n", PLAIN),
    (r#"{"user": "shop", "password": §}"#, DOUBLE),
    (r#"12:00 sent {"password":§,"user":"shop"}"#, DOUBLE),
    ("postgres://shop:§@db.internal:5432/shop", PLAIN),
    ("Server=db;User Id=sa;Password=§;Encrypt=true", PLAIN),
    ("deploy --password § --verbose", PLAIN),
    ("deploy --password=§ --verbose", SHELL),
    ("PGPASSWORD=§ psql -h db", SHELL),
    ("mysql -u shop -p§ shop", SHELL),
    ("curl -u deploy:§ https://example.org", PLAIN),
    ("<password>§</password>", PLAIN),
];

fn password(rng: &mut Rng, punctuation: &str) -> String {
    let alphabet = [ALPHANUMERIC, punctuation].concat().into_bytes();
    let length = rng.usize(12..=32);
    (0..length)
        .map(|_| char::from(alphabet[rng.usize(..alphabet.len())]))
        .collect()
}

#[test]
fn at_most_two_in_a_hundred_leave_six_characters() {
    const EACH: usize = 200;
    let mut rng = Rng::with_seed(13);
    let (mut by_set, mut not_likely) = ([0; PUNCTUATION.len()], 0);
    for (frame, quote) in FRAMES {
        let mut left = Vec::new();
        for (set, punctuation) in PUNCTUATION.into_iter().enumerate() {
            for _ in 0..EACH {
                let written = quote(&password(&mut rng, punctuation));
                let text = frame.replace('§', &written);
                let masked = mask(&text).unwrap_or_else(|| text.clone());
                if (6..=written.len()).any(|end| masked.contains(&written[end - 6..end])) {
                    left.push(masked);
                    by_set[set] += 1;
                }
                not_likely += usize::from(!is_likely_real(&text));
            }
        }
        assert!(left.len() * 50 <= EACH * PUNCTUATION.len(), "{left:#?}");
    }
    let count = FRAMES.len() * EACH;
    println!("left, of {count} a set: {by_set:?}; not likely real, of all: {not_likely}");
    assert!(by_set.iter().all(|left| left * 50 <= count), "{by_set:?}");
    assert!(not_likely * 10 <= count * PUNCTUATION.len(), "{not_likely}");
}

/// A span off a character's boundary, or out of bounds, would panic.
#[test]
fn any_mix_of_syntax_is_read_to_its_end() {
    #[rustfmt::skip]
    let pieces = [
        "password", "API_KEY", "token", "auth", "secret", "Cookie", "name", "value", "curl -u", "mysql -p",
        "kind: Secret", "login(", "htpasswd ", "{", "data:", "IDENTIFIED BY ", "a://", "@tcp(", "@", "=", "==", ":", " ", "  ", "\n", "\r\n",
        "\t", "\"", "'", "\\", ",", ";", "|", "│", "(", ")", "<", ">", "</a>", "- ", "é", "日本", "x9Kq2Zv7Lm4T",
        "ééééééééééééééééééééééééééééééééééééééééééé", "contraseña", "\0",
    ];
    let mut rng = Rng::with_seed(13);
    let mut masked = 0;
    for _ in 0..40_000 {
        let length = rng.usize(1..16);
        let text = String::from_iter((0..length).map(|_| pieces[rng.usize(..pieces.len())]));
        masked += usize::from(mask(&text).is_some());
    }
    assert!(masked > 20, "{masked}");
}
