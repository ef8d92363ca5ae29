//! Builders that also make an op's blocks.

use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Region, Type, Value};

use super::{For, If, Parallel, Reduce, Yield};
use crate::geometry::Mixed;

/// Gives `region` a block with arguments of these types, which ends by yielding what `fill` returns.
fn fill_region(
    builder: &mut Builder,
    region: Region,
    types: &[Type],
    fill: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
) {
    let location = builder.location();
    let block = builder.append_block(region, types, location);
    let arguments = block.arguments(builder).to_vec();
    let mut inside = builder.at(InsertPoint::End(block));
    let yielded = fill(&mut inside, &arguments);
    Yield::build(&mut builder.at(InsertPoint::End(block)), &yielded);
}

impl For {
    /// Makes a loop. `body` gets the induction variable and the carried values, and returns their next values.
    pub fn with_body(
        builder: &mut Builder,
        [lower, upper, step]: [Value; 3],
        inits: &[Value],
        body: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
    ) -> Self {
        let carried = builder.types_of(inits);
        let op = Self::build(builder, lower, upper, step, inits, &carried);
        let region = op.regions(builder)[0];
        let types = [&[lower.ty(builder)], &carried[..]].concat();
        fill_region(builder, region, &types, |builder, arguments| body(builder, arguments[0], &arguments[1..]));
        op
    }

    /// Makes a loop whose body does nothing but yield the carried values as they are.
    pub fn empty(builder: &mut Builder, bounds: [Value; 3], inits: &[Value]) -> Self {
        Self::with_body(builder, bounds, inits, |_, _, carried| carried.to_vec())
    }
}

impl If {
    /// Makes an op with no results and no second block.
    pub fn with_then(builder: &mut Builder, condition: Value, then: impl FnOnce(&mut Builder)) -> Self {
        let op = Self::build(builder, condition, &[]);
        fill_region(builder, op.regions(builder)[0], &[], |builder, _| {
            then(builder);
            Vec::new()
        });
        op
    }

    /// Makes an op with results of these types, which each of the two functions returns.
    pub fn with_branches(
        builder: &mut Builder,
        condition: Value,
        types: &[Type],
        then: impl FnOnce(&mut Builder) -> Vec<Value>,
        otherwise: impl FnOnce(&mut Builder) -> Vec<Value>,
    ) -> Self {
        let op = Self::build(builder, condition, types);
        fill_region(builder, op.regions(builder)[0], &[], |builder, _| then(builder));
        fill_region(builder, op.regions(builder)[1], &[], |builder, _| otherwise(builder));
        op
    }
}

impl Parallel {
    /// Makes a loop whose body holds only an `scf.reduce` that reduces nothing yet.
    pub fn empty(builder: &mut Builder, [lower, upper, steps]: [&[Value]; 3], inits: &[Value]) -> Self {
        let types = builder.types_of(inits);
        let location = builder.location();
        let op = Self::build(builder, lower, upper, steps, inits, &types);
        let region = op.regions(builder)[0];
        let body = builder.append_block(region, &vec![Type::INDEX; steps.len()], location);
        builder.ensure_terminator(body);
        op
    }
}

impl Reduce {
    /// Replaces the op with its regions' ops at `point`, and returns each of `accumulated` combined with its operand.
    pub fn inline(self, ir: &mut Ir, point: InsertPoint, accumulated: &[Value]) -> Vec<Value> {
        let blocks: Vec<Block> = self.reductions(ir).iter().filter_map(|region| region.entry(ir)).collect();
        let operands = accumulated.iter().zip(self.values(ir).to_vec());
        let combined =
            blocks.into_iter().zip(operands).flat_map(|(block, (&lhs, rhs))| ir.inline_body(block, point, &[lhs, rhs]));
        let combined = combined.collect();
        ir.erase(self);
        combined
    }
}

/// Makes a nest of loops from 0 to each size, and calls `body` within it with the counters.
pub(crate) fn for_each_point(b: &mut Builder, sizes: &[Mixed], body: impl FnOnce(&mut Builder, &[Value])) {
    let b = &mut b.at(b.point());
    let mut counters = Vec::new();
    for size in sizes {
        let bounds = [0.into(), *size, 1.into()].map(|bound: Mixed| bound.to_value(b));
        let each = For::empty(b, bounds, &[]);
        b.move_to(InsertPoint::before_terminator(b, each.body(b)));
        counters.push(each.induction_variable(b));
    }
    body(b, &counters);
}
