//! Sends the requests that a tool call describes. It allows whatever comes of them, so a deny is
//! the host's. Its message is the last reply.

use std::collections::BTreeMap;

use hookcell_guest::{Context, Description, Interceptor, Point, Result, Verdict};
use serde::Deserialize;

#[derive(Deserialize)]
struct Caller {
    /// A URL to call while starting.
    start: Option<String>,
    /// Denies if a request fails.
    #[serde(default)]
    careful: bool,
}

#[derive(Deserialize)]
struct Request {
    url: String,
    method: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// The body's length.
    #[serde(default)]
    size: usize,
    times: Option<usize>,
}

impl Interceptor for Caller {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self> {
        if let Some(url) = &settings.start {
            hookcell_http::send("GET", url, &[], b"").ok();
        }
        Ok(settings)
    }

    fn describe(&self) -> Description {
        Description::at([Point::PreToolCall])
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let request: Request = context.get("/target")?.ok_or("there is no target")?;
        let method = request.method.as_deref().unwrap_or("POST");
        let headers = Vec::from_iter(request.headers.iter().map(|(k, v)| (&**k, &**v)));
        let body = vec![b'x'; request.size];
        let mut last = String::new();
        for _ in 0..request.times.unwrap_or(1) {
            last = match hookcell_http::send(method, &request.url, &headers, &body) {
                Ok(reply) => {
                    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
                    let values = reply.headers.iter().map(|(_, value)| text(value));
                    let (values, start) = (Vec::from_iter(values), reply.body.len().min(200));
                    format!("{} {} {values:?}", reply.status, text(&reply.body[..start]))
                }
                Err(_) if self.careful => return Ok(Verdict::deny("service_down")),
                Err(error) => error.to_string(),
            };
        }
        Ok(Verdict::allow().with_message(last))
    }
}

hookcell_guest::export!(Caller);
