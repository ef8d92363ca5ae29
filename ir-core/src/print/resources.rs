//! Writes the `{-# ... #-}` section that holds a file's resources.

/// The resources named so far.
#[derive(Default)]
pub(super) struct Resources {}
