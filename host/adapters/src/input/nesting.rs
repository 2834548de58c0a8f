//! Follows JSON's brackets and strings, so as to find where a value ends without parsing it.

/// The state after some bytes of JSON, valid or not.
#[derive(Default)]
pub struct Nesting {
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The last byte outside a string that was no white space.
    last: u8,
}

impl Nesting {
    /// Takes in the next byte.
    pub fn feed(&mut self, byte: u8) {
        if self.in_string {
            // No string holds a line break, so a lost quote spoils only its own line.
            self.in_string = byte != b'\n' && (self.escaped || byte != b'"');
            self.escaped = self.in_string && !self.escaped && byte == b'\\';
            return;
        }
        match byte {
            b'"' => self.in_string = true,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ if byte.is_ascii_whitespace() => return,
            _ => {}
        }
        self.last = byte;
    }

    /// Takes in the next bytes.
    pub fn feed_all(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.feed(*byte));
    }

    /// How many arrays and objects are open.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether a string is open.
    pub fn in_string(&self) -> bool {
        self.in_string
    }

    /// Whether the text so far ends, outside any string, with one of `marks`.
    pub fn follows(&self, marks: &[u8]) -> bool {
        !self.in_string && marks.contains(&self.last)
    }
}
