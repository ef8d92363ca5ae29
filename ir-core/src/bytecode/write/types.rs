//! Encodes the builtin types.

use super::buffer::Buffer;
use super::entries::Entries;
use crate::bytecode::format::{FLOATS, SIGNEDNESS, TypeCode};
use crate::{Attr, Extent, Type, TypeKind};

impl Entries<'_> {
    /// `None` for a type that MLIR 22 reads only as text.
    pub(super) fn encode_type(&mut self, ty: Type) -> Option<Buffer> {
        use TypeCode::*;
        let cx = self.cx;
        let mut out = Buffer::default();
        match *ty.kind(cx) {
            TypeKind::Integer { width, signedness } => {
                let signedness = SIGNEDNESS.iter().position(|&known| known == signedness)?;
                out.type_code(Integer).size((width as usize) << 2 | signedness)
            }
            TypeKind::Index => out.type_code(Index),
            TypeKind::None => out.type_code(None),
            TypeKind::Float(format) => out.type_code(FLOATS.iter().find(|&&(_, known)| known == format)?.0),
            TypeKind::Complex(part) => out.type_code(Complex).size(self.ty(part)),
            TypeKind::Tuple(ref members) => out.type_code(Tuple).list(members.iter().map(|&member| self.ty(member))),
            TypeKind::Function { ref inputs, ref results } => {
                out.type_code(Function).list(inputs.iter().map(|&input| self.ty(input)));
                out.list(results.iter().map(|&result| self.ty(result)))
            }
            TypeKind::Vector { ref shape, ref scalable, element } => {
                if scalable.contains(&true) {
                    out.type_code(ScalableVector).size(scalable.len());
                    out.0.extend(scalable.iter().copied().map(u8::from));
                } else {
                    out.type_code(Vector);
                }
                out.shape(shape).size(self.ty(element))
            }
            TypeKind::Tensor { ref shape, element, encoding } => {
                self.code_and_attr(&mut out, [Tensor, EncodedTensor], encoding).shape(shape).size(self.ty(element))
            }
            TypeKind::UnrankedTensor { element } => out.type_code(UnrankedTensor).size(self.ty(element)),
            TypeKind::MemRef { ref shape, element, layout, space } => {
                let layout = layout.unwrap_or_else(|| cx.identity_map(shape.len()).into());
                self.code_and_attr(&mut out, [MemRef, MemRefInSpace], space).shape(shape);
                out.size(self.ty(element)).size(self.attr(layout))
            }
            TypeKind::UnrankedMemRef { element, space } => {
                self.code_and_attr(&mut out, [UnrankedMemRef, UnrankedMemRefInSpace], space).size(self.ty(element))
            }
            TypeKind::Opaque { .. } => return Option::None,
        };
        Some(out)
    }

    /// A type with an encoding or a memory space has a code of its own, which that attribute follows.
    fn code_and_attr<'b>(&mut self, out: &'b mut Buffer, codes: [TypeCode; 2], attr: Option<Attr>) -> &'b mut Buffer {
        let [without, with] = codes;
        match attr {
            Some(attr) => out.type_code(with).size(self.attr(attr)),
            None => out.type_code(without),
        }
    }
}

impl Buffer {
    fn type_code(&mut self, code: TypeCode) -> &mut Self {
        self.number(code as u64)
    }

    fn shape(&mut self, shape: &[Extent]) -> &mut Self {
        shape.iter().fold(self.size(shape.len()), |out, size| out.signed(size.raw()))
    }
}
