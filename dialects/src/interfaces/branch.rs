//! Terminators that pass values to other blocks of their region.

use std::ops::Range;

use tessir_ir_core::{Attr, Ir, Op, Value};

/// A terminator that hands some of its operands to the arguments of the successor that it goes to.
pub trait Branch: Sync {
    /// The positions of the operands that go to the successor at position `successor`.
    fn forwarded_range(&self, ir: &Ir, op: Op, successor: usize) -> Range<usize>;

    /// Makes the op hand `values`, which may be more or fewer than before, to the successor at position `successor`.
    fn set_forwarded(&self, ir: &mut Ir, op: Op, successor: usize, values: &[Value]);

    /// An operand, and the constant that it equals whenever the successor at position `successor` is taken.
    fn implied_constant(&self, _ir: &Ir, _op: Op, _successor: usize) -> Option<(Value, Attr)> {
        None
    }

    /// The operands that go to the successor at position `successor`.
    fn forwarded<'a>(&self, ir: &'a Ir, op: Op, successor: usize) -> &'a [Value] {
        &op.operands(ir)[self.forwarded_range(ir, op, successor)]
    }

    /// The [`forwarded_range`](Self::forwarded_range) of each successor.
    ///
    /// An op with many successors overrides this and the next, so that they take linear time.
    fn forwarded_ranges(&self, ir: &Ir, op: Op) -> Vec<Range<usize>> {
        (0..op.successors(ir).len()).map(|successor| self.forwarded_range(ir, op, successor)).collect()
    }

    /// Makes the op hand `values[i]` to the successor at position `i`, for all its successors.
    fn set_all_forwarded(&self, ir: &mut Ir, op: Op, values: &[Vec<Value>]) {
        for (successor, values) in values.iter().enumerate() {
            self.set_forwarded(ir, op, successor, values);
        }
    }
}
