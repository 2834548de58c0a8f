//! Turns a component's bytes into code, by way of the cache.

use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

use super::cache::Cache;
use super::cache_file::CacheFile;
use super::compiler_process::{Job, Output};
use super::engine::{self, Traps};
use super::limiter::{MAX_MEMORIES, MAX_TABLES};
use super::notes::Notes;
use super::plugin::Code;
use crate::event::{Event, Events};
use crate::policy::CompileLimits;

pub(crate) struct Compiler {
    engine: &'static Engine,
    cache: Option<Cache>,
    limits: CompileLimits,
    events: Events,
}

pub(crate) struct Compiled {
    component: Component,
    /// Where it can be mapped from.
    file: Option<CacheFile>,
    pub(super) memories: u32,
    pub(super) tables: u32,
}

impl Compiler {
    pub fn new(
        cache_dir: Option<PathBuf>,
        limits: CompileLimits,
        traps: Traps,
        events: Events,
    ) -> Self {
        let engine = engine::shared(traps);
        let cache = cache_dir.and_then(|directory| {
            let unusable = |error: &_| {
                events.fault(&format!(
                    "compiled code is not cached in {}: {error}",
                    directory.display()
                ))
            };
            Cache::open(&directory, engine).inspect_err(unusable).ok()
        });
        Self {
            engine,
            cache,
            limits,
            events,
        }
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

    /// `None` without a cache.
    pub fn notes(&self) -> Option<Notes> {
        Some(Notes(self.cache.as_ref()?.directory.clone()))
    }

    pub fn compile(&mut self, name: &str, code: &Code) -> Result<Compiled, String> {
        let file = self.cache.as_mut().map(|cache| cache.claim(&code.digest));
        let component = match self.cached(file.as_ref())? {
            Some(component) => component,
            None => {
                let (component, bytes) = (code.bytes()?, code.size);
                check_header(&component)?;
                self.events.send(Event::Compiling { name, bytes });
                let compiled = self.compile_once(&component, file.as_ref());
                self.events.send(Event::Compiled { name });
                compiled?
            }
        };
        match component.resources_required() {
            Some(needs) if needs.num_memories <= MAX_MEMORIES && needs.num_tables <= MAX_TABLES => {
                Ok(Compiled {
                    component,
                    file,
                    memories: needs.num_memories,
                    tables: needs.num_tables,
                })
            }
            _ => Err(format!(
                "it imports a module, or has over {MAX_MEMORIES} memories or {MAX_TABLES} tables"
            )),
        }
    }

    /// The code, or the refusal, that an earlier compilation left.
    fn cached(&self, file: Option<&CacheFile>) -> Result<Option<Component>, String> {
        let Some(file) = file else { return Ok(None) };
        match file.load(self.engine) {
            Ok(component) => Ok(Some(component)),
            Err(_) => file.refusal(self.limits).map_or(Ok(None), Err),
        }
    }

    /// Of the processes that need a component at the same time, one compiles it and the others wait.
    fn compile_once(&self, bytes: &[u8], file: Option<&CacheFile>) -> Result<Component, String> {
        let lock = file.and_then(|file| file.lock().ok());
        if let Some(component) = self.cached(file)? {
            return Ok(component);
        }
        let place = self.cache.as_ref().zip(file);
        let job = Job {
            engine: self.engine,
            component: bytes,
            limits: self.limits,
            place,
            lock: lock.as_ref(),
        };
        let Output { code, cache_error } = job.run()?;
        if let Some((cache, error)) = self.cache.as_ref().zip(cache_error) {
            let directory = cache.directory.display();
            self.events.fault(&format!(
                "compiled code is not cached in {directory}: {error}"
            ));
        }
        if let Ok(Some(mapped)) = self.cached(file) {
            return Ok(mapped);
        }
        // SAFETY: wasmtime made these bytes in our own child, and they came through our own pipe.
        #[expect(unsafe_code, reason = "loading compiled code has no safe form")]
        unsafe { Component::deserialize(self.engine, code) }
            .map_err(|error| format!("its compiled code cannot be loaded: {error:#}"))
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
        let mapped = self.file.as_ref().and_then(|file| file.load(engine).ok());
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
