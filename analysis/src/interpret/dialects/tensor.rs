//! The `tensor` dialect.

use tessir_dialects::tensor::*;
use tessir_ir_core::Value;

use super::shaped::{self, Numbers, Window, collapsed_sizes};
use super::{Compiled, models};
use crate::interpret::layout::{Dims, Layout, for_each_point};
use crate::interpret::{Code, Compiler, Datum, Machine, Outcome, Slot, Step, Tensor};

models! {
    Empty => empty,
    Splat => splat,
    FromElements => from_elements,
    Generate => generate,
    Pad => pad,
    Concat => concat,
    Dim => shaped::dim,
    Rank => shaped::rank,
    Extract => shaped::element,
    Insert => insert,
    ExtractSlice => extract_slice,
    InsertSlice => insert_slice,
    ParallelInsertSlice => parallel_insert_slice,
    Gather => gather,
    Scatter => scatter,
    Cast => cast,
    Bitcast => bitcast,
    ExpandShape => expand_shape,
    CollapseShape => collapse_shape,
    Reshape => reshape,
}

/// A tensor whose elements have not been written.
pub(super) fn unwritten<'ir>(c: &mut Compiler<'ir>, result: Value, dynamic_sizes: &[Value]) -> Step<'ir> {
    let sizes = Numbers::sizes(c, result, dynamic_sizes);
    Step::computing(c.result(), move |m| m.filled(&sizes.get(m)?, Datum::Undefined(m.current)).map(Tensor::into_datum))
}

fn empty<'ir>(c: &mut Compiler<'ir>, empty: Empty) -> Compiled<'ir> {
    Ok(unwritten(c, empty.result(c.ir()), empty.dynamic_sizes(c.ir())))
}

fn splat<'ir>(c: &mut Compiler<'ir>, splat: Splat) -> Compiled<'ir> {
    let ir = c.ir();
    let input = c.slot(splat.input(ir));
    let sizes = Numbers::sizes(c, splat.result(ir), splat.dynamic_sizes(ir));
    Ok(Step::computing(c.result(), move |m| m.filled(&sizes.get(m)?, m.get(input).clone()).map(Tensor::into_datum)))
}

fn from_elements<'ir>(c: &mut Compiler<'ir>, op: FromElements) -> Compiled<'ir> {
    let operands = c.operands();
    let sizes = Numbers::sizes(c, op.result(c.ir()), &[]);
    Ok(Step::computing(c.result(), move |m| {
        let elements = operands.iter().map(|&operand| m.take(operand)).collect();
        Ok(Tensor { layout: Layout::row_major(&sizes.get(m)?), elements }.into_datum())
    }))
}

impl<'ir> Machine<'ir> {
    /// A tensor whose every element `element` gives, from its indices.
    fn tabulate(&mut self, sizes: &[i64], element: impl Fn(&mut Self, &[i64]) -> Outcome<Datum>) -> Outcome<Datum> {
        let mut elements = Vec::with_capacity(self.reserve(sizes)?);
        for_each_point(sizes, |indices| element(self, indices).map(|value| elements.push(value)))?;
        Ok(Tensor { layout: Layout::row_major(sizes), elements }.into_datum())
    }

    fn generated(&mut self, body: &Code<'ir>, indices: &[i64]) -> Outcome<Datum> {
        body.evaluate(self, indices.iter().map(|&index| Datum::index(index)))
    }

    /// The tensor in a slot under other sizes, which have as many elements.
    fn reshape(&mut self, source: Slot, sizes: &[i64]) -> Outcome<Datum> {
        Ok(Tensor { layout: Layout::row_major(sizes), ..self.take_tensor(source)? }.into_datum())
    }

    /// The tensor in `dest` with the part that `window` shows replaced by the one in `source`.
    fn with_slice(&mut self, source: Slot, dest: Slot, window: &Window) -> Outcome<Datum> {
        let mut whole = self.take_tensor(dest)?;
        let part = window.within(self, &whole.layout)?;
        let source = self.tensor(source)?;
        let without_ones = |sizes: &[i64]| sizes.iter().copied().filter(|&size| size != 1).collect::<Dims>();
        if without_ones(source.sizes()) != without_ones(&part.sizes) {
            self.require_sizes(source.sizes(), &part.sizes)?;
        }
        whole.scatter(&part, source.elements());
        self.spend(part.count() as u64)?;
        Ok(whole.into_datum())
    }
}

fn generate<'ir>(c: &mut Compiler<'ir>, op: Generate) -> Compiled<'ir> {
    let ir = c.ir();
    let sizes = Numbers::sizes(c, op.result(ir), op.dynamic_sizes(ir));
    let body = c.region(op.regions(ir)[0]);
    Ok(Step::computing(c.result(), move |m| m.tabulate(&sizes.get(m)?, |m, indices| m.generated(&body, indices))))
}

