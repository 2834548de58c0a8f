//! `hookcell gateway`, in front of a mock model.

mod history;
mod replies;
mod requests;
mod routes;
mod sdks;
mod serving;
mod sessions;
mod wire;
