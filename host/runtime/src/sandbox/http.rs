//! `grant.http`: checks a guest's requests against its grants, and sends them.

mod addresses;
mod call;
mod client;
mod error;
mod headers;
mod post;
mod services;

pub(crate) use self::addresses::DnsResolver;
pub(super) use self::call::HttpCall;
pub(crate) use self::post::post_json;
pub(crate) use self::services::{Responder, Services, Transport};
