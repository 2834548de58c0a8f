//! Binary data in base64. It holds look-alikes of tokens and numbers by chance, and one mask would
//! ruin the image, the certificate or the checksum.

use std::ops::Range;

use crate::scan::{before, ends_with, run, run_back, run_up_to};

/// The letters and digits that make any run a file. No credential with a known prefix is as long.
const MIN_FILE: usize = 4096;

/// The length from which a run that looks random is data. The smallest PNG takes about 90.
const MIN_DATA: usize = 80;

/// The same, for a run that ends in the right padding. A SHA-256 checksum takes 43.
const MIN_PADDED: usize = 40;

/// In less than a file, a longer match is no accident.
const MAX_CHANCE_MATCH: usize = 128;

/// A match that leaves no more of its run than the `p` of `-p` or the `3D` of `%3D` is the value.
const MAX_LEAD: usize = 3;

/// Where Ruby, PEM, OpenSSH, some mailers and MIME break their lines.
const LINE_LENGTHS: [usize; 5] = [60, 64, 70, 72, 76];

/// A line's end and the next one's indentation.
const MAX_GAP: usize = 40;

/// How the names of members with binary content end, in MCP and the models' APIs.
const BINARY_MEMBERS: [&str; 9] = [
    "data",
    "blob",
    "base64",
    "b64",
    "b64_json",
    "bytes",
    "image",
    "signature",
    "encrypted_content",
];

fn is_standard(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/')
}

/// The standard alphabet, or the one for URLs.
fn is_either(b: u8) -> bool {
    is_standard(b) || matches!(b, b'-' | b'_')
}

/// Knows which parts of one text are binary data.
pub struct Base64<'a> {
    key: &'a str,
    text: &'a [u8],
    /// The latest run in either alphabet, and whether it is a file.
    wide: (Range<usize>, bool),
    /// The latest run in the standard alphabet, and whether it is data.
    narrow: (Range<usize>, bool),
}

impl<'a> Base64<'a> {
    /// `key` names the member that holds the text.
    pub fn new(key: &'a str, text: &'a [u8]) -> Self {
        Self {
            key,
            text,
            wide: (0..0, false),
            narrow: (0..0, false),
        }
    }

    /// Whether a match is a part of binary data. One that is all of it is not: that is a long
    /// value under a name such as `password`. Spans must come by rising start.
    pub fn holds(&mut self, span: &Range<usize>) -> bool {
        if span.start >= self.wide.0.end {
            let run = self.around(span.start, is_either);
            self.wide = (run.clone(), self.is_file(run));
        }
        let (run, is_file) = &self.wide;
        if *is_file && run.start + MAX_LEAD < span.start && span.end <= run.end {
            return true;
        }
        if span.start >= self.narrow.0.end {
            let run = self.around(span.start, is_standard);
            self.narrow = (run.clone(), self.is_data(&run) || self.is_line(&run));
        }
        let (run, is_data) = &self.narrow;
        *is_data
            && span.end <= self.padded_end(run)
            && span.len() <= MAX_CHANCE_MATCH
            && span.len() + MAX_LEAD < run.len()
    }

    fn around(&self, at: usize, alphabet: fn(u8) -> bool) -> Range<usize> {
        run_back(self.text, at, usize::MAX, alphabet)..run(self.text, at, alphabet)
    }

    fn padded_end(&self, run: &Range<usize>) -> usize {
        run_up_to(self.text, run.end, 2, |b| b == b'=')
    }

    fn is_file(&self, run: Range<usize>) -> bool {
        let is_member = run.start == 0
            && self.padded_end(&run) == self.text.len()
            && (BINARY_MEMBERS.iter()).any(|name| ends_with(self.key.as_bytes(), name));
        let bytes = &self.text[run.clone()];
        ends_with(&self.text[..run.start], ";base64,")
            || is_member && run.len() >= 2 * MIN_DATA && looks_random(bytes)
            || bytes.iter().filter(|b| b.is_ascii_alphanumeric()).count() >= MIN_FILE
    }

    fn is_data(&self, run: &Range<usize>) -> bool {
        let end = self.padded_end(run);
        let is_padded = end > run.end && (end - run.start).is_multiple_of(4);
        // After a dot it is the rest of a host's name and a path, which may hold a real token.
        before(self.text, run.start) != b'.'
            && run.len() >= if is_padded { MIN_PADDED } else { MIN_DATA }
            && looks_random(&self.text[run.clone()])
    }

    /// Whether it is one of several lines of the same data. The last of them may be short.
    fn is_line(&self, run: &Range<usize>) -> bool {
        let (text, is_space) = (self.text, |b: u8| b.is_ascii_whitespace());
        let is_full = |line: &Range<usize>| {
            LINE_LENGTHS.contains(&line.len()) && looks_random(&text[line.clone()])
        };
        let above = |line: &Range<usize>| {
            let end = run_back(text, line.start, MAX_GAP, is_space);
            run_back(text, end, MIN_DATA, is_standard)..end
        };
        let below = run_up_to(text, run.end, MAX_GAP, is_space);
        let below = below..run_up_to(text, below, MIN_DATA, is_standard);
        match (is_full(&above(run)), is_full(run)) {
            (true, true) => true,
            (true, false) => is_full(&above(&above(run))),
            (false, true) => is_full(&below),
            (false, false) => false,
        }
    }
}

/// Two in five characters of base64 are capitals, and far fewer of a path or a name.
fn looks_random(bytes: &[u8]) -> bool {
    bytes.iter().filter(|b| b.is_ascii_uppercase()).count() * 5 >= bytes.len()
}