fn pad<'ir>(c: &mut Compiler<'ir>, pad: Pad) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.slot(pad.source(ir));
    let ty = pad.result(ir).ty(ir);
    let body = c.region(pad.regions(ir)[0]);
    let low = Numbers::of(c, &pad.low_sizes(ir));
    let high = Numbers::of(c, &pad.high_sizes(ir));
    Ok(Step::computing(c.result(), move |m| {
        let low = low.get(m)?;
        let high = high.get(m)?;
        let inner = m.sizes(source)?;
        let sizes: Dims =
            (0..inner.len()).map(|dim| inner[dim].saturating_add(low[dim]).saturating_add(high[dim])).collect();
        m.require_shape(&sizes, ty)?;
        m.tabulate(&sizes, |m, indices| {
            let shifted: Dims = indices.iter().zip(&low).map(|(index, &low)| index.wrapping_sub(low)).collect();
            let source = m.tensor(source)?;
            match source.layout.position(&shifted) {
                Some(position) => Ok(source.elements[position as usize].clone()),
                None => m.generated(&body, indices),
            }
        })
    }))
}

fn concat<'ir>(c: &mut Compiler<'ir>, concat: Concat) -> Compiled<'ir> {
    let inputs = c.operands();
    let dim = concat.dimension(c.ir());
    Ok(Step::computing(c.result(), move |m| {
        let mut sizes = Dims::from(m.sizes(inputs[0])?);
        sizes[dim] =
            inputs.iter().try_fold(0, |sum: i64, &input| m.sizes(input).map(|it| sum.saturating_add(it[dim])))?;
        let mut whole = m.filled(&sizes, Datum::Undefined(m.current))?;
        let mut part = whole.layout.clone();
        for &input in &inputs {
            let input = m.tensor(input)?;
            part.sizes[dim] = input.sizes()[dim];
            m.require_sizes(input.sizes(), &part.sizes)?;
            whole.scatter(&part, input.elements());
            part.offset = part.offset.wrapping_add(part.sizes[dim].wrapping_mul(part.strides[dim]));
        }
        Ok(whole.into_datum())
    }))
}

fn insert<'ir>(c: &mut Compiler<'ir>, insert: Insert) -> Compiled<'ir> {
    let ir = c.ir();
    let scalar = c.slot(insert.scalar(ir));
    let dest = c.slot(insert.dest(ir));
    let indices = c.slots(insert.indices(ir));
    Ok(Step::computing(c.result(), move |m| {
        let mut tensor = m.take_tensor(dest)?;
        let position = m.position_in(&tensor, &m.indices(&indices)?)?;
        tensor.elements[position] = m.take(scalar);
        Ok(tensor.into_datum())
    }))
}

fn extract_slice<'ir>(c: &mut Compiler<'ir>, op: ExtractSlice) -> Compiled<'ir> {
    let source = c.operands()[0];
    let window = Window::new(c, *op);
    let dropped = op.dropped_dims(c.ir());
    Ok(Step::computing(c.result(), move |m| {
        let part = window.within(m, &m.tensor(source)?.layout)?.without(&dropped);
        m.reserve(&part.sizes)?;
        Ok(m.tensor(source)?.gather(&part).into_datum())
    }))
}

fn insert_slice<'ir>(c: &mut Compiler<'ir>, op: InsertSlice) -> Compiled<'ir> {
    let source = c.slot(op.source(c.ir()));
    let dest = c.slot(op.dest(c.ir()));
    let window = Window::new(c, *op);
    Ok(Step::computing(c.result(), move |m| m.with_slice(source, dest, &window)))
}

/// Changes the loop's shared tensor in its slot, from which the loop takes it back.
fn parallel_insert_slice<'ir>(c: &mut Compiler<'ir>, op: ParallelInsertSlice) -> Compiled<'ir> {
    let source = c.slot(op.source(c.ir()));
    let dest = c.slot(op.dest(c.ir()));
    let window = Window::new(c, *op);
    let taken = if op.source(c.ir()) == op.dest(c.ir()) { dest } else { dest.consumed() };
    Ok(Step::computing(dest, move |m| m.with_slice(source, taken, &window)))
}

/// The slice of `whole` at each of the coordinates that `indices` lists for the dimensions `dims`.
fn slices_at(m: &Machine, whole: &Layout, dims: &[i64], indices: &Tensor) -> Outcome<Vec<Layout>> {
    let slice = |coordinates: &[Datum]| {
        let mut offsets = Dims::from_elem(0, whole.sizes.len());
        let mut sizes = whole.sizes.clone();
        for (&dim, coordinate) in dims.iter().zip(coordinates) {
            offsets[dim as usize] = m.as_index(coordinate)?;
            sizes[dim as usize] = 1;
        }
        let outside = || m.fault(format_args!("is out of bounds: index {offsets:?} in size {:?}", whole.sizes));
        whole.slice(&offsets, &sizes, &Dims::from_elem(1, sizes.len())).ok_or_else(outside)
    };
    indices.elements.chunks(dims.len()).map(slice).collect()
}

