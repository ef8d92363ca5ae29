//! The state of a running program, and the values in its frame.

use std::fmt::Display;
use std::io::Write;
use std::mem::replace;
use std::sync::Arc;

use tessir_ir_core::{ApInt, Attr, Ir, Op, Scalar, Trait, Type};

use super::calls::Calls;
use super::datum::static_sizes;
use super::layout::{Dims, Layout};
use super::limits::Reservations;
use super::memory::Memory;
use super::{Cause, Datum, Interpreter, Limits, MemRef, Outcome, Slot, Stop, Tensor};

/// A running program, as a [`Step`](super::Step) sees it.
pub struct Machine<'ir> {
    pub(super) ir: &'ir Ir,
    /// The op that is running, at which errors are reported.
    pub(super) current: Op,
    pub(super) limits: Limits,
    pub(super) memory: Memory,
    /// The iteration of the innermost structured op, which `linalg.index` reads.
    pub(super) iteration: Dims,
    pub(super) steps: u64,
    pub(super) reservations: Reservations,
    /// The values of the function that is running.
    pub(super) frame: Vec<Datum>,
    pub(super) calls: Calls<'ir>,
    pub(super) has_read_clock: bool,
    output: &'ir mut dyn Write,
}

impl<'ir> Machine<'ir> {
    /// A machine for a thread that has [`Limits::stack_size`] bytes of stack.
    pub(super) fn new(interpreter: &'ir Interpreter, entry: Op, output: &'ir mut dyn Write) -> Self {
        Self {
            ir: interpreter.ir,
            current: entry,
            limits: interpreter.limits,
            memory: Memory::default(),
            iteration: Dims::new(),
            steps: 0,
            reservations: Reservations::default(),
            frame: Vec::new(),
            calls: Calls::new(&interpreter.symbols),
            has_read_clock: false,
            output,
        }
    }

    /// The value in a slot.
    #[inline]
    pub fn get(&self, slot: Slot) -> &Datum {
        &self.frame[slot.index as usize]
    }

    /// Puts a value in a slot.
    #[inline]
    pub fn set(&mut self, slot: Slot, value: Datum) {
        self.frame[slot.index as usize] = value;
    }

    /// The value in a slot, moved out if nothing else will read it. Read a slot in any other way before this.
    #[inline]
    pub fn take(&mut self, slot: Slot) -> Datum {
        let held = &mut self.frame[slot.index as usize];
        if slot.is_last_use { replace(held, Datum::Undefined(self.current)) } else { held.clone() }
    }

    /// Takes each value and appends it to `values`.
    #[inline]
    pub fn take_all(&mut self, slots: &[Slot], values: &mut Vec<Datum>) {
        values.extend(slots.iter().map(|&slot| self.take(slot)));
    }

    /// Drops the values in these slots.
    #[inline]
    pub(super) fn clear(&mut self, slots: &[Slot]) {
        for &slot in slots {
            self.set(slot, Datum::Undefined(self.current));
        }
    }

    /// Empties `values` into the slots.
    #[inline]
    pub fn set_all(&mut self, slots: &[Slot], values: &mut Vec<Datum>) {
        values.drain(..).zip(slots).for_each(|(value, &slot)| self.set(slot, value));
    }

    /// The integer in a slot. It is an error if the value is undefined.
    #[inline]
    pub fn int(&self, slot: Slot) -> Outcome<&ApInt> {
        self.as_int(self.get(slot))
    }

