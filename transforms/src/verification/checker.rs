//! Writes the checks of one op.

use hashbrown::HashSet;
use tessir_dialects::affine::Interval;
use tessir_dialects::arith::{CmpI, IntPredicate};
use tessir_dialects::cf;
use tessir_dialects::shaped::{Mixed, SizeResolver};
use tessir_ir_core::{Attr, Builder, Ir, Op, Value};

use super::Verbosity;
use crate::lower::arithmetic::Arithmetic;
use crate::lower::core::SHOW_OPERANDS;

pub(super) struct Checker<'a> {
    /// Builds where the operands of `op` are known, and `op` has not run.
    pub(super) builder: Builder<'a>,
    pub(super) op: Op,
    pub(super) resolver: &'a mut SizeResolver,
    verbosity: Verbosity,
    compared: HashSet<(Mixed, IntPredicate, Mixed)>,
    count: usize,
}

impl<'a> Checker<'a> {
    pub(super) fn new(builder: Builder<'a>, op: Op, resolver: &'a mut SizeResolver, verbosity: Verbosity) -> Self {
        Self { builder, op, resolver, verbosity, compared: HashSet::new(), count: 0 }
    }

    /// How many checks have been written.
    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// The sizes of a ranked tensor or memref.
    pub(super) fn sizes(&mut self, shaped: Value) -> Vec<Mixed> {
        let rank = shaped.ty(&self.builder).rank(&self.builder).unwrap_or(0);
        (0..rank).map(|dimension| self.resolver.size(&mut self.builder, shaped, dimension)).collect()
    }

    /// Stops the program unless the comparison holds. The message ends with the two numbers.
    pub(super) fn require(&mut self, lhs: Mixed, predicate: IntPredicate, rhs: Mixed, complaint: &str) {
        let b = &mut self.builder;
        let [lhs, rhs] = [lhs, rhs].map(|side| side.folded(b));
        if is_sure(b, lhs, predicate, rhs) || !self.compared.insert((lhs, predicate, rhs)) {
            return;
        }
        let [lhs, rhs] = [lhs, rhs].map(|side| side.to_value(b));
        let holds = CmpI::build(b, lhs, rhs, predicate).result(b);
        let check = self.assert(holds, complaint);
        self.builder.set_attr(check, SHOW_OPERANDS, Attr::UNIT);
    }

    /// Stops the program unless the `i1` is true. The `complaint` has the op as its subject.
    pub(super) fn assert(&mut self, holds: Value, complaint: &str) -> cf::Assert {
        let ir = &*self.builder;
        let place = self.op.location(ir).to_place(ir);
        let message = format!("{place}: '{}'{} {complaint}", self.op.name(ir), self.types());
        self.count += 1;
        cf::Assert::build(&mut self.builder, holds, message.as_bytes())
    }

    /// `value` if each of `sizes` is at least `least`, and else `otherwise`.
    pub(super) fn if_all_reach(&mut self, sizes: &[Mixed], least: i64, value: Mixed, otherwise: Mixed) -> Mixed {
        let b = &mut self.builder;
        sizes.iter().fold(value, |value, size| match size.constant(b) {
            _ if value == otherwise => value,
            Some(size) if size >= least => value,
            Some(_) => otherwise,
            None => {
                let [size, value, otherwise] = [*size, value, otherwise].map(|it| it.to_value(b));
                let reaches = b.compare(IntPredicate::Sge, size, least);
                b.select(reaches, value, otherwise).into()
            }
        })
    }

    fn types(&self) -> String {
        let ir = &*self.builder;
        let types = self.op.operands(ir).iter().map(|operand| operand.ty(ir));
        let shaped = types.filter(|ty| ty.is_tensor(ir) || ty.is_memref(ir));
        let texts: Vec<String> = shaped.map(|ty| ty.to_text(ir)).collect();
        if self.verbosity == Verbosity::Brief || texts.is_empty() {
            return String::new();
        }
        format!(" on {}", texts.join(", "))
    }
}

fn bounds(ir: &Ir, index: Mixed) -> Interval {
    match index {
        Mixed::Static(number) => Interval::point(number),
        Mixed::Dynamic(value) => Interval::of(ir, value),
    }
}

fn is_sure(ir: &Ir, lhs: Mixed, predicate: IntPredicate, rhs: Mixed) -> bool {
    let ours = bounds(ir, lhs);
    let ends = ours.high().zip(bounds(ir, rhs).low());
    match predicate {
        IntPredicate::Eq => lhs == rhs,
        IntPredicate::Sle => lhs == rhs || ends.is_some_and(|(high, low)| high <= low),
        IntPredicate::Ult => ours.is_at_least(0) && ends.is_some_and(|(high, low)| high < low),
        _ => false,
    }
}
