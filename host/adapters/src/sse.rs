//! Server-sent events, read so that a frame can be passed on exactly as it came.

use std::borrow::Cow;

/// Why a stream cannot be read any further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A frame is longer than the reader's limit.
    #[error("an event is larger than {0} bytes")]
    TooLarge(usize),
    /// Clients differ in how they repair such text, so no reading of it can be trusted.
    #[error("an event is not UTF-8")]
    NotUtf8,
}

/// The lines up to and including a blank one: an event, or only comments, or nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame(String);

impl Frame {
    /// An event that holds `data`, with an `event:` line if it has a name.
    pub fn new(event: Option<&str>, data: &str) -> Self {
        let name = event.map(|name| name.replace(LINE_BREAKS, " "));
        Self::of_lines(name.map(|name| format!("event: {name}")), data)
    }

    /// A comment, which clients skip. It keeps a quiet connection open.
    pub fn comment(text: &str) -> Self {
        Self(format!(": {}\n\n", text.replace(LINE_BREAKS, " ")))
    }

    /// This frame with other data. Its name, id, `retry` and comments stay.
    #[must_use]
    pub fn with_data(&self, data: &str) -> Self {
        Self::of_lines(self.lines().filter(|line| field(line).0 != "data"), data)
    }

    /// This frame with no data. Its id and `retry` still count, and clients see no event.
    #[must_use]
    pub fn without_data(&self) -> Self {
        self.only(|(name, _)| name != "data")
    }

    /// This frame without the lines that the format does not define. Clients skip those, so nobody
    /// judges them, but they could hold any text.
    #[must_use]
    pub fn without_stray_lines(self) -> Self {
        let is_defined = |(name, value): (&str, &str)| match name {
            "retry" => value.bytes().all(|byte| byte.is_ascii_digit()),
            _ => matches!(name, "data" | "event" | "id" | ""),
        };
        if self.fields().all(is_defined) {
            return self;
        }
        self.only(is_defined)
    }

    fn only(&self, is_kept: impl Fn((&str, &str)) -> bool) -> Self {
        let lines = self.lines().filter(|line| is_kept(field(line)));
        Self(String::from_iter(
            lines.flat_map(|line| [line, "\n"]).chain(["\n"]),
        ))
    }

    fn of_lines(lines: impl IntoIterator<Item = impl AsRef<str>>, data: &str) -> Self {
        let mut text = String::with_capacity(data.len() + 64);
        for line in lines {
            text.extend([line.as_ref(), "\n"]);
        }
        for line in data.replace("\r\n", "\n").split(LINE_BREAKS) {
            text.extend(["data: ", line, "\n"]);
        }
        text.push('\n');
        Self(text)
    }

    /// The frame as it came.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The frame as it came.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0.into_bytes()
    }

    /// The event's name.
    pub fn event(&self) -> Option<&str> {
        self.values("event").last()
    }

    /// The id with which a client can resume after this event.
    pub fn id(&self) -> Option<&str> {
        self.values("id").last()
    }

    /// The `data:` lines, joined with line breaks. `None` if it has none.
    pub fn data(&self) -> Option<Cow<'_, str>> {
        let mut lines = self.values("data");
        let mut data = Cow::Borrowed(lines.next()?);
        for line in lines {
            data.to_mut().extend(["\n", line]);
        }
        Some(data)
    }

    /// The name and value of each line. A comment's name is empty.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lines().map(field)
    }

    fn values(&self, name: &'static str) -> impl Iterator<Item = &str> {
        (self.fields()).filter_map(move |(field, value)| (field == name).then_some(value))
    }

    /// Only a stream's first frame may have a byte order mark. Skipping it in every frame means
    /// that no client finds data where we found none.
    fn lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.0.split('\n').flat_map(|line| line.split('\r'));
        (lines.map(|line| line.trim_start_matches('\u{feff}'))).filter(|line| !line.is_empty())
    }
}

const LINE_BREAKS: [char; 2] = ['\r', '\n'];

fn field(line: &str) -> (&str, &str) {
    let (name, value) = line.split_once(':').unwrap_or((line, ""));
    (name, value.strip_prefix(' ').unwrap_or(value))
}

/// Cuts bytes into frames. Put together again, the frames and [the rest](Self::rest) are the input.
#[derive(Debug)]
pub struct Reader {
    buffer: Vec<u8>,
    /// Where the next frame begins in `buffer`.
    frame: usize,
    /// Where that frame's unfinished line begins.
    line: usize,
    /// How far that line has been searched for its end.
    searched: usize,
    limit: usize,
}

