//! Splitting arguments into options and operands, as `getopt_long` and git do.

use crate::Arg;

/// A command's options and operands.
///
/// Options are named in lists such as `"-u --user"`. Short ones may be combined, and long ones
/// abbreviated.
#[derive(Debug, Default)]
pub struct Options<'a> {
    given: Vec<(Name<'a>, Option<Arg>)>,
    /// The arguments that are neither an option nor the value of one.
    pub operands: Vec<&'a Arg>,
    /// How many operands come before `--`, if it is there.
    pub separator: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
enum Name<'a> {
    Short(char),
    Long(&'a str),
}

impl Name<'_> {
    fn is_in(self, list: &str) -> bool {
        list.split_ascii_whitespace()
            .any(|name| match (self, name.strip_prefix("--")) {
                (Self::Long(given), Some(long)) => !given.is_empty() && long.starts_with(given),
                (Self::Short(given), None) => name[1..].starts_with(given),
                _ => false,
            })
    }
}

/// No command has more short options than there are letters and digits, so a longer run is read no
/// further.
const LONGEST_CLUSTER: usize = 64;

impl<'a> Options<'a> {
    /// Reads options wherever they stand. Those in `valued` take a value.
    pub fn anywhere(args: &'a [Arg], valued: &str) -> Self {
        let mut options = Self::default();
        let mut rest = options.take(args, valued);
        while let (None, [operand, more @ ..]) = (options.separator, rest) {
            options.operands.push(operand);
            rest = options.take(more, valued);
        }
        options.operands.extend(rest);
        options
    }

    /// Reads options up to the first operand, and returns the arguments from there on.
    pub fn leading(args: &'a [Arg], valued: &str) -> (Self, &'a [Arg]) {
        let mut options = Self::default();
        let rest = options.take(args, valued);
        (options, rest)
    }

    fn take(&mut self, args: &'a [Arg], valued: &str) -> &'a [Arg] {
        let mut rest = args.iter();
        let is_option = |arg: &&Arg| arg.text().len() > 1 && arg.text().starts_with('-');
        while let Some(arg) = rest.as_slice().first().filter(is_option) {
            rest.next();
            if arg.text() == "--" {
                self.separator = Some(self.operands.len());
                break;
            }
            if let Some(long) = arg.text().strip_prefix("--") {
                self.given.push(match long.split_once('=') {
                    Some((name, value)) => (Name::Long(name), Some(arg.with_text(value))),
                    None if Name::Long(long).is_in(valued) => {
                        (Name::Long(long), rest.next().cloned())
                    }
                    None => (Name::Long(long), None),
                });
                continue;
            }
            let start = self.given.len();
            for (at, letter) in arg.text().char_indices().skip(1) {
                let name = Name::Short(letter);
                if name.is_in(valued) {
                    let value = match &arg.text()[at + letter.len_utf8()..] {
                        "" => rest.next().cloned(),
                        attached => Some(arg.with_text(attached)),
                    };
                    self.given.push((name, value));
                    break;
                }
                let cluster = &self.given[start..];
                let repeated =
                    |(seen, _): &(Name, _)| matches!(seen, Name::Short(c) if *c == letter);
                if cluster.len() < LONGEST_CLUSTER && !cluster.iter().any(repeated) {
                    self.given.push((name, None));
                }
            }
        }
        rest.as_slice()
    }

    /// Whether one of these options is given, and no later `--no-…` takes it back.
    pub fn has(&self, names: &str) -> bool {
        let decides = |&(name, _): &(Name, _)| match name {
            _ if name.is_in(names) => Some(true),
            Name::Long(long) if Name::Long(long.strip_prefix("no-")?).is_in(names) => Some(false),
            _ => None,
        };
        self.given.iter().rev().find_map(decides).unwrap_or(false)
    }

    /// The values of these options, in order.
    pub fn values<'s>(&'s self, names: &'s str) -> impl Iterator<Item = &'s Arg> {
        let given = self.given.iter().filter(|(name, _)| name.is_in(names));
        given.filter_map(|(_, value)| value.as_ref())
    }
}

/// The options that take a value before git's subcommand.
pub const GIT_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";
