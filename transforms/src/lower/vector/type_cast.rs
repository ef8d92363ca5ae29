//! A load or store through a `vector.type_cast` goes to its source. In memory a vector's rows are padded, and a
//! memref's are not, so the two types cannot share an address.

use tessir_dialects::vector::{self, Extract, Insert, TypeCast, points};
use tessir_dialects::{arith, memref, ub};
use tessir_ir_core::{Builder, Extent, Ir, Op, Result, Value};

use super::require_fixed_size;

pub(super) fn lower_all(ir: &mut Ir, root: Op) -> Result {
    let casts: Vec<_> = root.walk(ir).filter_map(|op| TypeCast::cast(ir, op)).collect();
    // The last comes first, as it may be a cast of a cast.
    for cast in casts.into_iter().rev() {
        let source = cast.source(ir);
        for user in cast.result(ir).users(ir).collect::<Vec<_>>() {
            require_fixed_size(ir, user)?;
            let b = &mut Builder::before(ir, user);
            if let Some(load) = memref::Load::cast(b, user) {
                let value = read(b, source, load);
                b.replace(load, &[value]);
            } else if let Some(store) = memref::Store::cast(b, user).filter(|it| it.memref(b) == cast.result(b)) {
                write(b, source, store);
                b.erase(store);
            } else {
                let error = cast.error(b, "cannot be lowered, as it is used by more than memref.load and memref.store");
                return Err(error.with_note(user.location(b), "it is used here"));
            }
        }
        ir.erase(cast);
    }
    Ok(())
}

/// The indices in `source` of the element at `point` within the vector at `indices`.
fn indices_of(b: &mut Builder, indices: &[Value], point: &[i64]) -> Vec<Value> {
    indices.iter().copied().chain(point.iter().map(|&index| arith::index_constant(b, index))).collect()
}

fn read(b: &mut Builder, source: Value, load: memref::Load) -> Value {
    let indices = load.indices(b).to_vec();
    let ty = load.result(b).ty(b);
    let rank = source.ty(b).rank(b).unwrap_or(0);
    if let Some((outer, inner)) = indices.split_at_checked(rank) {
        let whole = memref::Load::build(b, source, outer).result(b);
        if whole.ty(b) == ty {
            return whole;
        }
        return Extract::build(b, whole, inner, &vec![Extent::DYNAMIC.raw(); inner.len()], ty).result(b);
    }
    let empty = ub::Poison::build(b, ty).result(b);
    points(&vector::sizes(b, ty)[..rank - indices.len()]).fold(empty, |vector, point| {
        let place = indices_of(b, &indices, &point);
        let part = memref::Load::build(b, source, &place).result(b);
        Insert::build(b, part, vector, &[], &point).result(b)
    })
}

fn write(b: &mut Builder, source: Value, store: memref::Store) {
    let indices = store.indices(b).to_vec();
    let mut value = store.value(b);
    let element = source.ty(b).element_or_self(b);
    let rank = source.ty(b).rank(b).unwrap_or(0);
    if let Some((outer, inner)) = indices.split_at_checked(rank) {
        if value.ty(b) != element {
            let whole = memref::Load::build(b, source, outer).result(b);
            value = Insert::build(b, value, whole, inner, &vec![Extent::DYNAMIC.raw(); inner.len()]).result(b);
        }
        memref::Store::build(b, value, source, outer);
        return;
    }
    for point in points(&vector::sizes(b, value.ty(b))[..rank - indices.len()]) {
        let place = indices_of(b, &indices, &point);
        let part = Extract::build(b, value, &[], &point, element).result(b);
        memref::Store::build(b, part, source, &place);
    }
}
