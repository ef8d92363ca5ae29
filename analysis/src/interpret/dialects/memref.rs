//! The `memref` dialect.

use tessir_dialects::memref::*;
use tessir_dialects::shaped::Reassociation;
use tessir_ir_core::{Attr, Extent, Op, Value};

use super::shaped::{self, Numbers, Window, collapsed_sizes};
use super::{Compiled, forward, models, nothing};
use crate::interpret::datum::{Overlay, static_sizes};
use crate::interpret::layout::{Dims, Layout};
use crate::interpret::memory::Home;
use crate::interpret::{Compiler, Datum, Machine, MemRef, Outcome, Slot, Step};

models! {
    Alloc => alloc,
    Alloca => alloca,
    AllocaScope => alloca_scope,
    Realloc => realloc,
    Dealloc => dealloc,
    GetGlobal => get_global,
    Load => shaped::element,
    Store => store,
    Copy => copy,
    AtomicRmw => atomic_rmw,
    GenericAtomicRmw => generic_atomic_rmw,
    DmaStart => dma_start,
    DmaWait | Prefetch => nothing,
    Dim => shaped::dim,
    Rank => shaped::rank,
    ExtractAlignedPointerAsIndex => pointer,
    ExtractStridedMetadata => metadata,
    MemorySpaceCast | AssumeAlignment | DistinctObjects => forward,
    Cast => cast,
    SubView => subview,
    ReinterpretCast => reinterpret_cast,
    Transpose => transpose,
    ExpandShape => expand_shape,
    CollapseShape => collapse_shape,
    Reshape => reshape,
    View => view,
}

fn allocation<'ir>(c: &mut Compiler<'ir>, home: Home, result: Value, dynamic_sizes: &[Value]) -> Compiled<'ir> {
    let sizes = Numbers::sizes(c, result, dynamic_sizes);
    let ty = result.ty(c.ir());
    Ok(Step::computing(c.result(), move |m| m.allocate(home, ty, &sizes.get(m)?).map(MemRef::into_datum)))
}

fn alloc<'ir>(c: &mut Compiler<'ir>, alloc: Alloc) -> Compiled<'ir> {
    allocation(c, Home::Heap, alloc.result(c.ir()), alloc.dynamic_sizes(c.ir()))
}

fn alloca<'ir>(c: &mut Compiler<'ir>, alloca: Alloca) -> Compiled<'ir> {
    allocation(c, Home::Stack, alloca.result(c.ir()), alloca.dynamic_sizes(c.ir()))
}

fn alloca_scope<'ir>(c: &mut Compiler<'ir>, scope: Op) -> Compiled<'ir> {
    let body = c.region(scope.regions(c.ir())[0]);
    let results = c.results();
    Ok(Step::new(move |m| m.in_allocation_scope(|m| body.run_into(m, &results))))
}

fn realloc<'ir>(c: &mut Compiler<'ir>, op: Realloc) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.slot(op.source(ir));
    let ty = op.result(ir).ty(ir);
    let sizes = Numbers::sizes(c, op.result(ir), op.dynamic_size(ir).as_slice());
    Ok(Step::computing(c.result(), move |m| {
        let old = m.memref(source)?.clone();
        let new = m.allocate(Home::Heap, ty, &sizes.get(m)?)?;
        let kept = Layout::row_major(&[old.sizes()[0].min(new.sizes()[0])]);
        m.copy(&old.with_layout(kept.clone()), &new.with_layout(kept))?;
        m.free(old.buffer)?;
        Ok(new.into_datum())
    }))
}

fn dealloc<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    let memref = c.operands()[0];
    Ok(Step::new(move |m| m.free(m.memref(memref)?.buffer)))
}

