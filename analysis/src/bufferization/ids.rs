//! Dense ids, each of which indexes vectors that belong to the analysis of one function.

use std::num::NonZeroU32;

use tessir_ir_core::Id;

macro_rules! dense_ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(super) struct $name(NonZeroU32);

        impl $name {
            pub(super) fn new(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }
        }

        impl Id for $name {
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl<T> std::ops::Index<$name> for Vec<T> {
            type Output = T;

            fn index(&self, id: $name) -> &T {
                &self.as_slice()[id.index()]
            }
        }

        impl<T> std::ops::IndexMut<$name> for Vec<T> {
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self.as_mut_slice()[id.index()]
            }
        }
    )*};
}

dense_ids! {
    /// A value of tensor type.
    TensorId,
    /// A use of a tensor. The ids ascend in program order.
    OperandId,
    /// A loop or a branch on the timeline.
    ScopeId,
    /// Where some elements lie.
    PlaceId,
    /// A node of an interval tree.
    NodeId,
}
