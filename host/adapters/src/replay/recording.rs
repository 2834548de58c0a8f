//! A file of conversations, read one at a time.

use std::io::{self, BufReader, Chain, Cursor, Read};

use anyhow::{Context, Result, anyhow};
use hookcell::Json;

use super::conversation::Conversation;
use super::formats;
use super::transcript::Transcript;
use crate::input::{Array, BYTE_ORDER_MARK, Documents, Entry, Lines, Nesting};

/// Twice the largest request that the model APIs take.
const MAX_CONVERSATION_MIB: usize = 64;
const LIMIT: usize = MAX_CONVERSATION_MIB << 20;
/// How far to look for the keys that tell a list of conversations from a list of messages.
const HEAD_BYTES: u64 = 64 << 10;

type Reader<R> = BufReader<Chain<Cursor<Vec<u8>>, R>>;

/// An array of conversations if the file starts with one, and then lines.
pub struct Recording<R> {
    array: Option<Array<Reader<R>>>,
    lines: Option<Documents<Reader<R>>>,
    transcript: Transcript,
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
            transcript: Transcript::default(),
        })
    }

    /// The next conversation, or what is wrong with it and where.
    pub fn next_conversation(&mut self) -> io::Result<Option<Result<Conversation, String>>> {
        while let Some(entry) = self.next_entry()? {
            if let Some(read) = entry.and_then(|entry| self.read(entry)).transpose() {
                return Ok(Some(read));
            }
        }
        Ok(self.transcript.finish().map(Ok))
    }

    fn next_entry(&mut self) -> io::Result<Option<Result<Entry, String>>> {
        if let Some(mut array) = self.array.take() {
            if let Some(entry) = array.next_item()? {
                self.array = Some(array);
                return Ok(Some(Ok(entry)));
            }
            let closed = array.is_closed();
            let (rest, line) = array.into_rest();
            if !closed {
                return Ok(Some(Err(format!(
                    "line {line}: the file ends inside its array"
                ))));
            }
            self.lines = Some(Documents::new(Lines::new(rest, LIMIT).starting_at(line)));
        }
        let entry = self.lines.as_mut().and_then(Iterator::next);
        Ok(entry.transpose()?.map(Ok))
    }

    /// `None` if the entry ends no conversation.
    fn read(&mut self, entry: Entry) -> Result<Option<Conversation>, String> {
        let place = entry.place();
        let parse = || {
            let too_large = || format!("larger than the limit of {MAX_CONVERSATION_MIB} MiB");
            let text = String::from_utf8(entry.bytes.with_context(too_large)?)
                .map_err(|_| anyhow!("not UTF-8: save the file in that encoding"))?;
            let json = Json::parse(text)?;
            match Transcript::writer_of(json.view()) {
                Some(agent) => self.transcript.add(agent, json.view(), entry.line),
                None => formats::read(json.view(), entry.line).map(Some),
            }
        };
        parse().map_err(|error| format!("{place}: {error:#}"))
    }
}

/// Whether `head` opens an array whose first item is no message.
fn lists_conversations(head: &[u8]) -> bool {
    let Some(items) = head.trim_ascii_start().strip_prefix(b"[") else {
        return false;
    };
    let first = items.trim_ascii_start();
    if !first.starts_with(b"{") {
        return matches!(first.first(), Some(b'[' | b']'));
    }
    let mut nesting = Nesting::default();
    for (at, byte) in first.iter().enumerate() {
        if nesting.depth() == 1 && nesting.follows(b"{,") {
            let key = |name: &str| first[at..].starts_with(name.as_bytes());
            if key("\"role\"") || key("\"content\"") {
                return false;
            } else if key("\"messages\"") {
                break;
            }
        }
        nesting.feed(*byte);
        if nesting.depth() == 0 {
            break;
        }
    }
    true
}
