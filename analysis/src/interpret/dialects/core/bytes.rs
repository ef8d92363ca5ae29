//! Values as the bytes of a buffer.
//!
//! A pointer is not turned into bytes, since it must stay tied to its buffer. It is stored whole in the first of its eight
//! cells, and the others are undefined. So reading a stored pointer as a number gives an undefined value.

use tessir_dialects::core::pointer_space;
use tessir_ir_core::{ApInt, Context, Extent, Id, Scalar, Type};

use crate::interpret::layout::Layout;
use crate::interpret::memory::Home;
use crate::interpret::{Datum, Machine, MemRef, Outcome, Slot, Tensor};

const POINTER_BYTES: i64 = 8;

/// The bytes that a load or a store of a number or a pointer touches.
pub(super) fn size_of(cx: &Context, ty: Type) -> i64 {
    ty.byte_size(cx).map_or(POINTER_BYTES, |bytes| bytes as i64)
}

/// The address `bytes` after `pointer`.
pub(super) fn advanced(pointer: &Datum, bytes: i64) -> Datum {
    match pointer {
        Datum::MemRef(memref) => memref
            .with_layout(Layout { offset: memref.layout.offset.wrapping_add(bytes), ..Layout::row_major(&[]) })
            .into_datum(),
        Datum::Scalar(Scalar::Int(number)) => (number + &ApInt::from_i64(number.width(), bytes)).into(),
        other => other.clone(),
    }
}

fn byte(value: u8) -> Datum {
    ApInt::from_u64(8, value.into()).into()
}

fn byte_buffer(cx: &Context) -> Type {
    cx.memref_type(&[Extent::DYNAMIC], Type::I8, None, None)
}

impl Machine<'_> {
    /// The address of new bytes that nothing has written.
    pub(super) fn allocate_bytes(&mut self, home: Home, count: i64) -> Outcome<Datum> {
        Ok(advanced(&self.allocate(home, byte_buffer(self.ir), &[count])?.into_datum(), 0))
    }

    pub(super) fn allocate_filled(&mut self, home: Home, bytes: &[u8]) -> Outcome<Datum> {
        let contents = Tensor {
            layout: Layout::row_major(&[bytes.len() as i64]),
            elements: bytes.iter().copied().map(byte).collect(),
        };
        Ok(advanced(&self.allocate_from(home, byte_buffer(self.ir), &contents)?.into_datum(), 0))
    }

    /// The pointer in a slot, as a number.
    pub(super) fn address(&self, pointer: Slot) -> Outcome<i64> {
        match self.get(pointer) {
            Datum::MemRef(memref) => Ok(memref.buffer.address().wrapping_add(memref.layout.offset)),
            Datum::Function(function) => Ok(-1 - function.index() as i64),
            other => self.as_index(other),
        }
    }

    pub(super) fn pointee<'d>(&self, pointer: &'d Datum) -> Outcome<&'d MemRef> {
        match pointer {
            Datum::MemRef(memref) => Ok(memref),
            Datum::Undefined(_) => Err(self.unusable(pointer)),
            _ => Err(self.fault("is given an address that is in no buffer")),
        }
    }

    pub(super) fn read_cells(&self, pointer: &Datum, count: i64) -> Outcome<Vec<Datum>> {
        let memref = self.pointee(pointer)?;
        (0..count).map(|cell| self.load_at(memref, memref.layout.offset.wrapping_add(cell))).collect()
    }

    pub(super) fn write_cells(&mut self, pointer: &Datum, cells: impl IntoIterator<Item = Datum>) -> Outcome {
        let memref = self.pointee(pointer)?;
        for (cell, value) in (0..).zip(cells) {
            self.store_at(memref, memref.layout.offset.wrapping_add(cell), value)?;
        }
        Ok(())
    }

    pub(super) fn write_bytes(&mut self, pointer: &Datum, bytes: &[u8]) -> Outcome {
        self.write_cells(pointer, bytes.iter().copied().map(byte))
    }

    pub(super) fn read_value(&self, pointer: &Datum, ty: Type) -> Outcome<Datum> {
        let element = ty.element_or_self(self.ir);
        let size = size_of(self.ir, element);
        let Some(lanes) = ty.element_count(self.ir) else {
            return Ok(self.decode(&self.read_cells(pointer, size)?, ty));
        };
        let cells = self.read_cells(pointer, size.saturating_mul(lanes))?;
        let elements = cells.chunks(size as usize).map(|lane| self.decode(lane, element)).collect();
        let sizes: Vec<i64> = ty.shape(self.ir).unwrap_or_default().iter().map(|size| size.raw()).collect();
        Ok(Tensor { layout: Layout::row_major(&sizes), elements }.into_datum())
    }

    fn decode(&self, cells: &[Datum], ty: Type) -> Datum {
        let is_pointer = pointer_space(self.ir, ty).is_some();
        let mut bytes = Vec::new();
        for cell in cells {
            match cell {
                Datum::Scalar(byte) => byte.write_le_bytes(&mut bytes),
                Datum::Undefined(_) => return cell.clone(),
                _ if is_pointer && bytes.is_empty() => return cell.clone(),
                _ => return Datum::Undefined(self.current),
            }
        }
        let number = Scalar::from_le_bytes(self.ir, if is_pointer { Type::INDEX } else { ty }, &bytes);
        number.map_or(Datum::Undefined(self.current), Datum::from)
    }

    pub(super) fn write_value(&mut self, pointer: &Datum, value: &Datum, ty: Type) -> Outcome {
        let size = size_of(self.ir, ty.element_or_self(self.ir)) as usize;
        let lanes = value.as_tensor().map_or(std::slice::from_ref(value), Tensor::elements);
        let mut cells = Vec::new();
        for lane in lanes {
            let end = cells.len() + size;
            let mut bytes = Vec::new();
            match lane {
                Datum::Scalar(number) => number.write_le_bytes(&mut bytes),
                other => cells.push(other.clone()),
            }
            cells.extend(bytes.into_iter().map(byte));
            cells.resize(end, Datum::Undefined(self.current));
        }
        self.write_cells(pointer, cells)
    }
}