fn gather<'ir>(c: &mut Compiler<'ir>, op: Gather) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.slot(op.source(ir));
    let indices = c.slot(op.indices(ir));
    let dims = op.gather_dims(ir);
    let rank = op.result(ir).ty(ir).rank(ir);
    Ok(Step::computing(c.result(), move |m| {
        let whole = m.sizes(source)?;
        let batch = m.sizes(indices)?.split_last().map_or(&[][..], |(_, batch)| batch);
        let keeps_indexed_dims = rank == Some(batch.len() + whole.len());
        let mut sizes = Dims::from(batch);
        for (dim, &size) in (0..).zip(whole) {
            if !dims.contains(&dim) {
                sizes.push(size);
            } else if keeps_indexed_dims {
                sizes.push(1);
            }
        }
        let layout = Layout::row_major(&sizes);
        m.reserve(&layout.sizes)?;
        let whole = m.tensor(source)?;
        let slices = slices_at(m, &whole.layout, dims, m.tensor(indices)?)?;
        let elements = slices.iter().flat_map(|slice| whole.gather(slice).elements).collect();
        Ok(Tensor { layout, elements }.into_datum())
    }))
}

fn scatter<'ir>(c: &mut Compiler<'ir>, op: Scatter) -> Compiled<'ir> {
    let ir = c.ir();
    if op.result(ir).ty(ir).element(ir) != op.dest(ir).ty(ir).element(ir) {
        return Err(c.unsupported("its result has another element type than its destination"));
    }
    let source = c.slot(op.source(ir));
    let dest = c.slot(op.dest(ir));
    let indices = c.slot(op.indices(ir));
    let dims = op.scatter_dims(ir);
    Ok(Step::computing(c.result(), move |m| {
        let mut whole = m.take_tensor(dest)?;
        let slices = slices_at(m, &whole.layout, dims, m.tensor(indices)?)?;
        let elements = m.tensor(source)?.elements();
        m.require_sizes(&[elements.len() as i64], &[slices.iter().map(Layout::count).sum()])?;
        for (row, slice) in slices.iter().enumerate() {
            whole.scatter(slice, &elements[row * slice.count() as usize..]);
        }
        Ok(whole.into_datum())
    }))
}

fn cast<'ir>(c: &mut Compiler<'ir>, cast: Cast) -> Compiled<'ir> {
    let source = c.operands()[0];
    let ty = cast.result(c.ir()).ty(c.ir());
    Ok(Step::computing(c.result(), move |m| m.require_shape(m.sizes(source)?, ty).map(|()| m.take(source))))
}

fn bitcast<'ir>(c: &mut Compiler<'ir>, cast: Bitcast) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.operands()[0];
    let ty = cast.result(ir).ty(ir);
    Ok(Step::computing(c.result(), move |m| {
        m.require_shape(m.sizes(source)?, ty)?;
        let mut tensor = m.take_tensor(source)?;
        for element in &mut tensor.elements {
            if let Some(number) = element.as_scalar().and_then(|it| it.bitcast(ir, ty.element_or_self(ir))) {
                *element = number.into();
            }
        }
        Ok(tensor.into_datum())
    }))
}

fn expand_shape<'ir>(c: &mut Compiler<'ir>, op: ExpandShape) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.operands()[0];
    let groups = op.reassociation(ir);
    let sizes = Numbers::of(c, &op.sizes(ir));
    let ty = op.result(ir).ty(ir);
    Ok(Step::computing(c.result(), move |m| {
        let sizes = sizes.get(m)?;
        m.require_shape(&sizes, ty)?;
        m.require_sizes(m.sizes(source)?, &collapsed_sizes(&groups, &sizes))?;
        m.reshape(source, &sizes)
    }))
}

fn collapse_shape<'ir>(c: &mut Compiler<'ir>, op: CollapseShape) -> Compiled<'ir> {
    let source = c.operands()[0];
    let groups = op.reassociation(c.ir());
    Ok(Step::computing(c.result(), move |m| m.reshape(source, &collapsed_sizes(&groups, m.sizes(source)?))))
}

fn reshape<'ir>(c: &mut Compiler<'ir>, op: Reshape) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.slot(op.source(ir));
    let shape = c.slot(op.shape(ir));
    let ty = op.result(ir).ty(ir);
    Ok(Step::computing(c.result(), move |m| {
        let sizes = m.reshaped_sizes(m.sizes(source)?, m.tensor(shape)?.elements(), ty)?;
        m.reshape(source, &sizes)
    }))
}
