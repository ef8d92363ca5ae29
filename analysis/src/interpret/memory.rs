//! Buffers, and the checks on each access to one.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use tessir_ir_core::{ApInt, Context, Diagnostic, Op, Scalar, Type};

use super::datum::Overlay;
use super::layout::Layout;
use super::{Datum, Machine, MemRef, Outcome, Slot, Stop, Tensor};

/// What a run did with memory. Buffers count at their size in compiled code; tensors do not count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Ops that ran, and elements that they made or copied.
    pub steps: u64,
    /// Buffers allocated on the heap.
    pub allocations: u64,
    /// Their total size.
    pub bytes_allocated: u64,
    /// Bytes copied from buffer to buffer by ops that do nothing else.
    pub bytes_copied: u64,
    /// The greatest total size of the heap's buffers at one time.
    pub peak_heap: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct BufferId(usize);

impl BufferId {
    /// An address that no other buffer comes near, and that has any alignment a program may ask for.
    pub(super) fn address(self) -> i64 {
        (self.0 as i64 + 1) << 32
    }
}

/// Where a buffer lives, which decides what may be done to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// The program must free it.
    Heap,
    /// It ends with its scope.
    Stack,
    /// It outlives the run: a global, or the caller's.
    Static,
    /// As `Static`, and it may not be written.
    Constant,
}

struct Buffer {
    cells: Vec<Datum>,
    cell_size: u64,
    home: Home,
    origin: Op,
    released_by: Option<Op>,
}

/// Buffers are never reused, so that a stale view is always caught.
#[derive(Default)]
pub(super) struct Memory {
    buffers: Vec<Buffer>,
    stack: Vec<BufferId>,
    pub(super) globals: HashMap<Op, Datum>,
    live_cells: u64,
    heap_bytes: u64,
    pub(super) statistics: Statistics,
}

/// What the record of a buffer costs, in cells.
const RECORD_CELLS: u64 = 2;

impl Memory {
    pub(super) fn live_cells(&self) -> u64 {
        self.live_cells + RECORD_CELLS * self.buffers.len() as u64
    }

    /// For each buffer, whether it is off the heap, or `roots` or such a buffer leads to it.
    fn reachable_from(&self, roots: &[Datum]) -> Vec<bool> {
        let mut is_reachable: Vec<_> = self.buffers.iter().map(|buffer| buffer.home != Home::Heap).collect();
        let lasting = self.buffers.iter().filter(|buffer| buffer.home != Home::Heap);
        let mut pending: Vec<_> = lasting.map(|buffer| &*buffer.cells).chain([roots]).collect();
        while let Some(values) = pending.pop() {
            for value in values {
                if let Datum::MemRef(memref) = value
                    && !std::mem::replace(&mut is_reachable[memref.buffer.0], true)
                {
                    pending.push(&self.buffers[memref.buffer.0].cells);
                }
            }
        }
        is_reachable
    }

    fn release(&mut self, id: BufferId, by: Op) {
        let buffer = &mut self.buffers[id.0];
        let cells = std::mem::take(&mut buffer.cells).len() as u64;
        buffer.released_by = Some(by);
        self.live_cells -= cells;
        if buffer.home == Home::Heap {
            self.heap_bytes -= cells * buffer.cell_size;
        }
    }
}

/// The bytes that an element of a memref takes in compiled code. Anything but numbers counts as a pointer.
fn element_size(cx: &Context, element: Type) -> u64 {
    let lanes = if element.is_vector(cx) { element.element_count(cx) } else { None };
    let bytes = lanes.map_or(element, |_| element.element_or_self(cx)).byte_size(cx).unwrap_or(8) as u64;
    bytes.next_power_of_two().saturating_mul(lanes.unwrap_or(1) as u64)
}

