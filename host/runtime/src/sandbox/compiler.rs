//! Turns a component's bytes into code, by way of the cache.

use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

use super::cache::{Cache, CacheFile};
use super::engine;
use super::limiter::{MAX_MEMORIES, MAX_TABLES};
use super::plugin::Code;
use crate::event::{Event, Events};

pub(crate) struct Compiler {
    cache: Option<Cache>,
    events: Events,
}

pub(crate) struct Compiled {
    component: Component,
    /// Where it can be mapped from.
    entry: Option<CacheFile>,
    pub(super) memories: u32,
    pub(super) tables: u32,
}

impl Compiler {
    pub fn new(cache_dir: Option<PathBuf>, events: Events) -> Self {
        let cache = cache_dir.and_then(|directory| {
            let unusable = |error: &_| {
                events.fault(&format!(
                    "compiled code is not cached in {}: {error}",
                    directory.display()
                ))
            };
            Cache::open(&directory, engine::shared())
                .inspect_err(unusable)
                .ok()
        });
        Self { cache, events }
    }

    /// Gives up the cache if it lies in `directory`, where others' files are dropped.
    pub fn distrust(&mut self, directory: &Path) {
        let inside = |cache: &mut Cache| {
            directory
                .canonicalize()
                .is_ok_and(|outer| cache.directory.starts_with(outer))
        };
        if self.cache.take_if(inside).is_some() {
            self.events
                .fault("compiled code is not cached: the cache lies inside the plugin directory");
        }
    }

    pub fn compile(&self, name: &str, code: &Code) -> Result<Compiled, String> {
        check_header(&code.bytes)?;
        let mut entry = self.cache.as_ref().map(|cache| cache.entry(&code.digest));
        let cached = |entry: &Option<CacheFile>| entry.as_ref()?.load(engine::shared()).ok();
        let component = match cached(&entry) {
            Some(component) => component,
            None => {
                self.events.send(Event::Compiling {
                    name,
                    bytes: code.bytes.len(),
                });
                let _turn = entry.as_ref().and_then(|entry| entry.lock().ok());
                let compiled =
                    cached(&entry).map_or_else(|| self.compile_afresh(code, &mut entry), Ok);
                self.events.send(Event::Compiled { name });
                compiled?
            }
        };
        match component.resources_required() {
            Some(needs) if needs.num_memories <= MAX_MEMORIES && needs.num_tables <= MAX_TABLES => {
                Ok(Compiled {
                    component,
                    entry,
                    memories: needs.num_memories,
                    tables: needs.num_tables,
                })
            }
            _ => Err(format!(
                "it imports a module, or has over {MAX_MEMORIES} memories or {MAX_TABLES} tables"
            )),
        }
    }

    fn compile_afresh(
        &self,
        code: &Code,
        entry: &mut Option<CacheFile>,
    ) -> Result<Component, String> {
        let component = Component::from_binary(engine::shared(), &code.bytes).map_err(|error| {
            format!(
                "it is cut short or damaged ({}): copy or build it again",
                error.root_cause()
            )
        })?;
        if let (Some(cache), Some(place)) = (&self.cache, &entry)
            && let Err(error) = component
                .serialize()
                .and_then(|code| Ok(cache.store(place, &code)?))
        {
            self.events.fault(&format!(
                "compiled code is not cached in {}: {error}",
                cache.directory.display()
            ));
            *entry = None;
        }
        Ok(component)
    }
}

impl Compiled {
    /// The component, for `engine`.
    pub(super) fn on(self, engine: &Engine) -> Result<Component, String> {
        if Engine::same(engine, self.component.engine()) {
            return Ok(self.component);
        }
        let copied = || {
            let code = self.component.serialize()?;
            // SAFETY: wasmtime made these bytes on the line above.
            #[expect(unsafe_code, reason = "the only way to move code between engines")]
            unsafe {
                Component::deserialize(engine, code)
            }
        };
        let mapped = self
            .entry
            .as_ref()
            .and_then(|entry| entry.load(engine).ok());
        mapped
            .map_or_else(copied, Ok)
            .map_err(|error| format!("it does not fit the sandbox's limits ({error:#})"))
    }
}

fn check_header(bytes: &[u8]) -> Result<(), &'static str> {
    match bytes {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => Err(
            "it is a core module, not a component: build it with `hookcell build`, or for wasm32-wasip2",
        ),
        [0, b'a', b's', b'm', ..] => Ok(()),
        _ if b"\0asm".starts_with(bytes) => Err("it is empty or cut short: copy or build it again"),
        _ => Err("it is not WebAssembly: use the .wasm file that `hookcell build` makes"),
    }
}