fn get_global<'ir>(c: &mut Compiler<'ir>, op: GetGlobal) -> Compiled<'ir> {
    let ir = c.ir();
    let global = Global::cast(ir, c.symbol(op.global(ir))?);
    let defined = global.and_then(|global| Some((global, global.initial_value(ir)?)));
    let (global, initial) = defined.ok_or_else(|| c.unsupported("the global is defined elsewhere"))?;
    Ok(Step::computing(c.result(), move |m| {
        if let Some(buffer) = m.memory.globals.get(&*global) {
            return Ok(buffer.clone());
        }
        // Notes about the buffer should point at the global.
        m.current = *global;
        let home = if global.is_constant(ir) { Home::Constant } else { Home::Static };
        let ty = global.ty(ir);
        let buffer = match (initial != Attr::UNIT).then(|| m.constant(initial)).transpose()? {
            Some(Datum::Tensor(contents)) => m.allocate_from(home, ty, &contents)?,
            _ => m.allocate(home, ty, &static_sizes(ir, ty).unwrap_or_default())?,
        };
        Ok(m.memory.globals.entry(*global).or_insert(buffer.into_datum()).clone())
    }))
}

fn store<'ir>(c: &mut Compiler<'ir>, store: Store) -> Compiled<'ir> {
    let ir = c.ir();
    let value = c.slot(store.value(ir));
    let memref = c.slot(store.memref(ir));
    let indices = c.slots(store.indices(ir));
    Ok(Step::new(move |m| m.store(memref, &m.indices(&indices)?, m.get(value).clone())))
}

fn copy<'ir>(c: &mut Compiler<'ir>, copy: Copy) -> Compiled<'ir> {
    let source = c.slot(copy.source(c.ir()));
    let target = c.slot(copy.target(c.ir()));
    Ok(Step::new(move |m| m.copy(&m.memref(source)?.clone(), &m.memref(target)?.clone())))
}

/// Replaces an element with what `update` makes of it, and gives the old one.
fn updating<'ir>(
    c: &mut Compiler<'ir>,
    (memref, indices): (Value, &[Value]),
    update: impl Fn(&mut Machine<'ir>, &Datum) -> Outcome<Datum> + 'ir,
) -> Compiled<'ir> {
    let memref = c.slot(memref);
    let indices = c.slots(indices);
    Ok(Step::computing(c.result(), move |m| {
        let indices = m.indices(&indices)?;
        let old = m.element(m.get(memref), &indices)?;
        let new = update(m, &old)?;
        m.store(memref, &indices, new)?;
        Ok(old)
    }))
}

fn atomic_rmw<'ir>(c: &mut Compiler<'ir>, op: AtomicRmw) -> Compiled<'ir> {
    let ir = c.ir();
    let value = c.slot(op.value(ir));
    let combine = super::scalar::combiner(op.kind(ir));
    updating(c, (op.memref(ir), op.indices(ir)), move |m, old| combine(m, old, m.get(value)))
}

fn generic_atomic_rmw<'ir>(c: &mut Compiler<'ir>, op: GenericAtomicRmw) -> Compiled<'ir> {
    let ir = c.ir();
    let body = c.region(op.regions(ir)[0]);
    updating(c, (op.memref(ir), op.indices(ir)), move |m, old| body.evaluate(m, [old.clone()]))
}

impl Machine<'_> {
    /// Copies `count` neighbouring elements at once, each side given as a memref and the indices of its first element.
    pub(super) fn transfer(&mut self, source: (Slot, &[i64]), target: (Slot, &[i64]), count: i64) -> Outcome {
        let run = |(memref, indices)| {
            let memref = self.memref(memref)?;
            let offset = self.locate(memref, indices)?;
            Outcome::Ok(memref.with_layout(Layout { offset, ..Layout::row_major(&[count]) }))
        };
        self.copy(&run(source)?, &run(target)?)
    }
}

pub(super) const STRIDED_TRANSFER: &str = "MLIR does not define which side of a strided transfer is strided";

