//! Which ops the core has: those of the `core` dialect, and those of other dialects that are one instruction.

use std::sync::LazyLock;

use hashbrown::HashSet;
use tessir_dialects::{arith, cf, core, func, math, ub, vector};
use tessir_ir_core::OpDef;

#[rustfmt::skip]
const CORE_OPS: &[&OpDef] = {
    use arith::*;
    &[
        func::Call::DEF, func::Return::DEF, core::CallC::DEF, core::CallIndirect::DEF,
        cf::Br::DEF, cf::CondBr::DEF, cf::Switch::DEF, ub::Unreachable::DEF,

        core::AddressOf::DEF, core::CString::DEF, core::Null::DEF, core::Slot::DEF,
        core::Offset::DEF, core::AlignDown::DEF, core::SpaceCast::DEF, core::ToInt::DEF,
        core::Load::DEF, core::Store::DEF, core::CompareExchange::DEF,
        core::MaskedLoad::DEF, core::MaskedStore::DEF, core::Gather::DEF, core::Scatter::DEF,
        core::Prefetch::DEF, core::AssumeAligned::DEF,

        Constant::DEF, ub::Poison::DEF, Select::DEF, CmpI::DEF, CmpF::DEF,
        AddI::DEF, SubI::DEF, MulI::DEF, DivSI::DEF, DivUI::DEF, RemSI::DEF, RemUI::DEF,
        AndI::DEF, OrI::DEF, XOrI::DEF, ShLI::DEF, ShRSI::DEF, ShRUI::DEF,
        MinSI::DEF, MaxSI::DEF, MinUI::DEF, MaxUI::DEF,
        AddF::DEF, SubF::DEF, MulF::DEF, DivF::DEF, NegF::DEF, MaximumF::DEF, MinimumF::DEF,
        ExtSI::DEF, ExtUI::DEF, TruncI::DEF, IndexCast::DEF, IndexCastUI::DEF, Bitcast::DEF,
        ExtF::DEF, TruncF::DEF, SIToFP::DEF, UIToFP::DEF, FPToSI::DEF, FPToUI::DEF,
        math::AbsF::DEF, math::Sqrt::DEF, math::Fma::DEF, math::CopySign::DEF,
        math::Ceil::DEF, math::Floor::DEF, math::Trunc::DEF, math::RoundEven::DEF,
        math::AbsI::DEF, math::CountLeadingZeros::DEF, math::CountTrailingZeros::DEF, math::CtPop::DEF,

        vector::Broadcast::DEF, vector::Extract::DEF, vector::Insert::DEF, vector::Shuffle::DEF, vector::BitCast::DEF,
    ]
};

/// Whether a function of the core may hold ops of this kind.
pub(super) fn is_core_op(def: &OpDef) -> bool {
    static INDEX: LazyLock<HashSet<&OpDef>> = LazyLock::new(|| CORE_OPS.iter().copied().collect());
    INDEX.contains(def)
}
