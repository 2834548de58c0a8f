//! A glob for one name. Its brackets are a set of characters, or plain text as in `app/[id]`.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use glob::Pattern;

pub struct Wildcard {
    written: Cow<'static, str>,
    /// From its first sign to its last. Around that is plain text.
    signs: Range<usize>,
    /// Made on first use: each hook process loads every rule, and its few paths come near few.
    compiled: OnceCell<Result<Box<Compiled>, &'static str>>,
}

struct Compiled {
    pattern: Pattern,
    with_plain_brackets: Option<Pattern>,
    sample: String,
}

impl Wildcard {
    pub fn new(written: Cow<'static, str>) -> Self {
        let is_sign = |b| matches!(b, b'*' | b'?' | b'[' | b']');
        let start = written.bytes().position(is_sign).unwrap_or(0);
        let end = written.bytes().rposition(is_sign).map_or(0, |it| it + 1);
        Self {
            written,
            signs: start..end,
            compiled: OnceCell::new(),
        }
    }

    /// Whether it is a valid glob. Only such a one may be matched.
    pub fn check(&self) -> Result<(), &'static str> {
        self.compile().map(drop)
    }

    pub fn matches(&self, name: &str) -> bool {
        let is_match = |glob: &Compiled| {
            glob.pattern.matches(name) || glob.with_plain_brackets.iter().any(|it| it.matches(name))
        };
        name.starts_with(&self.written[..self.signs.start])
            && name.ends_with(&self.written[self.signs.end..])
            && is_match(self.compiled())
    }

    /// One name that it matches, to try a shell's glob on, unless such a name may start anyhow.
    pub fn sample(&self) -> Option<&str> {
        (!self.written.starts_with(['*', '?'])).then(|| self.compiled().sample.as_str())
    }

    fn compiled(&self) -> &Compiled {
        self.compile().expect("a valid glob")
    }

    fn compile(&self) -> Result<&Compiled, &'static str> {
        let name = &*self.written;
        let compiled = self.compiled.get_or_init(|| {
            let plain = || Pattern::new(&name.replace('[', "[[]")).ok();
            Ok(Box::new(Compiled {
                pattern: Pattern::new(&name.replace("[^", "[!")).map_err(|error| error.msg)?,
                with_plain_brackets: name.contains('[').then(plain).flatten(),
                sample: name.replace(['*', '?'], "x"),
            }))
        });
        compiled.as_deref().map_err(|problem| *problem)
    }
}