impl Machine<'_> {
    /// A new buffer for a memref of type `ty`, made by the running op. It honours the type's static strides.
    pub(super) fn allocate(&mut self, home: Home, ty: Type, sizes: &[i64]) -> Outcome<MemRef> {
        let mut layout = Layout::row_major(sizes);
        let mut cells = self.reserve(sizes)?;
        if ty.layout(self.ir).is_some()
            && let Some((strides, offset)) = ty.strides_and_offset(self.ir)
        {
            let (strided, length) = Layout::strided(sizes, &strides, offset);
            layout = strided;
            cells = self.reserve(&[length])?;
        }
        let buffer = BufferId(self.memory.buffers.len());
        let memory = &mut self.memory;
        let cell_size = element_size(self.ir, ty.element_or_self(self.ir)).min(u32::MAX.into());
        let contents = vec![Datum::Undefined(self.current); cells];
        memory.buffers.push(Buffer { cells: contents, cell_size, home, origin: self.current, released_by: None });
        memory.live_cells += cells as u64;
        match home {
            Home::Heap => {
                memory.heap_bytes += cells as u64 * cell_size;
                memory.statistics.allocations += 1;
                memory.statistics.bytes_allocated += cells as u64 * cell_size;
                memory.statistics.peak_heap = memory.statistics.peak_heap.max(memory.heap_bytes);
            }
            Home::Stack => memory.stack.push(buffer),
            Home::Static | Home::Constant => {}
        }
        Ok(MemRef { buffer, layout, overlay: None })
    }

    /// A new buffer that holds the elements of `contents`.
    pub(super) fn allocate_from(&mut self, home: Home, ty: Type, contents: &Tensor) -> Outcome<MemRef> {
        let memref = self.allocate(if home == Home::Constant { Home::Static } else { home }, ty, contents.sizes())?;
        self.write(&memref, contents.elements())?;
        self.memory.buffers[memref.buffer.0].home = home;
        Ok(memref)
    }

    /// Runs `body`, then ends the stack buffers that it allocated.
    pub(super) fn in_allocation_scope(&mut self, body: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let height = self.memory.stack.len();
        let scope = self.current;
        body(self)?;
        self.memory.stack.split_off(height).into_iter().for_each(|buffer| self.memory.release(buffer, scope));
        Ok(())
    }

    pub(super) fn free(&mut self, id: BufferId) -> Outcome {
        let buffer = &self.memory.buffers[id.0];
        match (buffer.home, buffer.released_by) {
            (Home::Heap, None) => self.memory.release(id, self.current),
            (Home::Heap, Some(_)) => return Err(self.misuse(id, "frees a buffer twice")),
            _ => return Err(self.misuse(id, "frees a buffer that is not on the heap")),
        }
        Ok(())
    }

    /// A fault, with notes at the buffer's allocation and release.
    #[cold]
    pub(super) fn misuse(&self, id: BufferId, message: impl std::fmt::Display) -> Stop {
        let buffer = &self.memory.buffers[id.0];
        let stop = self.fault(message).with_note(buffer.origin.location(self.ir), "the buffer was allocated here");
        let note = if buffer.home == Home::Heap { "and freed here" } else { "and ended with this scope" };
        buffer.released_by.into_iter().fold(stop, |stop, op| stop.with_note(op.location(self.ir), note))
    }

    /// The position of the element of `memref` at `indices`.
    #[inline]
    pub(super) fn locate(&self, memref: &MemRef, indices: &[i64]) -> Outcome<i64> {
        memref.layout.position(indices).ok_or_else(|| {
            let sizes = memref.sizes();
            self.misuse(
                memref.buffer,
                format_args!("is out of bounds: index {indices:?} in a memref of size {sizes:?}"),
            )
        })
    }

    #[cold]
    fn bad_access(&self, id: BufferId, cell: i64) -> Stop {
        let buffer = &self.memory.buffers[id.0];
        let length = buffer.cells.len();
        match buffer.released_by {
            Some(_) => self.misuse(id, "uses a buffer after it was freed"),
            None if (cell as usize) < length => self.misuse(id, "writes to a constant"),
            None => self.misuse(id, format_args!("is out of bounds: element {cell} of a buffer of {length}")),
        }
    }

    #[inline]
    fn cell(&self, id: BufferId, cell: i64) -> Outcome<&Datum> {
        self.memory.buffers[id.0].cells.get(cell as usize).ok_or_else(|| self.bad_access(id, cell))
    }

    #[inline]
    fn set_cell(&mut self, id: BufferId, cell: i64, value: Datum) -> Outcome {
        let buffer = &mut self.memory.buffers[id.0];
        match buffer.cells.get_mut(cell as usize) {
            Some(held) if buffer.home != Home::Constant => *held = value,
            _ => return Err(self.bad_access(id, cell)),
        }
        Ok(())
    }

    #[inline]
    pub(super) fn load_at(&self, memref: &MemRef, position: i64) -> Outcome<Datum> {
        let Some(overlay) = memref.overlay else { return self.cell(memref.buffer, position).cloned() };
        if overlay.element.is_vector(self.ir) {
            return self.load_lanes(memref, overlay, position);
        }
        let mut bytes = Vec::new();
        for cell in overlay.cells(position) {
            match self.cell(memref.buffer, cell)? {
                Datum::Scalar(byte) => byte.write_le_bytes(&mut bytes),
                undefined => return Ok(undefined.clone()),
            }
        }
        Ok(Scalar::from_le_bytes(self.ir, overlay.element, &bytes).map_or(Datum::Undefined(self.current), Datum::from))
    }

    #[inline]
    pub(super) fn store_at(&mut self, memref: &MemRef, position: i64, value: Datum) -> Outcome {
        let Some(overlay) = memref.overlay else { return self.set_cell(memref.buffer, position, value) };
        if overlay.element.is_vector(self.ir) {
            return self.store_lanes(memref, overlay, position, &value);
        }
        let mut bytes = Vec::new();
        if let Some(scalar) = value.as_scalar() {
            scalar.write_le_bytes(&mut bytes);
        }
        for (cell, byte) in overlay.cells(position).zip(bytes.into_iter().chain(std::iter::repeat(0))) {
            let part = value.as_scalar().map_or_else(|| value.clone(), |_| ApInt::from_u64(8, byte.into()).into());
            self.set_cell(memref.buffer, cell, part)?;
        }
        Ok(())
    }

    /// The element of `memref` at `indices`.
    #[inline]
    pub(super) fn load(&self, memref: &MemRef, indices: &[i64]) -> Outcome<Datum> {
        self.load_at(memref, self.locate(memref, indices)?)
    }

    /// Overwrites the element at `indices` of the memref in a slot.
    #[inline]
    pub fn store(&mut self, memref: Slot, indices: &[i64], value: Datum) -> Outcome {
        let memref = self.memref(memref)?;
        let position = self.locate(memref, indices)?;
        if memref.overlay.is_none() {
            return self.set_cell(memref.buffer, position, value);
        }
        self.store_at(&memref.clone(), position, value)
    }

    /// All elements of a memref.
    pub(super) fn read(&mut self, memref: &MemRef) -> Outcome<Tensor> {
        let mut elements = Vec::with_capacity(self.reserve(memref.sizes())?);
        for position in memref.layout.positions() {
            elements.push(self.load_at(memref, position)?);
        }
        Ok(Tensor { layout: Layout::row_major(memref.sizes()), elements })
    }

    /// Overwrites all elements of a memref.
    pub(super) fn write(&mut self, memref: &MemRef, elements: &[Datum]) -> Outcome {
        memref.layout.positions().zip(elements).try_for_each(|(at, element)| self.store_at(memref, at, element.clone()))
    }

    pub(super) fn copy(&mut self, source: &MemRef, target: &MemRef) -> Outcome {
        if source.sizes() != target.sizes() {
            let from = source.sizes();
            let to = target.sizes();
            return Err(
                self.misuse(target.buffer, format_args!("copies a memref of size {from:?} to one of size {to:?}"))
            );
        }
        let contents = self.read(source)?;
        let size = source.overlay.map_or(self.memory.buffers[source.buffer.0].cell_size, |it| it.element_size as u64);
        self.memory.statistics.bytes_copied += contents.elements.len() as u64 * size;
        self.write(target, contents.elements())
    }

    /// An error for each op that left buffers on the heap which neither `results` nor lasting memory refer to.
    pub(super) fn leaks(&self, results: &[Datum]) -> Vec<Diagnostic> {
        let mut totals = BTreeMap::<Op, (u64, u64)>::new();
        for (buffer, is_reachable) in self.memory.buffers.iter().zip(self.memory.reachable_from(results)) {
            if !is_reachable && buffer.released_by.is_none() {
                let (count, bytes) = totals.entry(buffer.origin).or_default();
                *count += 1;
                *bytes += buffer.cells.len() as u64 * buffer.cell_size;
            }
        }
        let leak = |(op, (count, bytes)): (Op, _)| match count {
            1 => op.error(self.ir, format_args!("leaks a buffer of {bytes} bytes")),
            _ => op.error(self.ir, format_args!("leaks {count} buffers of {bytes} bytes in all")),
        };
        totals.into_iter().map(leak).collect()
    }
}

impl Overlay {
    /// The bytes that hold the element at `position`.
    pub(super) fn cells(self, position: i64) -> impl Iterator<Item = i64> {
        let first = self.first_byte.wrapping_add(position.wrapping_mul(self.element_size));
        (0..self.element_size).map(move |byte| first.wrapping_add(byte))
    }
}
