//! Builds the tokio runtime for programs and bindings that have none.

use std::io;
use std::sync::{Arc, LazyLock, Weak};

use arc_swap::ArcSwap;
use futures_util::future::BoxFuture;
use tokio::runtime::{Builder, Runtime};

use crate::process::{PerProcess, generation};
pub use crate::process::{after_fork_in_parent, before_fork, fork_safe};

type MakeTask = dyn Fn() -> BoxFuture<'static, ()> + Send + Sync;

/// The tasks that a forked process must start again. It has no lock that a fork could catch held.
static LASTING_TASKS: LazyLock<ArcSwap<Vec<Weak<MakeTask>>>> = LazyLock::new(ArcSwap::default);

/// Runs tasks on the caller's thread. It starts quickest, which suits a short command.
///
/// # Errors
/// If the operating system refuses what it needs.
pub fn single_threaded() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

/// Runs tasks on one thread for each core.
///
/// # Errors
/// If the operating system refuses what it needs.
pub fn multi_threaded() -> io::Result<Runtime> {
    Builder::new_multi_thread().enable_all().build()
}

/// The runtime of a binding. A forked process gets one of its own.
///
/// # Errors
/// If the operating system refuses what it needs.
pub fn shared() -> io::Result<&'static Runtime> {
    static RUNTIME: PerProcess<Runtime> = PerProcess::new();
    static RESUMED: PerProcess<()> = PerProcess::new();
    let runtime = RUNTIME.get_or_try_init(multi_threaded)?;
    RESUMED.get_or_init(|| {
        let inherited = LASTING_TASKS.load();
        let inherited = inherited.iter().filter(|_| generation() > 0);
        for make in inherited.filter_map(Weak::upgrade) {
            runtime.spawn(run_lasting(make));
        }
    });
    Ok(runtime)
}

/// Starts the parent's lasting tasks at once, so that an idle worker keeps its policy up to date.
///
/// # Errors
/// If the operating system refuses what they need.
pub fn after_fork_in_child() -> io::Result<()> {
    if LASTING_TASKS.load().iter().any(is_running) {
        shared()?;
    }
    Ok(())
}

/// Spawns the task that `make` gives: now, and in each process that is forked while it runs.
pub(crate) fn spawn_lasting(make: impl Fn() -> BoxFuture<'static, ()> + Send + Sync + 'static) {
    let make: Arc<MakeTask> = Arc::new(make);
    LASTING_TASKS.rcu(|tasks| {
        let running = tasks.iter().filter(|task| is_running(task)).cloned();
        Vec::from_iter(running.chain([Arc::downgrade(&make)]))
    });
    tokio::spawn(run_lasting(make));
}

/// Holds `make` for as long as its task runs.
async fn run_lasting(make: Arc<MakeTask>) {
    fork_safe(make()).await;
}

fn is_running(task: &Weak<MakeTask>) -> bool {
    task.strong_count() > 0
}
