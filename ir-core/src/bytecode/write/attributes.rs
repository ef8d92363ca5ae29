//! Encodes the builtin attributes, of which locations are some.

use super::buffer::Buffer;
use super::entries::Entries;
use crate::bytecode::format::AttrCode;
use crate::number::little_endian;
use crate::{Attr, AttrKind, LocationKind, Type};

impl Entries<'_> {
    /// `None` for an attribute that MLIR 22 reads only as text.
    pub(super) fn encode_attr(&mut self, attr: Attr) -> Option<Buffer> {
        let cx = self.cx;
        let mut out = Buffer::default();
        match *attr.kind(cx) {
            AttrKind::Unit => out.code(AttrCode::Unit),
            AttrKind::Type(ty) => out.code(AttrCode::Type).size(self.ty(ty)),
            AttrKind::String { ref bytes, ty: Type::NONE } => out.code(AttrCode::String).size(self.string(&**bytes)),
            AttrKind::String { ref bytes, ty } => {
                out.code(AttrCode::TypedString).size(self.string(&**bytes)).size(self.ty(ty))
            }
            AttrKind::Array(ref elements) => {
                out.code(AttrCode::Array).list(elements.iter().map(|&element| self.attr(element)))
            }
            AttrKind::Dictionary(ref entries) => {
                out.code(AttrCode::Dictionary).size(entries.len());
                for &(name, value) in entries {
                    out.size(self.name(name)).size(self.attr(value));
                }
                &mut out
            }
            AttrKind::SymbolRef { root, ref nested } if nested.is_empty() => {
                out.code(AttrCode::FlatSymbolRef).size(self.name(root))
            }
            AttrKind::SymbolRef { root, ref nested } => {
                out.code(AttrCode::SymbolRef).size(self.name(root));
                out.list(nested.iter().map(|&name| self.attr(cx.symbol_ref_attr(name))))
            }
            AttrKind::Distinct { referenced, .. } => out.code(AttrCode::Distinct).size(self.attr(referenced)),
            AttrKind::Integer { ref value, ty } => {
                let mut bytes = Vec::new();
                value.write_le_bytes(&mut bytes);
                out.code(AttrCode::Integer).size(self.ty(ty)).bits(value.width(), &bytes)
            }
            AttrKind::Float { value, ty } => {
                let width = value.format().bit_width();
                out.code(AttrCode::Float).size(self.ty(ty)).bits(width, &value.to_bits().to_le_bytes())
            }
            AttrKind::DenseArray { element, ref values } => {
                let size = element.byte_size(cx)?;
                out.code(AttrCode::DenseArray).size(self.ty(element)).size(values.len()).size(values.len() * size);
                values.iter().fold(&mut out, |out, value| out.bytes(&value.to_le_bytes()[..size]))
            }
            AttrKind::Dense { ty, ref bytes } => {
                let width = ty.element(cx)?.part_or_self(cx).bit_width(cx).filter(|&width| width > 0)?;
                out.code(AttrCode::Dense).size(self.ty(ty));
                let is_boolean = width == 1 && ty.element(cx)?.complex_part(cx).is_none();
                if is_boolean { out.sized(&packed_booleans(bytes)) } else { out.sized(bytes) }
            }
            AttrKind::DenseStrings { ty, ref strings } => {
                out.code(AttrCode::DenseStrings).size(self.ty(ty)).number((strings.len() == 1).into());
                strings.iter().fold(&mut out, |out, string| out.size(self.string(&**string)))
            }
            AttrKind::Sparse { ty, indices, values } => {
                out.code(AttrCode::Sparse).size(self.ty(ty)).size(self.attr(indices)).size(self.attr(values))
            }
            AttrKind::DenseResource { ty, resource } => {
                out.code(AttrCode::DenseResource).size(self.ty(ty)).size(self.resources.number(resource))
            }
            AttrKind::Location(ref kind) => return Some(self.encode_location(kind)),
            AttrKind::AffineMap { .. }
            | AttrKind::IntegerSet { .. }
            | AttrKind::Strided { .. }
            | AttrKind::Enum { .. }
            | AttrKind::Opaque { .. } => return None,
        };
        Some(out)
    }

    pub(super) fn encode_location(&mut self, kind: &LocationKind) -> Buffer {
        let mut out = Buffer::default();
        match *kind {
            LocationKind::Unknown => out.code(AttrCode::UnknownLocation),
            LocationKind::Position(at) => out
                .code(AttrCode::Position)
                .size(self.name(at.file()))
                .number(at.line().into())
                .number(at.column().into()),
            LocationKind::Range { start, end_line, end_column } => {
                let mut numbers = vec![start.line(), start.column(), end_line, end_column];
                if end_line == start.line() {
                    numbers.remove(2);
                }
                out.code(AttrCode::Range).size(self.name(start.file())).list(numbers.iter().map(|&at| at as usize))
            }
            LocationKind::Name { name, child } => {
                out.code(AttrCode::NamedLocation).size(self.name(name)).size(self.location(child))
            }
            LocationKind::CallSite { callee, caller } => {
                out.code(AttrCode::CallSite).size(self.location(callee)).size(self.location(caller))
            }
            LocationKind::Fused { ref parts, metadata } => {
                out.code(if metadata.is_some() { AttrCode::FusedWithMetadata } else { AttrCode::Fused });
                out.list(parts.iter().map(|&part| self.location(part)));
                match metadata {
                    Some(metadata) => out.size(self.attr(metadata)),
                    None => &mut out,
                }
            }
        };
        out
    }
}

impl Buffer {
    fn code(&mut self, code: AttrCode) -> &mut Self {
        self.number(code as u64)
    }

    /// Writes a number of this width, given its little-endian bytes.
    fn bits(&mut self, width: u32, bytes: &[u8]) -> &mut Self {
        let word = |bytes: &[u8]| little_endian(bytes) as i64;
        match width {
            ..=8 => self.byte(bytes[0]),
            9..=64 => self.signed(word(bytes)),
            _ => {
                let significant = bytes.iter().rposition(|&byte| byte != 0).map_or(1, |last| last + 1);
                let words = bytes[..significant].chunks(8).map(word);
                self.size(words.len());
                words.fold(self, Self::signed)
            }
        }
    }
}

/// Booleans go eight to a byte, the first in the lowest bit. A splat is a byte whose bits are all alike.
fn packed_booleans(booleans: &[u8]) -> Vec<u8> {
    match *booleans {
        [splat] => vec![splat * u8::MAX],
        _ => booleans.chunks(8).map(|eight| eight.iter().rev().fold(0, |byte, bit| byte << 1 | bit)).collect(),
    }
}
