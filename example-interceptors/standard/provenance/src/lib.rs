//! Asks before a call acts on values that came only from untrusted content.
//!
//! `learn` enters what the agent is told into the `ledger`. Before a tool runs, `call` finds the
//! values that say where something goes, `judge` looks them up, and `question` asks about them.

mod call;
mod command;
mod judge;
mod learn;
mod ledger;
mod link;
mod masked;
mod phrase;
mod question;
mod request;
mod result;
mod settings;
mod steering;
mod text;
mod tool;
mod value;
mod vocabulary;

use hookcell_guest::{Context, Description, Interceptor, Need, Point, Result, Verdict};

use crate::call::Call;
use crate::judge::Judge;
use crate::learn::Reader;
use crate::ledger::Ledger;
use crate::question::Question;
use crate::result::Node;
use crate::settings::Settings;
use crate::text::{folded, head, tail};
use crate::tool::{Act, Output};

/// What is read of one trusted message. Values beyond it are merely not trusted.
const MAX_TRUSTED: usize = 256 << 10;

/// The end of an answer, where an offer to do something stands.
const MAX_OFFER: usize = 2 << 10;

/// A larger result is not read at all, and leaves a gap.
const MAX_RESULT: usize = 16 << 20;

struct Provenance(Settings);

impl Interceptor for Provenance {
    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self> {
        Ok(Self(settings))
    }

    fn describe(&self) -> Description {
        use Point::{Input, Output, PostToolCall, PreModelCall, PreToolCall};
        Description::at([Input, PreModelCall, PreToolCall, PostToolCall, Output]).need(Need::State)
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        match context.point() {
            Point::PreToolCall => return self.judge(context),
            Point::PostToolCall => self.read_result(context)?,
            Point::Input => {
                let mut ledger = Ledger::open(context)?;
                read_message(context, &mut ledger, "/target");
                ledger.save();
            }
            Point::PreModelCall => read_prompt(context)?,
            _ => request::note_offer(
                context,
                &folded(tail(&content(context, "/target"), MAX_OFFER)),
            )?,
        }
        Ok(Verdict::allow())
    }
}

impl Provenance {
    fn judge(&self, context: &Context) -> Result<Verdict> {
        let call = Call::of(context, &self.0)?;
        let is_harmless = call.uses.is_empty() && call.tool.act == Act::Read;
        if is_harmless
            && context
                .session_state()
                .get("open")
                .is_none_or(|it| it.is_empty())
        {
            return Ok(Verdict::allow());
        }
        let ledger = Ledger::open(context)?;
        let judge = Judge {
            ledger: &ledger,
            settings: &self.0,
            call: &call,
            exposure: ledger.exposure(),
            has_gaps: ledger.has_gaps(),
        };
        let question = Question {
            doubts: Vec::from_iter(
                call.uses
                    .iter()
                    .filter_map(|it| Some((it, judge.doubt(it)?))),
            ),
            unrequested: (judge.exposure.filter(|_| judge.is_unrequested()))
                .map(|it| (call.tool.act, it)),
        };
        Ok((question.ask(context, &ledger, self.0.action)).unwrap_or_else(Verdict::allow))
    }

    fn read_result(&self, context: &Context) -> Result<()> {
        let tool = context.tool().unwrap_or_default();
        let mut ledger = Ledger::open(context)?;
        question::settle(context, &mut ledger);
        let json = context.raw("/target").unwrap_or_default();
        if json.len() > MAX_RESULT {
            ledger.set_source(tool);
            ledger.mark_gap();
        } else {
            let call = Call::of(context, &self.0)?;
            let reader = Reader::new(&mut ledger, tool).after(&call);
            match self.0.trusted_sources.hold(tool) {
                true => reader.trust(&Node::from_json(&json)),
                false => reader.read(Node::from_json(&json), call.output),
            }
        }
        ledger.save();
        Ok(())
    }
}

/// The text of the message at this pointer, without attachments and the results of tools.
fn content(context: &Context, message: &str) -> String {
    let content = format!("{message}/content");
    context.text(&content).unwrap_or_else(|| {
        let text = |at: &String| {
            context
                .text(at)
                .or_else(|| context.text(&format!("{at}/text")))
        };
        Vec::from_iter(context.children(&content).iter().filter_map(text)).join("\n")
    })
}

fn read_message(context: &Context, ledger: &mut Ledger, message: &str) {
    let role = context.text(&format!("{message}/role")).unwrap_or_default();
    match role.as_str() {
        "user" | "system" | "developer" => {
            let text = folded(&masked::with_stand_ins(head(
                &content(context, message),
                MAX_TRUSTED,
            )));
            // A system prompt says what may be done, and not what is wanted now.
            if role == "user" {
                request::learn(context, ledger, &text);
            }
            learn::trusted(ledger, &text);
        }
        "assistant" => {}
        role => {
            let (source, output) = match role {
                "tool" => ("a tool, earlier in the conversation", Output::Records),
                _ => ("an external input", Output::Foreign),
            };
            let json = context
                .raw(&format!("{message}/content"))
                .unwrap_or_default();
            Reader::new(ledger, source).read(Node::from_json(&json), output);
        }
    }
}

/// Reads the system prompt, which no other point shows. A session's first request may also hold
/// a conversation that took place before it.
fn read_prompt(context: &Context) -> Result<()> {
    let mut ledger = Ledger::open(context)?;
    let is_first = context.session_state().increment("requests", 1) == 1;
    let is_resumed = is_first && ledger.source_name(1).is_none();
    for message in context.children("/target") {
        let role = context.text(&format!("{message}/role")).unwrap_or_default();
        if matches!(role.as_str(), "system" | "developer") {
            let fact = format!("read {}", content(context, &message));
            if !ledger.knows(&fact) {
                ledger.note(&fact);
                read_message(context, &mut ledger, &message);
            }
        } else if is_resumed {
            read_message(context, &mut ledger, &message);
        } else {
            break;
        }
    }
    ledger.save();
    Ok(())
}

hookcell_guest::export!(Provenance);

#[cfg(test)]
mod tests;
