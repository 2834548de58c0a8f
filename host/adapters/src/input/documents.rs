//! JSON Lines, among which a value may also be spread over several lines.

use std::io::{self, Read};

use super::chunk::Chunk;
use super::lines::Lines;
use super::nesting::Nesting;

/// One chunk for each line, or for each pretty-printed value.
///
/// A line that was cut short looks like the start of such a value. So a line that could stand by
/// itself is never taken as the rest of another.
pub struct Documents<R> {
    lines: Lines<R>,
    /// A line that turned out to start the next chunk.
    held: Option<Chunk>,
    live: bool,
}

impl<R: Read> Documents<R> {
    /// Groups `lines` into values.
    pub fn new(lines: Lines<R>) -> Self {
        Self {
            lines,
            held: None,
            live: false,
        }
    }

    /// Whether the writer may be waiting for an answer to each line. Then only a lone bracket is
    /// reason enough to wait for more.
    pub fn live(self, live: bool) -> Self {
        Self { live, ..self }
    }

    fn read(&mut self) -> io::Result<Option<Chunk>> {
        let next = self.held.take().map(Ok).or_else(|| self.lines.next());
        let Some(mut chunk) = next.transpose()? else {
            return Ok(None);
        };
        let first = chunk.bytes.as_deref().unwrap_or_default().trim_ascii();
        let lone_bracket = matches!(first, b"{" | b"[");
        let may_wait = lone_bracket || !self.live || self.lines.has_more_at_hand();
        if !may_wait || !matches!(first, [b'{' | b'[', ..]) || first.ends_with(b"}") {
            return Ok(Some(chunk));
        }
        let mut nesting = Nesting::default();
        nesting.feed_all(first);
        if nesting.in_string() {
            return Ok(Some(chunk));
        }
        while nesting.depth() > 0 {
            let Some(line) = self.lines.next().transpose()? else {
                break;
            };
            match line.bytes.as_deref() {
                Some(text) if continues(text, &nesting, lone_bracket) => {
                    // Blank lines are put back, so that a place in the text gives its true line.
                    for _ in chunk.last_line..line.line {
                        chunk.extend(b"\n", self.lines.limit());
                    }
                    chunk.extend(text, self.lines.limit());
                    nesting.feed_all(text);
                    nesting.feed(b'\n');
                }
                None if lone_bracket => chunk.bytes = None,
                _ => {
                    self.held = Some(line);
                    break;
                }
            }
            chunk.last_line = line.line;
        }
        Ok(Some(chunk))
    }
}

fn continues(line: &[u8], so_far: &Nesting, after_lone_bracket: bool) -> bool {
    let text = line.trim_ascii();
    let indented = line[0].is_ascii_whitespace();
    if !matches!(text[0], b'{' | b'[') {
        return after_lone_bracket || indented || b"\"}]".contains(&text[0]);
    }
    let stands_alone = || {
        let mut own = Nesting::default();
        own.feed_all(text);
        text.len() > "{}".len() && own.depth() == 0 && own.follows(b"}]")
    };
    so_far.follows(b"[,:") && (indented || (after_lone_bracket && !stands_alone()))
}

impl<R: Read> Iterator for Documents<R> {
    type Item = io::Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
