//! Reads JSON, and the literals that Python and JavaScript print, such as `[Mail(to='a')]`.

use super::{MAX_DEPTH, Node};

/// `None` unless the text is nothing but lists, objects and strings.
pub fn parse(text: &str) -> Option<Node> {
    let mut reader = Reader(text);
    let mut nodes = Vec::new();
    while !reader.rest().is_empty() {
        let is_quoted = reader.0.starts_with(['"', '\'']);
        match reader.node(0)? {
            Node::Text(_) if !is_quoted => return None,
            node => nodes.push(node),
        }
    }
    match nodes.len() {
        0 | 1 => nodes.pop(),
        _ => Some(Node::List(nodes)),
    }
}

struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn rest(&mut self) -> &'a str {
        self.0 = self.0.trim_start();
        self.0
    }

    fn take(&mut self, signs: &[char]) -> Option<char> {
        let sign = self.rest().chars().next().filter(|it| signs.contains(it))?;
        self.0 = &self.0[1..];
        Some(sign)
    }

    fn node(&mut self, depth: usize) -> Option<Node> {
        if depth > MAX_DEPTH {
            return None;
        }
        if let Some(open) = self.take(&['{', '[', '(']) {
            return self.items(open, depth);
        }
        if let Some(quote) = self.take(&['"', '\'']) {
            return self.string(quote).map(Node::Text);
        }
        // An enum's member or an object, as in `<Status.DONE: 'done'>`.
        if self.take(&['<']).is_some() {
            self.0 = self.0.split_once('>')?.1;
            return Some(Node::List(Vec::new()));
        }
        let is_bare = |c: char| c.is_alphanumeric() || "_.+-$".contains(c);
        let rest = self.0.trim_start_matches(is_bare);
        let word = &self.0[..self.0.len() - rest.len()];
        self.0 = rest;
        match rest.strip_prefix('(') {
            Some(arguments) => {
                self.0 = arguments;
                self.items('(', depth)
            }
            None => (!word.is_empty()).then(|| Node::Text(word.to_owned())),
        }
    }

    fn items(&mut self, open: char, depth: usize) -> Option<Node> {
        let close = match open {
            '{' => '}',
            '[' => ']',
            _ => ')',
        };
        let (mut items, mut members) = (Vec::new(), Vec::new());
        while self.take(&[close]).is_none() {
            match (self.node(depth + 1)?, self.take(&[':', '='])) {
                (Node::Text(key), Some(_)) => members.push((key, self.node(depth + 1)?)),
                (item, None) => items.push(item),
                _ => return None,
            }
            if self.take(&[',']).is_none() && !self.rest().starts_with(close) {
                return None;
            }
        }
        if members.is_empty() {
            return Some(Node::List(items));
        }
        members.extend(items.into_iter().map(|item| (String::new(), item)));
        Some(Node::Map(members))
    }

    fn string(&mut self, quote: char) -> Option<String> {
        let mut text = String::new();
        loop {
            let (plain, rest) = self.0.split_at(self.0.find([quote, '\\'])?);
            text.push_str(plain);
            self.0 = &rest[1..];
            if rest.starts_with(quote) {
                return Some(text);
            }
            text.push(self.escaped()?);
        }
    }

    fn escaped(&mut self) -> Option<char> {
        let sign = self.0.chars().next()?;
        self.0 = &self.0[sign.len_utf8()..];
        let mut code = match sign {
            'n' | 'r' | 'f' => return Some('\n'),
            't' | 'b' => return Some('\t'),
            'x' => self.hex(2)?,
            'u' => self.hex(4)?,
            'U' => self.hex(8)?,
            other => return Some(other),
        };
        if let (0xd800..0xdc00, Some(rest)) = (code, self.0.strip_prefix("\\u")) {
            self.0 = rest;
            code = 0x10000 + ((code & 0x3ff) << 10) + (self.hex(4)? & 0x3ff);
        }
        Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        let (number, rest) = self.0.split_at_checked(digits)?;
        self.0 = rest;
        u32::from_str_radix(number, 16).ok()
    }
}
