//! A set that numbers its members and is shared between threads.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use hashbrown::{DefaultHashBuilder, HashTable};

const CACHE_SLOTS: usize = 1024;

/// Reading a member takes no lock. Numbers depend on thread timing, so they must never order any output.
pub(crate) struct Interner<T> {
    members: boxcar::Vec<T>,
    table: Mutex<HashTable<Entry>>,
    /// The numbers of recently interned members, by their hashes. Most keys are found here, with no lock. A slot is
    /// only a guess, which is checked against the member.
    cache: [AtomicU32; CACHE_SLOTS],
    hasher: DefaultHashBuilder,
}

#[derive(Clone, Copy)]
struct Entry {
    /// Kept so that growing the table never hashes a large constant again.
    hash: u32,
    number: u32,
}

/// The table looks at both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            members: boxcar::Vec::new(),
            table: Mutex::default(),
            cache: [const { AtomicU32::new(0) }; _],
            hasher: DefaultHashBuilder::default(),
        }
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
        let hash = self.hasher.hash_one(key.borrow()) as u32;
        let is_key = |number: u32| self.members.get(number as usize).is_some_and(|it| it.borrow() == key.borrow());
        let slot = &self.cache[hash as usize % CACHE_SLOTS];
        let guess = slot.load(Ordering::Relaxed);
        if is_key(guess) {
            return guess as usize;
        }
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        let number = match table.find(widen(hash), |entry| entry.hash == hash && is_key(entry.number)) {
            Some(entry) => entry.number,
            None => {
                let number = self.members.push(store(key)) as u32;
                table.insert_unique(widen(hash), Entry { hash, number }, |entry| widen(entry.hash));
                number
            }
        };
        slot.store(number, Ordering::Relaxed);
        number as usize
    }
}

impl<T: Hash + Eq> Interner<T> {
    pub(crate) fn intern_owned(&self, member: T) -> usize {
        self.intern::<T, T>(member, |member| member)
    }
}
