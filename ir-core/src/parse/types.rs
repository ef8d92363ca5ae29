//! Reads types.

use std::fmt::Display;

use smallvec::SmallVec;

use super::{Mark, Parser};
use crate::types::rules::{Container, MAX_INTEGER_WIDTH, check_layout, check_sizes_and_space};
use crate::{AttrKind, Extent, FloatFormat, Result, Signedness, Type, TypeKind};

/// The sizes of a ranked type; `None` for `*`.
type Shape = Option<Box<[Extent]>>;

impl Parser<'_> {
    /// Reads a type.
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        if self.byte(0) == b'(' { self.function_type() } else { self.non_function_type() }
    }

    /// Whether a type comes next.
    pub fn is_at_type(&self) -> bool {
        matches!(self.byte(0), b'(' | b'!')
            || self.peek_keyword().is_some_and(|keyword| {
                matches!(keyword, "index" | "none" | "tensor" | "memref" | "vector" | "complex" | "tuple")
                    || split_integer_keyword(keyword).is_some()
                    || FloatFormat::from_keyword(keyword).is_some()
            })
    }

    /// Reads `(inputs) -> results` without interning it, and appends to the two lists.
    pub fn signature(&mut self, inputs: &mut impl Extend<Type>, results: &mut impl Extend<Type>) -> Result {
        self.parenthesized_types(inputs)?;
        self.punctuation("->", "in function type")?;
        self.append_result_types(results)
    }

    /// Reads what follows an arrow: one type that is no function type, or a list in parentheses.
    pub fn result_types(&mut self) -> Result<Vec<Type>> {
        let mut types = Vec::new();
        self.append_result_types(&mut types)?;
        Ok(types)
    }

    /// Takes punctuation. If it is missing, the error goes on to say `place`.
    #[inline]
    pub(super) fn punctuation(&mut self, token: &str, place: impl Display) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.expected(format_args!("'{token}' {place}"))) }
    }

    /// Reads `keyword<...>`, given that the keyword comes next, with `read` for what the brackets hold.
    pub(super) fn angled<T>(&mut self, noun: impl Display, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.optional_keyword();
        self.punctuation("<", format_args!("in {noun}"))?;
        let contents = self.inside(read)?;
        self.punctuation(">", format_args!("in {noun}"))?;
        Ok(contents)
    }

    fn append_result_types(&mut self, types: &mut impl Extend<Type>) -> Result {
        if self.byte(0) == b'(' {
            return self.parenthesized_types(types);
        }
        types.extend([self.non_function_type()?]);
        Ok(())
    }

    fn parenthesized_types(&mut self, types: &mut impl Extend<Type>) -> Result {
        self.expect("(")?;
        if self.eat(")") {
            return Ok(());
        }
        self.separated::<_, ()>(|p| p.ty().map(|ty| types.extend([ty])))?;
        self.expect(")")
    }

    fn function_type(&mut self) -> Result<Type> {
        let mut inputs = Vec::new();
        let mut results = Vec::new();
        self.inside(|p| p.signature(&mut inputs, &mut results))?;
        Ok(self.cx.intern_type(TypeKind::Function { inputs: inputs.into(), results: results.into() }))
    }

    fn non_function_type(&mut self) -> Result<Type> {
        let keyword = self.peek_keyword().unwrap_or_default();
        let ty = match keyword {
            "index" => Type::INDEX,
            "i1" => Type::I1,
            "i32" => Type::I32,
            "i64" => Type::I64,
            "f32" => Type::F32,
            "f64" => Type::F64,
            "none" => Type::NONE,
            "tensor" => return self.composite_type("tensor type", Self::tensor_contents),
            "memref" => return self.composite_type("memref type", Self::memref_contents),
            "vector" => return self.composite_type("vector type", Self::vector_contents),
            "complex" => return self.composite_type("complex type", Self::complex_contents),
            "tuple" => return self.composite_type("tuple type", Self::tuple_contents),
            _ if self.byte(0) == b'!' => return self.dialect_type(),
            _ => self.cx.intern_type(self.scalar_kind(keyword)?),
        };
        self.skip(keyword.len());
        Ok(ty)
    }

    fn scalar_kind(&self, keyword: &str) -> Result<TypeKind> {
        let Some((signedness, digits)) = split_integer_keyword(keyword) else {
            let format = FloatFormat::from_keyword(keyword);
            return format.map(TypeKind::Float).ok_or_else(|| self.expected("non-function type"));
        };
        match digits.parse() {
            Ok(width @ ..=MAX_INTEGER_WIDTH) => Ok(TypeKind::Integer { width, signedness }),
            Ok(_) => Err(self.error_here(format!("integer bitwidth is limited to {MAX_INTEGER_WIDTH} bits"))),
            Err(_) => Err(self.error_here("invalid integer width")),
        }
    }

    #[inline]
    fn composite_type(&mut self, noun: &str, contents: fn(&mut Self) -> Result<TypeKind>) -> Result<Type> {
        self.remembering(|p| {
            let start = p.mark();
            let ty = p.cx.intern_type(p.angled(noun, contents)?);
            check_sizes_and_space(p.cx, ty).map_err(|complaint| p.error_at(start, complaint))?;
            Ok(ty)
        })
    }

    fn tuple_contents(&mut self) -> Result<TypeKind> {
        let elements = if self.is_at(">") { Vec::new() } else { self.separated(Self::ty)? };
        Ok(TypeKind::Tuple(elements.into()))
    }

    fn complex_contents(&mut self) -> Result<TypeKind> {
        self.element_type(Container::Complex).map(TypeKind::Complex)
    }

    fn vector_contents(&mut self) -> Result<TypeKind> {
        let mut shape = Vec::new();
        let mut scalable = Vec::new();
        while matches!(self.byte(0), b'0'..=b'9' | b'[') {
            let is_scalable = self.eat("[");
            shape.push(self.fixed_size()?);
            scalable.push(is_scalable);
            if is_scalable && !self.eat("]") {
                return Err(self.error_at(Mark(self.token_end), "missing ']' closing scalable dimension"));
            }
            self.dimension_separator()?;
        }
        let element = self.element_type(Container::Vector)?;
        Ok(TypeKind::Vector { shape: shape.into(), scalable: scalable.into(), element })
    }

    fn tensor_contents(&mut self) -> Result<TypeKind> {
        let shape = self.dimension_list()?;
        let element = self.element_type(Container::Tensor)?;
        let encoding = if self.eat(",") && self.is_at_attr() { Some(self.attr()?) } else { None };
        match shape {
            Some(shape) => Ok(TypeKind::Tensor { shape, element, encoding }),
            None if encoding.is_some() => Err(self.error_here("cannot apply encoding to unranked tensor")),
            None => Ok(TypeKind::UnrankedTensor { element }),
        }
    }

    fn memref_contents(&mut self) -> Result<TypeKind> {
        let shape = self.dimension_list()?;
        let element = self.element_type(Container::MemRef)?;
        let mut layout = None;
        let mut space = None;
        while self.eat(",") {
            let attr = self.attr()?;
            let is_layout = matches!(attr.kind(self.cx), AttrKind::AffineMap { .. } | AttrKind::Strided { .. });
            match (is_layout, &shape, space) {
                (false, _, None) => space = Some(attr),
                (false, _, Some(_)) => return Err(self.error_here("multiple memory spaces specified in memref type")),
                (true, None, _) => return Err(self.error_here("cannot have affine map for unranked memref type")),
                (true, _, Some(_)) => return Err(self.error_here("expected memory space to be last in memref type")),
                (true, Some(shape), None) => {
                    check_layout(self.cx, attr, shape.len()).map_err(|complaint| self.error_here(complaint))?;
                    layout = Some(attr);
                }
            }
        }
        if !self.is_at(">") {
            return Err(self.expected("',' or '>' in memref type"));
        }
        Ok(match shape {
            Some(shape) => TypeKind::MemRef { shape, element, layout, space },
            None => TypeKind::UnrankedMemRef { element, space },
        })
    }

    fn element_type(&mut self, container: Container) -> Result<Type> {
        let start = self.mark();
        let element = self.ty()?;
        container.check_element(self.cx, element).map_err(|complaint| self.error_at(start, complaint))?;
        Ok(element)
    }

    /// Reads `4x?x` or `*x`.
    fn dimension_list(&mut self) -> Result<Shape> {
        if self.eat("*") {
            return self.dimension_separator().map(|()| None);
        }
        let mut sizes = SmallVec::<[Extent; 8]>::new();
        while matches!(self.byte(0), b'0'..=b'9' | b'?') {
            sizes.push(if self.eat("?") { Extent::DYNAMIC } else { self.fixed_size()? });
            self.dimension_separator()?;
        }
        Ok(Some(sizes.as_slice().into()))
    }

    /// Sizes are decimal, so that `0xf32` is a size and an element type.
    fn fixed_size(&mut self) -> Result<Extent> {
        let start = self.mark();
        let digits = self.take(self.run_length(0, |byte| byte.is_ascii_digit()));
        digits.parse().map(Extent::new).map_err(|_| self.error_at(start, "invalid dimension"))
    }

    fn dimension_separator(&mut self) -> Result {
        if self.byte(0) != b'x' {
            return Err(self.expected("'x' in dimension list"));
        }
        self.skip(1);
        Ok(())
    }
}

/// The signedness and the digits of `i32`, `si32` or `ui32`.
fn split_integer_keyword(keyword: &str) -> Option<(Signedness, &str)> {
    let (prefix, digits) = keyword.split_once('i')?;
    let signedness = match prefix {
        "" => Signedness::Signless,
        "s" => Signedness::Signed,
        "u" => Signedness::Unsigned,
        _ => return None,
    };
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some((signedness, digits))
}
