//! A set that numbers its members and is shared between threads.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError};

use hashbrown::{DefaultHashBuilder, HashTable};

/// Reading a member takes no lock. Numbers depend on thread timing, so they must never order any output.
pub(crate) struct Interner<T> {
    members: boxcar::Vec<T>,
    /// Hashes are kept, so that growing never hashes a large constant again.
    numbers: Mutex<HashTable<(u64, u32)>>,
    hasher: DefaultHashBuilder,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { members: boxcar::Vec::new(), numbers: Mutex::default(), hasher: DefaultHashBuilder::default() }
    }
}

impl<T> Interner<T> {
    #[inline]
    pub(crate) fn get(&self, number: usize) -> &T {
        &self.members[number]
    }

    /// The number of the member that equals `key`; `store` makes the member if it is new.
    pub(crate) fn intern<Q, K>(&self, key: K, store: impl FnOnce(K) -> T) -> usize
    where
        Q: Hash + Eq + ?Sized,
        K: Borrow<Q>,
        T: Borrow<Q>,
    {
        let hash = self.hasher.hash_one(key.borrow());
        let mut numbers = self.numbers.lock().unwrap_or_else(PoisonError::into_inner);
        let is_key = |&(seen, number): &(u64, u32)| seen == hash && self.get(number as usize).borrow() == key.borrow();
        if let Some(&(_, number)) = numbers.find(hash, is_key) {
            return number as usize;
        }
        let number = self.members.push(store(key));
        numbers.insert_unique(hash, (hash, number as u32), |&(hash, _)| hash);
        number
    }
}

impl<T: Hash + Eq> Interner<T> {
    pub(crate) fn intern_owned(&self, member: T) -> usize {
        self.intern::<T, T>(member, |member| member)
    }
}
