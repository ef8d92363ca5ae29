//! Writes the custom form that a syntax string declares.

use super::{EntryArguments, Terminator};
use crate::define::syntax::{Element, Selection, Syntax};
use crate::define::{Arity, Notation};
use crate::{Attr, Brackets, Ir, Op, Printer, Type, Value};

impl Printer<'_> {
    pub(super) fn elements(&mut self, op: Op, syntax: &Syntax, elements: &[Element]) -> &mut Self {
        let ir = self.ir;
        let def = op.def(self.ir);
        for element in elements {
            match *element {
                Element::Space => self.text(" "),
                Element::Literal(token) => self.text(token),
                Element::Operands(group) => self.values(op.operand_group(ir, group)),
                Element::Types(group) => self.types_of(group.values(ir, op)),
                Element::FunctionalType(inputs, results) => {
                    self.functional_type(selected(ir, op, inputs), selected(ir, op, results))
                }
                Element::Mixed { dynamic, fixed } => {
                    let entries = op.property(ir, fixed).and_then(|attr| attr.as_dense_array(ir, Type::I64));
                    self.mixed_list(Brackets::Square, op.operand_group(ir, dynamic), entries.unwrap_or_default())
                }
                Element::Attribute(slot) => match op.property(ir, slot).or_else(|| def.attributes[slot].default(ir)) {
                    Some(attr) => self.property(attr, def.attributes[slot].notation),
                    None => continue,
                },
                Element::Flag(_) => continue,
                Element::Regions(position) => {
                    let regions = declared(op.regions(ir), position, def.regions[position].arity);
                    self.separated(regions, |p, &region| p.region(region, EntryArguments::Shown, Terminator::Implicit))
                }
                Element::Successors(position) => {
                    let successors = declared(op.successors(ir), position, def.successors[position].1);
                    self.separated(successors, |p, &block| p.successor(block))
                }
                Element::AttrDict => self.attr_dict(op, &syntax.elided),
                Element::AttrDictWithKeyword => self.attr_dict_with_keyword(op, &syntax.elided),
                Element::Optional { ref anchor, ref present, ref absent } => {
                    self.elements(op, syntax, if is_there(ir, op, anchor) { present } else { absent })
                }
            };
        }
        self
    }

    fn property(&mut self, attr: Attr, notation: Notation) -> &mut Self {
        let cx = self.cx;
        match notation {
            Notation::Attribute => self.attr(attr),
            Notation::Untyped(_) => self.attr_without_type(attr),
            Notation::Symbol => self.symbol_name(attr.as_str(cx).unwrap_or_default()),
            Notation::Keyword(cases) => self.enum_value(cases, cases.decode(cx, attr).unwrap_or_default()),
            Notation::Angled(cases) => self.text("<").property(attr, Notation::Keyword(cases)).text(">"),
            Notation::List(_) => self.bracketed_dense_array(attr),
        }
    }
}

fn selected(ir: &Ir, op: Op, selection: Selection) -> &[Value] {
    match selection {
        Selection::Group(group) => group.values(ir, op),
        Selection::Operands => op.operands(ir),
        Selection::Results => op.results(ir),
    }
}

/// The regions or successors that the declaration at `position` covers. Only the last can be variadic.
fn declared<T>(all: &[T], position: usize, arity: Arity) -> &[T] {
    if arity == Arity::Variadic { &all[position..] } else { &all[position..=position] }
}

fn is_there(ir: &Ir, op: Op, anchor: &Element) -> bool {
    match *anchor {
        Element::Operands(group) => !op.operand_group(ir, group).is_empty(),
        Element::Types(group) => !group.values(ir, op).is_empty(),
        Element::Attribute(slot) | Element::Flag(slot) | Element::Mixed { fixed: slot, .. } => {
            op.property(ir, slot).is_some_and(|attr| Some(attr) != op.def(ir).attributes[slot].default(ir))
        }
        Element::Regions(position) => op.regions(ir).get(position).is_some_and(|region| region.entry(ir).is_some()),
        Element::Successors(position) => position < op.successors(ir).len(),
        _ => true,
    }
}
