//! Why two nests stay apart.

use tessir_ir_core::Op;

use crate::presburger::Unknown;

/// Why two nests are not fused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The pair is not of the kind that was asked for.
    #[error(transparent)]
    Precondition(#[from] Precondition),
    /// The op must run after the first nest and before the second, or is the first nest and gives the second a value.
    #[error("an op must run after all of the first nest and before all of the second")]
    BlockDependence(Op),
    /// Fusion would run an execution of `later` before one of `earlier` that has to precede it.
    #[error("fusion would reverse a dependence")]
    FusionDependence {
        /// The op that has to run first.
        earlier: Op,
        /// The op that has to run after it.
        later: Op,
    },
    /// No slice runs each iteration once, and the nest is no producer whose iterations may be dropped or repeated.
    #[error("the iterations of the nests cannot be matched")]
    Slice,
    /// The analysis gave up, which counts as a dependence.
    #[error(transparent)]
    Unknown(#[from] Unknown),
    /// The fused nest would run this fraction more ops than the two do.
    #[error("fusion would add {:.0}% of work", .0 * 100.0)]
    Cost(f64),
    /// The nests would run mostly one after the other even in one loop.
    #[error("the iterations of the nests hardly overlap")]
    Overlap,
    /// A loop that can be vectorised no longer could be.
    #[error("fusion would hinder vectorisation")]
    Vectorization,
    /// A nest beyond the [limit](super::Policy::max_rewritten_size) would have to be rewritten.
    #[error("a nest is too large to be rewritten for so small a partner")]
    Size,
}

/// What a pair of ops lacks to be considered for fusion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Precondition {
    /// One is no `affine.for` with affine bounds, or it carries a memref from one iteration to the next.
    #[error("one of the ops is no loop that can be analysed")]
    NotANest,
    /// They are one nest.
    #[error("the two are one nest")]
    SameNest,
    /// A producer was asked for, and the second reads nothing that the first writes.
    #[error("the second nest reads nothing that the first writes")]
    NotAProducer,
    /// Siblings were asked for, and the two share no storage or one feeds the other.
    #[error("the nests are not siblings")]
    NotSiblings,
    /// Latency was to be hidden, and the two are not a total and a stream over the same iterations.
    #[error("neither nest would run while the other waits")]
    NoLatency,
    /// Neither has as many perfectly nested loops as were asked for.
    #[error("the nests are not that deep")]
    Depth,
}
