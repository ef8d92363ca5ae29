//! Writes dense and sparse constants.

use super::Printer;
use crate::{Attr, AttrKind, Elements, Extent, Scalar, Type, TypeKind};

/// Constants of more elements than this are written in hexadecimal.
const LONGEST_LIST: usize = 100;

const ELIDED: &str = "dense_resource<__elided__>";

impl Printer<'_> {
    /// Writes `dense<...>`.
    pub(super) fn dense(&mut self, attr: Attr) -> &mut Self {
        if self.is_elided(attr) { self.text(ELIDED) } else { self.text("dense<").dense_contents(attr).text(">") }
    }

    /// Writes `sparse<...>`.
    pub(super) fn sparse(&mut self, indices: Attr, values: Attr) -> &mut Self {
        if self.is_elided(indices) || self.is_elided(values) {
            return self.text(ELIDED);
        }
        self.text("sparse<");
        if self.stored_count(values) > 0 {
            self.listed_elements(indices).text(", ").dense_contents(values);
        }
        self.text(">")
    }

    /// Writes a number as it stands in a list of `ty`.
    pub(super) fn element(&mut self, value: &Scalar, ty: Type) -> &mut Self {
        match value {
            Scalar::Int(bit) if bit.width() == 1 => self.display(!bit.is_zero()),
            Scalar::Int(value) => self.ap_int(value, ty),
            Scalar::Float(value) => self.display(value),
        }
    }

    /// How many elements a dense attribute stores: one if it is a splat.
    fn stored_count(&self, attr: Attr) -> usize {
        match (attr.kind(self.cx), attr.as_elements(self.cx)) {
            (AttrKind::DenseStrings { strings, .. }, _) => strings.len(),
            (_, Some(elements)) if !elements.is_splat() => elements.len(),
            _ => 1,
        }
    }

    fn is_elided(&self, attr: Attr) -> bool {
        self.options.elide_larger_than.is_some_and(|limit| self.stored_count(attr) as u64 > limit.max(1))
    }

    fn dense_contents(&mut self, attr: Attr) -> &mut Self {
        match attr.kind(self.cx) {
            AttrKind::Dense { ty, bytes } if self.stored_count(attr) > LONGEST_LIST => {
                self.text("\"0x");
                if ty.element_or_self(self.cx).bit_width(self.cx) == Some(1) {
                    self.hexadecimal(&packed_bits(bytes));
                } else {
                    self.hexadecimal(bytes);
                }
                self.text("\"")
            }
            _ => self.listed_elements(attr),
        }
    }

    fn listed_elements(&mut self, attr: Attr) -> &mut Self {
        let Some(ty) = attr.ty(self.cx) else { return self };
        let count = self.stored_count(attr);
        let element = ty.element_or_self(self.cx);
        let shape = if count > 1 { ty.shape(self.cx).unwrap_or_default() } else { &[] };
        match (attr.kind(self.cx), attr.as_elements(self.cx)) {
            (AttrKind::DenseStrings { strings, .. }, _) => {
                self.nested_lists(shape, count, |p, at| p.string(&strings[at]))
            }
            (_, Some(elements)) => self.nested_lists(shape, count, |p, at| p.stored_element(&elements, at, element)),
            _ => self,
        }
    }

    fn stored_element(&mut self, elements: &Elements, index: usize, ty: Type) -> &mut Self {
        let bytes = elements.stored_bytes(index);
        let TypeKind::Complex(part) = *ty.kind(self.cx) else { return self.encoded_element(bytes, ty) };
        let (real, imaginary) = bytes.split_at(bytes.len() / 2);
        self.text("(").encoded_element(real, part).text(",").encoded_element(imaginary, part).text(")")
    }

    fn encoded_element(&mut self, bytes: &[u8], ty: Type) -> &mut Self {
        Scalar::from_le_bytes(self.cx, ty, bytes).iter().fold(self, |p, value| p.element(value, ty))
    }

    /// Writes `count` items in row-major order, with a level of brackets per dimension.
    fn nested_lists(
        &mut self,
        shape: &[Extent],
        count: usize,
        mut item: impl FnMut(&mut Self, usize) -> &mut Self,
    ) -> &mut Self {
        let lists_starting_at = |index: usize| {
            let lengths = shape.iter().rev().scan(1, |length, size| {
                *length *= size.raw() as usize;
                Some(*length)
            });
            lengths.take_while(|&length| index.is_multiple_of(length)).count()
        };
        self.separated(0..count, |p, index| {
            p.out.extend(std::iter::repeat_n('[', lists_starting_at(index)));
            item(p, index).out.extend(std::iter::repeat_n(']', lists_starting_at(index + 1)));
            p
        })
    }

    /// Writes two capital digits per byte.
    pub(super) fn hexadecimal(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.reserve(2 * bytes.len());
        bytes.chunks(1 << 14).fold(self, |p, chunk| p.text(&const_hex::encode_upper(chunk)))
    }
}

/// MLIR stores booleans eight to a byte, the first in the lowest bit.
fn packed_bits(booleans: &[u8]) -> Vec<u8> {
    booleans.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)).collect()
}
