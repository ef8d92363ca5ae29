//! Computes with narrow floats in a wider format.
//!
//! No bit changes: rounding twice is harmless for the basic operations if the wide format has over twice the digits,
//! and the math library's functions of narrow floats are those of `f32` anyway.

use serde::{Deserialize, Serialize};
use tessir_dialects::core::libm_function;
use tessir_dialects::{arith, linalg, math};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Diagnostic, Ir, Op, OpState, ParseOptions, Result, Type, pass};

use super::arithmetic::Arithmetic;

pass! {
    /// Does the arithmetic of some narrow float types in a wider one, between `arith.extf` and `arith.truncf`.
    pub struct ArithEmulateUnsupportedFloats("arith-emulate-unsupported-floats", Function) {
        /// The types that the target cannot compute with, of at most 16 bits.
        source_types: Vec<String> = Vec::new(),
        /// The type to compute in: f32 or f64.
        target_type: WideFloat = WideFloat::F32,
    }
}

pass! {
    /// Computes the math library's functions of narrow floats in `f32`, between `arith.extf` and `arith.truncf`.
    pub struct MathExtendToSupportedTypes("math-extend-to-supported-types", Function) {
        /// The types of at most 16 bits that the target has these functions for.
        extra_types: Vec<String> = Vec::new(),
        /// The type to compute in: only f32, as another would change results.
        target_type: MathFloat = MathFloat::F32,
    }
}

/// A format in which the arithmetic of all narrow floats can be done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum WideFloat {
    /// Single precision.
    F32,
    /// Double precision.
    F64,
}

/// A format in which the functions of narrow floats keep their results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MathFloat {
    /// Single precision.
    F32,
}

impl Pass for ArithEmulateUnsupportedFloats {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        use arith::{AddF, CmpF, DivF, MaxNumF, MaximumF, MinNumF, MinimumF, MulF, RemF, SubF};
        let basic = [AddF::DEF, SubF::DEF, MulF::DEF, DivF::DEF, RemF::DEF, CmpF::DEF];
        let min_max = [MaximumF::DEF, MinimumF::DEF, MaxNumF::DEF, MinNumF::DEF];
        let narrow = narrow_types(ir, root, "source-types", &self.source_types)?;
        let wide = if self.target_type == WideFloat::F32 { Type::F32 } else { Type::F64 };
        widen_where(ir, root, wide, log, |ir, op| {
            (basic.contains(&op.def(ir)) || min_max.contains(&op.def(ir))) && narrow.contains(&lane_of(ir, op))
        });
        Ok(())
    }
}

impl Pass for MathExtendToSupportedTypes {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let supported = narrow_types(ir, root, "extra-types", &self.extra_types)?;
        let MathFloat::F32 = self.target_type;
        widen_where(ir, root, Type::F32, log, |ir, op| {
            let def = op.def(ir);
            let is_listed = def == math::Sqrt::DEF || (libm_function(def).is_some() && def != arith::RemF::DEF);
            is_listed && is_narrow(ir, lane_of(ir, op)) && !supported.contains(&lane_of(ir, op))
        });
        Ok(())
    }
}

fn narrow_types(ir: &Ir, root: Op, option: &str, names: &[String]) -> Result<Vec<Type>> {
    let read = |name: &String| {
        let ty = ir.parse_type(name, &ParseOptions::default()).ok().filter(|&ty| is_narrow(ir, ty));
        let complaint = || format!("invalid value '{name}' for option '{option}': expected a float of at most 16 bits");
        ty.ok_or_else(|| Diagnostic::error(root.location(ir), complaint()))
    };
    names.iter().map(read).collect()
}

fn is_narrow(ir: &Ir, ty: Type) -> bool {
    ty.is_float(ir) && ty.bit_width(ir).is_some_and(|bits| bits <= 16)
}

fn lane_of(ir: &Ir, op: Op) -> Type {
    op.operands(ir)[0].ty(ir).element_or_self(ir)
}

fn widen_where(ir: &mut Ir, root: Op, wide: Type, log: &mut Log, is_chosen: impl Fn(&Ir, Op) -> bool) {
    linalg::generalize_where(ir, root, &is_chosen);
    for op in root.walk(ir).filter(|&op| is_chosen(ir, op)).collect::<Vec<_>>() {
        let b = &mut Builder::before(ir, op);
        let ty = op.results(b)[0].ty(b);
        let lane = ty.element_or_self(b);
        let is_float = lane.is_float(b);
        let mut state = OpState::of(b, op);
        for operand in state.operands_mut() {
            *operand = b.resize_float(*operand, wide);
        }
        state.clear_results().add_results(&[if is_float { ty.with_element(b, wide) } else { ty }]);
        let computed = b.create(&state).results(b)[0];
        let result = if is_float { b.resize_float(computed, lane) } else { computed };
        b.replace(op, &[result]);
        log.count("widened-ops", 1);
    }
}
