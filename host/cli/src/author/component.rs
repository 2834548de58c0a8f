//! Makes a component of a core module, so that authors need no `wasm-tools`.

use anyhow::{Context, Result};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wasmparser::{Parser, Payload};
use wit_bindgen_core::wit_parser::{Resolve, WorldId};
use wit_component::{ComponentEncoder, StringEncoding};

use super::{embedded, http};

/// The `interceptor` world that this host serves.
pub fn world() -> Result<(Resolve, WorldId)> {
    let (path, text) = embedded::files("wit").next().context("no embedded WIT")?;
    let mut resolve = Resolve::default();
    let package = resolve.push_str(path, text)?;
    let world = resolve.select_world(&[package], Some("interceptor"))?;
    Ok((resolve, world))
}

/// Wraps a core module, and leaves a component as it is.
pub fn from_wasm(wasm: Vec<u8>) -> Result<Vec<u8>> {
    if Parser::is_component(&wasm) {
        return Ok(wasm);
    }
    wrap(wasm).context("the compiled module does not fit wit/interceptor.wit")
}

fn wrap(mut module: Vec<u8>) -> Result<Vec<u8>> {
    let (mut has_world, mut uses_wasi) = (false, false);
    let (mut has_http_types, mut uses_http) = (false, false);
    for payload in Parser::new(0).parse_all(&module) {
        match payload? {
            Payload::CustomSection(section) if section.name().starts_with("component-type") => {
                has_world = true;
                has_http_types |= String::from_utf8_lossy(section.data()).contains("wasi:http/");
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let from = import?.module;
                    uses_wasi |= from == WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME;
                    uses_http |= from.starts_with("wasi:http/");
                }
            }
            _ => {}
        }
    }
    if !has_world {
        let (resolve, world) = world()?;
        let encoding = StringEncoding::UTF8;
        wit_component::embed_component_metadata(&mut module, &resolve, world, encoding)?;
    }
    if uses_http && !has_http_types {
        http::embed_types(&mut module)?;
    }
    let mut encoder = ComponentEncoder::default();
    encoder.validate(true).module(&module)?;
    if uses_wasi {
        encoder.adapter(
            WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME,
            WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
        )?;
    }
    encoder.encode()
}
