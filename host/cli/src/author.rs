//! Writing plugins: `hookcell new` and `hookcell build`.

pub mod build;
mod component;
mod embedded;
mod http;
mod language;
pub mod languages;
pub mod new;
mod project;
pub mod timing;
mod tool;

pub use project::Project;
