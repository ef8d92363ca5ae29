//! Reads affine expressions, maps and sets.

use hashbrown::HashMap;

use super::{Brackets, Parser};
use crate::affine::{AffineExpr, AffineMap, BinaryOp, Constraint, IntegerSet};
use crate::{Context, Result, Type, Value};

/// What the variables of an expression are: declared names, or SSA values.
trait Variables<'a> {
    /// Reads a variable, if one comes next.
    fn read(&mut self, parser: &mut Parser<'a>) -> Result<Option<AffineExpr>>;
}

/// The names that `(i, j)[n]` declares.
#[derive(Default)]
struct Declared<'a> {
    names: HashMap<&'a str, AffineExpr>,
    dims: usize,
    symbols: usize,
}

impl<'a> Variables<'a> for Declared<'a> {
    fn read(&mut self, parser: &mut Parser<'a>) -> Result<Option<AffineExpr>> {
        let start = parser.mark();
        let Some(name) = parser.optional_keyword() else { return Ok(None) };
        let variable = self.names.get(name).copied();
        variable.map(Some).ok_or_else(|| parser.error_at(start, format!("use of undeclared identifier '{name}'")))
    }
}

/// The values that `%i + symbol(%n)` uses. A value keeps the role in which it first occurs.
#[derive(Default)]
struct Used {
    variables: HashMap<Value, AffineExpr>,
    dims: Vec<Value>,
    symbols: Vec<Value>,
}

impl<'a> Variables<'a> for Used {
    fn read(&mut self, parser: &mut Parser<'a>) -> Result<Option<AffineExpr>> {
        let is_symbol = parser.eat("symbol");
        if is_symbol {
            parser.expect("(")?;
        } else if !parser.is_at_operand() {
            return Ok(None);
        }
        let operand = parser.operand()?;
        let value = parser.resolve(operand, Type::INDEX)?;
        if is_symbol {
            parser.expect(")")?;
        }
        Ok(Some(*self.variables.entry(value).or_insert_with(|| {
            let list = if is_symbol { &mut self.symbols } else { &mut self.dims };
            list.push(value);
            if is_symbol { parser.cx.symbol_expr(list.len() - 1) } else { parser.cx.dim_expr(list.len() - 1) }
        })))
    }
}

impl Used {
    fn into_map(mut self, cx: &Context, results: Vec<AffineExpr>) -> (AffineMap, Vec<Value>) {
        let map = cx.affine_map(self.dims.len(), self.symbols.len(), results);
        self.dims.append(&mut self.symbols);
        (map, self.dims)
    }
}

impl<'a> Parser<'a> {
    /// Reads `%i + 1, symbol(%n)` in brackets, as a map and its operands: the dimensions, then the symbols.
    pub fn affine_exprs_of_values(&mut self, brackets: Brackets) -> Result<(AffineMap, Vec<Value>)> {
        let mut used = Used::default();
        let results = self.list(brackets, |p| p.affine_sum(&mut used))?;
        Ok(used.into_map(self.cx, results))
    }

    /// Reads `%i + symbol(%n)`, as a map with one result and its operands.
    pub fn affine_expr_of_values(&mut self) -> Result<(AffineMap, Vec<Value>)> {
        let mut used = Used::default();
        let result = self.affine_sum(&mut used)?;
        Ok(used.into_map(self.cx, vec![result]))
    }

