//! A map that forgets its oldest keys, for what a long session would otherwise pile up.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

const CAPACITY: usize = 10_000;

pub struct Recent<K, V> {
    values: HashMap<K, V>,
    order: VecDeque<K>,
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self {
            values: HashMap::new(),
            order: VecDeque::new(),
        }
    }
}

impl<K: Clone + Eq + Hash, V> Recent<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.values.get(key)
    }

    pub fn insert(&mut self, key: K, value: V) {
        if self.values.insert(key.clone(), value).is_none() {
            self.order.push_back(key);
        }
        if self.order.len() > CAPACITY
            && let Some(oldest) = self.order.pop_front()
        {
            self.values.remove(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{CAPACITY, Recent};

    #[test]
    fn only_the_oldest_key_is_forgotten() {
        let mut recent = Recent::default();
        for key in (0..=CAPACITY).chain([1, 1]) {
            recent.insert(key, ());
        }
        assert!(recent.get(&0).is_none());
        assert!((1..=CAPACITY).all(|key| recent.get(&key).is_some()));
    }
}
