//! Writes types.

use super::Printer;
use super::aliases::Subject;
use crate::{Attr, Extent, Ident, Signedness, Type, TypeKind};

impl Printer<'_> {
    /// Writes a type.
    #[inline]
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        match ty {
            Type::INDEX => self.text("index"),
            Type::I32 => self.text("i32"),
            Type::F32 => self.text("f32"),
            _ => self.subject(Subject::Type(ty), |p| p.type_in_full(ty)),
        }
    }

    /// Writes `(inputs) -> results`.
    pub fn signature(&mut self, inputs: impl IntoIterator<Item = Type>, results: &[Type]) -> &mut Self {
        self.text("(").separated(inputs, Self::ty).text(") -> ").result_types(results)
    }

    /// Writes what follows an arrow: one type that is no function type, or else a list in parentheses.
    pub fn result_types(&mut self, types: &[Type]) -> &mut Self {
        match *types {
            [only] if only.signature(self.cx).is_none() => self.ty(only),
            _ => self.text("(").separated(types.iter().copied(), Self::ty).text(")"),
        }
    }

    fn type_in_full(&mut self, ty: Type) -> &mut Self {
        match *ty.kind(self.cx) {
            TypeKind::Integer { width, signedness } => {
                let prefix = match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                };
                self.text(prefix).integer(width.into())
            }
            TypeKind::Index => self.text("index"),
            TypeKind::Float(format) => self.text(format.keyword()),
            TypeKind::None => self.text("none"),
            TypeKind::Complex(part) => self.text("complex<").ty(part).text(">"),
            TypeKind::Tuple(ref members) => self.text("tuple<").separated(members.iter().copied(), Self::ty).text(">"),
            TypeKind::Function { ref inputs, ref results } => self.signature(inputs.iter().copied(), results),
            TypeKind::Vector { ref shape, ref scalable, element } => {
                self.text("vector<");
                for (size, &is_scalable) in shape.iter().zip(scalable) {
                    let (open, close) = if is_scalable { ("[", "]x") } else { ("", "x") };
                    self.text(open).display(size).text(close);
                }
                self.ty(element).text(">")
            }
            TypeKind::Tensor { ref shape, element, encoding } => {
                self.text("tensor<").sizes(shape).ty(element);
                if let Some(encoding) = encoding {
                    self.text(", ").attr(encoding);
                }
                self.text(">")
            }
            TypeKind::UnrankedTensor { element } => self.text("tensor<*x").ty(element).text(">"),
            TypeKind::MemRef { ref shape, element, layout, space } => {
                self.text("memref<").sizes(shape).ty(element).memref_part(layout).memref_part(space).text(">")
            }
            TypeKind::UnrankedMemRef { element, space } => {
                self.text("memref<*x").ty(element).memref_part(space).text(">")
            }
            TypeKind::Opaque { dialect, ref body } => self.text("!").dialect_symbol(dialect, body),
        }
    }

    fn sizes(&mut self, shape: &[Extent]) -> &mut Self {
        shape.iter().fold(self, |p, size| p.display(size).text("x"))
    }

    fn memref_part(&mut self, part: Option<Attr>) -> &mut Self {
        match part {
            Some(attr) => self.text(", ").attr_without_default_type(attr),
            None => self,
        }
    }

    /// Writes `dialect.body` if that reads back as the same body, and else `dialect<body>`.
    pub(super) fn dialect_symbol(&mut self, dialect: Ident, body: &str) -> &mut Self {
        let parameters = body.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '.' || c == '_');
        let is_simple = body.starts_with(|c: char| c.is_ascii_alphabetic())
            && (parameters.is_empty() || (parameters.starts_with('<') && parameters.ends_with('>')));
        self.text(dialect.as_str(self.cx));
        // After a final `-`, a closing bracket would read as an arrow.
        if is_simple || body.ends_with('-') { self.text(".").text(body) } else { self.text("<").text(body).text(">") }
    }
}
