//! Moves a run into a loop over its parts.

use hashbrown::HashMap;
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::tensor::{self, Empty, ExpandShape, ExtractSlice, InsertSlice};
use tessir_dialects::{arith, scf};
use tessir_ir_core::{Builder, Extent, Ir, Use, Value};

use super::cut::{Parts, shape_of};
use super::run::{Member, Run};

pub(super) fn compute_in_parts(ir: &mut Ir, run: &Run) {
    let (root, first) = (run.root(), &run.members[0]);
    let (result, builder) = (root.op.results(ir)[0], &mut Builder::after(ir, root.op));
    let users: Vec<Use> = result.uses(builder).collect();
    let count = match run.parts {
        Parts::Equal(count) => Mixed::Static(count),
        Parts::EachIndex => {
            // No member precedes the first, so its operands stay whole.
            let mut cuts = first.op.operands(builder).iter().zip(&first.operands);
            let (tensor, dim) = cuts.find_map(|(&it, &cut)| Some((it, cut?))).expect("a member cuts an operand");
            tensor::dim(builder, tensor, dim)
        }
    };
    let size = |size: &Extent| size.fixed().map_or(count, Mixed::Static);
    let sizes: Vec<_> = shape_of(builder, result).iter().map(size).collect();
    let element = result.ty(builder).element_or_self(builder);
    let empty = Empty::create(builder, &sizes, element).result(builder);

    let bounds = [arith::index_constant(builder, 0), count.to_value(builder), arith::index_constant(builder, 1)];
    let for_loop = scf::For::with_body(builder, bounds, &[empty], |builder, index, whole| {
        let mut iteration = Iteration { parts: run.parts, index, known: HashMap::new() };
        run.members.iter().for_each(|member| iteration.take(builder, member));
        let (part, slice) = (iteration.part(builder, result, root.dim), iteration.slice(builder, whole[0], root.dim));
        vec![InsertSlice::create(builder, part, whole[0], &slice).result(builder)]
    });
    let whole = for_loop.outputs(builder)[0];
    users.into_iter().for_each(|user| builder.set_operand(user, whole));
}

/// The body of the loop in the making.
struct Iteration {
    parts: Parts,
    index: Value,
    /// This iteration's part of a tensor along a dimension.
    known: HashMap<(Value, usize), Value>,
}

impl Iteration {
    /// Moves a member into the loop, where it makes one part of its result.
    fn take(&mut self, builder: &mut Builder, &Member { op, dim, ref operands }: &Member) {
        for (operand, &cut) in op.operand_uses(builder).zip(operands) {
            let Some(cut) = cut else { continue };
            let whole = operand.value(builder);
            let part = self.part(builder, whole, cut);
            builder.set_operand(operand, part);
            if let Some(empty) = Empty::defining(builder, whole).filter(|empty| !empty.is_used(builder)) {
                builder.erase(empty);
            }
        }
        let (result, point) = (op.results(builder)[0], builder.point());
        let sizes = self.sizes(builder, result, dim);
        let part = if let Some(expand) = ExpandShape::cast(builder, op) {
            // It states the sizes of its result.
            let (source, groups) = (expand.source(builder), expand.reassociation(builder));
            let part = ExpandShape::create(builder, source, &groups, &sizes).result(builder);
            builder.replace(op, &[part]);
            part
        } else {
            let ty = builder.tensor_type(&Mixed::shape(&sizes), result.ty(builder).element_or_self(builder));
            builder.move_op(op, point);
            builder.set_type(result, ty);
            result
        };
        self.known.insert((part, dim), part);
    }

    fn part(&mut self, builder: &mut Builder, tensor: Value, dim: usize) -> Value {
        if let Some(&part) = self.known.get(&(tensor, dim)) {
            return part;
        }
        if Empty::defining(builder, tensor).is_some() {
            let (sizes, element) = (self.sizes(builder, tensor, dim), tensor.ty(builder).element_or_self(builder));
            return Empty::create(builder, &sizes, element).result(builder);
        }
        let slice = self.slice(builder, tensor, dim);
        let part = ExtractSlice::create(builder, tensor, &slice).result(builder);
        self.known.insert((tensor, dim), part);
        part
    }

    fn sizes(&self, ir: &Ir, whole: Value, dim: usize) -> Vec<Mixed> {
        let shape = shape_of(ir, whole);
        let length = self.parts.length(shape, dim).expect("the search has checked each cut");
        shape
            .iter()
            .enumerate()
            .map(|(other, size)| Mixed::Static(if other == dim { length } else { size.raw() }))
            .collect()
    }

    fn slice(&self, builder: &mut Builder, whole: Value, dim: usize) -> Slice {
        let sizes = self.sizes(builder, whole, dim);
        let mut offsets = vec![Mixed::Static(0); sizes.len()];
        offsets[dim] = Mixed::Dynamic(self.index).mul(builder, sizes[dim]);
        Slice::contiguous(offsets, sizes)
    }
}
