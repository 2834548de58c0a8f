//! The kinds of string that this interceptor provides, and the literals that each can equal.

use hookcell_guest::{Point, Result};

use crate::spelling::suggestion;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    Any,
    Point,
    Tool,
    Program,
    Option,
    Word,
    Argument,
    /// The name of an environment variable.
    Variable,
    /// `context.agent.framework`
    Framework,
    /// `context.input.role`
    Role,
    /// `context.summary.reason`
    ShutdownReason,
}

impl Name {
    /// What it is called and all its values, if they are fixed.
    fn choices(self) -> Option<(&'static str, Vec<&'static str>)> {
        Some(match self {
            Self::Point => ("point", Point::ALL.map(Point::as_str).into()),
            Self::Role => ("role of an input", vec!["user", "system", "external"]),
            Self::ShutdownReason => (
                "reason for a shutdown",
                vec!["completed", "error", "cancelled"],
            ),
            _ => return None,
        })
    }

    /// A message that starts with `subject` and says that none of the fixed values fits it.
    pub fn none_of(self, subject: &str) -> String {
        let (noun, choices) = self.choices().unwrap_or_default();
        format!("{subject} no {noun} (there are {})", choices.join(", "))
    }

    /// Fails if no string of this kind is `text`.
    pub fn check(self, text: &str) -> Result<()> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        // The usual names need no closer look.
        match self {
            Self::Point if Point::ALL.iter().any(|point| point.as_str() == text) => return Ok(()),
            Self::Tool if text.bytes().all(is_plain) => return Ok(()),
            _ => {}
        }
        match self.choices() {
            Some((_, choices)) if choices.contains(&text) => Ok(()),
            Some((_, choices)) => {
                let problem = self.none_of(&format!("`{text}` is"));
                Err((problem + &suggestion(text, choices)).into())
            }
            None => self.fault(text).map_or(Ok(()), |fault| Err(fault.into())),
        }
    }

    fn fault(self, text: &str) -> Option<String> {
        let has_space = text.contains(char::is_whitespace);
        Some(match self {
            Self::Tool | Self::Program | Self::Option if text.contains(['*', '|']) => format!(
                "`{text}` is compared letter for letter; use `in [...]`, `startsWith` or `matches`"
            ),
            Self::Tool if text != text.trim() => {
                format!(
                    "`{text}` has a space at one end; did you mean `{}`?",
                    text.trim()
                )
            }
            Self::Program if has_space => {
                format!(
                    "`{text}` is more than a program; write `c.is({:?})`",
                    text.trim()
                )
            }
            Self::Program
                if ["export", "declare", "typeset", "local", "readonly"].contains(&text) =>
            {
                format!("`{text}` only sets variables, and is not listed; ask for one with `c.env`")
            }
            Self::Program => {
                let name = text.rsplit('/').next().unwrap_or_default();
                let name = name.trim_end_matches(".exe").to_ascii_lowercase();
                (name != text).then(|| {
                    format!(
                        "a program is named in lower case, with no directory or `.exe`, so it is \
                         never `{text}`; did you mean `{name}`?"
                    )
                })?
            }
            Self::Option if has_space || text.contains(['=', ',']) => format!(
                "`{text}` is more than an option's name; write choices as in \
                 `c.hasOption(\"-f|--force\")`, and a value as in `\"prod\" in c.values(\"-n\")`"
            ),
            Self::Option if text.trim_start_matches('-').is_empty() => {
                "an option's name is missing".to_owned()
            }
            Self::Option if !text.starts_with('-') => {
                let dashes = if text.len() == 1 { "-" } else { "--" };
                format!("an option is named with its dashes; did you mean `{dashes}{text}`?")
            }
            Self::Word if text.len() > 1 && text.starts_with('-') => {
                format!(
                    "`{text}` is an option, and no word; ask for it with `c.hasOption({text:?})`"
                )
            }
            Self::Word | Self::Argument if starts_at_home(text) => format!(
                "the shell expands the start of `{text}`; use `endsWith`, or start with \
                 `context.extensions.hookcell.home`"
            ),
            Self::Variable if text.is_empty() || text.contains(['$', '=', '|', '*', ' ']) => {
                r#"give one variable's name, as in `c.env("RAILS_ENV") == "production"`"#.to_owned()
            }
            Self::Framework => {
                let name = text.trim().to_ascii_lowercase().replace(' ', "-");
                (name != text).then(|| {
                    format!("a framework is never named `{text}`; did you mean `{name}`?")
                })?
            }
            _ => return None,
        })
    }

    /// Fails if no string of this kind `passes` a test such as `startsWith(part)`.
    pub fn check_test(self, test: &str, part: &Value, passes: impl Fn(&str) -> bool) -> Result<()> {
        let Value::String(part) = part else {
            return Ok(());
        };
        let part = &**part;
        match self.choices() {
            Some((_, choices)) if !choices.iter().any(|choice| passes(choice)) => {
                let problem = self.none_of(&format!("`{test}({part:?})` holds of"));
                Err((problem + &suggestion(part, choices)).into())
            }
            Some(_) => Ok(()),
            None => match self {
                // A lone `*` or `|` may be meant as it stands.
                Self::Tool if part.len() > 1 => self.check(part.trim()),
                Self::Program => self.check(part),
                Self::Word | Self::Argument if test == "startsWith" => self.check(part),
                _ => Ok(()),
            },
        }
    }

    /// Checks the argument of `is`: a program and its subcommands, each with choices.
    pub fn check_command(spelling: &str) -> Result<()> {
        let mut parts = spelling.split_whitespace();
        let programs = parts.next().ok_or("the program is missing")?;
        let programs = programs.split('|').map(|text| (Self::Program, text));
        let words = parts.flat_map(|part| part.split('|'));
        for (kind, text) in programs.chain(words.map(|text| (Self::Word, text))) {
            if text.is_empty() || text.contains(['*', '?', '$', '&', ';', '<', '>', '"', '\'', '~'])
            {
                return Err(
                    "give one program and its subcommands as plain words, with `|` and no \
                            space between choices"
                        .into(),
                );
            }
            if kind == Self::Program && text.contains('=') {
                return Err("start with the program, and ask for a variable with `c.env`".into());
            }
            kind.check(text)?;
        }
        Ok(())
    }
}

fn starts_at_home(path: &str) -> bool {
    matches!(path.split('/').next(), Some("~" | "$HOME" | "${HOME}"))
}
