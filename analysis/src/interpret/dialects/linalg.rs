//! The `linalg` dialect, and any other op that is [`Structured`].

use std::mem::replace;
use std::sync::Arc;

use tessir_dialects::linalg::{Index, Structured};
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Context, Use};

use super::{Compiled, models};
use crate::interpret::layout::{Dims, Layout, advance};
use crate::interpret::{Code, Compiler, Datum, Machine, MemRef, Outcome, Slot, Step, Tensor};

models! {
    Index => index,
}

fn index<'ir>(c: &mut Compiler<'ir>, op: Index) -> Compiled<'ir> {
    let dim = op.dim(c.ir()) as usize;
    Ok(Step::computing(c.result(), move |m| {
        m.iteration.get(dim).map(|&counter| Datum::index(counter)).ok_or_else(|| m.fault("is outside a structured op"))
    }))
}

/// How a structured op uses one operand.
struct Operand {
    slot: Slot,
    map: AffineMap,
    is_read: bool,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Every iteration gets the operand itself.
    Whole,
    Input,
    Init,
}

impl Operand {
    /// A dimension that one loop indexes alone has that loop's size. Passes rely on it, and infer one from the other.
    fn require_fit(&self, m: &Machine, position: usize, loop_sizes: &[i64]) -> Outcome {
        let sizes = if self.role == Role::Whole { &[] } else { m.sizes(self.slot)? };
        for (dim, (index, &size)) in self.map.results(m.ir).iter().zip(sizes).enumerate() {
            let Some(counter) = index.as_dim(m.ir) else { continue };
            let wanted = loop_sizes[counter];
            if wanted != size {
                let place = format_args!("dimension #{dim} of operand #{position}");
                return Err(m.fault(format_args!("runs a loop of size {wanted} over {place}, which has size {size}")));
            }
        }
        Ok(())
    }
}

pub(super) fn structured<'ir>(c: &mut Compiler<'ir>, op: Structured) -> Compiled<'ir> {
    let ir = c.ir();
    let input_count = op.inputs(ir).len();
    let loops = op.loop_size_sources(ir);
    let mut operands = Vec::new();
    for (position, (&value, map)) in op.operands(ir).iter().zip(op.indexing_maps(ir)).enumerate() {
        let role = match value.ty(ir).is_tensor(ir) || value.ty(ir).is_memref(ir) {
            false => Role::Whole,
            true if position < input_count => Role::Input,
            true => Role::Init,
        };
        operands.push(Operand { slot: c.slot(value), map, is_read: op.reads(ir, position), role });
    }
    let body = c.region(op.regions(ir)[0]);
    let results = c.results();
    Ok(Step::new(move |m| {
        let size = |&(operand, dim): &(Use, usize)| Ok(m.sizes(operands[operand.position()].slot)?[dim]);
        let sizes: Dims = loops.iter().map(size).collect::<Outcome<_>>()?;
        operands.iter().enumerate().try_for_each(|(position, operand)| operand.require_fit(m, position, &sizes))?;
        let mut cursors: Vec<_> = operands.iter().map(|it| Cursor::new(m, it, &sizes)).collect::<Outcome<_>>()?;
        if !sizes.contains(&0) {
            iterate(m, &body, &sizes, &mut cursors, input_count)?;
        }
        let tensors = cursors.into_iter().filter_map(|cursor| match cursor.store {
            Store::Output(tensor) => Some(tensor.into_datum()),
            _ => None,
        });
        m.set_all(&results, &mut tensors.collect());
        Ok(())
    }))
}

fn iterate<'ir>(
    m: &mut Machine<'ir>,
    body: &Code<'ir>,
    sizes: &[i64],
    cursors: &mut [Cursor],
    input_count: usize,
) -> Outcome {
    let outer = replace(&mut m.iteration, Dims::from_elem(0, sizes.len()));
    let mut values = Vec::new();
    loop {
        for cursor in &mut *cursors {
            values.push(cursor.read(m)?);
        }
        body.run(m, &mut values)?;
        for (cursor, value) in cursors[input_count..].iter_mut().zip(values.drain(..)) {
            cursor.write(m, value)?;
        }
        let Some(dim) = advance(&mut m.iteration, sizes) else { break };
        cursors.iter_mut().for_each(|cursor| cursor.follow(dim));
    }
    m.iteration = outer;
    Ok(())
}

/// Where an operand's elements are.
enum Store {
    Whole(Datum),
    Input(Arc<Tensor>),
    Output(Tensor),
    Buffer(Arc<MemRef>),
}

