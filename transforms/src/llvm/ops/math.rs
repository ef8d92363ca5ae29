//! The ops of `math` that are in the core.

use tessir_dialects::math::*;

use super::arith::intrinsic;
use super::models;

/// The last argument of an intrinsic for which one input could be declared to give poison.
const DEFINED_FOR_ALL: &[bool] = &[false];

models! {
    AbsF => intrinsic("fabs", &[]),
    Ceil => intrinsic("ceil", &[]),
    Floor => intrinsic("floor", &[]),
    Trunc => intrinsic("trunc", &[]),
    // Programs run in the default rounding mode, and only new versions of libm have `roundeven`.
    RoundEven => intrinsic("nearbyint", &[]),
    Sqrt => intrinsic("sqrt", &[]),
    CopySign => intrinsic("copysign", &[]),
    Fma => intrinsic("fma", &[]),
    CtPop => intrinsic("ctpop", &[]),
    AbsI => intrinsic("abs", DEFINED_FOR_ALL),
    CountLeadingZeros => intrinsic("ctlz", DEFINED_FOR_ALL),
    CountTrailingZeros => intrinsic("cttz", DEFINED_FOR_ALL),
}
