//! The native part of the npm package `hookcell`. Values cross as JSON text, and the modules in
//! `lib/` give them their types. `lib/native.ts` declares what is exported here.

mod channel;
mod job;

use std::sync::Arc;

use hookcell::facade::{self, Callback, Callbacks, PolicySource};
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use self::channel::{Channel, Receiver};
use self::job::{Job, Output};

/// What to load, and which functions JavaScript has for it.
#[napi(object)]
pub struct Load {
    /// A `hookcell.toml`, or a host declaration.
    pub file: Option<String>,
    /// A directory of components. With neither, the built-in policy is loaded.
    pub directory: Option<String>,
    /// The facade's load options.
    pub options: String,
    /// Whether there is a resolver.
    pub resolver: bool,
    /// Whether there is a sink.
    pub sink: bool,
    /// How many native interceptors there are.
    pub interceptors: u32,
}

/// Loads a host. `receiver` gets every message about it, and about its jobs.
#[napi]
pub fn load(load: Load, receiver: Receiver) -> Job {
    let channel = Channel::new(receiver);
    let callback = |name: String| -> Arc<dyn Callback> { Arc::new(channel.callback(name)) };
    let log = channel.clone();
    let callbacks = Callbacks {
        resolver: load.resolver.then(|| callback("resolver".to_owned())),
        sink: load.sink.then(|| callback("sink".to_owned())),
        interceptors: (0..load.interceptors)
            .map(|index| callback(format!("interceptor {index}")))
            .collect(),
        log: Some(Arc::new(move |line| log.log(&line))),
    };
    let source = match (load.file, load.directory) {
        (Some(file), _) => PolicySource::File(file.into()),
        (None, Some(directory)) => PolicySource::Directory(directory.into()),
        (None, None) => PolicySource::Default,
    };
    let (options, host_channel) = (load.options, channel.clone());
    Job::new(&channel, async move {
        let host = facade::Host::load(source, &options, callbacks).await;
        host.map_or_else(Output::Error, |host| {
            let channel = host_channel;
            Output::Host(Host { host, channel })
        })
    })
}

fn invalid(error: facade::Error) -> napi::Error {
    napi::Error::new(napi::Status::InvalidArg, error.to_string())
}

/// A loaded policy.
#[napi]
pub struct Host {
    host: facade::Host,
    channel: Channel,
}

#[napi]
impl Host {
    /// Opens a session.
    ///
    /// # Errors
    /// If the options are not valid.
    #[napi]
    pub fn session(&self, options: String) -> napi::Result<Session> {
        Ok(Session {
            session: self.host.session(&options).map_err(invalid)?,
            channel: self.channel.clone(),
        })
    }

    /// Judges a whole context.
    #[napi]
    pub fn judge(&self, context: Buffer) -> Job {
        Job::new(&self.channel, self.host.judge(context.to_vec()))
    }

    /// Loads the policy again.
    #[napi]
    pub fn reload(&self) -> Job {
        let reloaded = self.host.reload();
        Job::new(&self.channel, async move {
            (reloaded.await).map_or_else(Output::Error, |()| Output::null())
        })
    }
}

/// One run or conversation of an agent.
#[napi]
pub struct Session {
    session: facade::Session,
    channel: Channel,
}

#[napi]
impl Session {
    /// Judges a step. It has no `members` if they have no JSON form.
    ///
    /// # Errors
    /// If there is no such point.
    #[napi]
    pub fn emit(&self, point: String, members: Option<String>) -> napi::Result<Job> {
        let report = self.session.emit(&point, members).map_err(invalid)?;
        Ok(Job::new(&self.channel, report))
    }

    /// Opens a gate for one streamed response.
    #[napi]
    pub fn stream(&self, model: String, hold_back: Option<u32>, step: Option<u32>) -> Gate {
        let size = |bytes: Option<u32>| bytes.map(|bytes| bytes as usize);
        Gate {
            gate: self.session.stream(&model, size(hold_back), size(step)),
            channel: self.channel.clone(),
        }
    }
}

/// A stream gate. Each job ends in one of the facade's gate answers.
#[napi]
pub struct Gate {
    gate: facade::Gate,
    channel: Channel,
}

#[napi]
impl Gate {
    /// Takes a chunk of the one unnamed part.
    #[napi]
    pub fn push(&self, chunk: String) -> Job {
        Job::new(&self.channel, self.gate.push(chunk))
    }

    /// Takes a chunk of a named part.
    #[napi]
    pub fn push_part(&self, part: String, kind: String, chunk: String) -> Job {
        Job::new(&self.channel, self.gate.push_part(part, kind, chunk))
    }

    /// Says that a named part has no more text.
    #[napi]
    pub fn end_part(&self, part: String) -> Job {
        Job::new(&self.channel, self.gate.end_part(part))
    }

    /// Takes a fragment of a tool call.
    #[napi]
    pub fn push_tool_call(&self, call: String, id: String, name: String, arguments: String) -> Job {
        let answer = self.gate.push_tool_call(call, id, name, arguments);
        Job::new(&self.channel, answer)
    }

    /// Judges the whole response.
    #[napi]
    pub fn finish(&self, tool_calls: Option<String>, finish_reason: String) -> Job {
        Job::new(&self.channel, self.gate.finish(tool_calls, finish_reason))
    }

    /// Records that the stream broke off.
    #[napi]
    pub fn abort(&self) -> Job {
        let report = self.gate.abort();
        Job::new(&self.channel, async move {
            report.await.map_or_else(Output::null, Output::from)
        })
    }
}
