//! Adds `wasi:http` to the plugins that use it, and to no others.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use wit_bindgen_core::wit_parser::Resolve;
use wit_component::StringEncoding;

use super::embedded;

const WIT_FILE: &str = "http.wit";

fn wit() -> Result<&'static str> {
    let found = embedded::files("sdk").find(|(path, _)| *path == WIT_FILE);
    Ok(found.context("no embedded http.wit")?.1)
}

/// Adds the types of its `wasi:http` imports to a core module that has no generated bindings.
pub fn embed_types(module: &mut Vec<u8>) -> Result<()> {
    let mut resolve = Resolve::default();
    let package = resolve.push_str(WIT_FILE, wit()?)?;
    let world = resolve.select_world(&[package], Some("client"))?;
    wit_component::embed_component_metadata(module, &resolve, world, StringEncoding::UTF8)
}

/// componentize-py 0.25 panics if it has to merge the two worlds itself.
const WORLD_WITH_HTTP: &str = "package hookcell:plugin;

world interceptor {
  include hookcell:interceptor/interceptor@0.1.0;
  include hookcell:http/client@0.1.0;
}
";

/// The arguments that give componentize-py its WIT, with `wasi:http` if the project's code asks for
/// it. That tool imports its whole world, and needs the world before it runs any code.
pub fn python_wit_arguments(project: &Path, scratch: &Path) -> Result<Vec<String>> {
    if !names_the_python_package(project) {
        return Ok(vec!["--wit-path=sdk/wit".to_owned()]);
    }
    let dir = scratch.join("wit");
    embedded::extract("wit", &dir.join("deps"))?;
    embedded::create(&dir.join("deps").join(WIT_FILE), wit()?)?;
    embedded::create(&dir.join("plugin.wit"), WORLD_WITH_HTTP)?;
    Ok(vec![
        format!("--wit-path={}", dir.display()),
        // Both packages have an interface called `types`.
        "--import-interface-name=hookcell:interceptor/types@0.1.0=types".to_owned(),
        "--import-interface-name=wasi:http/types@0.2.0=http_types".to_owned(),
    ])
}

/// Looks through a folder's modules and packages, apart from tests, the SDK and environments.
fn names_the_python_package(dir: &Path) -> bool {
    let is_import = |line: &str| {
        let line = line.trim_start_matches('\u{feff}').trim_start();
        let code = line.split('#').next().unwrap_or_default();
        (code.starts_with("import ") || code.starts_with("from ")) && code.contains("hookcell_http")
    };
    fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| {
            let (path, name) = (entry.path(), entry.file_name());
            let name = name.to_string_lossy();
            if name.starts_with('.')
                || name.starts_with("test_")
                || name == "tests"
                || name == "sdk"
            {
                false
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                !path.join("pyvenv.cfg").exists() && names_the_python_package(&path)
            } else {
                let read = || fs::read(&path).unwrap_or_default();
                name.ends_with(".py") && String::from_utf8_lossy(&read()).lines().any(is_import)
            }
        })
}
