//! The one thread that ends guests' time slices.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use wasmtime::{Engine, EngineWeak};

use crate::process::PerProcess;

/// A time slice. With all 32 stores of a plugin spinning on one thread, others wait 32 of these.
const TICK: Duration = Duration::from_millis(1);
/// With nothing to time the thread slows down, to spare the battery. It never stops, so that a
/// missed wake-up can only delay a deadline: by as long as the thread has been idle, up to this.
const IDLE_TICK: Duration = Duration::from_millis(250);
/// Waking the thread costs about as much as a tick, so it does not wait long for more work.
const TICKS_UNTIL_IDLE: u32 = 4;

/// It has no lock, which a fork could catch the thread holding.
static ENGINES: LazyLock<ArcSwap<Vec<EngineWeak>>> = LazyLock::new(ArcSwap::default);
static BUSY: AtomicBool = AtomicBool::new(false);
static IDLE: AtomicBool = AtomicBool::new(false);
static THREAD: PerProcess<Thread> = PerProcess::new();

fn start() -> Thread {
    let builder = thread::Builder::new().name("hookcell-ticker".to_owned());
    builder
        .spawn(run)
        .expect("no guest may run without a ticker")
        .thread()
        .clone()
}

pub(super) fn register(engine: &Engine) {
    ENGINES.rcu(|engines| {
        let alive = engines.iter().filter(|engine| engine.upgrade().is_some());
        Vec::from_iter(alive.cloned().chain([engine.weak()]))
    });
}

/// Says that a guest is about to run. It writes at most once a tick, so threads do not contend.
pub(super) fn expect_work() {
    let thread = THREAD.get_or_init(start);
    if !BUSY.load(Ordering::Relaxed) {
        BUSY.store(true, Ordering::SeqCst);
        if IDLE.load(Ordering::SeqCst) {
            thread.unpark();
        }
    }
}

fn run() {
    let (mut quiet, mut last_work) = (0, Instant::now());
    loop {
        if quiet == TICKS_UNTIL_IDLE {
            IDLE.store(true, Ordering::SeqCst);
            if !BUSY.load(Ordering::SeqCst) {
                thread::park_timeout(last_work.elapsed().min(IDLE_TICK));
            }
            IDLE.store(false, Ordering::SeqCst);
        }
        thread::sleep(TICK);
        quiet = if BUSY.swap(false, Ordering::SeqCst) {
            last_work = Instant::now();
            0
        } else {
            TICKS_UNTIL_IDLE.min(quiet + 1)
        };
        for engine in ENGINES.load().iter().filter_map(EngineWeak::upgrade) {
            engine.increment_epoch();
        }
    }
}
