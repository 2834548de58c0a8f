//! Holds a stream's frames in their order, and lets each go once verdicts cover all that it has.

use std::collections::VecDeque;

use hookcell::Point;

use super::document::Document;
use super::{Judge, parse, parse_again, record_refusal, unreadable};
use crate::gateway::request::Judged;
use crate::gateway::{Call, Refusal};
use crate::models::reply::{Event, Fate, Finding, Found, is_plain};
use crate::sse::{self, Frame};

/// OpenAI's last frame, which is no JSON.
const DONE: &str = "[DONE]";

const BLANK_LINE: &[u8] = b"\n\n";

/// What a held frame takes in memory beside its text, roughly.
const FRAME_BYTES: usize = 192;

const BROKE_OFF: &str = "the upstream's stream broke off before its end";

/// Judges a streamed reply. Frames that the policy leaves alone come out as they went in.
pub struct Stream {
    judge: Judge,
    reader: sse::Reader,
    held: VecDeque<Held>,
    held_bytes: usize,
    /// The size of the events that the API's reader keeps.
    kept_bytes: usize,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Open,
    /// The last event has been read.
    Whole,
    /// The reply has its record.
    Closed,
}

struct Held {
    frame: Frame,
    document: Document,
    /// The calls of which it has a part. From the first such frame on, all wait for the stream's end.
    calls: Vec<usize>,
}

impl Stream {
    /// For the reply to `request`.
    pub fn new(call: &Call, request: &Judged) -> Self {
        Self {
            judge: Judge::new(call, request),
            reader: sse::Reader::new(call.max_bytes),
            held: VecDeque::new(),
            held_bytes: 0,
            kept_bytes: 0,
            stage: Stage::Open,
        }
    }

