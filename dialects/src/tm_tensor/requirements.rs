//! What the ops require of their dynamic sizes: the same that their verifiers require of static ones.

use tessir_ir_core::{Op, Registry};

use super::{Attention, Scan, Scatter, Sort, TopK};
use crate::geometry::Mixed;
use crate::interfaces::{Requires, RequiresSizes, SizeRelation, SizeRequirements, operands_agree};

pub(super) fn attach(registry: &mut Registry) {
    registry.attach::<dyn RequiresSizes>(Attention::DEF, &Requires(attention));
    registry.attach::<dyn RequiresSizes>(Scan::DEF, &Requires(scan));
    registry.attach::<dyn RequiresSizes>(Scatter::DEF, &Requires(scatter));
    registry.attach::<dyn RequiresSizes>(Sort::DEF, &Requires(operands_agree));
    registry.attach::<dyn RequiresSizes>(TopK::DEF, &Requires(top_k));
}

fn attention(op: Op, requirements: &mut SizeRequirements) {
    let Some(attention) = Attention::cast(requirements.builder, op) else { return };
    let [query_sizes, _, value_sizes] = requirements.operand_sizes(op);
    let [ref batch @ .., queries, depth] = *query_sizes else { return };
    let [.., keys, width] = *value_sizes else { return };

    let inputs = attention.inputs(requirements.builder);
    let output = attention.outputs(requirements.builder)[0];
    let mut matrices = vec![(inputs[1], [keys, depth]), (inputs[2], [keys, width]), (output, [queries, width])];
    matrices.extend(inputs.get(3).map(|&mask| (mask, [queries, keys])));
    for (operand, matrix) in matrices {
        let sizes = requirements.sizes(operand);
        requirements.add_equal(&[batch, &matrix].concat(), &sizes);
    }
}

/// A scan has a total for each element, and a last total for each line.
fn scan(op: Op, requirements: &mut SizeRequirements) {
    let Some(scan) = Scan::cast(requirements.builder, op) else { return };
    let [mut input, totals, last] = requirements.operand_sizes(op);
    requirements.add_equal(&input, &totals);
    input.remove(scan.dimension(requirements.builder) as usize);
    requirements.add_equal(&input, &last);
}

/// A scatter has a row of indices for each slice, and no slice is larger than the output's last dimensions.
fn scatter(op: Op, requirements: &mut SizeRequirements) {
    let [updates, indices, output] = requirements.operand_sizes(op);
    requirements.add(updates[0], SizeRelation::Equal, indices[0]);
    // Without updates nothing is written, so the output may be empty.
    let has_updates = updates[0].min(requirements.builder, Mixed::Static(1));
    for (&part, &whole) in updates[1..].iter().rev().zip(output.iter().rev()) {
        let written = part.mul(requirements.builder, has_updates);
        requirements.add(written, SizeRelation::AtMost, whole);
    }
}

/// Each value has its index, and each line of the input has a line of best values.
fn top_k(op: Op, requirements: &mut SizeRequirements) {
    let Some(top) = TopK::cast(requirements.builder, op) else { return };
    let dimension = top.dimension(requirements.builder) as usize;
    let groups = [top.inputs(requirements.builder).to_vec(), top.outputs(requirements.builder).to_vec()];
    let [input_lines, output_lines] = groups.map(|group| {
        let mut values = requirements.sizes(group[0]);
        if let Some(&indices) = group.get(1) {
            let indices = requirements.sizes(indices);
            requirements.add_equal(&values, &indices);
        }
        values.remove(dimension);
        values
    });
    requirements.add_equal(&input_lines, &output_lines);
}
