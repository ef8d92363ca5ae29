//! Brings expressions over different operands under one map, and simplifies them there.
//!
//! ```mlir
//! %j = affine.apply affine_map<(i) -> (i * 2)>(%i)
//! %x = affine.load %a[%j + %c1] : memref<16xf32>
//! ```
//!
//! The subscript becomes `%i * 2 + 1`.

use hashbrown::HashMap;
use smallvec::SmallVec;
use tessir_ir_core::affine::{AffineExpr, BinaryOp, ExprKind};
use tessir_ir_core::{Context, Ir, Value};

use super::interval::simplify_within;
use super::role::{Role, role_of};
use super::{AppliedMap, Apply, DelinearizeIndex};

/// How many `affine.apply`s are looked through for one operand, and how large an expression one may stand for.
/// Without both limits, a chain of them would take quadratic or exponential time.
const MAX_EXPANSIONS: usize = 32;
const MAX_EXPANDED_SIZE: usize = 256;

/// Turns values and [`AppliedMap`]s into expressions over one list of operands.
///
/// Constants and `affine.apply`s are looked through, each value is one operand, and one that is a valid symbol becomes
/// a symbol. Do arithmetic on the expressions, then [`finish`](Self::finish).
#[derive(Debug, Default)]
pub struct Composer {
    dims: SmallVec<[Value; 8]>,
    symbols: SmallVec<[Value; 8]>,
    variables: HashMap<(Value, InputKind), AffineExpr>,
    expansions_left: usize,
    digits: Digits,
}

/// What becomes of the results of `affine.delinearize_index`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Digits {
    #[default]
    Operands,
    /// Quotients of the linear index, which cancel where a map puts the digits together again.
    Quotients,
}

/// The kind of input that a value is given for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum InputKind {
    Dim,
    /// The value may be a factor or a divisor, so it must stay free of dimensions.
    Symbol,
}

impl Composer {
    /// A composer with no operands yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A composer that also looks through `affine.delinearize_index`.
    pub(super) fn through_digits() -> Self {
        Self { digits: Digits::Quotients, ..Self::default() }
    }

    /// The expression for an index value.
    pub fn value(&mut self, ir: &Ir, value: Value) -> AffineExpr {
        self.operand(ir, value, InputKind::Dim)
    }

    /// The expression for an index value, with no dimension in it, so that it can be a factor or a divisor.
    pub fn symbol(&mut self, ir: &Ir, value: Value) -> AffineExpr {
        self.operand(ir, value, InputKind::Symbol)
    }

    /// The expression for each result of `applied`.
    pub fn import(&mut self, ir: &Ir, applied: &AppliedMap) -> Vec<AffineExpr> {
        let (dims, symbols) = applied.dims_and_symbols(ir);
        let dims: Exprs = dims.iter().map(|&dim| self.value(ir, dim)).collect();
        // A rewrite may have put an induction variable in a symbol's place. It becomes a dimension again, unless the
        // map multiplies or divides by symbols.
        let is_pure = applied.results(ir).iter().all(|result| result.is_pure_affine(ir));
        let kind_of =
            |symbol| if is_pure && role_of(ir, symbol) == Some(Role::Dim) { InputKind::Dim } else { InputKind::Symbol };
        let symbols: Exprs = symbols.iter().map(|&symbol| self.operand(ir, symbol, kind_of(symbol))).collect();
        let results: Vec<_> = applied.results(ir).iter().map(|result| result.substitute(ir, &dims, &symbols)).collect();
        if !is_pure && results.iter().any(|&result| has_undefined_division(ir, result)) {
            return self.import_verbatim(ir, applied);
        }
        results
    }

    /// The map to `results`, simplified with what is known of the operands' ranges, over the operands that it uses.
    pub fn finish(&self, ir: &Ir, results: impl IntoIterator<Item = AffineExpr>) -> AppliedMap {
        let simplify = |result: AffineExpr| simplify_within(ir, result, &self.dims, &self.symbols);
        let results: Exprs = results.into_iter().map(simplify).collect();
        let mut used_dims = vec![false; self.dims.len()];
        let mut used_symbols = vec![false; self.symbols.len()];
        for result in &results {
            result.fold(ir, |kind| match kind {
                ExprKind::Dim(position) => used_dims[position as usize] = true,
                ExprKind::Symbol(position) => used_symbols[position as usize] = true,
                _ => {}
            });
        }
        let dims = kept(&self.dims, &used_dims);
        let symbols = kept(&self.symbols, &used_symbols);
        let operands = [&*dims, &*symbols].concat();
        if operands.len() == self.dims.len() + self.symbols.len() {
            return AppliedMap::new(ir.affine_map(dims.len(), symbols.len(), results), &operands);
        }
        let new_dims: Exprs = renumbered(&used_dims).map(|position| ir.dim_expr(position)).collect();
        let new_symbols: Exprs = renumbered(&used_symbols).map(|position| ir.symbol_expr(position)).collect();
        let results = results.iter().map(|result| result.substitute(ir, &new_dims, &new_symbols));
        AppliedMap::new(ir.affine_map(dims.len(), symbols.len(), results), &operands)
    }

