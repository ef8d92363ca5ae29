//! Decodes numbers, and arrays and tensors of them.

use super::cursor::{Cursor, Result};
use super::entries::Entries;
use crate::number::{little_endian, sparse_fault};
use crate::{ApFloat, ApInt, Attr, AttrKind, Type};

impl Entries<'_> {
    pub(super) fn integer(&mut self, input: &mut Cursor) -> Result<Attr> {
        let ty = self.ty(input)?;
        let width = match ty.bit_width(self.cx) {
            Some(width) if ty.is_int_or_index(self.cx) => width,
            _ => return Err(input.fault("expected an integer or index type")),
        };
        self.expand(width as usize / 8, *input)?;
        Ok(self.cx.intern_attr(AttrKind::Integer { value: ApInt::from_le_bytes(width, &bits(width, input)?), ty }))
    }

    pub(super) fn float(&mut self, input: &mut Cursor) -> Result<Attr> {
        let ty = self.ty(input)?;
        let format = ty.float_format(self.cx).ok_or_else(|| input.fault("expected a floating-point type"))?;
        let bits = little_endian(&bits(format.bit_width(), input)?);
        Ok(self.cx.intern_attr(AttrKind::Float { value: ApFloat::from_bits(format, bits), ty }))
    }

    pub(super) fn dense_array(&mut self, input: &mut Cursor) -> Result<Attr> {
        let element = self.ty(input)?;
        let width = match element.bit_width(self.cx) {
            Some(width @ (1 | 8 | 16 | 24 | 32 | 40 | 48 | 56 | 64)) if element != Type::INDEX => width,
            _ => return Err(input.fault("the elements of a dense array take 1 to 8 whole bytes")),
        };
        let size = width.div_ceil(8) as usize;
        let count = input.count()?;
        let bytes = input.sized()?.rest();
        let complaint = format_args!("{} bytes are not {count} elements of an array", bytes.len());
        input.require(bytes.len() == count * size, complaint)?;
        let is_signed = width > 1 && !element.is_float(self.cx);
        let values = bytes.chunks(size).filter_map(|bytes| {
            let bits = ApInt::from_le_bytes(width, bytes);
            if is_signed { bits.to_i64() } else { bits.to_u64().map(u64::cast_signed) }
        });
        Ok(self.cx.intern_attr(AttrKind::DenseArray { element, values: values.collect() }))
    }

    pub(super) fn dense(&mut self, input: &mut Cursor) -> Result<Attr> {
        let (ty, _) = self.static_shape(input)?;
        let bytes = input.sized()?.rest();
        let attr = self.cx.dense_attr_from_raw(ty, bytes.to_vec());
        attr.ok_or_else(|| input.fault(format_args!("{} bytes do not fit the type of a constant", bytes.len())))
    }

    pub(super) fn dense_strings(&mut self, input: &mut Cursor) -> Result<Attr> {
        let (ty, count) = self.static_shape(input)?;
        let is_number = ty.element_or_self(self.cx).byte_size(self.cx).is_some();
        input.require(!is_number, "expected numbers, but found strings")?;
        let is_splat = input.number()? != 0;
        let count = if is_splat { 1 } else { input.plausible(count)? };
        let mut strings: Vec<Box<[u8]>> =
            (0..count).map(|_| self.string(input).map(Box::from)).collect::<Result<_>>()?;
        if strings.iter().all(|string| *string == strings[0]) {
            strings.truncate(1);
        }
        Ok(self.cx.intern_attr(AttrKind::DenseStrings { ty, strings: strings.into() }))
    }

    pub(super) fn sparse(&mut self, input: &mut Cursor) -> Result<Attr> {
        let cx = self.cx;
        let (ty, _) = self.static_shape(input)?;
        let indices = self.attr(input)?;
        let values = self.attr(input)?;
        let is_dense_of = |attr: Attr, element| match *attr.kind(cx) {
            AttrKind::Dense { ty, .. } | AttrKind::DenseStrings { ty, .. } => ty.element(cx) == element,
            _ => false,
        };
        let are_dense = is_dense_of(indices, Some(Type::I64)) && is_dense_of(values, ty.element(cx));
        input.require(are_dense, "expected the indices and the values of a sparse constant")?;
        // The check below visits every index, even if one stands for all.
        self.spend(indices.as_elements(cx).map_or(0, |indices| indices.len().saturating_mul(8)), *input)?;
        match sparse_fault(cx, ty, indices, values) {
            Some(complaint) => Err(input.fault(complaint)),
            None => Ok(cx.intern_attr(AttrKind::Sparse { ty, indices, values })),
        }
    }

    /// Reads the type of a constant, and gives the number of its elements too.
    fn static_shape(&mut self, input: &mut Cursor) -> Result<(Type, u64)> {
        let ty = self.ty(input)?;
        let count =
            ty.element_count(self.cx).ok_or_else(|| input.fault("the type of a constant needs a static shape"))?;
        Ok((ty, count.cast_unsigned()))
    }
}

/// The little-endian bytes of a number of this width. Zeros at the high end may be left out.
fn bits(width: u32, input: &mut Cursor) -> Result<Vec<u8>> {
    Ok(match width {
        ..=8 => vec![input.byte()?],
        9..=64 => input.signed()?.to_le_bytes().into(),
        _ => input.list::<_, Vec<_>>(|input| input.signed().map(i64::to_le_bytes))?.into_flattened(),
    })
}
