//! The memory of an array that owns its elements.

use bytemuck::Pod;

/// Owned bytes, from any allocator.
pub struct Buffer(Box<dyn Owner>);

trait Owner: AsRef<[u8]> + AsMut<[u8]> + Send + Sync {}

impl<T: AsRef<[u8]> + AsMut<[u8]> + Send + Sync> Owner for T {}

/// The first `length` bytes of a vector, which keeps them aligned for a `T`.
struct Words<T> {
    words: Vec<T>,
    length: usize,
}

/// No element needs more alignment than this has.
type Word = u128;

impl Buffer {
    /// The bytes that `owner` lends. It is dropped with the buffer, and must lend the same bytes until then.
    pub fn new(owner: impl AsRef<[u8]> + AsMut<[u8]> + Send + Sync + 'static) -> Self {
        Self(Box::new(owner))
    }

    pub(super) fn from_vec<T: Pod + Send + Sync>(words: Vec<T>) -> Self {
        Self::new(Words { length: size_of_val(words.as_slice()), words })
    }

    pub(super) fn zeroed(length: usize) -> Self {
        Self::new(Words::<Word> { words: vec![0; length.div_ceil(size_of::<Word>())], length })
    }

    pub(super) fn try_zeroed(length: usize) -> Option<Self> {
        let count = length.div_ceil(size_of::<Word>());
        let mut words = Vec::<Word>::new();
        words.try_reserve_exact(count).ok()?;
        words.resize(count, 0);
        Some(Self::new(Words { words, length }))
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed(self.as_ref().len());
        copy.as_mut().copy_from_slice(self.as_ref());
        copy
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

impl AsMut<[u8]> for Buffer {
    fn as_mut(&mut self) -> &mut [u8] {
        (*self.0).as_mut()
    }
}

impl<T: Pod> AsRef<[u8]> for Words<T> {
    fn as_ref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }
}

impl<T: Pod> AsMut<[u8]> for Words<T> {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.length]
    }
}
