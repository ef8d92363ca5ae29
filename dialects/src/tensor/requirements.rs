//! What the ops that have no counterpart on memrefs require of their dynamic sizes.

use tessir_ir_core::{Op, Registry};

use super::{Concat, Pad, Scatter};
use crate::geometry::Mixed;
use crate::interfaces::{Requires, RequiresSizes, SizeRequirements};

pub(super) fn attach(registry: &mut Registry) {
    registry.attach::<dyn RequiresSizes>(Concat::DEF, &Requires(concat));
    registry.attach::<dyn RequiresSizes>(Pad::DEF, &Requires(pad));
    registry.attach::<dyn RequiresSizes>(Scatter::DEF, &Requires(scatter));
}

fn concat(op: Op, requirements: &mut SizeRequirements) {
    let Some(concat) = Concat::cast(requirements.builder, op) else { return };
    let axis = concat.dimension(requirements.builder);
    let inputs = concat.inputs(requirements.builder).to_vec();
    let mut whole = requirements.sizes(inputs[0]);
    for &input in &inputs[1..] {
        let mut sizes = requirements.sizes(input);
        whole[axis] = whole[axis].add(requirements.builder, sizes[axis]);
        sizes[axis] = whole[axis];
        requirements.add_equal(&whole, &sizes);
    }
    requirements.add_result_sizes(op, &whole);
}

fn pad(op: Op, requirements: &mut SizeRequirements) {
    let Some(pad) = Pad::cast(requirements.builder, op) else { return };
    let [mut sizes] = requirements.operand_sizes(op);
    let builder = &mut *requirements.builder;
    for ((size, low), high) in sizes.iter_mut().zip(pad.low_sizes(builder)).zip(pad.high_sizes(builder)) {
        *size = size.add(builder, low).add(builder, high);
    }
    requirements.add_result_sizes(op, &sizes);
}

/// There is a slice for each row of the indices, and it spans the dimensions that the row does not index.
fn scatter(op: Op, requirements: &mut SizeRequirements) {
    let Some(scatter) = Scatter::cast(requirements.builder, op) else { return };
    let [slices, whole, mut expected] = requirements.operand_sizes(op);
    expected.pop();
    let keeps_unit_dims = slices.len() == expected.len() + whole.len();
    let indexed = scatter.scatter_dims(requirements.builder);
    for (size, dim) in whole.into_iter().zip(0..) {
        if !indexed.contains(&dim) {
            expected.push(size);
        } else if keeps_unit_dims {
            expected.push(Mixed::Static(1));
        }
    }
    requirements.add_equal(&slices, &expected);
}
