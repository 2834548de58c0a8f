//! `secrets` on passwords as a password manager makes them.

use super::{builtin, shown};

const LETTERS_AND_DIGITS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/// From a few safe signs to all but the quotes and the backslash.
const PUNCTUATION: [&str; 3] = [
    "!@#$%^&*",
    "!#$%&()*+-=?@^_",
    "!#$%&()*+,-./:;<=>?@[]^_{|}~",
];

/// Where `PW` stands.
const PLACES: [&str; 9] = [
    "DB_HOST=db\nDB_PASSWORD=PW\nDB_PORT=5432\n",
    "export SMTP_PASSWORD='PW'\n",
    "database:\n  user: shop\n  password: PW\n  pool: 5\n",
    "{\"user\": \"shop\", \"password\": \"PW\"}",
    "[client]\nuser = shop\npassword = PW\n",
    "spring.datasource.password=PW\nserver.port=8080\n",
    "     7\tADMIN_PASSWORD = \"PW\"\n     8\tDEBUG = False\n",
    "deploy/prod.conf:12:REDIS_PASSWORD=PW\n",
    "client = connect(host=\"db\", password='PW', timeout=3)\n",
];

/// How much of a password must be left for it to count as leaked.
const TELLING: usize = 6;

/// What was left of some passwords.
#[derive(Debug, Default)]
pub struct Leaks {
    /// How many were tried.
    pub all: usize,
    /// The results that still hold six characters of theirs in a row.
    pub leaked: Vec<String>,
}

/// Tries `each` passwords of 12 to 32 characters, for every alphabet and place.
pub async fn generated_passwords(each: usize) -> Leaks {
    let session = builtin("secrets", "").await.session("passwords");
    let mut random = fastrand::Rng::with_seed(1);
    let mut leaks = Leaks::default();
    for signs in PUNCTUATION {
        let alphabet = Vec::from_iter(LETTERS_AND_DIGITS.chars().chain(signs.chars()));
        for place in PLACES.iter().cycle().take(PLACES.len() * each) {
            let length = random.usize(12..=32);
            let password =
                String::from_iter((0..length).map(|_| alphabet[random.usize(..alphabet.len())]));
            let result = shown(&session, &place.replace("PW", &password).into()).await;
            let result = result.expect("it proceeds");
            let result = result.as_str().expect("a text");
            leaks.all += 1;
            if (TELLING..=length).any(|end| result.contains(&password[end - TELLING..end])) {
                leaks.leaked.push(result.to_owned());
            }
        }
    }
    leaks
}
