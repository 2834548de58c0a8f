//! Hookcell against itself: on more threads, on more work, and at rest.

use std::hint::black_box;
use std::num::NonZeroU32;
use std::process::Command;

use hookcell::{Config, Host, Isolation, Profile, Step};
use hookcell_benchmarks::resident_mib;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::contexts::{self, KB, MB};
use crate::emissions::ours;
use crate::race::{race, row, timed};

/// The argument that runs [`resident`] alone.
pub const RESIDENT: &str = "resident";

fn readers(count: usize) -> Config {
    crate::readers(count, Profile::default(), Isolation::Session)
}

pub fn threads(runtime: &Runtime) {
    let host = crate::load(runtime, readers(5));
    let sessions = ["a", "b"].map(|session| contexts::calls(session, KB));
    let each = |side: usize| sessions[side].iter().cycle().take(5000);
    side_by_side("Two sessions of 5,000 emissions", |side| {
        runtime.block_on(async {
            for context in each(side) {
                assert!(host.emit_json(context).await.proceeds());
            }
        });
    });
    // What this machine's second core is worth, to work that shares nothing.
    side_by_side("For comparison, `serde_json` on the same bytes", |side| {
        let parse = |context: &Vec<u8>| drop(black_box(serde_json::from_slice::<Value>(context)));
        (0..4).for_each(|_| each(side).for_each(parse));
    });
}

fn side_by_side(name: &str, work: impl Fn(usize) + Sync) {
    let both = || {
        std::thread::scope(|scope| {
            scope.spawn(|| work(0));
            work(1);
        });
    };
    let [two, one] = race([&mut |_| timed(both), &mut |_| {
        timed(|| (0..2).for_each(&work))
    }]);
    row(&format!("{name}, on 2 threads"), &two, "On 1 thread", &one);
}

pub fn run(runtime: &Runtime) {
    let time = |size: usize, count: usize| {
        let (host, all) = (
            crate::load(runtime, readers(count)),
            contexts::calls("s", size),
        );
        move |index: usize| timed(|| drop(ours(runtime, &host, &all[index % all.len()])))
    };
    let [small, large, few, many] = race([
        &mut time(100 * KB, 5),
        &mut time(MB, 5),
        &mut time(KB, 5),
        &mut time(KB, 50),
    ]);
    println!("\n| Figure | Value |\n|---|--:|");
    let pairs = [
        ("context: 1 MB against 100 KB", large, small),
        ("interceptors: 50 against 5", many, few),
    ];
    for (what, more, less) in pairs {
        let growth = more.median().div_duration_f64(less.median());
        println!("| Cost of ten times the {what} | {growth:.1}× |");
    }

    let cache = tempfile::tempdir().unwrap();
    for what in ["with an empty cache", "from the cache"] {
        let builder = Host::builder(Config::default_policy()).cache_dir(Some(cache.path().into()));
        let elapsed = timed(|| drop(runtime.block_on(builder.load()).unwrap()));
        println!("| Loading the default policy {what} | {elapsed:.1?} |");
    }

    // In a new process, which has no freed memory to use again.
    let measured = Command::new(std::env::current_exe().unwrap())
        .arg(RESIDENT)
        .status();
    assert!(measured.unwrap().success());
}

pub fn resident(runtime: &Runtime) {
    let mut roomy = readers(1);
    roomy.interceptors[0].max_stores = NonZeroU32::new(1000).unwrap();
    let cases = [
        ("a warm store of a Rust guest", roomy, 1000),
        ("an idle session", readers(1), 100_000),
    ];
    for (what, config, count) in cases {
        let (host, before) = (crate::load(runtime, config), resident_mib());
        let open = |index: usize| {
            let session = host.session(&index.to_string());
            let step = Step::pre_tool_call("1", "Bash", json!({"command": "ls"}));
            assert!(runtime.block_on(session.emit(step)).proceeds());
            session
        };
        let sessions = Vec::from_iter((0..count).map(open));
        let each = (resident_mib() - before) * 1024.0 / sessions.len() as f64;
        println!("| Resident memory of {what} | {each:.2} KiB |");
        std::mem::forget(sessions);
    }
}
