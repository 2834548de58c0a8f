//! Passwords in a program's own syntax, such as `curl -u user:password` and `mysql -ppassword`.

use masking::Detection;
use masking::scan::{before, byte, run, run_up_to};

use crate::extent::{Around, Value};
use crate::name::Name;
use crate::text::{is_at, is_blank, is_name, skip_blanks};
use crate::value::{Secret, Syntax, judge};
use crate::{assignment, cookie};

/// How a flag takes its password.
#[derive(Clone, Copy)]
pub enum Takes {
    /// Only without a space: `mysql -p shop` names a database.
    Attached,
    Word,
    /// After a user's name and this sign.
    Login(u8),
    Cookies,
}

type Flags = &'static [(&'static str, Takes)];

const LOGIN: Takes = Takes::Login(b':');

/// Each name also stands for those that start with it, such as `mysqldump`. Flags with a telling
/// name, such as `--password`, are found for every program.
#[rustfmt::skip]
pub const PROGRAMS: &[(&str, Flags)] = &[
    ("curl", &[("-u", LOGIN), ("-su", LOGIN), ("-U", LOGIN), ("--user", LOGIN), ("--proxy-user", LOGIN), ("-b", Takes::Cookies)]),
    ("http ", &[("-a", LOGIN), ("--auth", LOGIN)]),
    ("mysql", &[("-p", Takes::Attached)]),
    ("mariadb", &[("-p", Takes::Attached)]),
    ("mongo", &[("-p", Takes::Word)]),
    ("redis-cli", &[("-a", Takes::Word)]),
    ("valkey-cli", &[("-a", Takes::Word)]),
    ("sshpass", &[("-p", Takes::Word)]),
    // Of docker, podman, helm, oc and az.
    ("login ", &[("-p", Takes::Word)]),
    ("sqlcmd", &[("-P", Takes::Word)]),
    ("mosquitto_", &[("-P", Takes::Word)]),
    ("zip ", &[("-P", Takes::Word)]),
    ("unzip ", &[("-P", Takes::Word)]),
    ("ldap", &[("-w", Takes::Word)]),
    ("smbclient", &[("-U", Takes::Login(b'%'))]),
];

/// SQL's `IDENTIFIED BY '…'`.
pub const IDENTIFIED: &str = "identified ";

fn program_at(text: &[u8], at: usize) -> Option<Flags> {
    let starts =
        |name: &str| name.as_bytes()[0] == text[at] && text[at..].starts_with(name.as_bytes());
    let (_, flags) = PROGRAMS.iter().find(|(name, _)| starts(name))?;
    (!is_name(before(text, at))).then_some(flags)
}

/// Reads the command whose program is named at `at`, if one is. Returns where it ends.
pub fn find(text: &[u8], mut at: usize, found: &mut Vec<Detection>) -> usize {
    if is_at(text, at, IDENTIFIED) {
        return identified(text, at, found);
    }
    let Some(mut flags) = program_at(text, at) else {
        return at;
    };
    loop {
        at = run(text, run(text, at, |b| b > b' '), is_blank);
        // A backslash continues the line.
        while byte(text, at) == b'\\' && byte(text, at + 1) <= b' ' {
            at = run(text, at + 1, |b| b.is_ascii_whitespace());
        }
        match byte(text, at) {
            ..b' ' | b'|' | b'&' | b';' => return at,
            b'-' => at = flag(text, at, flags, found).unwrap_or(at),
            _ => flags = program_at(text, at).unwrap_or(flags),
        }
    }
}

/// Returns where its value ends, if that was read whole.
fn flag(text: &[u8], at: usize, flags: Flags, found: &mut Vec<Detection>) -> Option<usize> {
    let (flag, takes) = flags
        .iter()
        .find(|(flag, _)| text[at..].starts_with(flag.as_bytes()))?;
    let end = at + flag.len();
    let start = match (takes, byte(text, end)) {
        (Takes::Attached, _) => end,
        (_, b'=') => end + 1,
        (_, b' ') => skip_blanks(text, end),
        _ if flag.len() > 2 => return None,
        _ => end,
    };
    let mut value = Value::at(text, start, Around::Other);
    let mut user = &text[..0];
    match takes {
        Takes::Cookies => return Some(cookie::find_in_list(text, value.sample.start, found)),
        Takes::Login(sign) => {
            let sample = &text[value.sample.clone()];
            user = &sample[..sample.iter().position(|b| b == sign)?];
            let password = value.sample.start + user.len() + 1;
            if value.is_quoted() && password < value.sample.end {
                value.sample.start = password;
            } else {
                value = Value::at(text, password, Around::Other);
            }
        }
        Takes::Word if is_at(text, start, "--") => return None,
        Takes::Attached | Takes::Word => {}
    }
    // `docker run mysql -p3306:3306` publishes a port.
    let sample = &text[value.sample.clone()];
    let is_port = sample.contains(&b':')
        && sample
            .iter()
            .all(|b| b.is_ascii_digit() || b":.".contains(b));
    (sample != user && !is_port).then(|| password(text, &value, found))?
}

fn identified(text: &[u8], at: usize, found: &mut Vec<Detection>) -> usize {
    // `WITH plugin` may come between the two words.
    let quote = run_up_to(text, at, 64, |b| is_name(b) || b == b' ');
    if (byte(text, quote) == b'\'' || byte(text, quote) == b'"' && text[at + 1] == b'D')
        && is_at(text, quote - 4, " by ")
    {
        password(text, &Value::at(text, quote, Around::Other), found);
    }
    quote
}

fn password(text: &[u8], value: &Value, found: &mut Vec<Detection>) -> Option<usize> {
    let secret = judge(Name::Password, Syntax::Setting, &text[value.sample.clone()])?;
    let span = value.whole(text);
    let end = span.end;
    found.push(Detection {
        span,
        kind: assignment::KIND,
        likely_real: secret == Secret::Likely,
    });
    Some(end)
}
