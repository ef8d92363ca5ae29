//! Numbers distinct things in the order in which they come.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable};

pub(super) struct Table<T> {
    items: Vec<T>,
    numbers: HashTable<usize>,
    hasher: DefaultHashBuilder,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }
}

impl<T: Hash + Eq> Table<T> {
    pub(super) fn number(&mut self, item: T) -> usize {
        let items = &self.items;
        let hash = self.hasher.hash_one(&item);
        let entry = self.numbers.entry(hash, |&at| items[at] == item, |&at| self.hasher.hash_one(&items[at]));
        let number = *entry.or_insert(items.len()).get();
        if number == items.len() {
            self.items.push(item);
        }
        number
    }

    pub(super) fn items(&self) -> &[T] {
        &self.items
    }
}
