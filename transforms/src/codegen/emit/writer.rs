//! Writes index arithmetic and loops, folding what is static and sharing what is repeated.
//!
//! The sharing is value numbering with a scope for each region, so the invariant is that every value in the table
//! dominates the insertion point. One piece of code can then serve static and dynamic sizes: a loop of one iteration
//! is only its body, and a branch on constants is only one side.

use hashbrown::HashMap;
use smallvec::SmallVec;
use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::scf;
use tessir_ir_core::{Attr, Block, Builder, InsertPoint, OpDef, Type, Value};

use crate::codegen::widen::{Operation, lanes_of, widen};

/// An `index`: a value and a constant, kept apart so that neighbouring addresses differ by a displacement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Int {
    variable: Option<Value>,
    /// The variable is a multiple of this. If that is more than 1, it is not negative.
    multiple: i64,
    constant: i64,
}

impl Int {
    pub(super) fn fixed(self) -> Option<i64> {
        self.variable.is_none().then_some(self.constant)
    }

    pub(super) fn plus(self, constant: i64) -> Self {
        Self { constant: self.constant.wrapping_add(constant), ..self }
    }

    /// The same number, which the caller knows to be a multiple of `multiple` and not negative.
    pub(super) fn multiple_of(self, multiple: i64) -> Self {
        if self.constant % multiple == 0 { Self { multiple, ..self } } else { self }
    }
}

impl From<i64> for Int {
    fn from(constant: i64) -> Self {
        Self { variable: None, multiple: 1, constant }
    }
}

impl From<Value> for Int {
    fn from(value: Value) -> Self {
        Self { variable: Some(value), multiple: 1, constant: 0 }
    }
}

/// How a value was computed, by which it is found again.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Constant(Attr),
    Apply(Operation, SmallVec<[Value; 3]>),
    Broadcast(Value, i64),
    Mask(Value, i64),
    /// A load, of so many lanes so far apart, since the last store.
    Load {
        memref: Value,
        offset: Value,
        stride: Value,
        lanes: i64,
        mask: Option<Value>,
        epoch: usize,
    },
}

pub(super) struct Writer<'a> {
    pub(super) builder: Builder<'a>,
    /// The values that dominate the insertion point, and the order in which they were made.
    known: HashMap<Key, Value>,
    history: Vec<Key>,
    /// Changes whenever memory may.
    pub(super) epoch: usize,
}

/// Something that writes through a [`Writer`], and so can open regions and go on within them.
pub(super) trait Writes<'a>: Sized {
    fn writer(&mut self) -> &mut Writer<'a>;

    /// Runs `write` before the terminator of `block`, which then yields what `write` returns.
    fn inside(&mut self, block: Block, write: impl FnOnce(&mut Self) -> Vec<Value>) {
        let writer = self.writer();
        let outside = writer.builder.point();
        let dominating = writer.history.len();
        let terminator = block.last_op(&writer.builder).expect("a block is made with its terminator");
        writer.builder.move_to(InsertPoint::Before(terminator));
        writer.epoch += 1;
        let yielded = write(self);
        let writer = self.writer();
        if !yielded.is_empty() {
            writer.builder.set_operands(terminator, &yielded);
        }
        for key in writer.history.drain(dominating..) {
            writer.known.remove(&key);
        }
        writer.builder.move_to(outside);
        writer.epoch += 1;
    }

    /// A loop that carries values. One of a single iteration is just its body.
    fn for_loop(
        &mut self,
        [start, end]: [Int; 2],
        step: i64,
        inits: &[Value],
        body: impl FnOnce(&mut Self, Int, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        if start.variable == end.variable && end.constant.saturating_sub(start.constant) <= step {
            return if end.constant > start.constant { body(self, start, inits) } else { inits.to_vec() };
        }
        let writer = self.writer();
        let bounds = [start, end, step.into()].map(|bound| writer.value(bound));
        let op = scf::For::empty(&mut writer.builder, bounds, inits);
        let block = op.body(&writer.builder);
        let arguments = block.arguments(&writer.builder).to_vec();
        let is_aligned = start.constant >= 0
            && start.constant % step == 0
            && (start.variable.is_none() || start.multiple % step == 0);
        let variable = Int::from(arguments[0]).multiple_of(if is_aligned { step } else { 1 });
        self.inside(block, |inner| body(inner, variable, &arguments[1..]));
        op.outputs(&self.writer().builder).to_vec()
    }

    fn for_each(&mut self, range: [Int; 2], step: i64, body: impl FnOnce(&mut Self, Int)) {
        self.for_loop(range, step, &[], |inner, variable, _| {
            body(inner, variable);
            Vec::new()
        });
    }

    /// What `write(true)` gives if `left < right`, and else what `write(false)` gives.
    fn if_less(
        &mut self,
        [left, right]: [Int; 2],
        types: &[Type],
        mut write: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        if left.variable == right.variable {
            return write(self, left.constant < right.constant);
        }
        let writer = self.writer();
        let left = writer.value(left);
        let right = writer.value(right);
        let condition = arith::CmpI::build(&mut writer.builder, left, right, IntPredicate::Slt).result(&writer.builder);
        let branch = scf::If::with_branches(&mut writer.builder, condition, types, |_| Vec::new(), |_| Vec::new());
        for (region, holds) in [true, false].into_iter().enumerate() {
            let ir = &self.writer().builder;
            let block = branch.regions(ir)[region].entry(ir).expect("both branches have a block");
            self.inside(block, |inner| write(inner, holds));
        }
        branch.outputs(&self.writer().builder).to_vec()
    }
}

impl<'a> Writer<'a> {
    pub(super) fn new(builder: Builder<'a>) -> Self {
        Self { builder, known: HashMap::new(), history: Vec::new(), epoch: 0 }
    }

