//! The one thread that ends guests' time slices.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use parking_lot::Mutex;
use wasmtime::{Engine, EngineWeak};

/// A time slice. With all 32 stores of a plugin spinning on one thread, others wait 32 of these.
const TICK: Duration = Duration::from_millis(1);
/// With nothing to time the thread slows down, to spare the battery. It never stops, so that a
/// missed wake-up can only delay a deadline, by this much.
const IDLE_TICK: Duration = Duration::from_millis(250);
const TICKS_UNTIL_IDLE: u32 = 200;

static ENGINES: Mutex<Vec<EngineWeak>> = Mutex::new(Vec::new());
static BUSY: AtomicBool = AtomicBool::new(false);
static IDLE: AtomicBool = AtomicBool::new(false);
static THREAD: LazyLock<Thread> = LazyLock::new(|| {
    let builder = thread::Builder::new().name("hookcell-ticker".to_owned());
    builder
        .spawn(run)
        .expect("no guest may run without a ticker")
        .thread()
        .clone()
});

pub(super) fn register(engine: &Engine) {
    ENGINES.lock().push(engine.weak());
}

/// Says that a guest is about to run. It writes at most once a tick, so threads do not contend.
pub(super) fn expect_work() {
    if !BUSY.load(Ordering::Relaxed) {
        let thread = &*THREAD;
        BUSY.store(true, Ordering::SeqCst);
        if IDLE.load(Ordering::SeqCst) {
            thread.unpark();
        }
    }
}

fn run() {
    let mut quiet = 0;
    loop {
        if quiet == TICKS_UNTIL_IDLE {
            IDLE.store(true, Ordering::SeqCst);
            if !BUSY.load(Ordering::SeqCst) {
                thread::park_timeout(IDLE_TICK);
            }
            IDLE.store(false, Ordering::SeqCst);
        }
        thread::sleep(TICK);
        quiet = if BUSY.swap(false, Ordering::SeqCst) {
            0
        } else {
            TICKS_UNTIL_IDLE.min(quiet + 1)
        };
        ENGINES
            .lock()
            .retain(|engine| engine.upgrade().inspect(Engine::increment_epoch).is_some());
    }
}
