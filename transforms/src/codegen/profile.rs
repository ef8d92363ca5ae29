//! What code generation needs to know of each kind of elementwise op.

use tessir_dialects::{arith, math};
use tessir_ir_core::{Context, OpDef, Registry};

use super::widen::Operation;

/// How an elementwise op behaves in a kernel.
///
/// An outside dialect attaches one to an op with `registry.attach::<OpProfile>(def, &profile)`. An op without one
/// still goes into kernels, and counts as [`UNKNOWN`](Self::UNKNOWN).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpProfile {
    /// About how many instructions the op takes.
    pub instructions: u8,
    /// Whether the op has a form on vectors that cannot fail. The lanes past the end of a loop hold any number.
    pub is_vectorizable: bool,
    /// Whether its [`Evaluate`](tessir_dialects::interfaces::Evaluate) model gives the same bits as machine code, so
    /// that it may run at compile time.
    pub is_exact: bool,
}

impl OpProfile {
    /// An op that is one instruction, such as an addition.
    pub const INSTRUCTION: Self = Self { instructions: 1, is_vectorizable: true, is_exact: true };
    /// A function that a library or a polynomial approximates, such as `exp`.
    pub const FUNCTION: Self = Self { instructions: 12, is_vectorizable: true, is_exact: false };
    /// An op of which nothing is known.
    pub const UNKNOWN: Self = Self { is_vectorizable: false, ..Self::FUNCTION };

    const SLOW_INSTRUCTION: Self = Self { instructions: 4, ..Self::INSTRUCTION };
    const INTEGER_DIVISION: Self = Self { is_vectorizable: false, ..Self::INSTRUCTION };
    const EXACT_FUNCTION: Self = Self { is_exact: true, ..Self::FUNCTION };
    const SCALAR_FUNCTION: Self = Self { is_vectorizable: false, ..Self::FUNCTION };

    /// Whether the op is so short that it may be repeated rather than stored or put in a loop.
    pub(super) fn is_cheap(self) -> bool {
        self.instructions <= Self::SLOW_INSTRUCTION.instructions
    }
}

impl Operation {
    pub(super) fn profile(&self, cx: &Context) -> OpProfile {
        cx.registry().interface::<OpProfile>(self.def()).copied().unwrap_or(OpProfile::UNKNOWN)
    }
}

/// The ops that differ from the others of their dialect.
const EXCEPTIONS: &[(&OpProfile, &[&OpDef])] = &[
    (&OpProfile::SLOW_INSTRUCTION, &[arith::MaximumF::DEF, arith::MinimumF::DEF, arith::DivF::DEF]),
    (
        &OpProfile::INTEGER_DIVISION,
        &[
            arith::DivSI::DEF,
            arith::DivUI::DEF,
            arith::CeilDivSI::DEF,
            arith::CeilDivUI::DEF,
            arith::FloorDivSI::DEF,
            arith::RemSI::DEF,
            arith::RemUI::DEF,
        ],
    ),
    (&OpProfile::EXACT_FUNCTION, &[math::Sqrt::DEF, math::Rsqrt::DEF, math::AbsF::DEF]),
    // An integer power may divide by 0, and LLVM's power of a float takes one exponent for all lanes.
    (&OpProfile::SCALAR_FUNCTION, &[math::IPowI::DEF, math::FPowI::DEF]),
];

/// Gives the ops of `arith` and `math` their profiles.
pub(crate) fn attach_profiles(registry: &mut Registry) {
    for (name, profile) in [("arith", &OpProfile::INSTRUCTION), ("math", &OpProfile::FUNCTION)] {
        let dialect = registry.dialect(name).expect("the registry has all dialects");
        for def in dialect.ops().to_vec() {
            registry.attach::<OpProfile>(def, profile);
        }
    }
    for &(profile, defs) in EXCEPTIONS {
        for &def in defs {
            registry.attach::<OpProfile>(def, profile);
        }
    }
}