    /// The results of `applied` as they are written, with only their operands renumbered.
    pub(super) fn import_verbatim(&mut self, cx: &Context, applied: &AppliedMap) -> Vec<AffineExpr> {
        let (dims, symbols) = applied.dims_and_symbols(cx);
        let dims: Exprs = dims.iter().map(|&dim| self.variable(cx, dim, InputKind::Dim)).collect();
        let symbols: Exprs = symbols.iter().map(|&symbol| self.variable(cx, symbol, InputKind::Symbol)).collect();
        applied.results(cx).iter().map(|result| result.substitute(cx, &dims, &symbols)).collect()
    }

    /// The map to `results` as they are, over all operands.
    pub(super) fn finish_verbatim(&self, cx: &Context, results: Vec<AffineExpr>) -> AppliedMap {
        let map = cx.affine_map(self.dims.len(), self.symbols.len(), results);
        AppliedMap::new(map, &[&*self.dims, &*self.symbols].concat())
    }

    fn operand(&mut self, ir: &Ir, value: Value, kind: InputKind) -> AffineExpr {
        self.expansions_left = MAX_EXPANSIONS;
        self.look_through(ir, value, kind)
    }

    fn look_through(&mut self, ir: &Ir, value: Value, kind: InputKind) -> AffineExpr {
        if let Some(constant) = value.constant_int(ir) {
            return ir.constant_expr(constant);
        }
        let expanded = match Apply::defining(ir, value) {
            Some(apply) => self.expand(ir, apply, kind),
            None if self.digits == Digits::Quotients => self.expand_digit(ir, value, kind),
            None => None,
        };
        expanded.unwrap_or_else(|| {
            let is_symbol = kind == InputKind::Symbol || role_of(ir, value) == Some(Role::Symbol);
            self.variable(ir, value, if is_symbol { InputKind::Symbol } else { InputKind::Dim })
        })
    }

    fn expand(&mut self, ir: &Ir, apply: Apply, kind: InputKind) -> Option<AffineExpr> {
        let map = apply.map(ir);
        let inputs = apply.inputs(ir);
        let is_small = |expr: &AffineExpr| expr.size(ir) <= MAX_EXPANDED_SIZE;
        let result = map.results(ir).first().copied().filter(is_small)?;
        if kind == InputKind::Symbol && inputs.iter().any(|&input| role_of(ir, input) == Some(Role::Dim)) {
            return None;
        }
        self.expansions_left = self.expansions_left.checked_sub(1)?;
        let (dims, symbols) = inputs.split_at(map.dim_count(ir));
        let dims: Exprs = dims.iter().map(|&dim| self.look_through(ir, dim, kind)).collect();
        let symbols: Exprs = symbols.iter().map(|&symbol| self.look_through(ir, symbol, InputKind::Symbol)).collect();
        let expanded = result.substitute(ir, &dims, &symbols);
        if !is_small(&expanded) {
            return None;
        }
        (result.is_pure_affine(ir) || !has_undefined_division(ir, expanded)).then_some(expanded)
    }

    fn expand_digit(&mut self, ir: &Ir, digit: Value, kind: InputKind) -> Option<AffineExpr> {
        let op = DelinearizeIndex::defining(ir, digit)?;
        let (stride, size) = op.static_place_of(ir, digit)?;
        if kind == InputKind::Symbol && role_of(ir, op.linear_index(ir)) == Some(Role::Dim) {
            return None;
        }
        self.expansions_left = self.expansions_left.checked_sub(1)?;
        let index = self.look_through(ir, op.linear_index(ir), kind);
        let Some(size) = size else { return Some(index.floor_div(ir, stride)) };
        let higher_digits = index.floor_div(ir, stride.checked_mul(size)?);
        let expanded = index.floor_div(ir, stride).sub(ir, higher_digits.mul(ir, size));
        (expanded.size(ir) <= MAX_EXPANDED_SIZE).then_some(expanded)
    }

    fn variable(&mut self, cx: &Context, value: Value, kind: InputKind) -> AffineExpr {
        *self.variables.entry((value, kind)).or_insert_with(|| match kind {
            InputKind::Dim => {
                self.dims.push(value);
                cx.dim_expr(self.dims.len() - 1)
            }
            InputKind::Symbol => {
                self.symbols.push(value);
                cx.symbol_expr(self.symbols.len() - 1)
            }
        })
    }
}

/// Whether a divisor is a constant that is not positive. No lowering takes such a map, even in code that never runs.
fn has_undefined_division(cx: &Context, expr: AffineExpr) -> bool {
    let mut pending = vec![expr];
    while let Some(part) = pending.pop() {
        let ExprKind::Binary(op, lhs, rhs) = part.kind(cx) else { continue };
        let is_division = !matches!(op, BinaryOp::Add | BinaryOp::Mul);
        if is_division && rhs.simplify(cx).as_constant(cx).is_some_and(|divisor| divisor <= 0) {
            return true;
        }
        pending.extend([lhs, rhs]);
    }
    false
}

type Exprs = SmallVec<[AffineExpr; 8]>;

fn kept(values: &[Value], is_used: &[bool]) -> SmallVec<[Value; 8]> {
    values.iter().zip(is_used).filter_map(|(&value, is_used)| is_used.then_some(value)).collect()
}

/// The position of each input once the unused ones before it are gone.
fn renumbered(is_used: &[bool]) -> impl Iterator<Item = usize> {
    is_used.iter().scan(0, |next, &is_used| Some(std::mem::replace(next, *next + usize::from(is_used))))
}
