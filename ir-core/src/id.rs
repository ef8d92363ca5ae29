//! Four-byte ids, and dense tables keyed by them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An id that numbers its kind densely from zero.
pub trait Id: Copy {
    /// The id's position among those of its kind.
    fn index(self) -> usize;
}

/// Declares an id over `NonZeroU32`, so that its `Option` is four bytes too.
macro_rules! define_id {
    ($(#[$doc:meta])* $vis:vis $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $vis struct $name(std::num::NonZeroU32);

        impl $name {
            #[inline]
            pub(crate) const fn from_index(index: usize) -> Self {
                assert!(index < u32::MAX as usize, "ids are exhausted");
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }
        }

        impl $crate::id::Id for $name {
            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}#{}", stringify!($name), $crate::id::Id::index(*self))
            }
        }
    };
}
pub(crate) use define_id;

/// A value for every id of one kind, `V::default()` until it is set.
///
/// It grows to the largest id written, so make one per module, not one per function of a module.
#[derive(Clone, Debug)]
pub struct SideTable<K, V> {
    values: Vec<V>,
    unset: V,
    key: PhantomData<fn(K)>,
}

impl<K, V: Default> Default for SideTable<K, V> {
    fn default() -> Self {
        Self { values: Vec::new(), unset: V::default(), key: PhantomData }
    }
}

impl<K: Id, V> Index<K> for SideTable<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.values.get(key.index()).unwrap_or(&self.unset)
    }
}

impl<K: Id, V: Default> IndexMut<K> for SideTable<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.values.len() {
            self.values.resize_with((key.index() + 1).next_multiple_of(64), V::default);
        }
        &mut self.values[key.index()]
    }
}
