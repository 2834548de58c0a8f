//! The figures, each beside its bar.

use std::process::ExitCode;

#[derive(Default)]
pub struct Report {
    missed: usize,
}

impl Report {
    /// Prints a figure that must not be over `bar`.
    pub fn at_most(&mut self, what: &str, figure: f64, bar: f64, unit: &str) {
        let met = figure <= bar;
        self.missed += usize::from(!met);
        let mark = if met { "ok" } else { "MISSED" };
        println!("  {what:<58} {figure:>8.1} {unit:<3}  at most {bar:<4} {mark}");
    }

    pub fn finish(self) -> ExitCode {
        if self.missed == 0 {
            return ExitCode::SUCCESS;
        }
        println!("{} missed", self.missed);
        ExitCode::FAILURE
    }
}
