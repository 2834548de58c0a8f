//! A file of conversations, read one at a time.

use std::collections::VecDeque;
use std::io::{self, BufReader, Chain, Cursor, Read};

use hookcell::Json;

use super::conversation::Conversation;
use super::coverage::Coverage;
use super::error::FormatError;
use super::formats::read_conversation;
use super::layout::lists_conversations;
use super::transcript::{Assembler, format_of};
use super::unread::{Unread, UnreadKind};
use crate::input::{Array, BYTE_ORDER_MARK, Chunk, Documents, Lines};

/// Above the default `max_context_mb`: a transcript's line can hold a result twice, as a context does.
const MAX_CONVERSATION_MIB: usize = 128;
const LIMIT: usize = MAX_CONVERSATION_MIB << 20;
/// How far to look for the keys that tell a list of conversations from a list of messages.
const HEAD_BYTES: u64 = 64 << 10;

type Reader<R> = BufReader<Chain<Cursor<Vec<u8>>, R>>;

/// An array of conversations if the file starts with one, and then lines.
pub struct Recording<R> {
    array: Option<Array<Reader<R>>>,
    lines: Option<Documents<Reader<R>>>,
    transcript: Assembler,
    ready: VecDeque<Result<Conversation, Unread>>,
    /// How many values so far held half of a surrogate pair.
    pub mended_lines: u64,
}

impl<R: Read> Recording<R> {
    pub fn new(mut reader: R) -> io::Result<Self> {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        if head.starts_with(BYTE_ORDER_MARK) {
            head.drain(..BYTE_ORDER_MARK.len());
        }
        let is_array = lists_conversations(&head);
        let reader = BufReader::new(Cursor::new(head).chain(reader));
        let (array, lines) = match is_array {
            true => (Some(Array::new(reader, LIMIT)), None),
            false => (None, Some(Documents::new(Lines::new(reader, LIMIT)))),
        };
        Ok(Self {
            array,
            lines,
            transcript: Assembler::default(),
            ready: VecDeque::new(),
            mended_lines: 0,
        })
    }

    /// The next conversation, or the next part that cannot be read.
    pub fn next_conversation(&mut self) -> io::Result<Option<Result<Conversation, Unread>>> {
        while self.ready.is_empty() {
            let Some(chunk) = self.next_chunk()? else {
                self.ready.extend(self.transcript.finish().map(Ok));
                break;
            };
            let (line, last_line) = (chunk.line, chunk.last_line);
            if let Err(why) = self.read(chunk) {
                self.skip_lines(line, last_line, &why);
            }
        }
        Ok(self.ready.pop_front())
    }

    fn skip_lines(&mut self, first: u64, last: u64, why: &FormatError) {
        self.ready
            .push_back(Err(Unread::new(UnreadKind::Line, first, last, why)));
    }

    fn next_chunk(&mut self) -> io::Result<Option<Chunk>> {
        if let Some(mut array) = self.array.take() {
            if let Some(chunk) = array.next_item()? {
                self.array = Some(array);
                return Ok(Some(chunk));
            }
            let closed = array.is_closed();
            let (rest, line) = array.into_rest();
            if !closed {
                self.skip_lines(line, line, &FormatError::UnclosedArray);
                return Ok(None);
            }
            self.lines = Some(Documents::new(Lines::new(rest, LIMIT).starting_at(line)));
        }
        self.lines.as_mut().and_then(Iterator::next).transpose()
    }

    fn read(&mut self, chunk: Chunk) -> Result<(), FormatError> {
        let bytes = chunk
            .bytes
            .ok_or(FormatError::TooLarge(MAX_CONVERSATION_MIB))?;
        let text = String::from_utf8(bytes).map_err(|_| FormatError::NotUtf8)?;
        let mended = Json::replace_lone_surrogates(&text);
        let was_mended = mended.is_some();
        let json = Json::parse(mended.unwrap_or(text))?;
        let (value, mut coverage) = (json.view(), Coverage::new(json.view()));
        let ended = match format_of(value) {
            Some((agent, format)) => {
                let entry = (format.read)(value, &mut coverage)?;
                self.transcript.add(agent, entry, chunk.line)
            }
            None => Some(read_conversation(value, chunk.line, &mut coverage)?),
        };
        self.mended_lines += u64::from(was_mended);
        self.ready
            .extend(coverage.finish(chunk.line).into_iter().map(Err));
        self.ready.extend(ended.map(Ok));
        Ok(())
    }
}
