//! Decodes the builtin attributes, of which locations are some.

use super::cursor::{Cursor, Result};
use super::entries::{AttrEntry, Entries};
use crate::bytecode::format::AttrCode;
use crate::{Attr, AttrKind, Extent, Ident, Location, LocationKind};

impl<'a> Entries<'a> {
    pub(super) fn builtin_attr(&mut self, input: &mut Cursor<'a>) -> Result<AttrEntry> {
        use AttrCode::*;
        let cx = self.cx;
        let number = input.number()?;
        let code = AttrCode::from_code(number);
        let code = code.ok_or_else(|| input.fault(format_args!("the attribute code {number} is unknown")))?;
        let location = |kind| Ok(AttrEntry::Location(Location::new(cx, kind)));
        let attr = match code {
            Unit => Attr::UNIT,
            Type => cx.type_attr(self.ty(input)?),
            String => cx.string_attr(self.string(input)?),
            TypedString => cx.intern_attr(AttrKind::String { bytes: self.string(input)?.into(), ty: self.ty(input)? }),
            Array => cx.intern_attr(AttrKind::Array(input.list(|input| self.attr(input))?)),
            Dictionary => self.dictionary(input)?,
            FlatSymbolRef => cx.symbol_ref_attr(self.name(input)?),
            SymbolRef => {
                let root = self.name(input)?;
                cx.intern_attr(AttrKind::SymbolRef { root, nested: input.list(|input| self.flat_symbol(input))? })
            }
            Distinct => cx.distinct_attr(self.attr(input)?),
            Integer => self.integer(input)?,
            Float => self.float(input)?,
            DenseArray => self.dense_array(input)?,
            Dense => self.dense(input)?,
            DenseStrings => self.dense_strings(input)?,
            Sparse => self.sparse(input)?,
            DenseResource => self.dense_resource(input)?,
            AffineMap => self.affine_map(input)?.into(),
            IntegerSet => self.integer_set(input)?.into(),
            Strided => {
                let offset = extent(input)?;
                cx.intern_attr(AttrKind::Strided { strides: input.list(extent)?, offset })
            }
            UnknownLocation => return location(LocationKind::Unknown),
            Position => {
                let position_at = self.file(input)?;
                return location(LocationKind::Position(position_at(input.small()?, input.small()?)));
            }
            Range => return location(self.range(input)?),
            NamedLocation => {
                return location(LocationKind::Name { name: self.name(input)?, child: self.location(input)? });
            }
            CallSite => {
                return location(LocationKind::CallSite {
                    callee: self.location(input)?,
                    caller: self.location(input)?,
                });
            }
            Fused | FusedWithMetadata => {
                let parts = input.list(|input| self.location(input))?;
                let metadata = (code == FusedWithMetadata).then(|| self.attr(input)).transpose()?;
                return location(LocationKind::Fused { parts, metadata });
            }
        };
        Ok(AttrEntry::Attr(attr))
    }

    fn dictionary(&mut self, input: &mut Cursor) -> Result<Attr> {
        let cx = self.cx;
        let entries: Vec<_> = input.list(|input| Ok((self.name(input)?, self.attr(input)?)))?;
        input.require(entries.iter().all(|(name, _)| !name.as_str(cx).is_empty()), "expected valid attribute name")?;
        let count = entries.len();
        let dictionary = cx.dictionary_attr(entries);
        let is_whole = dictionary.as_dictionary(cx).is_some_and(|kept| kept.len() == count);
        input.require(is_whole, "duplicate key in dictionary attribute")?;
        Ok(dictionary)
    }

    fn flat_symbol(&mut self, input: &mut Cursor) -> Result<Ident> {
        self.attr(input)?.as_flat_symbol(self.cx).ok_or_else(|| input.fault("expected a flat symbol reference"))
    }

    fn dense_resource(&mut self, input: &mut Cursor) -> Result<Attr> {
        let ty = self.ty(input)?;
        input.require(ty.element(self.cx).is_some(), "`dense_resource` expected a shaped type")?;
        let resource = input.pick(&self.resources, "resource")?;
        Ok(self.cx.intern_attr(AttrKind::DenseResource { ty, resource }))
    }

    fn range(&mut self, input: &mut Cursor) -> Result<LocationKind> {
        let position_at = self.file(input)?;
        let [line, column, end_line, end_column] = match input.list::<_, Vec<_>>(Cursor::small)?[..] {
            [] => [0; 4],
            [line] => [line, 0, line, 0],
            [line, column] => [line, column, line, column],
            [line, column, end_column] => [line, column, line, end_column],
            [line, column, end_line, end_column] => [line, column, end_line, end_column],
            _ => return Err(input.fault("a range in a file has at most four numbers")),
        };
        let start = position_at(line, column);
        let is_point = [end_line, end_column] == [line, column];
        Ok(if is_point { LocationKind::Position(start) } else { LocationKind::Range { start, end_line, end_column } })
    }
}

fn extent(input: &mut Cursor) -> Result<Extent> {
    input.signed().map(Extent::new)
}
