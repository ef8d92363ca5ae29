//! The lists of operands and types that custom forms have in common.

use smallvec::SmallVec;

use super::Operand;
use crate::parse::{Brackets, Parser};
use crate::{Extent, Result, Type, Value};

impl Parser<'_> {
    /// Reads `%a, %b`, or nothing.
    pub fn operands(&mut self) -> Result<Vec<Operand>> {
        if self.is_at_operand() { self.separated(Self::operand) } else { Ok(Vec::new()) }
    }

    /// Reads `%a, %b`, or nothing, in brackets.
    pub fn operand_list(&mut self, brackets: Brackets) -> Result<Vec<Operand>> {
        self.list(brackets, Self::operand)
    }

    /// The values that `operands` name, which are all of type `ty`.
    pub fn resolve_all(&mut self, operands: &[Operand], ty: Type) -> Result<Vec<Value>> {
        self.resolve_pairs(operands.iter().map(|&operand| (operand, ty)))
    }

    /// The values that `operands` name, each of the type at its position.
    pub fn resolve_each(&mut self, operands: &[Operand], types: &[Type]) -> Result<Vec<Value>> {
        self.require_type_count(operands, types.len())?;
        self.resolve_pairs(operands.iter().copied().zip(types.iter().copied()))
    }

    fn resolve_pairs(&mut self, pairs: impl ExactSizeIterator<Item = (Operand, Type)>) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(pairs.len());
        for (operand, ty) in pairs {
            values.push(self.resolve(operand, ty)?);
        }
        Ok(values)
    }

    #[inline]
    pub(super) fn require_type_count(&self, operands: &[Operand], types: usize) -> Result {
        if operands.len() == types {
            return Ok(());
        }
        let error = self.op_error(format_args!("has {} operands but {types} types", operands.len()));
        Err(match operands.first() {
            Some(first) => self.error_at(first.mark(), error.message()),
            None => error,
        })
    }

    /// Reads `%a, %b : i32, f32`, or nothing.
    pub fn typed_operands(&mut self) -> Result<Vec<Value>> {
        if !self.is_at_operand() {
            return Ok(Vec::new());
        }
        let mut operands = SmallVec::<[Operand; 4]>::new();
        let mut types = SmallVec::<[Type; 4]>::new();
        self.separated::<(), ()>(|p| p.operand().map(|operand| operands.push(operand)))?;
        self.expect(":")?;
        self.separated::<(), ()>(|p| p.ty().map(|ty| types.push(ty)))?;
        self.resolve_each(&operands, &types)
    }

    /// Reads one or more types with commas between them.
    pub fn types(&mut self) -> Result<Vec<Type>> {
        self.separated(Self::ty)
    }

    /// Reads `: type`.
    pub fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    /// Reads `-> type` or `-> (types)`, or nothing.
    pub fn optional_arrow_types(&mut self) -> Result<Vec<Type>> {
        if self.eat("->") { self.result_types() } else { Ok(Vec::new()) }
    }

    /// Reads `(%name = %value, ...)`.
    pub fn assignments(&mut self) -> Result<(Vec<Operand>, Vec<Operand>)> {
        self.list(Brackets::Round, |p| {
            let name = p.value_name()?;
            p.expect("=")?;
            Ok((name, p.operand()?))
        })
    }

    /// Reads `%a, 4` in brackets: the operands, and all entries with [`Extent::DYNAMIC`]'s raw value for each operand.
    pub fn mixed_list(&mut self, brackets: Brackets) -> Result<(Vec<Operand>, Vec<i64>)> {
        let mut operands = Vec::new();
        let entries = self.list(brackets, |p| {
            if p.is_at_operand() {
                operands.push(p.operand()?);
                return Ok(Extent::DYNAMIC.raw());
            }
            p.optional_integer()?.ok_or_else(|| p.error_here("expected SSA value or integer"))
        })?;
        Ok((operands, entries))
    }
}