/// The element of one operand that the current iteration uses.
struct Cursor<'a> {
    operand: &'a Operand,
    store: Store,
    position: i64,
    /// How far the position moves when each loop takes a step and those within it start anew. `None` if the map is not
    /// linear or leaves the bounds: then each position is worked out and checked.
    jumps: Option<Dims>,
}

impl<'a> Cursor<'a> {
    fn new(m: &mut Machine, operand: &'a Operand, sizes: &[i64]) -> Outcome<Self> {
        let store = match (operand.role, m.get(operand.slot)) {
            (Role::Whole, value) => Store::Whole(value.clone()),
            (_, Datum::MemRef(memref)) => Store::Buffer(memref.clone()),
            (Role::Input, Datum::Tensor(tensor)) => Store::Input(tensor.clone()),
            _ => Store::Output(m.take_tensor(operand.slot)?),
        };
        let walk = match &store {
            Store::Whole(_) => Some((0, Dims::from_elem(0, sizes.len()))),
            Store::Input(tensor) => linear_walk(m.ir, operand.map, &tensor.layout, sizes),
            Store::Output(tensor) => linear_walk(m.ir, operand.map, &tensor.layout, sizes),
            Store::Buffer(memref) => linear_walk(m.ir, operand.map, &memref.layout, sizes),
        };
        let (position, jumps) = walk.map_or((0, None), |(first, jumps)| (first, Some(jumps)));
        Ok(Self { operand, store, position, jumps })
    }

    #[inline]
    fn follow(&mut self, dim: usize) {
        if let Some(jumps) = &self.jumps {
            self.position = self.position.wrapping_add(jumps[dim]);
        }
    }

    fn locate(&self, m: &Machine) -> Outcome<i64> {
        let indices: Dims = self.operand.map.evaluate(m.ir, &m.iteration).ok_or_else(|| m.fault("divides by zero"))?;
        match &self.store {
            Store::Whole(_) => Ok(0),
            Store::Input(tensor) => m.position_in(tensor, &indices).map(|position| position as i64),
            Store::Output(tensor) => m.position_in(tensor, &indices).map(|position| position as i64),
            Store::Buffer(memref) => m.locate(memref, &indices),
        }
    }

    /// An input that is not read may serve only to give the loops their sizes, so it is not checked either.
    #[inline]
    fn read(&mut self, m: &Machine) -> Outcome<Datum> {
        if self.jumps.is_none() && (self.operand.is_read || self.operand.role == Role::Init) {
            self.position = self.locate(m)?;
        }
        match &self.store {
            _ if !self.operand.is_read => Ok(Datum::Undefined(m.current)),
            Store::Whole(value) => Ok(value.clone()),
            Store::Input(tensor) => Ok(tensor.elements[self.position as usize].clone()),
            Store::Output(tensor) => Ok(tensor.elements[self.position as usize].clone()),
            Store::Buffer(memref) => m.load_at(memref, self.position),
        }
    }

    #[inline]
    fn write(&mut self, m: &mut Machine, value: Datum) -> Outcome {
        match &mut self.store {
            Store::Output(tensor) => tensor.elements[self.position as usize] = value,
            Store::Buffer(memref) => m.store_at(memref, self.position, value)?,
            Store::Whole(_) | Store::Input(_) => return Err(m.unsupported("an output is no tensor or memref")),
        }
        Ok(())
    }
}

/// The first position and the jumps of a cursor, if `map` is linear and stays within `layout` for loops of `sizes`.
fn linear_walk(cx: &Context, map: AffineMap, layout: &Layout, sizes: &[i64]) -> Option<(i64, Dims)> {
    let mut first = layout.offset;
    let mut steps = Dims::from_elem(0, sizes.len());
    for ((index, &bound), &stride) in map.results(cx).iter().zip(&layout.sizes).zip(&layout.strides) {
        let form = index.linear_form(cx)?;
        let mut lowest = form.constant();
        let mut highest = form.constant();
        for &(counter, coefficient) in form.terms() {
            let dim = counter.as_dim()?;
            let reach = coefficient.checked_mul(sizes[dim] - 1)?;
            lowest = lowest.checked_add(reach.min(0))?;
            highest = highest.checked_add(reach.max(0))?;
            steps[dim] = steps[dim].wrapping_add(coefficient.wrapping_mul(stride));
        }
        if lowest < 0 || highest >= bound {
            return None;
        }
        first = first.wrapping_add(form.constant().wrapping_mul(stride));
    }
    // When a loop takes a step, those within it go back to their start.
    let mut rewind = 0_i64;
    for (step, &size) in steps.iter_mut().zip(sizes).rev() {
        let reach = step.wrapping_mul(size - 1);
        *step = step.wrapping_sub(rewind);
        rewind = rewind.wrapping_add(reach);
    }
    Some((first, steps))
}
