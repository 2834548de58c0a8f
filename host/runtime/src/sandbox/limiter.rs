//! Bounds a store's memories and tables. Going over fails the call: a guest could swallow a refusal.

use wasmtime::{ResourceLimiter, Result};

use super::violation::{HOST_OUT_OF_MEMORY, Violation, is_refused_by_the_system};

/// A Python guest links about 40 modules. Each memory takes 4 GiB of address space in each slot.
pub(super) const MAX_INSTANCES: u32 = 256;
pub(super) const MAX_MEMORIES: u32 = 4;
pub(super) const MAX_TABLES: u32 = 16;
/// Over all tables of a store: 800 KB, and ten times what an interpreter has.
pub(super) const MAX_TABLE_ELEMENTS: usize = 100_000;

const OUT_OF_MEMORY: Violation = Violation("went over its memory limit (memory_mb)");
const OUT_OF_TABLE: Violation = Violation("went over its table limit");

pub(super) struct Limiter {
    bytes_left: usize,
    elements_left: usize,
}

impl Limiter {
    pub fn new(memory_bytes: usize) -> Self {
        Self {
            bytes_left: memory_bytes,
            elements_left: MAX_TABLE_ELEMENTS,
        }
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.bytes_left = self
            .bytes_left
            .checked_sub(desired.saturating_sub(current))
            .ok_or(OUT_OF_MEMORY)?;
        Ok(true)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        let is_the_hosts = is_refused_by_the_system(&error);
        Err(if is_the_hosts {
            HOST_OUT_OF_MEMORY
        } else {
            OUT_OF_MEMORY
        }
        .into())
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.elements_left = self
            .elements_left
            .checked_sub(desired.saturating_sub(current))
            .ok_or(OUT_OF_TABLE)?;
        Ok(true)
    }

    fn table_grow_failed(&mut self, _: wasmtime::Error) -> Result<()> {
        Err(OUT_OF_TABLE.into())
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        MAX_TABLES as usize
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES as usize
    }
}
