//! The `vector` dialect. A scalable dimension has its smallest size.

mod accumulate;
mod lanes;
mod masked;
mod memory;
mod type_cast;

pub(super) use memory::Access;
use tessir_dialects::vector::{Step as StepOp, *};

use super::shaped::Numbers;
use super::{Compiled, models};
use crate::interpret::datum::static_sizes;
use crate::interpret::layout::{Dims, Layout};
use crate::interpret::{Compiler, Datum, Step, Tensor};

models! {
    Print => print,
    Load => memory::load,
    Store => memory::store,
    TransferRead => memory::transfer_read,
    TransferWrite => memory::transfer_write,
    Broadcast => broadcast,
    Extract => extract,
    Insert => insert,
    Reduction | MultiReduction | Contract | OuterProduct => accumulate::accumulate,
    Scan => accumulate::scan,
    Mask => masked::mask,
    MaskedLoad | Gather | ExpandLoad => masked::read,
    MaskedStore | Scatter | CompressStore => masked::write,
    Shuffle | Interleave | Deinterleave | ShapeCast | Transpose => lanes::rearrange,
    ExtractStridedSlice | InsertStridedSlice | ScalableExtract | ScalableInsert => lanes::rearrange,
    FromElements => lanes::from_elements,
    ToElements => lanes::to_elements,
    BitCast => lanes::bitcast,
    StepOp => lanes::step,
    CreateMask => lanes::create_mask,
    ConstantMask => lanes::constant_mask,
    TypeCast => type_cast::type_cast,
    VScale => vscale,
}

fn print<'ir>(c: &mut Compiler<'ir>, print: Print) -> Compiled<'ir> {
    let ir = c.ir();
    let source = print.source(ir).map(|source| (c.slot(source), source.ty(ir)));
    let ending = print.string(ir).unwrap_or(print.punctuation(ir).text().as_bytes());
    Ok(Step::new(move |m| {
        if let Some((slot, ty)) = source {
            let value = m.get(slot);
            let parts = value.as_tensor().map_or(std::slice::from_ref(value), Tensor::elements);
            if let Some(undefined) = parts.iter().find(|part| part.as_scalar().is_none()) {
                return Err(m.unusable(undefined));
            }
            let text = value.display(ir, ty).to_string();
            m.print(text)?;
        }
        m.print(ending)
    }))
}

fn broadcast<'ir>(c: &mut Compiler<'ir>, broadcast: Broadcast) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.operands()[0];
    let sizes = static_sizes(ir, broadcast.result(ir).ty(ir)).unwrap_or_default();
    Ok(Step::computing(c.result(), move |m| {
        let value = m.take(source);
        let Some(vector) = value.as_tensor() else { return m.filled(&sizes, value).map(Tensor::into_datum) };
        m.reserve(&sizes)?;
        let mut strides = Dims::from_elem(0, sizes.len() - vector.sizes().len());
        strides.extend(
            vector.layout.strides.iter().zip(vector.sizes()).map(|(&it, &size)| if size == 1 { 0 } else { it }),
        );
        Ok(vector.gather(&Layout { offset: 0, sizes: sizes.clone(), strides }).into_datum())
    }))
}

/// The part of `vector` at a position; `None` if the position is out of bounds, which gives poison.
fn part_at(vector: &Tensor, position: &[i64]) -> Option<Layout> {
    let sizes = &vector.sizes()[position.len()..];
    let strides = &vector.layout.strides[position.len()..];
    Some(Layout { offset: vector.layout.position(position)?, sizes: sizes.into(), strides: strides.into() })
}

fn extract<'ir>(c: &mut Compiler<'ir>, extract: Extract) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.slot(extract.source(ir));
    let ty = extract.result(ir).ty(ir);
    let position = Numbers::new(c, extract.static_position(ir), extract.dynamic_position(ir));
    let is_number = !ty.is_vector(ir);
    Ok(Step::computing(c.result(), move |m| {
        let vector = m.tensor(source)?;
        match part_at(vector, &position.get(m)?) {
            Some(part) if is_number => Ok(vector.elements[part.offset as usize].clone()),
            Some(part) if part.sizes.is_empty() => Ok(lanes::vector_of(&[1], vector.gather(&part).elements)),
            Some(part) => Ok(vector.gather(&part).into_datum()),
            None => m.undefined(ty),
        }
    }))
}

fn insert<'ir>(c: &mut Compiler<'ir>, insert: Insert) -> Compiled<'ir> {
    let ir = c.ir();
    let value = c.slot(insert.value(ir));
    let dest = c.slot(insert.dest(ir));
    let ty = insert.result(ir).ty(ir);
    let position = Numbers::new(c, insert.static_position(ir), insert.dynamic_position(ir));
    Ok(Step::computing(c.result(), move |m| {
        let mut vector = m.take_tensor(dest)?;
        let Some(part) = part_at(&vector, &position.get(m)?) else { return m.undefined(ty) };
        let elements =
            if part.sizes.is_empty() { std::slice::from_ref(m.get(value)) } else { m.tensor(value)?.elements() };
        vector.scatter(&part, elements);
        Ok(vector.into_datum())
    }))
}

fn vscale<'ir>(c: &mut Compiler<'ir>, _: VScale) -> Compiled<'ir> {
    Ok(Step::computing(c.result(), |_| Ok(Datum::index(1))))
}
