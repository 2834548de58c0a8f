//! The column that a value stands in: CSV, TSV, Markdown, and what SQL clients and data frames print.

use std::ops::Range;

use masking::scan::{before, line_end};
use masking::table::{Separator, split};
use memchr::{memchr, memchr2};

use crate::detector::Kind;
use crate::{card, cue, ip, phone, ssn};

/// Room for the headings of about a thousand columns.
const MAX_HEADER: usize = 16 * 1024;

/// A longer cell is a sentence, and no heading.
const MAX_HEADING_WORDS: usize = 5;

struct Header {
    separator: Separator,
    /// What each column holds, and where its heading stands in the line.
    columns: Vec<(Option<Kind>, Range<usize>)>,
}

/// Reads a text's tables only as far as it is asked, and each line once.
pub struct Tables<'a> {
    text: &'a [u8],
    header: Option<Header>,
    /// The latest line that was read. Quotes may join several.
    row: Range<usize>,
    /// Its cells, if it is a row of the header's table.
    cells: Vec<Range<usize>>,
    follows_blank: bool,
    has_lines: bool,
}

impl<'a> Tables<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            header: None,
            row: 0..0,
            cells: Vec::new(),
            follows_blank: false,
            has_lines: memchr(b'\n', text).is_some(),
        }
    }

    /// What the heading above `at` says that the column holds. Places must come in rising order.
    pub fn kind_at(&mut self, at: usize) -> Option<Kind> {
        // Most texts are one line, which has no heading above it.
        if !self.has_lines {
            return None;
        }
        while self.row.end <= at {
            self.read_row();
        }
        let header = self.header.as_ref()?;
        let index = self.cells.partition_point(|cell| cell.end <= at);
        let cell = self.cells.get(index)?;
        if header.separator != Separator::Gap || self.cells.len() == header.columns.len() {
            return header.columns.get(index)?.0;
        }
        // An empty cell leaves no trace between gaps, so only the place tells the column.
        let (start, end) = (cell.start - self.row.start, cell.end - self.row.start);
        let index = header.columns.partition_point(|(_, it)| it.end <= start);
        let (kind, heading) = header.columns.get(index)?;
        kind.filter(|_| heading.start < end)
    }

    fn read_row(&mut self) {
        let (text, start) = (self.text, self.row.end);
        let end = line_end(text, start);
        self.row = start..end + 1;
        self.cells.clear();
        let line = text[start..end].trim_ascii();
        let follows_blank = std::mem::replace(&mut self.follows_blank, line.is_empty());
        if let Some(header) = &self.header {
            // A rule, such as `|---|---|`, or an empty line.
            if !line.iter().any(u8::is_ascii_alphanumeric) {
                return;
            }
            let row_end = split(text, start..end, header.separator, &mut self.cells);
            let fits = match (header.separator, header.columns.len()) {
                (Separator::Gap, 1) => !line.iter().any(u8::is_ascii_alphabetic),
                (Separator::Gap, _) => self.cells.len() > 1,
                // Rows may leave out their last cells.
                (_, columns) => (2..=columns + 1).contains(&self.cells.len()),
            };
            let starts_table = follows_blank && !line.iter().any(u8::is_ascii_digit);
            if fits && !starts_table {
                self.row.end = row_end + 1;
                return;
            }
            self.cells.clear();
        }
        self.header = Header::read(&text[start..end]);
    }
}

impl Header {
    /// `None` unless the line has a heading for personal data.
    fn read(line: &[u8]) -> Option<Self> {
        if line.len() > MAX_HEADER || is_code(line) || !may_hold_heading(line) {
            return None;
        }
        let (separator, mut cells) = (Separator::of(line), Vec::new());
        split(line, 0..line.len(), separator, &mut cells);
        let column = |cell: Range<usize>| (kind_of(&line[cell.clone()]), cell);
        let columns = Vec::from_iter(cells.into_iter().map(column));
        let has_heading = columns.iter().any(|(kind, _)| kind.is_some());
        has_heading.then_some(Self { separator, columns })
    }
}

/// Three letters of each heading that [`kind_of`] knows. A space stands for what is no letter.
#[rustfmt::skip]
const FRAGMENTS: [&[u8; 3]; 21] = [
    b"pho", b"mob", b"tel", b"cel", b"fax", b"msi", b"sap", b"tac", b"ndl", b"otl", b"sms", b"ssn",
    b"soc", b"car", b"pan", b"cc ", b"ccn", b"ip ", b"ipa", b"ips", b"ipv",
];

/// A letter's place in the alphabet, from 1, and 0 for any other byte.
const fn letter(byte: u8) -> usize {
    if byte.is_ascii_alphabetic() {
        byte as usize % 32
    } else {
        0
    }
}

/// [`letter`], for each byte.
static LETTERS: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < table.len() {
        table[byte] = letter(byte as u8) as u8;
        byte += 1;
    }
    table
};

/// For each two letters, a bit for each third one that makes them one of the [`FRAGMENTS`].
static THIRD_LETTERS: [u32; 32 * 32] = {
    let (mut table, mut index) = ([0; 32 * 32], 0);
    while index < FRAGMENTS.len() {
        let [first, second, third] = *FRAGMENTS[index];
        table[letter(first) * 32 + letter(second)] |= 1 << letter(third);
        index += 1;
    }
    table
};

/// A quick test, without a branch for each byte, which few lines pass.
fn may_hold_heading(line: &[u8]) -> bool {
    let (mut pair, mut found) = (0, 0);
    let mut read = |&byte: &u8| {
        let letter = usize::from(LETTERS[usize::from(byte)]);
        found |= THIRD_LETTERS[pair] >> letter;
        pair = (pair * 32 + letter) % THIRD_LETTERS.len();
    };
    // Eight bytes for each turn of the loop, in which the host checks its deadline.
    let (chunks, rest) = line.as_chunks::<8>();
    for chunk in chunks {
        chunk.iter().for_each(&mut read);
    }
    rest.iter().for_each(read);
    (found | THIRD_LETTERS[pair]) & 1 == 1
}

fn is_code(line: &[u8]) -> bool {
    memchr2(b'=', b'{', line).is_some() || line.trim_ascii().ends_with(b");")
}

fn kind_of(heading: &[u8]) -> Option<Kind> {
    // A remark in brackets, as in "Phone (daytime)", changes nothing.
    let remark = memchr(b'(', heading).filter(|&at| before(heading, at) == b' ');
    let heading = &heading[..remark.unwrap_or(heading.len())];
    // `grep` puts the file's name before the first cell.
    let heading = heading
        .rsplit(|&b| b == b':')
        .find(|part| !part.trim_ascii().is_empty())?;
    if cue::words_back(heading).nth(MAX_HEADING_WORDS).is_some() {
        return None;
    }
    let kinds = [
        (Kind::Phone, phone::NAMES),
        (Kind::Ssn, ssn::CUES),
        (Kind::Card, card::NAMES),
        (Kind::Ip, ip::NAMES),
    ];
    let (kind, _) = kinds
        .iter()
        .find(|(_, names)| cue::is_name_for(heading, names))?;
    Some(*kind)
}
