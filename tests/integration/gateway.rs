//! `hookcell gateway`, in front of a mock model.

mod replies;
mod routes;
mod serving;
mod sessions;
mod wire;
