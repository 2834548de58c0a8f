//! Prints the figures of `docs/pack.md`, or the parts named. `--list` also shows each fault.

mod commands;
mod growth;
mod injection;
mod maskers;
mod report;

#[tokio::main]
async fn main() {
    let named = Vec::from_iter(std::env::args().skip(1).filter(|a| !a.starts_with("--")));
    let is_wanted = |part: &str| named.is_empty() || named.iter().any(|name| name == part);
    if is_wanted("commands") {
        commands::print().await;
    }
    if is_wanted("maskers") {
        maskers::print().await;
    }
    if is_wanted("injection") {
        injection::print().await;
    }
    if is_wanted("growth") {
        growth::print().await;
    }
}
