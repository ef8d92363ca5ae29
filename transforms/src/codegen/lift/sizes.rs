//! Equates dynamic sizes.
//!
//! Front ends compute one size in many ways: they cast it, test whether it is negative, and assert that it equals
//! another. Here each becomes a polynomial in a few symbols, so that equal sizes compare equal:
//!
//! ```text
//! %n = tensor.dim %a, %c0                  n
//! %m = tensor.dim %b, %c0                  m
//! cf.assert (%n == %m)                     from here on, m is n
//! %k = arith.muli %m, %c4                  4 n
//! ```
//!
//! Equal symbols form a union-find forest whose roots are the oldest. So the invariant is that the symbols of a size
//! are defined before the op that asks for it.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::interfaces::tied_init;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{cf, tensor};
use tessir_ir_core::{Ir, Op, Type, Value};

use crate::codegen::graph::{Graph, Size, Symbol, Unknown};

/// A longer polynomial becomes a symbol, which keeps a chain of sums linear.
const MAX_TERMS: usize = 4;

/// What is known of sizes at a point of a block, whose ops [`Sizes::observe`] sees in order.
#[derive(Default)]
pub(super) struct Sizes {
    integers: HashMap<Value, Size>,
    shapes: HashMap<Value, Vec<Size>>,
    /// The symbols that are the size of something, and so are not negative.
    dims: HashSet<Symbol>,
    /// Symbols that have turned out to equal an older one or a constant.
    equals: HashMap<Symbol, Size>,
}

impl Sizes {
    /// Learns what `op`, which is not lifted, tells of sizes.
    pub(super) fn observe(&mut self, ir: &Ir, graph: &mut Graph, op: Op) {
        if let Some(assert) = cf::Assert::cast(ir, op) {
            if let Some((IntPredicate::Eq, left, right)) = self.comparison(ir, graph, assert.condition(ir)) {
                self.equate(&left, &right);
            }
        } else if let Some(empty) = tensor::Empty::cast(ir, op) {
            let shape = self.of_all(ir, graph, &empty.sizes(ir));
            self.set_shape(empty.result(ir), shape);
        } else if let Some(size) = self.computed_by(ir, graph, op) {
            self.integers.insert(op.results(ir)[0], size);
        } else {
            for &result in op.results(ir) {
                if let Some(init) = tied_init(ir, result).filter(|init| init.value(ir).ty(ir) == result.ty(ir)) {
                    let shape = self.shape(ir, graph, init.value(ir));
                    self.set_shape(result, shape);
                }
            }
        }
    }

    /// The result of `op` as a polynomial, if it computes a size from others.
    fn computed_by(&mut self, ir: &Ir, graph: &mut Graph, op: Op) -> Option<Size> {
        let &[result] = op.results(ir) else { return None };
        if !is_size_type(result.ty(ir)) {
            return None;
        }
        if let Some(dim) = tensor::Dim::cast(ir, op) {
            return self.shape(ir, graph, dim.source(ir)).get(dim.dimension(ir)?).cloned();
        }
        if let Some(select) = arith::Select::cast(ir, op) {
            let holds = self.decide(ir, graph, select.condition(ir))?;
            return Some(self.of(ir, graph, if holds { select.true_value(ir) } else { select.false_value(ir) }));
        }
        // Polynomials wrap around as the ops do.
        let size = match *op.operands(ir) {
            [input] if op.def(ir) == arith::IndexCast::DEF && is_size_type(input.ty(ir)) => self.of(ir, graph, input),
            [left, right] if op.def(ir) == arith::AddI::DEF => &self.of(ir, graph, left) + &self.of(ir, graph, right),
            [left, right] if op.def(ir) == arith::SubI::DEF => &self.of(ir, graph, left) - &self.of(ir, graph, right),
            [left, right] if op.def(ir) == arith::MulI::DEF => &self.of(ir, graph, left) * &self.of(ir, graph, right),
            _ => return None,
        };
        is_short(&size).then_some(size)
    }

