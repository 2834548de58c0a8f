//! Every integration test, in one binary so that wasmtime is linked once.

mod agents;
mod cli;
mod conformance;
mod console;
mod deferred;
mod differential;
mod gateway;
mod host;
mod http;
mod languages;
mod layers;
mod mcp;
mod pack;
mod parity;
mod properties;
mod registry;
mod released;
mod scratch;
mod serve;
mod traces;
