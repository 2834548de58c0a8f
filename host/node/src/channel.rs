//! Carries messages from any thread to the JavaScript thread that loaded a host.

use std::sync::Arc;

use hookcell::facade::{self, Callback, LogLine};
use hookcell::{BoxError, async_trait};
use napi::Status;
use napi::bindgen_prelude::{Either, FnArgs, Unknown};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use tokio::sync::oneshot;

use crate::Host;
use crate::job::{JOB, Output};

/// Its kind, the job that it belongs to, its text, and an object for some kinds.
type Message = FnArgs<(String, Option<u32>, String, Option<Either<Host, Reply>>)>;

/// The JavaScript function that takes messages. It is weak, so it never keeps the process running.
pub type Receiver = ThreadsafeFunction<Message, Unknown<'static>, Message, Status, false, true>;

#[derive(Clone)]
pub struct Channel(Arc<Receiver>);

impl Channel {
    pub fn new(receiver: Receiver) -> Self {
        Self(Arc::new(receiver))
    }

    /// Once the thread has ended, the message is dropped. That fails a call that waits for a reply.
    fn send(&self, kind: &str, job: Option<u32>, text: String, with: Option<Either<Host, Reply>>) {
        let message = (kind.to_owned(), job, text, with).into();
        (self.0).call(message, ThreadsafeFunctionCallMode::NonBlocking);
    }

    pub fn end(&self, job: u32, output: Output) {
        let (kind, text, host) = match output {
            Output::Json(json) => ("done", json, None),
            Output::Host(host) => ("done", String::new(), Some(Either::A(host))),
            Output::Error(facade::Error::Load(error)) => ("load error", error.to_string(), None),
            Output::Error(error) => ("invalid", error.to_string(), None),
            Output::Panic => ("panic", String::new(), None),
        };
        self.send(kind, Some(job), text, host);
    }

    pub fn log(&self, line: &LogLine) {
        let json = serde_json::to_string(line).expect("a line is JSON");
        self.send("log", None, json, None);
    }

    /// The JavaScript function that was registered under `name`.
    pub fn callback(&self, name: String) -> impl Callback + use<> {
        let channel = self.clone();
        Function { channel, name }
    }
}

struct Function {
    channel: Channel,
    name: String,
}

#[async_trait]
impl Callback for Function {
    async fn call(&self, json: String) -> Result<String, BoxError> {
        let (sender, answer) = oneshot::channel();
        let reply = Either::B(Reply(Some(sender)));
        (self.channel).send(&self.name, JOB.try_get().ok(), json, Some(reply));
        Ok(answer.await.map_err(|_| "it will never answer")??)
    }
}

/// Takes the answer of a JavaScript function.
#[napi]
pub struct Reply(Option<oneshot::Sender<Result<String, String>>>);

#[napi]
impl Reply {
    /// With `failed`, `text` says why.
    #[napi]
    pub fn send(&mut self, text: String, failed: bool) {
        if let Some(sender) = self.0.take() {
            sender.send(if failed { Err(text) } else { Ok(text) }).ok();
        }
    }
}