impl Reader {
    /// A reader that refuses a frame of more than `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self {
            buffer: Vec::new(),
            frame: 0,
            line: 0,
            searched: 0,
            limit,
        }
    }

    /// Takes the next bytes. Call [`Self::next_frame`] until it gives `None` before pushing more.
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..self.frame);
        self.line -= self.frame;
        self.searched -= self.frame;
        self.frame = 0;
        self.buffer.extend_from_slice(bytes);
    }

    /// The next whole frame, or `None` if more bytes are needed.
    ///
    /// # Errors
    /// If the frame is too large, whether or not it is whole, or is not UTF-8.
    pub fn next_frame(&mut self) -> Result<Option<Frame>, Error> {
        let end = self.find_blank_line();
        if end.unwrap_or(self.buffer.len()) - self.frame > self.limit {
            return Err(Error::TooLarge(self.limit));
        }
        let Some(end) = end else { return Ok(None) };
        let text = str::from_utf8(&self.buffer[self.frame..end]).map_err(|_| Error::NotUtf8)?;
        self.frame = end;
        Ok(Some(Frame(text.to_owned())))
    }

    /// The bytes of an unfinished frame. At the end of a stream, clients drop them.
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.frame..]
    }

    /// The position after the next blank line.
    fn find_blank_line(&mut self) -> Option<usize> {
        loop {
            let unsearched = &self.buffer[self.searched..];
            let found = (unsearched.iter()).position(|byte| matches!(byte, b'\r' | b'\n'));
            self.searched += found.unwrap_or(unsearched.len());
            let is_blank = self.searched == self.line;
            self.searched += match self.buffer[self.searched..] {
                [] => return None,
                [b'\r', b'\n', ..] => 2,
                // A line feed may follow. After a blank line we need not wait for it: it then
                // makes an empty frame of its own.
                [b'\r'] if !is_blank => return None,
                _ => 1,
            };
            self.line = self.searched;
            if is_blank {
                return Some(self.line);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(input: &[u8], chunk: usize, limit: usize) -> Result<(Vec<Frame>, Vec<u8>), Error> {
        let (mut reader, mut frames) = (Reader::new(limit), Vec::new());
        for bytes in input.chunks(chunk) {
            reader.push(bytes);
            while let Some(frame) = reader.next_frame()? {
                frames.push(frame);
            }
        }
        Ok((frames, reader.rest().to_vec()))
    }

    #[test]
    fn every_line_ending_and_chunk_size_gives_the_same_events_and_bytes() {
        let stream = "\u{feff}event: a\ndata: é\ndata:two\n\n: hi\n\nid: 7\ndata\n\ndata: cut";
        for ending in ["\n", "\r\n", "\r"] {
            let input = stream.replace('\n', ending);
            for chunk in 1..=input.len() {
                let (frames, rest) = frames(input.as_bytes(), chunk, 100).unwrap();
                let events = (frames.iter())
                    .filter_map(|frame| Some((frame.event(), frame.id(), frame.data()?)));
                let expected = [
                    (Some("a"), None, "é\ntwo".into()),
                    (None, Some("7"), "".into()),
                ];
                assert_eq!(Vec::from_iter(events), expected);
                let whole = frames.into_iter().flat_map(Frame::into_bytes).chain(rest);
                assert_eq!(Vec::from_iter(whole), input.as_bytes());
            }
        }
    }

    #[test]
    fn a_frame_may_reach_the_limit_and_not_pass_it() {
        assert_eq!(
            frames(b"data: 12\n\ndata: 34\n\n", 20, 10).unwrap().0.len(),
            2
        );
        assert_eq!(frames(b"data: 123\n\n", 20, 10), Err(Error::TooLarge(10)));
        assert_eq!(frames(b"data: 12345", 1, 10), Err(Error::TooLarge(10)));
        assert_eq!(frames(b"data: \xff\n\n", 1, 10), Err(Error::NotUtf8));
    }

    #[test]
    fn written_text_cannot_start_a_field_or_a_frame() {
        let frame = Frame::new(Some("a\nid: 1"), "x\r\n\rid: 2");
        let expected = "event: a id: 1\ndata: x\ndata: \ndata: id: 2\n\n";
        assert_eq!(frame.as_str(), expected);
        assert_eq!(frame.with_data("y").as_str(), "event: a id: 1\ndata: y\n\n");
        assert_eq!(Frame::comment("a\n\nb").as_str(), ": a  b\n\n");
    }
}
