//! Builders of structured ops that work out the results, and make the body.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Attr, Builder, Ir, Op, OpDef, OpState, Value};

use super::body::{make_body, region_with};
use super::structured::{element_type, result_types};
use super::{Fill, Generic, IteratorType, Structured, Transpose};
use crate::arith;

/// Makes a `linalg.generic` whose body has its arguments and no op yet.
pub fn generic(
    builder: &mut Builder,
    inputs: &[Value],
    inits: &[Value],
    maps: Vec<AffineMap>,
    iterators: Vec<IteratorType>,
) -> Structured {
    let op = without_body(builder, inputs, inits, maps, iterators);
    let types: Vec<_> = op.operands(builder).iter().map(|&operand| element_type(builder, operand)).collect();
    let region = op.regions(builder)[0];
    let location = builder.location();
    builder.append_block(region, &types, location);
    op
}

/// Makes a `linalg.generic`. `body` gets an element of each operand, and gives a new element for each init.
pub fn generic_with_body(
    builder: &mut Builder,
    inputs: &[Value],
    inits: &[Value],
    maps: Vec<AffineMap>,
    iterators: Vec<IteratorType>,
    body: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
) -> Structured {
    let op = without_body(builder, inputs, inits, maps, iterators);
    let location = builder.location();
    let body = region_with(builder, &[inputs, inits].concat(), location, body);
    let region = op.regions(builder)[0];
    builder.move_blocks(body, region);
    op
}

fn without_body(
    builder: &mut Builder,
    inputs: &[Value],
    inits: &[Value],
    maps: Vec<AffineMap>,
    iterators: Vec<IteratorType>,
) -> Structured {
    let results = result_types(builder, inits);
    let op = Generic::build(builder, inputs, inits, maps, iterators, &results);
    Structured::of(builder, op)
}

/// Makes the named op `def`, such as `Matmul::DEF`, with its body and the defaults of its attributes.
pub fn named_op(builder: &mut Builder, def: &'static OpDef, inputs: &[Value], init: Value) -> Structured {
    let results = result_types(builder, &[init]);
    let op = builder.create(OpState::new(def).add_operands(inputs).add_operands(&[init]).add_results(&results));
    make_body(builder, op);
    Structured::of(builder, op)
}

/// Makes a `linalg.fill` of a tensor or memref with `value`, which has the type of its elements.
pub fn fill(builder: &mut Builder, value: Value, init: Value) -> Structured {
    named_op(builder, Fill::DEF, &[value], init)
}

/// Makes a `linalg.transpose` of `input` into `init`.
pub fn transpose(builder: &mut Builder, input: Value, init: Value, permutation: &[i64]) -> Structured {
    let results = result_types(builder, &[init]);
    let op = Transpose::build(builder, input, init, permutation, &results);
    Structured::of(builder, op)
}

/// Replaces `op` with the `linalg.generic` that does the same, and has its body.
pub fn generalize(ir: &mut Ir, op: Structured) -> Structured {
    let inputs = op.inputs(ir).to_vec();
    let inits = op.inits(ir).to_vec();
    let maps = op.indexing_maps(ir);
    let iterators = op.iterator_types(ir);
    let generic = without_body(&mut Builder::before(ir, op), &inputs, &inits, maps, iterators);
    ir.move_blocks(op.regions(ir)[0], generic.regions(ir)[0]);
    ir.replace_with_op(op, generic);
    generic
}

/// Generalizes each named op within `root` whose body holds an op that a pass `will_rewrite`.
pub fn generalize_where(ir: &mut Ir, root: Op, will_rewrite: impl Fn(&Ir, Op) -> bool) {
    let named = root.walk(ir).filter_map(|op| Structured::cast(ir, op)).filter(|op| op.has_implied_body(ir));
    let touched: Vec<_> = named.filter(|op| op.body(ir).ops(ir).any(|inner| will_rewrite(ir, inner))).collect();
    for op in touched {
        generalize(ir, op);
    }
}

/// The only init of `op` as it is afterwards: the result, or the same buffer.
pub(crate) fn updated(ir: &Ir, op: Structured) -> Value {
    op.results(ir).first().copied().unwrap_or(op.inits(ir)[0])
}

/// `init`, filled with a constant.
pub(crate) fn filled(b: &mut Builder, value: Attr, init: Value) -> Value {
    let value = arith::constant(b, value);
    let op = fill(b, value, init);
    updated(b, op)
}

/// `init`, updated by a `linalg.generic` that reduces along the loops which its map lacks.
pub(crate) fn compute(
    b: &mut Builder,
    inputs: &[(Value, AffineMap)],
    (init, init_map): (Value, AffineMap),
    body: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Value {
    let kind = |dim| if init_map.uses_dim(b, dim) { IteratorType::Parallel } else { IteratorType::Reduction };
    let iterators = (0..init_map.dim_count(b)).map(kind).collect();
    let (inputs, mut maps): (Vec<_>, Vec<_>) = inputs.iter().copied().unzip();
    maps.push(init_map);
    let op = generic_with_body(b, &inputs, &[init], maps, iterators, |b, elements| vec![body(b, elements)]);
    updated(b, op)
}

/// The body of a product of floats, for [`compute`]: two factors, and the sum so far.
pub(crate) fn multiply_add(b: &mut Builder, elements: &[Value]) -> Value {
    let product = arith::MulF::build(b, elements[0], elements[1]).result(b);
    arith::AddF::build(b, elements[2], product).result(b)
}
