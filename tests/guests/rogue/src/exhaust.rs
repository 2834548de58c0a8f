//! Uses up time, memory and the host's patience, `n` at a time.

use std::hint::black_box;

use wasip2::clocks::monotonic_clock;

use crate::{Scope, context, log, state};

pub fn act(action: &str, n: usize, key: &str) {
    match action {
        "spin" => {
            log::write("spinning");
            while black_box(true) {}
        }
        "sleep" => monotonic_clock::subscribe_duration(n as u64 * 1_000_000).block(),
        "allocate" => drop(black_box(vec![1_u8; n << 20])),
        // Goes on whether or not the memory grew.
        "grow" => drop(black_box(std::arch::wasm32::memory_grow(0, n * 16))),
        "recurse" => drop(black_box(recurse(n))),
        "log" => (0..n).for_each(|_| log::write(&"x".repeat(1000))),
        "print" => {
            let stdout = wasip2::cli::stdout::get_stdout();
            (0..n).for_each(|_| drop(stdout.blocking_write_and_flush(&[b'x'; 1000])));
        }
        "reads" => (0..n).for_each(|_| drop(context::get(""))),
        "strings" => (0..n).for_each(|_| drop(context::strings("/target"))),
        "replace" => drop(context::replace_strings(&[(
            "/target/key".into(),
            "\0".repeat(n),
        )])),
        "replace_all" => {
            let changes = context::strings("/target");
            (0..n).for_each(|_| drop(context::replace_strings(&changes)));
        }
        "spin_if_file" if crate::files::read(key).is_ok() => act("spin", n, key),
        "poll" => {
            let ready = monotonic_clock::subscribe_duration(0);
            assert_eq!(wasip2::io::poll::poll(&vec![&ready; n]).len(), n);
        }
        "state_calls" => (0..n).for_each(|_| drop(state::get(Scope::Session, key))),
        "state_bytes" => (0..n).for_each(|i| {
            state::compare_and_swap(
                Scope::Global,
                &format!("{key}{i}"),
                None,
                Some(&"x".repeat(60_000)),
                None,
            );
        }),
        "state_value" => drop(black_box(state::compare_and_swap(
            Scope::Global,
            key,
            None,
            Some(&"x".repeat(n)),
            None,
        ))),
        "handles" => (0..n).for_each(|_| std::mem::forget(monotonic_clock::subscribe_duration(0))),
        "random" => drop(wasip2::random::random::get_random_bytes(n as u64)),
        _ => {}
    }
}

/// Uses the call stack, and none of linear memory.
#[inline(never)]
fn recurse(depth: usize) -> usize {
    if depth == 0 {
        1
    } else {
        recurse(depth - 1).rotate_left(3) ^ depth
    }
}
