//! Columns of text that may be coloured.

use std::fmt;
use std::ops::Range;

use console::{Alignment, measure_text_width, pad_str, style};

/// A table without borders. Its cells must already be escaped.
pub struct Table {
    rows: Vec<Vec<String>>,
    numbers: Range<usize>,
}

impl Table {
    pub fn new<T: fmt::Display>(header: impl IntoIterator<Item = T>) -> Self {
        let bold = |cell| style(cell).bold().to_string();
        Self {
            rows: vec![header.into_iter().map(bold).collect()],
            numbers: 0..0,
        }
    }

    /// Aligns these columns on the right.
    pub fn numbers(self, numbers: Range<usize>) -> Self {
        Self { numbers, ..self }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |column| {
            let cells = self.rows.iter().filter_map(|row| row.get(column));
            cells.map(|cell: &String| measure_text_width(cell)).max()
        };
        let widths: Vec<usize> = (0..).map_while(widest).collect();
        for row in &self.rows {
            let padded = row.iter().enumerate().map(|(column, cell)| {
                let side = match self.numbers.contains(&column) {
                    true => Alignment::Right,
                    false => Alignment::Left,
                };
                pad_str(cell, widths[column], side, None)
            });
            writeln!(f, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
