//! One value of a JSON text.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::json::index::{ArrayIndex, ObjectIndex};
use crate::json::scan::{self, Cursor};
use crate::text::Text;

/// A look-up that reads further than this into an array or object indexes it. Ordinary rows stay
/// below it, so they take no memory.
const SCAN_BYTES: usize = 1024;

/// By the offset of the array or object.
type Indexes<T> = RefCell<BTreeMap<usize, Rc<T>>>;

struct Document {
    json: Rc<String>,
    arrays: Indexes<ArrayIndex>,
    objects: Indexes<ObjectIndex>,
}

#[derive(Clone)]
pub struct Node {
    document: Rc<Document>,
    start: usize,
}

/// A look-up was answered by reading from the start, or is left to an index.
enum Lookup<T, I> {
    Scanned(T),
    Indexed(Rc<I>),
}

impl Node {
    pub fn root(json: String) -> Self {
        let start = json.len() - json.trim_ascii_start().len();
        let document = Rc::new(Document {
            json: Rc::new(json),
            arrays: Indexes::default(),
            objects: Indexes::default(),
        });
        Self { document, start }
    }

    /// The first byte, which tells the value's type.
    pub fn first_byte(&self) -> u8 {
        self.json().as_bytes()[self.start]
    }

    pub fn as_written(&self) -> &str {
        &self.json()[self.start..scan::value_end(self.json().as_bytes(), self.start)]
    }

    pub fn string(&self) -> Text {
        let from = self.start + 1;
        match scan::string(self.json(), self.start) {
            Cow::Borrowed(text) => Text::part(&self.document.json, from..from + text.len()),
            Cow::Owned(text) => text.into(),
        }
    }

    pub fn items(&self) -> impl Iterator<Item = Self> {
        let mut cursor = Cursor::new(self.start + 1);
        std::iter::from_fn(move || Some(self.at(cursor.next_value(self.json())?)))
    }

    pub fn keys(&self) -> impl Iterator<Item = Self> {
        self.items().step_by(2)
    }

    /// This value if it is a string, or else the string values at any depth in it.
    pub fn strings(&self) -> impl Iterator<Item = Self> {
        scan::strings(self.json(), self.start).map(|start| self.at(start))
    }

    pub fn item_count(&self) -> usize {
        match self.look_up(&self.document.arrays, ArrayIndex::new, |_, _| false) {
            Lookup::Scanned((count, _)) => count,
            Lookup::Indexed(index) => index.len,
        }
    }

    pub fn member_count(&self) -> usize {
        match self.look_up(&self.document.objects, ObjectIndex::new, |_, _| false) {
            Lookup::Scanned((count, _)) => count / 2,
            Lookup::Indexed(index) => index.len(),
        }
    }

    pub fn item(&self, position: usize) -> Option<Self> {
        let wanted = |count, _| count == position;
        let at = match self.look_up(&self.document.arrays, ArrayIndex::new, wanted) {
            Lookup::Scanned((_, at)) => at,
            Lookup::Indexed(index) => index.find(self.json(), position),
        };
        Some(self.at(at?))
    }

    pub fn member(&self, key: &str) -> Option<Self> {
        let json = self.json();
        let wanted = |count: usize, at| count.is_multiple_of(2) && scan::string(json, at) == key;
        let at = match self.look_up(&self.document.objects, ObjectIndex::new, wanted) {
            Lookup::Scanned((_, at)) => Cursor::new(at?).next_member(json)?.1,
            Lookup::Indexed(index) => index.find(json, key)?,
        };
        Some(self.at(at))
    }

    /// Scans for the first value inside whose position and offset are `wanted`. Gives how many it
    /// passed, and that offset.
    fn look_up<I>(
        &self,
        indexes: &Indexes<I>,
        new_index: fn(&str, usize) -> I,
        wanted: impl Fn(usize, usize) -> bool,
    ) -> Lookup<(usize, Option<usize>), I> {
        if let Some(index) = indexes.borrow().get(&self.start) {
            return Lookup::Indexed(Rc::clone(index));
        }
        let (mut cursor, mut count) = (Cursor::new(self.start + 1), 0);
        loop {
            let next = cursor.next_value(self.json());
            if cursor.at - self.start > SCAN_BYTES {
                let index = Rc::new(new_index(self.json(), self.start));
                indexes.borrow_mut().insert(self.start, Rc::clone(&index));
                return Lookup::Indexed(index);
            }
            if next.is_none_or(|at| wanted(count, at)) {
                return Lookup::Scanned((count, next));
            }
            count += 1;
        }
    }

    fn json(&self) -> &str {
        &self.document.json
    }

    fn at(&self, start: usize) -> Self {
        let document = Rc::clone(&self.document);
        Self { document, start }
    }
}
