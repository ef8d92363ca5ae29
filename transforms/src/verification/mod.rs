//! Makes a program stop with a message where it would otherwise be undefined.
//!
//! A check never fails in a run that is defined, and one that is sure to hold is left out.

mod casts;
mod checker;
mod indices;
mod sizes;

use serde::{Deserialize, Serialize};
use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::shaped::SizeResolver;
use tessir_dialects::{linalg, memref, scf, vector};
use tessir_ir_core::pass::{Declared, Log, Pass, PassDef};
use tessir_ir_core::{Builder, Ir, Op, Result, pass};

use self::checker::Checker;
use crate::lower::arithmetic::Arithmetic;

pass! {
    /// Puts a `cf.assert` before each op that is undefined for some indices, sizes, layouts or divisors.
    pub struct GenerateRuntimeVerification("generate-runtime-verification", Function) {
        /// What a failure tells: 0 for the place and the cause, 1 for the types of the operands too.
        verbose_level: Verbosity = Verbosity::WithTypes,
    }
}

/// How much the message of a failed check tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verbosity {
    /// The place, the op's name and the cause.
    #[serde(rename = "0")]
    Brief,
    /// Also the types of the op's tensors and memrefs.
    #[serde(rename = "1")]
    WithTypes,
}

pub(crate) const PASSES: &[&PassDef] = &[GenerateRuntimeVerification::DEF];

impl Pass for GenerateRuntimeVerification {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut resolver = SizeResolver::default();
        let ops: Vec<Op> = root.walk_where(ir, |op| admits_checks(ir, op)).skip(1).collect();
        for op in ops {
            // The terminator of a parallel loop has room for its insertions only.
            let anchor = op.parent(ir).filter(|&parent| scf::InParallel::cast(ir, parent).is_some()).unwrap_or(op);
            let location = op.location(ir);
            let mut builder = Builder::before(ir, anchor);
            builder.use_location(location);
            let checker = &mut Checker::new(builder, op, &mut resolver, self.verbose_level);
            check(checker);
            log.count("checks", checker.count());
        }
        Ok(())
    }
}

fn check(checker: &mut Checker) {
    if let Some(access) = indices::Access::of(&checker.builder, checker.op) {
        return indices::check_access(checker, &access);
    }
    // The rank of what is cast comes before its sizes.
    casts::check(checker);
    sizes::check(checker);
    indices::check_dimension(checker);
    check_divisor(checker);
}

/// Whether a `cf.assert` may stand in the regions of `op`.
fn admits_checks(ir: &Ir, op: Op) -> bool {
    let has_implied_body = linalg::Structured::cast(ir, op).is_some_and(|op| op.has_implied_body(ir));
    !has_implied_body && ![vector::Mask::DEF, memref::GenericAtomicRmw::DEF].contains(&op.def(ir))
}

fn check_divisor(checker: &mut Checker) {
    use arith::{CeilDivSI, CeilDivUI, DivSI, DivUI, FloorDivSI, RemSI, RemUI};
    let divisions = [DivSI::DEF, DivUI::DEF, RemSI::DEF, RemUI::DEF, CeilDivSI::DEF, CeilDivUI::DEF, FloorDivSI::DEF];
    let op = checker.op;
    let b = &mut checker.builder;
    if !divisions.contains(&op.def(b)) {
        return;
    }
    let divisor = op.operands(b)[1];
    if divisor.ty(b).is_int_or_index(b) && divisor.constant_int(b).is_none_or(|divisor| divisor == 0) {
        let is_nonzero = b.compare(IntPredicate::Ne, divisor, 0);
        checker.assert(is_nonzero, "divides by zero");
    }
}