fn dma_start<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let ir = c.ir();
    let parts = c.operands();
    let after = |memref: usize| memref + 1 + op.operands(ir)[memref].ty(ir).rank(ir).unwrap_or(0);
    let target = after(0);
    let count = after(after(0));
    if after(count + 1) < parts.len() {
        return Err(c.unsupported(STRIDED_TRANSFER));
    }
    Ok(Step::new(move |m| {
        let from = m.indices(&parts[1..target])?;
        let to = m.indices(&parts[target + 1..count])?;
        m.transfer((parts[0], &from), (parts[target], &to), m.index(parts[count])?)
    }))
}

fn pointer<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    let source = c.operands()[0];
    let address = |it: &MemRef| it.buffer.address().wrapping_add(it.overlay.map_or(0, |overlay| overlay.first_byte));
    Ok(Step::computing(c.result(), move |m| Ok(Datum::index(address(m.memref(source)?)))))
}

fn metadata<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    let source = c.operands()[0];
    let results = c.results();
    Ok(Step::new(move |m| {
        let memref = m.memref(source)?;
        let Layout { offset, sizes, strides } = memref.layout.clone();
        let mut values = vec![memref.with_layout(Layout::row_major(&[])).into_datum()];
        values.extend([offset].into_iter().chain(sizes).chain(strides).map(Datum::index));
        m.set_all(&results, &mut values);
        Ok(())
    }))
}

/// An op whose result views its first operand's buffer through the layout that `derive` makes of the operand's.
///
/// Compiled code relies on what the result's type says of the layout, so that must be true.
fn viewing<'ir>(
    c: &mut Compiler<'ir>,
    op: Op,
    derive: impl Fn(&mut Machine<'ir>, &Layout) -> Outcome<Layout> + 'ir,
) -> Compiled<'ir> {
    let source = c.operands()[0];
    let ty = op.results(c.ir())[0].ty(c.ir());
    let declared = ty.strides_and_offset(c.ir());
    Ok(Step::computing(c.result(), move |m| {
        let memref = m.memref(source)?.clone();
        let layout = derive(m, &memref.layout)?;
        m.require_shape(&layout.sizes, ty)?;
        if declared.as_ref().is_some_and(|(strides, offset)| !fits_type(&layout, strides, *offset)) {
            let Layout { offset, strides, .. } = &layout;
            let ty = ty.to_text(m.ir);
            return Err(
                m.misuse(memref.buffer, format_args!("gives strides {strides:?} and offset {offset} the type '{ty}'"))
            );
        }
        Ok(memref.with_layout(layout).into_datum())
    }))
}

/// Whether `layout` has the strides and the offset that a type declares. The stride of a dimension of size 1 is free.
fn fits_type(layout: &Layout, strides: &[Extent], offset: Extent) -> bool {
    let agrees = |declared: Extent, found: i64| declared.fixed().is_none_or(|fixed| fixed == found);
    let mut dims = strides.iter().zip(&layout.strides).zip(&layout.sizes);
    layout.count() == 0
        || (agrees(offset, layout.offset) && dims.all(|((&it, &found), &size)| size == 1 || agrees(it, found)))
}

fn cast<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    viewing(c, op, |_, layout| Ok(layout.clone()))
}

fn subview<'ir>(c: &mut Compiler<'ir>, op: SubView) -> Compiled<'ir> {
    let window = Window::new(c, *op);
    let dropped = op.dropped_dims(c.ir());
    viewing(c, *op, move |m, whole| Ok(window.within(m, whole)?.without(&dropped)))
}

fn reinterpret_cast<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let window = Window::new(c, op);
    viewing(c, op, move |m, _| {
        window.get(m).map(|[offset, sizes, strides]| Layout { offset: offset[0], sizes, strides })
    })
}

fn transpose<'ir>(c: &mut Compiler<'ir>, op: Transpose) -> Compiled<'ir> {
    let order = op.permutation(c.ir()).as_projected_permutation(c.ir()).unwrap_or_default();
    viewing(c, *op, move |_, layout| {
        let permuted = |dims: &Dims| order.iter().map(|&dim| dims[dim]).collect();
        Ok(Layout { offset: layout.offset, sizes: permuted(&layout.sizes), strides: permuted(&layout.strides) })
    })
}

