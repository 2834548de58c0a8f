//! Passwords in a program's own syntax, such as `curl -u user:password` and `mysql -ppassword`.

use masking::Detection;
use masking::scan::{before, byte, run, run_up_to};

use crate::extent::{Around, Value};
use crate::name::Name;
use crate::text::{is_at, is_blank, is_exactly_at, is_name, is_quote, skip_blanks};
use crate::value::{Syntax, judge};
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
    /// Not a flag: any argument that looks generated.
    Argument,
}

type Flags = &'static [(&'static str, Takes)];

const LOGIN: Takes = Takes::Login(b':');

/// Each name also stands for those that start with it, such as `mysqldump`. Flags with a telling
/// name, such as `--password`, are found for every program.
#[rustfmt::skip]
pub const PROGRAMS: &[(&str, Flags)] = &[
    ("curl", &[("-u", LOGIN),  ("-U", LOGIN), ("--user", LOGIN), ("--proxy-user", LOGIN), ("-b", Takes::Cookies)]),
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
    ("htpasswd", &[("", Takes::Argument)]),
    ("rabbitmqctl", &[("", Takes::Argument)]),
    ("lftp", &[("-u", Takes::Login(b','))]),
    ("ldap", &[("-w", Takes::Word)]),
    ("smbclient", &[("-U", Takes::Login(b'%'))]),
];

/// SQL's `IDENTIFIED BY '…'`.
pub const IDENTIFIED: &str = "identified ";

fn program_at(text: &[u8], at: usize) -> Option<Flags> {
    if is_name(before(text, at)) {
        return None;
    }
    PROGRAMS
        .iter()
        .find(|(name, _)| is_exactly_at(text, at, name))
        .map(|(_, flags)| *flags)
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
            _ if matches!(flags, [(_, Takes::Argument)]) => {
                at = password(
                    text,
                    &Value::at(text, at, Around::Other),
                    Syntax::NearWord,
                    found,
                )
                .unwrap_or(at);
            }
            _ => flags = program_at(text, at).unwrap_or(flags),
        }
    }
}

/// Returns where its value ends, if that was read whole.
#[inline(never)]
fn flag(text: &[u8], at: usize, flags: Flags, found: &mut Vec<Detection>) -> Option<usize> {
    // A short flag may be the last of several, as in `-sSu`.
    let cluster = run_up_to(text, at + 1, 6, |b| b.is_ascii_alphabetic());
    let (flag, takes, end) = flags.iter().find_map(|(flag, takes)| {
        let is_last = matches!(takes, Takes::Login(_))
            && byte(text, cluster) == b' '
            && flag.as_bytes() == [b'-', text[cluster - 1]];
        let end = if is_last { cluster } else { at + flag.len() };
        (is_last || text[at..].starts_with(flag.as_bytes())).then_some((flag, takes, end))
    })?;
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
            let after_sign = value.sample.start + user.len() + 1;
            if user.len() + 1 == sample.len()
                && byte(text, after_sign + usize::from(value.is_quoted())) <= b' '
            {
                // Some services take a key as the user, with no password.
                let secret = judge(Name::Key, Syntax::NearWord, user)?;
                found.push(secret.at(value.sample.start..after_sign - 1, assignment::KIND));
                return Some(after_sign);
            }
            if value.is_quoted() && after_sign < value.sample.end {
                value.sample.start = after_sign;
            } else {
                value = Value::at(text, after_sign, Around::Other);
            }
        }
        Takes::Word if is_at(text, start, "--") => return None,
        Takes::Argument => return None,
        Takes::Attached | Takes::Word => {}
    }
    // `docker run mysql -p3306:3306` publishes a port.
    let sample = &text[value.sample.clone()];
    let is_port = sample.contains(&b':')
        && sample
            .iter()
            .all(|b| b.is_ascii_digit() || b":.".contains(b));
    (sample != user && !is_port).then(|| password(text, &value, Syntax::Setting, found))?
}

#[inline(never)]
fn identified(text: &[u8], at: usize, found: &mut Vec<Detection>) -> usize {
    // `WITH plugin` may come between the two words.
    let quote = run_up_to(text, at, 64, |b| is_name(b) || b == b' ');
    if is_quote(byte(text, quote)) && is_at(text, quote - 4, " by ") {
        // In small letters the words may be a sentence.
        let syntax = if text[at + 1] == b'D' {
            Syntax::Setting
        } else {
            Syntax::NearString
        };
        password(text, &Value::at(text, quote, Around::Other), syntax, found);
    } else if text[at..].starts_with(b"IDENTIFIED BY ") {
        let value = Value::at(text, at + "IDENTIFIED BY ".len(), Around::Other);
        password(text, &value, Syntax::NearWord, found);
    }
    quote
}

fn password(
    text: &[u8],
    value: &Value,
    syntax: Syntax,
    found: &mut Vec<Detection>,
) -> Option<usize> {
    let secret = judge(Name::Password, syntax, &text[value.sample.clone()])?;
    let span = value.whole(text);
    found.push(secret.at(span.clone(), assignment::KIND));
    Some(span.end)
}
