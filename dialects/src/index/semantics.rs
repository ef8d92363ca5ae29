//! What each op computes: what its counterpart in `arith` does.

use tessir_ir_core::ApInt;

use super::*;
use crate::arith::AtomicRmwKind;
use crate::arith::semantics::*;
use crate::interfaces::{Kernel, Semantics};

pub(super) static SEMANTICS: Semantics = &[
    (Add::DEF, |_, _| AtomicRmwKind::AddI.kernel()),
    (Sub::DEF, |_, _| Kernel::of_ints(|a, b| Ok(a - b))),
    (Mul::DEF, |_, _| AtomicRmwKind::MulI.kernel()),
    (DivS::DEF, |_, _| Kernel::of_ints(divide_signed)),
    (DivU::DEF, |_, _| Kernel::of_ints(divide_unsigned)),
    (CeilDivS::DEF, |_, _| Kernel::of_ints(ceil_divide_signed)),
    (CeilDivU::DEF, |_, _| Kernel::of_ints(ceil_divide_unsigned)),
    (FloorDivS::DEF, |_, _| Kernel::of_ints(floor_divide_signed)),
    (RemS::DEF, |_, _| Kernel::of_ints(remainder_signed)),
    (RemU::DEF, |_, _| Kernel::of_ints(remainder_unsigned)),
    (MaxS::DEF, |_, _| AtomicRmwKind::MaxS.kernel()),
    (MaxU::DEF, |_, _| AtomicRmwKind::MaxU.kernel()),
    (MinS::DEF, |_, _| AtomicRmwKind::MinS.kernel()),
    (MinU::DEF, |_, _| AtomicRmwKind::MinU.kernel()),
    (Shl::DEF, shift_left),
    (ShrS::DEF, |ir, result| shift_right(ir, result, ApInt::shift_right_signed)),
    (ShrU::DEF, |ir, result| shift_right(ir, result, ApInt::shift_right_unsigned)),
    (And::DEF, |_, _| AtomicRmwKind::AndI.kernel()),
    (Or::DEF, |_, _| AtomicRmwKind::OrI.kernel()),
    (XOr::DEF, |_, _| AtomicRmwKind::XOrI.kernel()),
    (CastS::DEF, resize_signed),
    (CastU::DEF, resize_unsigned),
    (Cmp::DEF, |ir, result| compare_ints(attribute::<Predicate>(ir, result, "pred").and_then(Predicate::for_integers))),
    (SizeOf::DEF, |_, _| Kernel::new(|_| Ok(ApInt::from_i64(64, 64).into()))),
];
