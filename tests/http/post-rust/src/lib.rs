//! Posts the target to its `url`, and makes the reply the target.

use hookcell_guest::{Context, Description, Interceptor, Need, NoSettings, Point, Result, Verdict};
use hookcell_http::{Error, post_json};
use serde_json::Value;

struct Post;

impl Interceptor for Post {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Result<Self> {
        Ok(Self)
    }

    fn describe(&self) -> Description {
        Description::at([Point::PreToolCall]).need(Need::Transform)
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let url = context.text("/target/url").unwrap_or_default();
        match post_json::<Value>(&url, &context.get::<Value>("/target")?) {
            Ok(reply) => Ok(Verdict::transform("$target", reply)),
            Err(Error::Status(reply)) => {
                Ok(Verdict::deny("status").with_message(format!("status {}", reply.status)))
            }
            Err(error) => Err(error.into()),
        }
    }
}

hookcell_guest::export!(Post);