    /// The predicate and the operands of `condition`, if it compares sizes.
    pub(super) fn comparison(
        &mut self,
        ir: &Ir,
        graph: &mut Graph,
        condition: Value,
    ) -> Option<(IntPredicate, Size, Size)> {
        let compare = arith::CmpI::defining(ir, condition).filter(|compare| is_size_type(compare.lhs(ir).ty(ir)))?;
        Some((compare.predicate(ir), self.of(ir, graph, compare.lhs(ir)), self.of(ir, graph, compare.rhs(ir))))
    }

    /// The value of `condition`, if it asks whether a dimension is negative.
    fn decide(&mut self, ir: &Ir, graph: &mut Graph, condition: Value) -> Option<bool> {
        let (predicate, left, right) = self.comparison(ir, graph, condition)?;
        let tests_sign = right.is(0) && self.dims.contains(&left.as_symbol()?);
        match predicate {
            IntPredicate::Slt if tests_sign => Some(false),
            IntPredicate::Sge if tests_sign => Some(true),
            _ => None,
        }
    }

    /// Records that two sizes are equal from here on, if one is a symbol and the other a symbol or a constant.
    pub(super) fn equate(&mut self, left: &Size, right: &Size) {
        let left = self.canonical(left);
        let right = self.canonical(right);
        // A constant has no symbol, and so counts as the older.
        let (newer, older) = if left.as_symbol() > right.as_symbol() { (left, right) } else { (right, left) };
        let is_simple = older.as_symbol().is_some() || older.fixed().is_some_and(|size| size > 0);
        if let Some(symbol) = newer.as_symbol()
            && is_simple
            && newer != older
        {
            if self.dims.contains(&symbol) {
                self.dims.extend(older.as_symbol());
            }
            self.equals.insert(symbol, older);
        }
    }

    /// `size` with the root of each symbol in its place. It compresses the paths on the way.
    fn canonical(&mut self, size: &Size) -> Size {
        size.substitute(|symbol| {
            let mut path = Vec::new();
            let mut root = Size::from(symbol);
            while let Some((symbol, older)) = root.as_symbol().and_then(|symbol| self.equals.get_key_value(&symbol)) {
                path.push(*symbol);
                root = older.clone();
            }
            self.equals.extend(path.into_iter().map(|symbol| (symbol, root.clone())));
            root
        })
    }

    /// The value of an `index` or an `i64`.
    pub(super) fn of(&mut self, ir: &Ir, graph: &mut Graph, value: Value) -> Size {
        let size = self.integers.entry(value).or_insert_with(|| match value.constant_int(ir) {
            Some(constant) => constant.into(),
            None => graph.symbols.alloc(Unknown::Value(value)).into(),
        });
        let size = size.clone();
        self.canonical(&size)
    }

    pub(super) fn of_all(&mut self, ir: &Ir, graph: &mut Graph, sizes: &[Mixed]) -> Vec<Size> {
        let size_of = |size: &Mixed| match *size {
            Mixed::Static(size) => size.into(),
            Mixed::Dynamic(value) => self.of(ir, graph, value),
        };
        sizes.iter().map(size_of).collect()
    }

    /// The sizes of a tensor or a memref; none if it has no rank.
    pub(super) fn shape(&mut self, ir: &Ir, graph: &mut Graph, shaped: Value) -> Vec<Size> {
        if !self.shapes.contains_key(&shaped) {
            let extents = shaped.ty(ir).shape(ir).unwrap_or_default().iter().enumerate();
            let shape = extents.map(|(dim, extent)| match extent.fixed() {
                Some(size) => size.into(),
                None => graph.symbols.alloc(Unknown::Dim(shaped, dim)).into(),
            });
            self.set_shape(shaped, shape.collect());
        }
        self.shapes[&shaped].clone().iter().map(|size| self.canonical(size)).collect()
    }

    pub(super) fn set_shape(&mut self, shaped: Value, shape: Vec<Size>) {
        self.dims.extend(shape.iter().filter_map(Size::as_symbol));
        self.shapes.insert(shaped, shape);
    }
}

pub(super) fn is_size_type(ty: Type) -> bool {
    ty == Type::INDEX || ty == Type::I64
}

/// Whether computing with `size` takes constant time.
pub(super) fn is_short(size: &Size) -> bool {
    size.terms().len() <= MAX_TERMS && size.terms().iter().all(|term| term.symbols.len() <= MAX_TERMS)
}
