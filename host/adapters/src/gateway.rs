//! A guard in front of model APIs: it judges each request, sends it upstream, and judges the reply.

mod api;
mod call;
mod refusal;
pub mod reply;
pub mod request;

pub use self::api::{Api, Purpose};
pub use self::call::Call;
pub use self::refusal::Refusal;
