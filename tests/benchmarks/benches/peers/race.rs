//! Times rivals in turns, so that a change in the machine's load falls on all alike.

use std::time::{Duration, Instant};

use hookcell_benchmarks::quantile;

pub const HEADING: &str = "\
| Work | Hookcell | p99 | Peer | Its time | Ratio |
|---|--:|--:|---|--:|--:|";

const TURNS: usize = 15;
const TURN: Duration = Duration::from_millis(40);

/// Does the work for an iteration's number, and says how long it took.
pub type Rival<'a> = &'a mut dyn FnMut(usize) -> Duration;

/// Each time, quickest first.
pub struct Times(Vec<Duration>);

impl Times {
    pub fn median(&self) -> Duration {
        quantile(&self.0, 0.5)
    }
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The first turn of each warms it up, and does not count.
pub fn race<const N: usize>(mut rivals: [Rival<'_>; N]) -> [Times; N] {
    let mut all = [(); N].map(|()| Vec::new());
    for turn in 0..=TURNS {
        for (rival, times) in rivals.iter_mut().zip(&mut all) {
            let (start, before) = (Instant::now(), times.len());
            while start.elapsed() < TURN || times.len() == before {
                times.push(rival(times.len()));
            }
            if turn == 0 {
                times.clear();
            }
        }
    }
    all.map(|mut times| {
        times.sort_unstable();
        Times(times)
    })
}

/// The ratio is our time over the peer's, so less is better.
pub fn row(work: &str, ours: &Times, peer: &str, theirs: &Times) {
    let (median, p99, rival) = (ours.median(), quantile(&ours.0, 0.99), theirs.median());
    let ratio = median.div_duration_f64(rival);
    println!("| {work} | {median:.1?} | {p99:.1?} | {peer} | {rival:.1?} | {ratio:.2} |");
}
