//! The lists of values and types that custom forms have in common.

use smallvec::SmallVec;

use crate::{Brackets, Extent, Op, Printer, Type, Value};

impl Printer<'_> {
    /// Writes `%a, %b`.
    #[inline]
    pub fn values(&mut self, values: &[Value]) -> &mut Self {
        self.separated(values, |p, &value| p.value(value))
    }

    /// Writes the type of `value`.
    #[inline]
    pub fn type_of(&mut self, value: Value) -> &mut Self {
        self.ty(value.ty(self.ir))
    }

    /// Writes the types of `values` with commas between them.
    #[inline]
    pub fn types_of(&mut self, values: &[Value]) -> &mut Self {
        self.separated(values, |p, &value| p.type_of(value))
    }

    /// Writes `%a, %b : i32, f32`, or nothing.
    pub fn typed_values(&mut self, values: &[Value]) -> &mut Self {
        if values.is_empty() { self } else { self.values(values).text(" : ").types_of(values) }
    }

    /// Writes ` -> type` or ` -> (types)` for `results`, or nothing if there is none.
    pub fn optional_arrow_types(&mut self, results: &[Value]) -> &mut Self {
        let types = self.ir.types_of(results);
        if types.is_empty() { self } else { self.text(" -> ").result_types(&types) }
    }

    /// Writes `(operand types) -> result types`.
    pub fn op_signature(&mut self, op: impl Into<Op>) -> &mut Self {
        let op = op.into();
        self.functional_type(op.operands(self.ir), op.results(self.ir))
    }

    pub(super) fn functional_type(&mut self, inputs: &[Value], results: &[Value]) -> &mut Self {
        let ir = self.ir;
        let results: SmallVec<[Type; 4]> = results.iter().map(|result| result.ty(ir)).collect();
        self.signature(inputs.iter().map(|input| input.ty(ir)), &results)
    }

    /// Writes `(%name = %value, ...)`.
    pub fn assignments(&mut self, names: &[Value], values: &[Value]) -> &mut Self {
        let pairs = names.iter().zip(values);
        self.text("(").separated(pairs, |p, (&name, &value)| p.value(name).text(" = ").value(value)).text(")")
    }

    /// Writes `entries` in brackets, with the next of `operands` in place of each dynamic one.
    pub fn mixed_list(&mut self, brackets: Brackets, operands: &[Value], entries: &[i64]) -> &mut Self {
        let (open, close) = brackets.tokens();
        let mut operands = operands.iter();
        self.text(open).separated(entries, |p, &entry| {
            if Extent::new(entry).is_dynamic()
                && let Some(&operand) = operands.next()
            {
                return p.value(operand);
            }
            p.integer(entry)
        });
        self.text(close)
    }
}