    /// Reads `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map_body(&mut self) -> Result<AffineMap> {
        let mut declared = self.affine_declarations()?;
        self.expect("->")?;
        let results: Vec<_> = self.list(Brackets::Round, |p| p.affine_sum(&mut declared))?;
        Ok(self.cx.affine_map(declared.dims, declared.symbols, results))
    }

    /// Reads `(d0)[s0] : (d0 - s0 >= 0)`.
    pub(super) fn integer_set_body(&mut self) -> Result<IntegerSet> {
        let mut declared = self.affine_declarations()?;
        self.expect(":")?;
        let constraints: Vec<_> = self.list(Brackets::Round, |p| p.affine_constraint(&mut declared))?;
        Ok(self.cx.integer_set(declared.dims, declared.symbols, constraints))
    }

    fn affine_declarations(&mut self) -> Result<Declared<'a>> {
        let mut declared = Declared::default();
        declared.dims = self.declare_names(Brackets::Round, &mut declared.names, Context::dim_expr)?;
        if self.is_at("[") {
            declared.symbols = self.declare_names(Brackets::Square, &mut declared.names, Context::symbol_expr)?;
        }
        Ok(declared)
    }

    /// Reads a list of new names, and returns its length.
    fn declare_names(
        &mut self,
        brackets: Brackets,
        names: &mut HashMap<&'a str, AffineExpr>,
        variable_at: fn(&Context, usize) -> AffineExpr,
    ) -> Result<usize> {
        let earlier = names.len();
        self.list::<(), ()>(brackets, |p| {
            let start = p.mark();
            let name = p.optional_keyword().ok_or_else(|| p.expected("bare identifier"))?;
            match names.insert(name, variable_at(p.cx, names.len() - earlier)) {
                Some(_) => Err(p.error_at(start, format!("redefinition of identifier '{name}'"))),
                None => Ok(()),
            }
        })?;
        Ok(names.len() - earlier)
    }

    fn affine_constraint(&mut self, declared: &mut Declared<'a>) -> Result<Constraint> {
        let lhs = self.affine_sum(declared)?;
        let comparison = [">", "<", "="].into_iter().find(|first| self.eat(first));
        if comparison.is_none() || !self.eat("=") {
            return Err(self.error_here("expected '== affine-expr' or '>= affine-expr' at end of affine constraint"));
        }
        let rhs = self.affine_sum(declared)?;
        Ok(match comparison {
            Some(">") => Constraint::NonNegative(lhs.sub(self.cx, rhs)),
            Some("<") => Constraint::NonNegative(rhs.sub(self.cx, lhs)),
            _ => Constraint::Zero(lhs.sub(self.cx, rhs)),
        })
    }

    /// Reads a whole expression.
    fn affine_sum(&mut self, variables: &mut dyn Variables<'a>) -> Result<AffineExpr> {
        let mut sum = self.affine_product(variables)?;
        loop {
            if self.eat("+") {
                sum = sum.add(self.cx, self.affine_product(variables)?);
            } else if self.eat("-") {
                sum = sum.sub(self.cx, self.affine_product(variables)?);
            } else {
                return Ok(sum);
            }
        }
    }

    fn affine_product(&mut self, variables: &mut dyn Variables<'a>) -> Result<AffineExpr> {
        const OPERATORS: [BinaryOp; 4] = [BinaryOp::Mul, BinaryOp::FloorDiv, BinaryOp::CeilDiv, BinaryOp::Mod];
        let mut product = self.affine_operand(variables)?;
        loop {
            let at = self.mark();
            let Some(op) = OPERATORS.into_iter().find(|op| self.eat(op.spelling())) else { return Ok(product) };
            let rhs = self.affine_operand(variables)?;
            if !(rhs.is_symbolic(self.cx) || op == BinaryOp::Mul && product.is_symbolic(self.cx)) {
                let culprit = match op {
                    BinaryOp::Mul => "at least one of the multiply operands".into(),
                    _ => format!("right operand of {}", op.spelling()),
                };
                let message = format!("non-affine expression: {culprit} has to be either a constant or symbolic");
                return Err(self.error_at(at, message));
            }
            product = product.binary(self.cx, op, rhs);
        }
    }

    fn affine_operand(&mut self, variables: &mut dyn Variables<'a>) -> Result<AffineExpr> {
        if self.byte(0) == b'-' && self.byte(1).is_ascii_digit() || self.byte(0).is_ascii_digit() {
            let start = self.mark();
            let value = self.integer().map_err(|_| self.error_at(start, "constant too large for index"))?;
            return Ok(self.cx.constant_expr(value));
        }
        if self.eat("-") {
            return Ok(self.nested(|p| p.affine_operand(variables))?.neg(self.cx));
        }
        if self.eat("(") {
            let inner = self.nested(|p| p.affine_sum(variables))?;
            self.expect(")")?;
            return Ok(inner);
        }
        variables.read(self)?.ok_or_else(|| self.error_here("expected affine expression"))
    }
}
