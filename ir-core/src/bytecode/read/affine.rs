//! Decodes affine maps and integer sets, which MLIR 22 writes as text and MLIR 24 as numbers.

use super::cursor::{Cursor, Result};
use super::entries::Entries;
use crate::affine::{AffineExpr, AffineMap, BinaryOp, Constraint, IntegerSet};

/// The forms of a map, which the two bits below its number of dimensions tell apart.
const IDENTITY: u64 = 0;
const PERMUTATION: u64 = 1;
const PROJECTION: u64 = 2;

/// The codes of the expressions.
const DIM: u64 = 0;
const SYMBOL: u64 = 1;
const CONSTANT: u64 = 2;
const FIRST_OPERATOR: u64 = 3;
const OPERATORS: [BinaryOp; 5] = [BinaryOp::Add, BinaryOp::Mul, BinaryOp::Mod, BinaryOp::FloorDiv, BinaryOp::CeilDiv];

/// About what a variable takes in memory, and in text.
const BYTES_PER_VARIABLE: usize = 64;

#[derive(Clone, Copy)]
struct Variables {
    dims: usize,
    symbols: usize,
}

impl Entries<'_> {
    pub(super) fn affine_map(&mut self, input: &mut Cursor) -> Result<AffineMap> {
        let cx = self.cx;
        let header = input.number()?;
        let dims = self.variable_count(header >> 2, *input)?;
        let projection = |positions: Vec<usize>| cx.projection_map(dims, positions);
        match header & 3 {
            IDENTITY => Ok(cx.identity_map(dims)),
            PERMUTATION => (0..dims).map(|_| position(dims, input)).collect::<Result<_>>().map(projection),
            PROJECTION => input.list(|input| position(dims, input)).map(projection),
            _ => {
                let symbols = self.variable_count(input.number()?, *input)?;
                let results: Vec<_> = input.list(|input| self.expr(Variables { dims, symbols }, input))?;
                Ok(cx.affine_map(dims, symbols, results))
            }
        }
    }

    pub(super) fn integer_set(&mut self, input: &mut Cursor) -> Result<IntegerSet> {
        let dims = self.variable_count(input.number()?, *input)?;
        let symbols = self.variable_count(input.number()?, *input)?;
        let exprs: Vec<_> = input.list(|input| self.expr(Variables { dims, symbols }, input))?;
        let constraint = |expr| Ok(if input.bool()? { Constraint::Zero(expr) } else { Constraint::NonNegative(expr) });
        let constraints: Vec<_> = exprs.into_iter().map(constraint).collect::<Result<_>>()?;
        Ok(self.cx.integer_set(dims, symbols, constraints))
    }

    fn variable_count(&mut self, count: u64, at: Cursor) -> Result<usize> {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        self.spend(count.saturating_mul(BYTES_PER_VARIABLE), at)?;
        self.expand(count, at)?;
        Ok(count)
    }

    /// An expression is in prefix form. A sum leans left and has no length limit, so the only operands that count as
    /// nesting are right ones, and those that text puts in parentheses.
    fn expr(&mut self, variables: Variables, input: &mut Cursor) -> Result<AffineExpr> {
        let cx = self.cx;
        let mut operators = Vec::new();
        let mut lhs = loop {
            let start = *input;
            match input.number()? {
                DIM => break cx.dim_expr(position(variables.dims, input)?),
                SYMBOL => break cx.symbol_expr(position(variables.symbols, input)?),
                CONSTANT => break cx.constant_expr(input.signed()?),
                code => {
                    let op = OPERATORS[input.entry_of(&OPERATORS, code - FIRST_OPERATOR, "affine operator")?];
                    if op == BinaryOp::Add && operators.last().is_some_and(|&outer| outer != BinaryOp::Add) {
                        *input = start;
                        break self.nested(start, |entries| entries.expr(variables, input))?;
                    }
                    operators.push(op);
                }
            }
        };
        while let Some(op) = operators.pop() {
            let rhs = self.nested(*input, |entries| entries.expr(variables, input))?;
            let is_affine = op == BinaryOp::Add || rhs.is_symbolic(cx) || (op == BinaryOp::Mul && lhs.is_symbolic(cx));
            input.require(is_affine, "non-affine expression")?;
            lhs = lhs.binary(cx, op, rhs);
        }
        Ok(lhs)
    }
}

/// Reads the position of one of `count` variables.
fn position(count: usize, input: &mut Cursor) -> Result<usize> {
    let position = input.number()?;
    input
        .require(position < count as u64, format_args!("variable #{position} is named, but there are only {count}"))?;
    Ok(position as usize)
}