/// `collapsed` with each dimension split into a group of `sizes`.
fn expanded(collapsed: &Layout, groups: &Reassociation, sizes: &[i64]) -> Layout {
    let mut layout = Layout { offset: collapsed.offset, ..Layout::row_major(sizes) };
    for (group, &stride) in groups.groups().zip(&collapsed.strides) {
        let within = Layout::row_major(&sizes[group.clone()]).strides;
        group.zip(within).for_each(|(dim, factor)| layout.strides[dim] = stride.wrapping_mul(factor));
    }
    layout
}

fn expand_shape<'ir>(c: &mut Compiler<'ir>, op: ExpandShape) -> Compiled<'ir> {
    let groups = op.reassociation(c.ir());
    let sizes = Numbers::of(c, &op.sizes(c.ir()));
    viewing(c, *op, move |m, collapsed| {
        let sizes = sizes.get(m)?;
        m.require_sizes(&collapsed.sizes, &collapsed_sizes(&groups, &sizes))?;
        Ok(expanded(collapsed, &groups, &sizes))
    })
}

fn collapse_shape<'ir>(c: &mut Compiler<'ir>, op: CollapseShape) -> Compiled<'ir> {
    let groups = op.reassociation(c.ir());
    viewing(c, *op, move |m, layout| {
        let finest =
            groups.groups().map(|group| group.clone().rfind(|&dim| layout.sizes[dim] != 1).unwrap_or(group.end - 1));
        let strides = finest.map(|dim| layout.strides[dim]).collect();
        let collapsed = Layout { offset: layout.offset, sizes: collapsed_sizes(&groups, &layout.sizes), strides };
        let is_faithful = expanded(&collapsed, &groups, &layout.sizes).has_strides_of(layout);
        is_faithful.then_some(collapsed).ok_or_else(|| m.fault("collapses dimensions that are not contiguous"))
    })
}

fn reshape<'ir>(c: &mut Compiler<'ir>, op: Reshape) -> Compiled<'ir> {
    let shape = c.slot(op.shape(c.ir()));
    let ty = op.result(c.ir()).ty(c.ir());
    viewing(c, *op, move |m, layout| {
        let list = m.read(&m.memref(shape)?.clone())?;
        let sizes = m.reshaped_sizes(&layout.sizes, list.elements(), ty)?;
        Ok(Layout { offset: layout.offset, ..Layout::row_major(&sizes) })
    })
}

fn view<'ir>(c: &mut Compiler<'ir>, op: View) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.slot(op.source(ir));
    let shift = c.slot(op.byte_shift(ir));
    let ty = op.result(ir).ty(ir);
    let sizes = Numbers::sizes(c, op.result(ir), op.dynamic_sizes(ir));
    let element = ty.element_or_self(ir);
    let bits = element.bit_width(ir).ok_or_else(|| c.unsupported("the elements are not numbers"))?;
    let element_size = i64::from(bits.div_ceil(8).next_power_of_two());
    Ok(Step::computing(c.result(), move |m| {
        let bytes = m.memref(source)?;
        let shift = m.index(shift)?;
        let layout = Layout::row_major(&sizes.get(m)?);
        m.require_shape(&layout.sizes, ty)?;
        let length = layout.count().saturating_mul(element_size);
        let available = bytes.sizes()[0];
        if shift < 0 || shift.saturating_add(length) > available {
            return Err(
                m.misuse(bytes.buffer, format_args!("is out of bounds: {length} bytes at {shift} of {available}"))
            );
        }
        let first_byte = bytes.overlay.map_or(0, |outer| outer.first_byte).wrapping_add(shift);
        Ok(MemRef { buffer: bytes.buffer, layout, overlay: Some(Overlay { element, element_size, first_byte }) }
            .into_datum())
    }))
}
