//! How wasmtime is set up.

use std::sync::{LazyLock, OnceLock};

use rustix::process::{Resource, getrlimit};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig};

use super::limiter::{MAX_INSTANCES, MAX_MEMORIES, MAX_TABLE_ELEMENTS, MAX_TABLES};
use super::ticker;
use crate::files::MIB;

/// How a guest's trap is caught. Code is compiled for one way, and the cache keeps the two apart.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Traps {
    /// The processor faults, and wasmtime's signal handler recovers. That makes the quickest code,
    /// but a trap ends the process once anything else has replaced the handler.
    #[default]
    Signals,
    /// The code checks each memory access, division and call, and needs no handler.
    Checks,
}

/// With [`Traps::Checks`] a function reserves its frame before it checks the stack's limit, so the
/// stack needs room for the largest frame beyond that limit. Compiling a frame takes about 80 times
/// its size, so the compiler's default memory allows about 20 MiB. Unused pages take no memory.
fn checked_stack_bytes() -> usize {
    if is_cramped() { 32 * MIB } else { 128 * MIB }
}

/// What the stores of one policy can hold at once.
#[derive(Default)]
pub(super) struct Demand {
    pub stores: u32,
    pub memories: u32,
    pub tables: u32,
}

impl Demand {
    /// Adds stores that each have this many memories and tables.
    pub fn add(&mut self, stores: u32, memories: u32, tables: u32) {
        self.stores = self.stores.saturating_add(stores);
        self.memories = self
            .memories
            .saturating_add(stores.saturating_mul(memories));
        self.tables = self.tables.saturating_add(stores.saturating_mul(tables));
    }
}

/// Whether the process has a limit on its address space, as after `ulimit -v`.
fn is_cramped() -> bool {
    static CRAMPED: LazyLock<bool> = LazyLock::new(|| getrlimit(Resource::As).current.is_some());
    *CRAMPED
}

fn config(traps: Traps) -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_memory64(false);
    // Interpreter snapshots stay copy-on-write up to this size, and are otherwise copied each time.
    config.memory_guaranteed_dense_image_size(64 * MIB as u64);
    // Only debuggers read it, and registering it takes a lock and time for each function.
    config.native_unwind_info(false);
    // Twice the default, since the checks that `interruptible` adds make a small frame larger.
    config.max_wasm_stack(MIB);
    if traps == Traps::Checks {
        config
            .signals_based_traps(false)
            .async_stack_size(checked_stack_bytes());
    }
    if is_cramped() {
        // Each memory otherwise reserves 4 GiB, to spare its code the bounds checks.
        config
            .memory_reservation(0)
            .memory_guard_size(64 * 1024)
            .memory_reservation_for_growth(16 * MIB as u64);
    }
    config
}

fn start(config: &Config) -> wasmtime::Result<Engine> {
    Engine::new(config).inspect(ticker::register)
}

/// The engine that compiles. It maps memory as each store needs it.
pub(super) fn shared(traps: Traps) -> &'static Engine {
    static ENGINES: [OnceLock<Engine>; 2] = [const { OnceLock::new() }; 2];
    ENGINES[traps as usize].get_or_init(|| start(&config(traps)).expect("a fixed configuration"))
}

/// An engine with a slot for every store that a policy may have, so that no plugin can take
/// another's. Fails where the address space, 4 GiB for each memory, cannot be reserved.
pub(super) fn pooled(demand: &Demand, traps: Traps) -> wasmtime::Result<Engine> {
    wasmtime::ensure!(!is_cramped(), "a pool would use up the address space");
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(demand.stores)
        .total_stacks(demand.stores)
        .total_core_instances(demand.stores.saturating_mul(MAX_INSTANCES))
        .total_memories(demand.memories.max(1))
        .total_tables(demand.tables.max(1))
        .max_memories_per_module(MAX_MEMORIES)
        .max_tables_per_module(MAX_TABLES)
        .table_elements(MAX_TABLE_ELEMENTS)
        // Bounds on bookkeeping, not reservations. An interpreter needs more than the default 1 MiB.
        .max_core_instance_size(16 * MIB)
        .max_component_instance_size(64 * MIB)
        // Resetting the pages that a guest dirtied beats handing them all back to the kernel.
        .pagemap_scan(Enabled::Auto)
        .linear_memory_keep_resident(2 * MIB)
        .table_keep_resident(64 * 1024);
    start(config(traps).allocation_strategy(pool))
}
