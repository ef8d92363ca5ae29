//! Decodes the builtin types.

use super::cursor::{Cursor, Result};
use super::entries::Entries;
use crate::bytecode::format::{FLOATS, LATER_FLOATS, SIGNEDNESS, TypeCode};
use crate::types::rules::{Container, MAX_INTEGER_WIDTH, check_layout, check_sizes_and_space};
use crate::{Attr, Extent, FloatFormat, Type, TypeKind};

impl Entries<'_> {
    pub(super) fn builtin_type(&mut self, input: &mut Cursor) -> Result<Type> {
        let number = input.number()?;
        let kind = match TypeCode::from_code(number) {
            Some(code) => self.type_kind(code, input)?,
            None => {
                later_float(number).ok_or_else(|| input.fault(format_args!("the type code {number} is unknown")))?
            }
        };
        let ty = self.cx.intern_type(kind);
        check_sizes_and_space(self.cx, ty).map_err(|complaint| input.fault(complaint))?;
        Ok(ty)
    }

    fn type_kind(&mut self, code: TypeCode, input: &mut Cursor) -> Result<TypeKind> {
        use TypeCode::*;
        // An encoding or a memory space comes before all else.
        let has_attr = matches!(code, EncodedTensor | MemRefInSpace | UnrankedMemRefInSpace);
        let attr = has_attr.then(|| self.attr(input)).transpose()?;
        Ok(match code {
            Integer => integer(input)?,
            Index => TypeKind::Index,
            None => TypeKind::None,
            BF16 | F16 | F32 | F64 | F80 | F128 => TypeKind::Float(FLOATS[code as usize - BF16 as usize].1),
            Function => TypeKind::Function { inputs: self.types(input)?, results: self.types(input)? },
            Tuple => TypeKind::Tuple(self.types(input)?),
            Complex => TypeKind::Complex(self.element(Container::Complex, input)?),
            Vector | ScalableVector => {
                let scalable = (code == ScalableVector).then(|| input.list(Cursor::bool)).transpose()?;
                self.vector(scalable, input)?
            }
            Tensor | EncodedTensor => {
                let shape = shape(input)?;
                TypeKind::Tensor { shape, element: self.element(Container::Tensor, input)?, encoding: attr }
            }
            UnrankedTensor => TypeKind::UnrankedTensor { element: self.element(Container::Tensor, input)? },
            MemRef | MemRefInSpace => self.memref(attr, input)?,
            UnrankedMemRef | UnrankedMemRefInSpace => {
                TypeKind::UnrankedMemRef { element: self.element(Container::MemRef, input)?, space: attr }
            }
        })
    }

    fn types(&mut self, input: &mut Cursor) -> Result<Box<[Type]>> {
        input.list(|input| self.ty(input))
    }

    fn element(&mut self, container: Container, input: &mut Cursor) -> Result<Type> {
        let element = self.ty(input)?;
        container.check_element(self.cx, element).map_err(|complaint| input.fault(complaint))?;
        Ok(element)
    }

    fn vector(&mut self, scalable: Option<Box<[bool]>>, input: &mut Cursor) -> Result<TypeKind> {
        let shape = shape(input)?;
        let scalable = scalable.unwrap_or_else(|| vec![false; shape.len()].into());
        input.require(scalable.len() == shape.len(), "a vector must say of each dimension whether it is scalable")?;
        input.require(!shape.contains(&Extent::DYNAMIC), "a vector cannot have a dynamic size")?;
        Ok(TypeKind::Vector { shape, scalable, element: self.element(Container::Vector, input)? })
    }

    fn memref(&mut self, space: Option<Attr>, input: &mut Cursor) -> Result<TypeKind> {
        let shape = shape(input)?;
        let element = self.element(Container::MemRef, input)?;
        let layout = self.attr(input)?;
        check_layout(self.cx, layout, shape.len()).map_err(|complaint| input.fault(complaint))?;
        Ok(TypeKind::MemRef { shape, element, layout: Some(layout), space })
    }
}

fn integer(input: &mut Cursor) -> Result<TypeKind> {
    let number = input.number()?;
    let signedness = SIGNEDNESS[input.entry_of(&SIGNEDNESS, number & 3, "signedness")?];
    let width = number >> 2;
    let complaint = format_args!("integer bitwidth is limited to {MAX_INTEGER_WIDTH} bits");
    input.require(width <= MAX_INTEGER_WIDTH.into(), complaint)?;
    Ok(TypeKind::Integer { width: width as u32, signedness })
}

fn later_float(code: u64) -> Option<TypeKind> {
    let keyword = LATER_FLOATS.get(usize::try_from(code).ok()? - TypeCode::ALL.len())?;
    FloatFormat::from_keyword(keyword).map(TypeKind::Float)
}

fn shape(input: &mut Cursor) -> Result<Box<[Extent]>> {
    input.list(|input| {
        let size = Extent::new(input.signed()?);
        input.require(size.is_dynamic() || size.raw() >= 0, format_args!("the size {size} is negative"))?;
        Ok(size)
    })
}