    /// Takes the upstream's next bytes, and appends whole events to `out`.
    ///
    /// # Errors
    /// If the stream must end.
    pub async fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) -> Result<(), Refusal> {
        self.reader.push(chunk);
        if self.stage == Stage::Open {
            if let Err(why) = self.read_frames() {
                return Err(self.refuse(why).await);
            }
            if self.stage == Stage::Open {
                return self.release(out).await;
            }
            self.close(out).await?;
        }
        // Clients need nothing after the last event, so what would have to be judged is left out.
        while let Some(frame) = self.reader.next_frame().map_err(Refusal::bad_reply)? {
            let is_empty = frame.data().is_none_or(|data| data.trim() == DONE);
            if is_empty
                && frame
                    .fields()
                    .all(|(name, value)| is_plain(name) && is_plain(value))
            {
                out.extend(frame.as_str().as_bytes());
            }
        }
        Ok(())
    }

    /// The upstream's body has ended.
    ///
    /// # Errors
    /// If the client may not see the rest.
    pub async fn finish(&mut self, out: &mut Vec<u8>) -> Result<(), Refusal> {
        // Some servers leave out the blank line after their last event.
        if !self.reader.rest().is_empty() {
            let before = out.len();
            self.reader.push(BLANK_LINE);
            if self.stage == Stage::Open && self.read_frames().is_err() {
                return Err(self.refuse(BROKE_OFF.to_owned()).await);
            }
            self.end(out).await?;
            self.push(&[], out).await?;
            if out[before..].ends_with(BLANK_LINE) {
                out.truncate(out.len() - BLANK_LINE.len());
            }
        }
        self.end(out).await
    }

    /// Nobody will read the rest.
    pub async fn abort(&mut self) {
        if std::mem::replace(&mut self.stage, Stage::Closed) != Stage::Closed {
            self.judge.texts.abort().await;
        }
    }

    async fn end(&mut self, out: &mut Vec<u8>) -> Result<(), Refusal> {
        match self.stage {
            Stage::Closed => Ok(()),
            Stage::Open if !self.judge.format.may_stop(false) => {
                Err(self.refuse(BROKE_OFF.to_owned()).await)
            }
            Stage::Open | Stage::Whole => self.close(out).await,
        }
    }

    async fn refuse(&mut self, why: String) -> Refusal {
        self.discard();
        record_refusal(&self.judge.call.session, Point::PostModelCall, &why).await;
        Refusal::bad_reply(why)
    }

    /// Reads all that has come, so that a burst of events is judged once.
    fn read_frames(&mut self) -> Result<(), String> {
        while self.stage == Stage::Open
            && let Some(frame) = self.reader.next_frame().map_err(unreadable)?
        {
            let (document, calls) = self.read(&frame)?;
            self.held_bytes += FRAME_BYTES + frame.as_str().len();
            self.held.push_back(Held {
                frame,
                document,
                calls,
            });
            let limit = self.judge.call.max_bytes;
            if self
                .held_bytes
                .max(self.kept_bytes)
                .max(self.judge.texts.bytes())
                > limit
            {
                return Err(unreadable(format_args!(
                    "it needs more than the {limit} bytes that `max_context_mb` allows"
                )));
            }
        }
        Ok(())
    }

    fn read(&mut self, frame: &Frame) -> Result<(Document, Vec<usize>), String> {
        let data = frame.data().unwrap_or_default();
        let event = match json_in(&data) {
            DONE if !self.judge.format.may_stop(true) => return Err(BROKE_OFF.to_owned()),
            DONE => {
                self.stage = Stage::Whole;
                None
            }
            "" => None,
            json => Some(parse(json)?),
        };
        let mut found = Found::default();
        for (name, value) in frame.fields() {
            match name {
                "data" => {}
                "" | "event" | "id" | "retry" if is_plain(value) => {}
                "" | "event" | "id" | "retry" => found.add(Finding::Fixed(value.to_owned())),
                _ => return Err(unreadable("it is not an event stream")),
            }
        }
        if let Some(event) = &event {
            (self
                .judge
                .format
                .read_event(frame.event(), event.view(), &mut found))
            .map_err(unreadable)?;
            found.sweep(event.view());
        }
        if found.is_last {
            self.stage = Stage::Whole;
        }
        if found.is_kept {
            self.kept_bytes += FRAME_BYTES + data.len();
        }
        let json = event.as_ref().map_or("", hookcell::Json::text);
        let document =
            Document::read(found.findings, json, &mut self.judge.texts).map_err(unreadable)?;
        Ok((document, found.calls))
    }

    async fn release(&mut self, out: &mut Vec<u8>) -> Result<(), Refusal> {
        let released = self.judge.texts.release().await;
        released.inspect_err(|_| self.discard())?;
        self.send_ready(out).await.inspect_err(|_| self.discard())
    }

    /// Ends a reply whose deny has a record, so that it gets no second one.
    fn discard(&mut self) {
        self.stage = Stage::Closed;
        self.judge.texts.discard();
    }

    async fn send_ready(&mut self, out: &mut Vec<u8>) -> Result<(), Refusal> {
        while let Some(held) = (self.held)
            .pop_front_if(|held| held.calls.is_empty() && held.document.is_ready(&self.judge.texts))
        {
            self.held_bytes -= FRAME_BYTES + held.frame.as_str().len();
            out.extend(
                self.rewritten(held.frame, &held.document)
                    .await?
                    .as_str()
                    .as_bytes(),
            );
        }
        Ok(())
    }

    async fn rewritten(&mut self, frame: Frame, document: &Document) -> Result<Frame, Refusal> {
        let data = frame.data().unwrap_or_default();
        let json = self.judge.rewrite(document, json_in(&data)).await?;
        Ok(json.map(|json| frame.with_data(&json)).unwrap_or(frame))
    }

    /// Judges the whole reply and its calls, and sends all that is held.
    async fn close(&mut self, out: &mut Vec<u8>) -> Result<(), Refusal> {
        self.stage = Stage::Closed;
        let fates = self.judge.finish().await.inspect_err(|_| self.discard())?;
        self.send_ready(out).await?;
        let is_changed = !fates.iter().all(Fate::is_pass);
        let mut events = Vec::new();
        for Held {
            frame,
            document,
            calls,
        } in std::mem::take(&mut self.held)
        {
            let frame = self.rewritten(frame, &document).await?;
            let data = match json_in(&frame.data().filter(|_| is_changed).unwrap_or_default()) {
                "" | DONE => None,
                json => Some(parse_again(json)?),
            };
            events.push(Event { frame, data, calls });
        }
        let frames = match is_changed {
            true => self.judge.format.write_events(events, &fates),
            false => events.into_iter().map(|event| event.frame).collect(),
        };
        frames
            .iter()
            .for_each(|frame| out.extend(frame.as_str().as_bytes()));
        Ok(())
    }
}

/// A frame's data without the white space around it, which is what the places of a document count in.
fn json_in(data: &str) -> &str {
    data.trim_matches([' ', '\t', '\n'])
}