    #[inline]
    pub(super) fn as_int<'d>(&self, value: &'d Datum) -> Outcome<&'d ApInt> {
        if let Datum::Scalar(Scalar::Int(int)) = value { Ok(int) } else { Err(self.unusable(value)) }
    }

    #[inline]
    pub(super) fn as_index(&self, value: &Datum) -> Outcome<i64> {
        self.as_int(value)?.to_i64().ok_or_else(|| self.fault("is given an index that does not fit in 64 bits"))
    }

    /// The index in a slot.
    #[inline]
    pub fn index(&self, slot: Slot) -> Outcome<i64> {
        self.as_index(self.get(slot))
    }

    #[inline]
    pub(super) fn indices(&self, slots: &[Slot]) -> Outcome<Dims> {
        let mut indices = Dims::new();
        for &slot in slots {
            indices.push(self.index(slot)?);
        }
        Ok(indices)
    }

    /// The condition in a slot.
    #[inline]
    pub fn is_true(&self, slot: Slot) -> Outcome<bool> {
        Ok(!self.int(slot)?.is_zero())
    }

    /// The tensor or vector in a slot.
    #[inline]
    pub fn tensor(&self, slot: Slot) -> Outcome<&Tensor> {
        self.get(slot).as_tensor().ok_or_else(|| self.unusable(self.get(slot)))
    }

    /// The tensor or vector in a slot, to be changed. It is copied unless this is its last use.
    pub(super) fn take_tensor(&mut self, slot: Slot) -> Outcome<Tensor> {
        match self.take(slot) {
            Datum::Tensor(tensor) => Arc::try_unwrap(tensor).or_else(|shared| {
                self.reserve(shared.sizes())?;
                Ok(Tensor::clone(&shared))
            }),
            other => Err(self.unusable(&other)),
        }
    }

    /// The memref in a slot.
    #[inline]
    pub fn memref(&self, slot: Slot) -> Outcome<&Arc<MemRef>> {
        if let Datum::MemRef(memref) = self.get(slot) { Ok(memref) } else { Err(self.unusable(self.get(slot))) }
    }

    /// The sizes of the tensor, vector or memref in a slot.
    pub fn sizes(&self, slot: Slot) -> Outcome<&[i64]> {
        self.get(slot).sizes().ok_or_else(|| self.unusable(self.get(slot)))
    }

    /// The element of a tensor, vector or memref at `indices`.
    #[inline]
    pub fn element(&self, source: &Datum, indices: &[i64]) -> Outcome<Datum> {
        match source {
            Datum::Tensor(tensor) => Ok(tensor.elements[self.position_in(tensor, indices)?].clone()),
            Datum::MemRef(memref) => self.load(memref, indices),
            _ => Err(self.unusable(source)),
        }
    }

    #[inline]
    pub(super) fn position_in(&self, tensor: &Tensor, indices: &[i64]) -> Outcome<usize> {
        let sizes = tensor.sizes();
        let outside = || self.fault(format_args!("is out of bounds: index {indices:?} in a value of size {sizes:?}"));
        tensor.layout.position(indices).map(|position| position as usize).ok_or_else(outside)
    }

    /// The error "'name' op `message`", at the op that is running.
    #[cold]
    pub fn fault(&self, message: impl Display) -> Stop {
        Stop::new(Cause::Fault, self.current.error(self.ir, message))
    }

    #[cold]
    pub(super) fn unsupported(&self, reason: impl Display) -> Stop {
        Stop::new(Cause::Unsupported, self.current.error(self.ir, format_args!("cannot be run: {reason}")))
    }

    /// The error for a value that is not what the running op needs.
    #[cold]
    pub(super) fn unusable(&self, value: &Datum) -> Stop {
        let Datum::Undefined(origin) = *value else {
            return self.unsupported("an operand is of a kind that it cannot use");
        };
        let makes_room = origin.results(self.ir).iter().any(|result| result.ty(self.ir).element(self.ir).is_some());
        let (what, note) = if makes_room && !origin.has(self.ir, Trait::Elementwise) {
            ("an uninitialised value", "the value was allocated here and never written")
        } else {
            ("a poison value", "the poison was made here")
        };
        self.fault(format_args!("depends on {what}")).with_note(origin.location(self.ir), note)
    }

    /// A tensor whose elements are all `element`.
    pub fn filled(&mut self, sizes: &[i64], element: Datum) -> Outcome<Tensor> {
        Ok(Tensor { elements: vec![element; self.reserve(sizes)?], layout: Layout::row_major(sizes) })
    }

    /// A value of type `ty` that the running op leaves undefined, element by element if it has a static shape.
    pub(super) fn undefined(&mut self, ty: Type) -> Outcome<Datum> {
        let undefined = Datum::Undefined(self.current);
        match static_sizes(self.ir, ty) {
            Some(sizes) if !ty.is_memref(self.ir) => self.filled(&sizes, undefined).map(Tensor::into_datum),
            _ => Ok(undefined),
        }
    }

    /// The value of a constant attribute.
    pub fn constant(&mut self, attr: Attr) -> Outcome<Datum> {
        if let Some(sizes) = attr.ty(self.ir).and_then(|ty| static_sizes(self.ir, ty)) {
            self.reserve(&sizes)?;
        }
        Datum::from_attr(self.ir, attr)
            .ok_or_else(|| self.unsupported("its value is missing, or is not made of numbers"))
    }

    /// Writes to the program's output.
    pub fn print(&mut self, text: impl AsRef<[u8]>) -> Outcome {
        self.output.write_all(text.as_ref()).map_err(|error| {
            Stop::new(Cause::Output(error.kind()), self.current.error(self.ir, format_args!("cannot print: {error}")))
        })
    }
}
