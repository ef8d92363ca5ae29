//! What the user may choose about kernels.

use crate::target::{Target, TargetName};

/// The settings that all steps of code generation share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    pub(crate) target: Target,
    pub(crate) threads: i64,
    /// Whether floating-point sums may be regrouped.
    pub(crate) fast_math: bool,
    /// The most vectors that a register tile accumulates in.
    pub(crate) accumulators: i64,
    /// The most tiles along a static dimension of a group; with 1, there are no groups.
    pub(crate) parts: i64,
    /// The fewest outputs that a product is left with in a tile of its group.
    pub(crate) min_outputs: i64,
}

impl Tuning {
    /// One thread and exact results, with what overrides the target's vectors.
    pub(crate) fn new(name: TargetName, vector_bits: Option<u16>, accumulators: Option<u8>) -> Self {
        let mut target = Target::new(name);
        if let Some(bits) = vector_bits {
            target.vector_bits = bits.checked_ilog2().map_or(0, |log| 1 << log);
            target.has_pair_product &= bits > 0;
        }
        if let Some(accumulators) = accumulators {
            // The rest of the registers hold a step's operands.
            target.registers = target.registers.max(u32::from(accumulators) + 4);
        }
        let accumulators = accumulators.map_or(i64::MAX, |most| most.max(1).into());
        Self { target, threads: 1, fast_math: false, accumulators, parts: i64::MAX, min_outputs: 0 }
    }

    pub(crate) fn l1_bytes(&self) -> f64 {
        self.target.l1_bytes.into()
    }

    pub(crate) fn l2_bytes(&self) -> f64 {
        self.target.l2_bytes.into()
    }
}
