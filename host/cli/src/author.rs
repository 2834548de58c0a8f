//! Writing plugins: `hookcell new` and `hookcell build`.

pub mod build;
mod component;
mod embedded;
mod language;
mod languages;
pub mod new;
mod project;
mod tool;

pub use project::Project;
