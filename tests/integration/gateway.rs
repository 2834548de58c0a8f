//! `hookcell gateway`, in front of a mock model.

mod replies;
mod routes;
mod sdks;
mod serving;
mod sessions;
mod wire;
