//! Which fusions a caller wants.

/// Which pairs of nests to fuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Any two.
    Generic,
    /// The second reads storage that the first writes.
    ProducerConsumer,
    /// The two share storage, but the second reads nothing that the first writes.
    Sibling,
    /// One is a sum whose every addition waits for the last. The other is a contiguous nest over the same iterations,
    /// which can run during the wait.
    HideLatency,
}

/// Which legal fusions are wanted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// Prefers depth to cost, and accepts any cost.
    pub maximal: bool,
    /// The fraction by which the fused nest may cost more than the two.
    pub compute_tolerance: f64,
    /// Refuses what would make an innermost loop harder to vectorise: guards, shifts, interchange, and sharing a loop
    /// with a reduction.
    pub keep_vectorizable: bool,
    /// Fuses exactly this many loops.
    pub depth: Option<usize>,
    /// Moves or guards no nest of a greater [size](super::Nest::size).
    pub max_rewritten_size: usize,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            maximal: false,
            compute_tolerance: 0.3,
            keep_vectorizable: false,
            depth: None,
            max_rewritten_size: usize::MAX,
        }
    }
}
