//! Why a loop is left as it is.

use tessir_ir_core::Op;

use crate::presburger::Unknown;

/// Why a transformation of a loop nest is not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// An execution of `later` would run before one of `earlier` that has to precede it.
    #[error("a dependence would be reversed")]
    Dependence {
        /// The op that has to run first.
        earlier: Op,
        /// The op that has to run after it.
        later: Op,
    },
    /// The op prints, may stop the program or has unknown effects.
    #[error("an op has effects that must keep their order")]
    Effect(Op),
    /// A result of the op would be used in another loop than the one that defines it.
    #[error("a value would have to pass from one loop to another")]
    Value(Op),
    /// The op, which may be the loop itself, gives a memref. The storage map would not know the copies of that.
    #[error("the loop or an op within it gives a memref")]
    Memref(Op),
    /// The loop hands a value from each iteration to the next.
    #[error("the loop carries a value from one iteration to the next")]
    CarriedValue,
    /// The loops that were named are not each all that the last one holds.
    #[error("the loops are not perfectly nested")]
    Imperfect,
    /// The order is no permutation of the loops that were named, or there is not one size for each.
    #[error("the order or the sizes do not match the loops")]
    Mismatch,
    /// The loop holds too many levels of other loops for a pass to analyse each of them.
    #[error("the loops within it are nested too deeply")]
    TooDeep,
    /// A new bound would not be affine, or would not fit 64 bits.
    #[error("the new bounds cannot be expressed")]
    Bounds,
    /// The op cannot run for several iterations at once.
    #[error("an op has no vector form")]
    NotVectorizable(Op),
    /// The loop has fewer iterations than the transformation needs.
    #[error("the loop has too few iterations")]
    TooShort,
    /// The code would grow beyond the limit.
    #[error("the code would grow too large")]
    TooLarge,
    /// The analysis gave up, which counts as a dependence.
    #[error(transparent)]
    Unknown(#[from] Unknown),
}
