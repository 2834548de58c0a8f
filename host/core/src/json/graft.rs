//! Sets one top-level member of a document, and reuses the index of all the others.
//!
//! A member takes up one run of the text, one of the nodes and one of the links. The new member is
//! indexed by itself and put in place of those three runs, and whatever follows them is moved.

use std::ops::Range;

use super::Writer;
use super::index::{Document, JsonError, JsonKind, Marks, Node, utf16_order};

/// Where one member, key included, lies in a document.
struct Extent {
    text: Range<u32>,
    nodes: Range<u32>,
    links: Range<u32>,
}

/// How far positions move. Sums wrap, so that a move backwards is an addition too.
#[derive(Clone, Copy)]
struct Shift {
    text: u32,
    nodes: u32,
    links: u32,
}

impl Document {
    /// This document, an object that is not empty, with `key` set to the JSON text `value`.
    ///
    /// The member must be absent or a container, and must share no children with another.
    pub fn with_top_member(&self, key: &str, value: &str) -> Result<Self, JsonError> {
        let mut alone = Writer::with_capacity(key.len() + value.len() + r#"{"":}"#.len());
        // Within braces the member nests as deeply as it will in the result.
        alone.object(|out| out.key(key).raw(value));
        let part = Self::index(alone.finish(), |_| false)?;
        let new = part.extent(key).expect("its only member");
        let found = self.extent(key);
        let comma = if found.is_some() { "" } else { "," };
        let old = found.unwrap_or_else(|| self.end_of_members());

        let text = [
            &self.text[..old.text.start as usize],
            comma,
            &part.text[widen(&new.text)],
            &self.text[old.text.end as usize..],
        ]
        .concat();
        u32::try_from(text.len()).map_err(|_| JsonError::TooLarge)?;

        let into_place = Shift {
            text: old.text.start + comma.len() as u32 - new.text.start,
            nodes: old.nodes.start - new.nodes.start,
            links: old.links.start,
        };
        let after = Shift {
            text: (text.len() as u32).wrapping_sub(self.text.len() as u32),
            nodes: (new.nodes.len() as u32).wrapping_sub(old.nodes.len() as u32),
            links: (new.links.len() as u32).wrapping_sub(old.links.len() as u32),
        };

        let mut nodes = Vec::with_capacity(self.nodes.len() + part.nodes.len());
        nodes.extend_from_slice(&self.nodes[..old.nodes.start as usize]);
        nodes.extend(part.nodes[widen(&new.nodes)].iter().map(|node| {
            let mut node = into_place.node(*node, 0);
            if node.kind == JsonKind::String {
                node.first += self.keys.len() as u32;
            }
            node
        }));
        let later = &self.nodes[old.nodes.end as usize..];
        nodes.extend(later.iter().map(|node| after.node(*node, old.links.end)));

        let root = self.nodes[0];
        let mut links = Vec::with_capacity(self.links.len() + part.links.len());
        links.extend_from_slice(&self.links[..old.links.start as usize]);
        links.extend(into_place.ids(&part.links[widen(&new.links)], 0));
        let later = &self.links[old.links.end as usize..root.first as usize];
        links.extend(after.ids(later, 0));

        let first = links.len() as u32;
        links.extend(after.ids(self.children(&root, JsonKind::Object), old.nodes.end));
        let added = old.nodes.is_empty().then_some(old.nodes.start);
        links.extend(added);
        let len = links.len() as u32 - first;
        let sorted = self.sorted_keys(&root);
        let is_before = |id: &u32| utf16_order(self.key_bytes(*id), key.as_bytes()).is_lt();
        let (before, rest) = sorted.split_at(sorted.partition_point(is_before));
        links.extend(after.ids(before, old.nodes.end));
        links.extend(added);
        links.extend(after.ids(rest, old.nodes.end));

        let end = root.end.wrapping_add(after.text);
        nodes[0] = Node {
            end,
            first,
            len,
            ..root
        };
        let mut document = Self {
            text,
            nodes,
            links,
            keys: [self.keys.as_str(), &part.keys].concat(),
        };
        document.sum_up_root();
        Ok(document)
    }

    fn extent(&self, key: &str) -> Option<Extent> {
        let members = self.children(&self.nodes[0], JsonKind::Object);
        let position = members
            .iter()
            .position(|id| self.is_key(*id, key.as_bytes()))?;
        let next = members.get(position + 1).copied();
        let nodes = members[position]..next.unwrap_or(self.nodes.len() as u32);
        let within = &self.nodes[widen(&nodes)];
        let (key, value) = (within[0], within[1]);
        // A container's links are written when it closes, so the outermost one's come last.
        let containers = within.iter().filter(|node| node.is_container());
        let first_link = containers.map(|node| node.first).min();
        let lists = if value.kind == JsonKind::Object { 2 } else { 1 };
        Some(Extent {
            text: key.start..value.end,
            nodes,
            links: first_link.expect("a container")..value.first + lists * value.len,
        })
    }

    /// The empty place where one more member would go.
    fn end_of_members(&self) -> Extent {
        let (root, nodes) = (self.nodes[0], self.nodes.len() as u32);
        Extent {
            text: root.end - 1..root.end - 1,
            nodes: nodes..nodes,
            links: root.first..root.first,
        }
    }

    /// Gives the root the height and the marks of what its members hold.
    fn sum_up_root(&mut self) {
        let root = self.nodes[0];
        let members = self.children(&root, JsonKind::Object);
        let values = || members.iter().map(|id| &self.nodes[*id as usize + 1]);
        // Its keys may no longer be in order.
        let own = Marks::RESPELLED | Marks::SPACED.when(root.marks.has(Marks::SPACED));
        self.nodes[0] = Node {
            height: 1 + values().map(|value| value.height).max().unwrap_or(0),
            marks: values().fold(own, |marks, value| marks | value.marks),
            ..root
        };
    }
}

impl Shift {
    /// Links before `first_moved` stay: they belong to an earlier member that this node repeats.
    fn node(self, mut node: Node, first_moved: u32) -> Node {
        node.start = node.start.wrapping_add(self.text);
        node.end = node.end.wrapping_add(self.text);
        if node.is_container() && node.first >= first_moved {
            node.first = node.first.wrapping_add(self.links);
        }
        node
    }

    fn ids(self, ids: &[u32], first_moved: u32) -> impl Iterator<Item = u32> {
        ids.iter().map(move |&id| {
            if id >= first_moved {
                id.wrapping_add(self.nodes)
            } else {
                id
            }
        })
    }
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
