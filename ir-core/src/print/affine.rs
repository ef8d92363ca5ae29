//! Writes affine expressions, maps and sets.

use smallvec::SmallVec;

use super::Printer;
use crate::affine::{AffineExpr, AffineMap, BinaryOp, Constraint, ExprKind, IntegerSet};
use crate::{Context, Value};

/// A dimension or a symbol, by position.
#[derive(Clone, Copy)]
enum Variable {
    Dim(usize),
    Symbol(usize),
}

/// Writes a variable: by its position, or as the SSA value that it stands for.
type Namer<'n, 'a> = &'n dyn Fn(&mut Printer<'a>, Variable);

/// How tightly the surroundings of an expression bind.
#[derive(Clone, Copy, PartialEq)]
enum Binding {
    Weak,
    /// Anything compound needs parentheses.
    Strong,
}

fn name_by_position(p: &mut Printer<'_>, variable: Variable) {
    match variable {
        Variable::Dim(position) => p.text("d").integer(position as i64),
        Variable::Symbol(position) => p.text("s").integer(position as i64),
    };
}

impl<'a> Printer<'a> {
    /// Writes the results of `map` as `%i + 1, symbol(%n)`, given its dimensions and then its symbols.
    pub fn affine_exprs_of_values(&mut self, map: AffineMap, operands: &[Value]) -> &mut Self {
        let (dims, symbols) = operands.split_at(map.dim_count(self.cx));
        let name = |p: &mut Self, variable| {
            match variable {
                Variable::Dim(position) => p.value(dims[position]),
                Variable::Symbol(position) => p.text("symbol(").value(symbols[position]).text(")"),
            };
        };
        self.separated(map.results(self.cx), |p, &result| p.affine_expr(result, Binding::Weak, &name))
    }

    /// Writes `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map_body(&mut self, map: AffineMap) -> &mut Self {
        let cx = self.cx;
        self.affine_declarations(map.dim_count(cx), map.symbol_count(cx)).text(" -> (");
        self.separated(map.results(cx), |p, &result| p.affine_expr(result, Binding::Weak, &name_by_position)).text(")")
    }

    /// Writes `(d0)[s0] : (d0 - s0 >= 0)`.
    pub(super) fn integer_set_body(&mut self, set: IntegerSet) -> &mut Self {
        let cx = self.cx;
        self.affine_declarations(set.dim_count(cx), set.symbol_count(cx)).text(" : (");
        self.separated(set.constraints(cx), |p, constraint| {
            p.affine_expr(constraint.expr(), Binding::Weak, &name_by_position).text(match constraint {
                Constraint::Zero(_) => " == 0",
                Constraint::NonNegative(_) => " >= 0",
            })
        })
        .text(")")
    }

    fn affine_declarations(&mut self, dims: usize, symbols: usize) -> &mut Self {
        self.text("(").separated(0..dims, |p, dim| p.text("d").integer(dim as i64)).text(")");
        if symbols > 0 {
            self.text("[").separated(0..symbols, |p, symbol| p.text("s").integer(symbol as i64)).text("]");
        }
        self
    }

    /// Opens the parentheses on the way down the chain of left operands, and writes the rest on the way back.
    fn affine_expr(&mut self, mut expr: AffineExpr, mut binding: Binding, name: Namer<'_, 'a>) -> &mut Self {
        let mut chain = SmallVec::<[_; 8]>::new();
        loop {
            match expr.kind(self.cx) {
                ExprKind::Dim(position) => break name(self, Variable::Dim(position as usize)),
                ExprKind::Symbol(position) => break name(self, Variable::Symbol(position as usize)),
                ExprKind::Constant(value) => {
                    self.integer(value);
                    break;
                }
                ExprKind::Binary(op, lhs, rhs) => {
                    let is_negation = op == BinaryOp::Mul && rhs.as_constant(self.cx) == Some(-1);
                    if binding == Binding::Strong {
                        self.text("(");
                    }
                    if is_negation {
                        self.text("-");
                    }
                    chain.push(((!is_negation).then_some((op, rhs)), binding));
                    expr = lhs;
                    binding = if op == BinaryOp::Add { Binding::Weak } else { Binding::Strong };
                }
            }
        }
        while let Some((rest, binding)) = chain.pop() {
            match rest {
                Some((BinaryOp::Add, rhs)) => self.affine_addend(rhs, name),
                Some((op, rhs)) => self.text(" ").text(op.spelling()).text(" ").affine_expr(rhs, Binding::Strong, name),
                None => self,
            };
            if binding == Binding::Strong {
                self.text(")");
            }
        }
        self
    }

    /// Writes ` + addend`, as a subtraction if its sign shows. `i64::MIN` has no magnitude that could be read back.
    fn affine_addend(&mut self, addend: AffineExpr, name: Namer<'_, 'a>) -> &mut Self {
        const LOWEST: i64 = -i64::MAX;
        match (addend.as_constant(self.cx), addend.as_binary_with_constant(self.cx, BinaryOp::Mul)) {
            (Some(value @ LOWEST..0), _) => self.text(" - ").integer(-value),
            (_, Some((term, -1))) => {
                let is_sum = term.as_binary(self.cx, BinaryOp::Add).is_some();
                self.text(" - ").affine_expr(term, if is_sum { Binding::Strong } else { Binding::Weak }, name)
            }
            (_, Some((term, factor @ LOWEST..0))) => {
                self.text(" - ").affine_expr(term, Binding::Strong, name).text(" * ").integer(-factor)
            }
            _ => self.text(" + ").affine_expr(addend, Binding::Weak, name),
        }
    }
}

impl AffineExpr {
    /// The expression as MLIR text.
    pub fn to_text(self, cx: &Context) -> String {
        Printer::standalone(cx, |p| _ = p.affine_expr(self, Binding::Weak, &name_by_position))
    }
}