    /// Makes later code compute its values anew.
    pub(super) fn forget(&mut self) {
        self.known.clear();
    }

    /// The value for `key`, which `make` writes unless there is one.
    pub(super) fn numbered(&mut self, key: Key, make: impl FnOnce(&mut Self) -> Value) -> Value {
        if let Some(&value) = self.known.get(&key) {
            return value;
        }
        let value = make(self);
        self.known.insert(key.clone(), value);
        self.history.push(key);
        value
    }

    pub(super) fn constant(&mut self, attr: Attr) -> Value {
        self.numbered(Key::Constant(attr), |writer| arith::constant(&mut writer.builder, attr))
    }

    pub(super) fn widen(&mut self, value: Value, lanes: i64) -> Value {
        if lanes_of(&self.builder, value) == lanes {
            return value;
        }
        self.numbered(Key::Broadcast(value, lanes), |writer| widen(&mut writer.builder, value, lanes))
    }

    pub(super) fn apply(&mut self, operation: &Operation, operands: &[Value]) -> Value {
        let lanes = operands.iter().map(|&operand| lanes_of(&self.builder, operand)).max().unwrap_or(1);
        let operands: SmallVec<_> = operands.iter().map(|&operand| self.widen(operand, lanes)).collect();
        self.numbered(Key::Apply(operation.clone(), operands.clone()), |writer| {
            operation.build(&mut writer.builder, &operands)
        })
    }

    /// `int` as one value of the IR.
    pub(super) fn value(&mut self, int: Int) -> Value {
        match int.variable {
            Some(variable) if int.constant == 0 => variable,
            Some(variable) => self.binary(arith::AddI::DEF, variable.into(), int.constant.into()),
            None => self.constant(self.builder.index_attr(int.constant)),
        }
    }

    fn binary(&mut self, def: &'static OpDef, left: Int, right: Int) -> Value {
        let operands = [self.value(left), self.value(right)];
        self.apply(&Operation::new(def, Type::INDEX), &operands)
    }

    pub(super) fn add(&mut self, left: Int, right: Int) -> Int {
        match (left.variable, right.variable) {
            (Some(first), Some(second)) => {
                let variables = self.binary(arith::AddI::DEF, first.into(), second.into());
                Int::from(variables).plus(left.constant).plus(right.constant)
            }
            (_, None) => left.plus(right.constant),
            (None, _) => right.plus(left.constant),
        }
    }

    pub(super) fn sub(&mut self, left: Int, right: Int) -> Int {
        match right.variable {
            None => left.plus(right.constant.wrapping_neg()),
            same if same == left.variable => left.constant.wrapping_sub(right.constant).into(),
            Some(_) => self.binary(arith::SubI::DEF, left, right).into(),
        }
    }

    pub(super) fn mul(&mut self, left: Int, right: Int) -> Int {
        let (int, factor) = match (left.fixed(), right.fixed()) {
            (_, Some(factor)) => (left, factor),
            (Some(factor), _) => (right, factor),
            _ => return self.binary(arith::MulI::DEF, left, right).into(),
        };
        let constant = int.constant.wrapping_mul(factor);
        match int.variable {
            Some(_) if factor == 1 => int,
            Some(variable) if factor != 0 => {
                Int::from(self.binary(arith::MulI::DEF, variable.into(), factor.into())).plus(constant)
            }
            _ => constant.into(),
        }
    }

    /// The quotient and the remainder of a number that is not negative by a positive one.
    pub(super) fn div_rem(&mut self, int: Int, divisor: Int) -> (Int, Int) {
        match (int.variable, divisor.fixed()) {
            (_, Some(1)) => (int, 0.into()),
            (None, Some(divisor)) if divisor > 0 => ((int.constant / divisor).into(), (int.constant % divisor).into()),
            (Some(variable), Some(by)) if by > 0 && int.multiple % by == 0 && int.constant >= 0 => {
                let quotient = Int::from(self.binary(arith::DivUI::DEF, variable.into(), divisor));
                (quotient.plus(int.constant / by), (int.constant % by).into())
            }
            _ => (
                self.binary(arith::DivUI::DEF, int, divisor).into(),
                self.binary(arith::RemUI::DEF, int, divisor).into(),
            ),
        }
    }

    /// `size / length`, rounded up.
    pub(super) fn ceil_div(&mut self, size: Int, length: i64) -> Int {
        self.div_rem(size.plus(length - 1), length.into()).0
    }

    pub(super) fn min(&mut self, left: Int, right: Int) -> Int {
        if left.variable == right.variable {
            std::cmp::min_by_key(left, right, |int| int.constant)
        } else {
            self.binary(arith::MinSI::DEF, left, right).into()
        }
    }

    pub(super) fn max(&mut self, left: Int, right: Int) -> Int {
        if left.variable == right.variable {
            std::cmp::max_by_key(left, right, |int| int.constant)
        } else {
            self.binary(arith::MaxSI::DEF, left, right).into()
        }
    }

    pub(super) fn product(&mut self, factors: &[Int]) -> Int {
        factors.iter().fold(1.into(), |product, &factor| self.mul(product, factor))
    }

    /// The digits of `number`, which is less than the product of `radices`, the most significant first.
    pub(super) fn delinearize(&mut self, mut number: Int, radices: &[Int]) -> Vec<Int> {
        let mut digits = vec![Int::from(0); radices.len()];
        let Some(leading) = radices.iter().position(|radix| radix.fixed() != Some(1)) else { return digits };
        for position in (leading + 1..radices.len()).rev() {
            (number, digits[position]) = self.div_rem(number, radices[position]);
        }
        digits[leading] = number;
        digits
    }
}
