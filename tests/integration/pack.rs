//! The standard pack, as committed, in the real host.

mod accuracy;
mod budget;
mod default_policy;
mod injection;
mod large;
mod placeholders;
mod recipes;
mod rules;
mod tools;
