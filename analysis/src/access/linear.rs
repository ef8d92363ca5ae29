//! An index as a sum of multiples of the program's values.
//!
//! ```mlir
//! %twice = arith.muli %i, %c2 : index
//! %index = affine.apply affine_map<(d0)[s0] -> (d0 + s0 + 1)>(%twice)[%n]
//! ```
//!
//! `%index` has the form `2 * %i + %n + 1`. The form equals the value modulo 2^64, so it looks through ops that may
//! wrap around. That suits questions of equality and of constant distance. An [`Index`](super::Index) is exact over the
//! integers, as the solver needs, and so it has to stop at such ops.

use tessir_dialects::shaped::Mixed;
use tessir_dialects::{affine, arith};
use tessir_ir_core::affine::Atom;
use tessir_ir_core::{Ir, Linear, Value};

/// How many ops are looked through for one index.
const MAX_OPS: usize = 12;

/// `index` in terms of the values that it is computed from by sums, differences, multiples and linear maps.
#[doc(hidden)]
pub fn linear_form(ir: &Ir, index: Mixed) -> Linear<Value> {
    match index {
        Mixed::Static(constant) => constant.into(),
        Mixed::Dynamic(value) => Reader { ir, ops_left: MAX_OPS }.read(value),
    }
}

struct Reader<'a> {
    ir: &'a Ir,
    ops_left: usize,
}

impl Reader<'_> {
    fn read(&mut self, value: Value) -> Linear<Value> {
        match value.constant_int(self.ir) {
            Some(constant) => constant.into(),
            None => self.look_through(value).unwrap_or_else(|| Linear::variable(value)),
        }
    }

    fn look_through(&mut self, value: Value) -> Option<Linear<Value>> {
        let ir = self.ir;
        let op = value.defining_op(ir)?;
        self.ops_left = self.ops_left.checked_sub(1)?;
        let mut operand = |position: usize| self.read(op.operands(ir)[position]);
        match op.def(ir) {
            def if def == arith::AddI::DEF => operand(0).plus_multiple(&operand(1), 1),
            def if def == arith::SubI::DEF => operand(0).plus_multiple(&operand(1), -1),
            def if def == arith::MulI::DEF => operand(0).times(&operand(1)),
            _ => self.read_apply(affine::Apply::cast(ir, op)?),
        }
    }

    fn read_apply(&mut self, apply: affine::Apply) -> Option<Linear<Value>> {
        let ir = self.ir;
        let map = apply.map(ir);
        let form = map.results(ir).first()?.linear_form(ir)?;
        let mut sum = Linear::from(form.constant());
        for &(atom, coefficient) in form.terms() {
            let position = match atom {
                Atom::Dim(dim) => dim,
                Atom::Symbol(symbol) => map.dim_count(ir) + symbol,
                Atom::Compound { .. } => return None,
            };
            sum = sum.plus_multiple(&self.read(apply.operands(ir)[position]), coefficient)?;
        }
        Some(sum)
    }
}
