//! Traces sizes to their roots, so that equal sizes become one value.
//!
//! A root is a dimension that no op explains, such as one of a function's argument. In
//!
//! ```mlir
//! %b = linalg.exp ins(%a : tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
//! %c = tensor.concat dim(0) %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
//! ```
//!
//! the size of `%c` is `%n + %n`, where `%n` is the one `tensor.dim` of `%a`. Each size is built once, beside the
//! definition of its tensor, so it dominates every use of that tensor, and the work is linear in the program.

use hashbrown::{HashMap, HashSet};
use tessir_ir_core::{Builder, Ir, Op, Value};

use super::Mixed;
use crate::interfaces::{Size, size_of};
use crate::{arith, memref, tensor};

/// A ranked tensor or memref, and one of its dimensions.
type Dimension = (Value, usize);

/// Builds sizes from their roots, and remembers them. It is valid for as long as no size that it gave is erased.
#[derive(Debug, Default)]
pub struct SizeResolver {
    known: HashMap<Dimension, Mixed>,
}

impl SizeResolver {
    /// The size of a dimension of the ranked `value`. It can be used wherever `value` can.
    pub fn size(&mut self, ir: &mut Ir, value: Value, dimension: usize) -> Mixed {
        let mut pending = vec![(value, dimension)];
        let mut entered = HashSet::new();
        while let Some(&next) = pending.last() {
            if self.known.contains_key(&next) {
                pending.pop();
                continue;
            }
            let size = size_of(ir, next.0, next.1);
            let missing = size.as_ref().map_or_else(Vec::new, |size| self.missing_from(size));
            if entered.insert(next) && !missing.is_empty() {
                pending.extend(missing);
                continue;
            }
            // What is still missing lies on a cycle through unreachable blocks.
            let built = match size {
                Some(size) if missing.is_empty() => self.build(&mut before_definition(ir, next.0), &size),
                _ => build_root(ir, next),
            };
            self.known.insert(next, built);
        }
        self.known[&(value, dimension)]
    }

    fn missing_from(&self, size: &Size) -> Vec<Dimension> {
        let mut missing = Vec::new();
        size.for_each_dimension(&mut |value, dimension| missing.push((value, dimension)));
        missing.retain(|dimension| !self.known.contains_key(dimension));
        missing
    }

    fn build(&self, builder: &mut Builder<'_>, size: &Size) -> Mixed {
        match size {
            Size::Given(size) => *size,
            Size::Of(value, dimension) => self.known[&(*value, *dimension)],
            Size::Sum(terms) => terms.iter().fold(Mixed::Static(0), |sum, term| {
                let term = self.build(builder, term);
                sum.add(builder, term)
            }),
            Size::Product(factors) => factors.iter().fold(Mixed::Static(1), |product, factor| {
                let factor = self.build(builder, factor);
                product.mul(builder, factor)
            }),
            Size::CeilDiv(dividend, divisor) => {
                let dividend = self.build(builder, dividend).to_value(builder);
                let divisor = self.build(builder, divisor).to_value(builder);
                let quotient = arith::CeilDivSI::build(builder, dividend, divisor);
                builder.fold(quotient).into()
            }
            Size::Choice(condition, chosen, other) => {
                let chosen = self.build(builder, chosen).to_value(builder);
                let other = self.build(builder, other).to_value(builder);
                let choice = arith::Select::build(builder, *condition, chosen, other);
                builder.fold(choice).into()
            }
            Size::Listed(list, position) => build_listed(builder, *list, *position).into(),
        }
    }
}

fn before_definition(ir: &mut Ir, value: Value) -> Builder<'_> {
    match value.defining_op(ir) {
        Some(op) => Builder::before(ir, op),
        None => Builder::after_definition(ir, value),
    }
}

fn build_root(ir: &mut Ir, (value, dimension): Dimension) -> Mixed {
    let builder = &mut Builder::after_definition(ir, value);
    if value.ty(builder).is_memref(builder) {
        memref::dim(builder, value, dimension)
    } else {
        tensor::dim(builder, value, dimension)
    }
}

fn build_listed(builder: &mut Builder<'_>, list: Value, position: usize) -> Value {
    let position = arith::index_constant(builder, position as i64);
    let size = if list.ty(builder).is_memref(builder) {
        memref::Load::build(builder, list, &[position]).result(builder)
    } else {
        let extract = tensor::Extract::build(builder, list, &[position]);
        builder.fold(extract)
    };
    arith::to_index(builder, size)
}

/// The dimension that `op` asks for, if it is a `tensor.dim` or `memref.dim` whose result is used.
fn asked_dimension(ir: &Ir, op: Op) -> Option<Dimension> {
    let dimension = match tensor::Dim::cast(ir, op) {
        Some(dim) => dim.dimension(ir),
        None => memref::Dim::cast(ir, op)?.dimension(ir),
    };
    op.is_used(ir).then_some((op.operands(ir)[0], dimension?))
}

/// Replaces each `tensor.dim` and `memref.dim` within `root` with a size built from roots, and returns their number.
pub fn resolve_sizes(ir: &mut Ir, root: Op) -> usize {
    let questions = root.walk(ir).filter_map(|op| Some((op, asked_dimension(ir, op)?)));
    let (explained, roots): (Vec<_>, Vec<_>) =
        questions.partition(|&(_, (value, dimension))| size_of(ir, value, dimension).is_some());
    let mut resolver = SizeResolver::default();
    let mut replaced = Vec::new();
    for (op, (value, dimension)) in explained {
        let size = resolver.size(ir, value, dimension);
        let size = size.to_value(&mut Builder::before(ir, op));
        ir.replace_uses(op.results(ir)[0], size);
        replaced.push(op);
    }
    for (op, dimension) in roots {
        if let Some(size) = resolver.known.get(&dimension).and_then(|size| size.as_dynamic()) {
            ir.replace_uses(op.results(ir)[0], size);
            replaced.push(op);
        }
    }
    // The resolver may have handed out the result of one of these, so none goes before the end.
    for &op in &replaced {
        if !op.is_used(ir) {
            ir.erase(op);
        }
    }
    replaced.len()
}
