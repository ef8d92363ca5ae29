//! How the ops answer the interfaces.

use std::ops::Range;

use tessir_ir_core::{Attr, Ir, Op, Registry, Type, Value};

use super::{Br, CondBr, Switch};
use crate::interfaces::Branch;

pub(super) fn attach(registry: &mut Registry) {
    registry.attach::<dyn Branch>(Br::DEF, &BrModel);
    registry.attach::<dyn Branch>(CondBr::DEF, &CondBrModel);
    registry.attach::<dyn Branch>(Switch::DEF, &SwitchModel);
}

struct BrModel;

impl Branch for BrModel {
    fn forwarded_range(&self, ir: &Ir, op: Op, _: usize) -> Range<usize> {
        0..op.operands(ir).len()
    }

    fn set_forwarded(&self, ir: &mut Ir, op: Op, _: usize, values: &[Value]) {
        ir.set_operands(op, values);
    }
}

struct CondBrModel;

impl Branch for CondBrModel {
    fn forwarded_range(&self, ir: &Ir, op: Op, successor: usize) -> Range<usize> {
        op.operand_group_range(ir, 1 + successor)
    }

    fn set_forwarded(&self, ir: &mut Ir, op: Op, successor: usize, values: &[Value]) {
        ir.set_operand_group(op, ["true_arguments", "false_arguments"][successor], values);
    }

    fn implied_constant(&self, ir: &Ir, op: Op, successor: usize) -> Option<(Value, Attr)> {
        Some((op.operands(ir)[0], Attr::from_bool(successor == 0)))
    }
}

struct SwitchModel;

impl SwitchModel {
    fn segments(ir: &Ir, op: Op) -> &[i64] {
        Switch::cast(ir, op).map_or(&[], |switch| switch.case_operand_segments(ir))
    }
}

impl Branch for SwitchModel {
    fn forwarded_range(&self, ir: &Ir, op: Op, successor: usize) -> Range<usize> {
        let Some(case) = successor.checked_sub(1) else { return op.operand_group_range(ir, 1) };
        let all = op.operand_group_range(ir, 2);
        let sizes = Self::segments(ir, op);
        // A jump table with no arguments need not pay for the sum.
        let start = all.start + if all.is_empty() { 0 } else { sizes[..case].iter().sum::<i64>() as usize };
        start..start + sizes[case] as usize
    }

    fn set_forwarded(&self, ir: &mut Ir, op: Op, successor: usize, values: &[Value]) {
        let Some(case) = successor.checked_sub(1) else { return ir.set_operand_group(op, "default_arguments", values) };
        let all = op.operand_group_range(ir, 2);
        let old = self.forwarded_range(ir, op, successor);
        let operands = op.operands(ir);
        let arguments = [&operands[all.start..old.start], values, &operands[old.end..]].concat();
        let mut sizes = Self::segments(ir, op).to_vec();
        sizes[case] = values.len() as i64;
        ir.set_operand_group(op, "case_arguments", &arguments);
        ir.set_attr(op, "case_operand_segments", ir.dense_array_attr(Type::I32, &sizes));
    }

    fn forwarded_ranges(&self, ir: &Ir, op: Op) -> Vec<Range<usize>> {
        let mut ranges = vec![op.operand_group_range(ir, 1)];
        let mut start = op.operand_group_range(ir, 2).start;
        for &size in Self::segments(ir, op) {
            ranges.push(start..start + size as usize);
            start += size as usize;
        }
        ranges
    }

    fn set_all_forwarded(&self, ir: &mut Ir, op: Op, values: &[Vec<Value>]) {
        let Some((default, cases)) = values.split_first() else { return };
        let sizes: Vec<i64> = cases.iter().map(|arguments| arguments.len() as i64).collect();
        ir.set_operand_group(op, "default_arguments", default);
        ir.set_operand_group(op, "case_arguments", &cases.concat());
        ir.set_attr(op, "case_operand_segments", ir.dense_array_attr(Type::I32, &sizes));
    }

    fn implied_constant(&self, ir: &Ir, op: Op, successor: usize) -> Option<(Value, Attr)> {
        let switch = Switch::cast(ir, op)?;
        Some((switch.flag(ir), switch.case_values(ir)?.as_elements(ir)?.attr_at(successor.checked_sub(1)?)?))
    }
}
