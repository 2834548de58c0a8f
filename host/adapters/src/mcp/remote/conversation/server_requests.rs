//! The server's requests that the client has yet to answer.
//!
//! A new session numbers its requests afresh, and the client does not know of it. So after a renewal
//! the client sees ids of ours, and its answer to an old question never passes for that to a new one.

use std::collections::HashMap;

use crate::mcp::call::{CANCELLED, cancelled_id};
use crate::mcp::message::Id;
use crate::mcp::object::{Object, quoted};

#[derive(Default)]
pub struct ServerRequests {
    renewals: u64,
    /// The server's id for each that the client sees.
    open: HashMap<Id, Id>,
}

impl ServerRequests {
    fn shown(&self, id: &Id) -> Id {
        match self.renewals {
            0 => id.clone(),
            renewals => Id::named(&format!("hookcell-{renewals}-{id}")),
        }
    }

    /// The request as the client is to see it.
    pub fn open(&mut self, id: Id, request: Object) -> Object {
        let shown = self.shown(&id);
        let request = renamed(request, "id", &id, &shown);
        self.open.insert(shown, id);
        request
    }

    /// The server's cancellation as the client is to see it.
    pub fn cancel(&mut self, message: Object) -> Object {
        let (Some(id), Some(params)) = (cancelled_id(&message), message.object("params")) else {
            return message;
        };
        let shown = self.shown(&id);
        self.open.remove(&shown);
        message.with("params", renamed(params, "requestId", &id, &shown).text())
    }

    /// The client's answer as the server is to see it. `None` if it is for an earlier session.
    pub fn answer(&mut self, shown: &Id, response: Object) -> Option<Object> {
        match self.open.remove(shown) {
            Some(id) => Some(renamed(response, "id", shown, &id)),
            None => (self.renewals == 0).then_some(response),
        }
    }

    /// Begins a new session. Gives the cancellations that withdraw the old one's requests.
    pub fn renew(&mut self) -> Vec<String> {
        self.renewals += 1;
        let (method, reason) = (quoted(CANCELLED), quoted("the server's session has ended"));
        let cancellation = |(shown, _)| {
            let params = format!(r#"{{"requestId":{shown},"reason":{reason}}}"#);
            format!(r#"{{"jsonrpc":"2.0","method":{method},"params":{params}}}"#)
        };
        self.open.drain().map(cancellation).collect()
    }
}

/// An id that stays the same keeps its spelling.
fn renamed(holder: Object, key: &str, from: &Id, to: &Id) -> Object {
    match from == to {
        true => holder,
        false => holder.with(key, &to.to_string()),
    }
}
