//! Reads the custom form that a syntax string declares.

use std::ops::Range;

use smallvec::SmallVec;

use super::Operand;
use crate::define::syntax::{Element, Selection, Syntax};
use crate::define::{Arity, AttrDef, BlockCount, Group, Inference, Notation, TypeSource};
use crate::parse::{Brackets, Parser};
use crate::{Attr, Context, OpDef, OpState, Result, Type, Value};

/// The operands and types that have been read, which may come in any order.
#[derive(Default)]
pub(super) struct Gathered {
    operands: Vec<Operand>,
    /// For each operand group, its part of `operands`.
    operand_spans: Vec<Range<usize>>,
    types: Vec<Type>,
    /// For each operand group and then each result group, its part of `types`.
    type_spans: Vec<Range<usize>>,
    /// The group of operands that is being resolved.
    values: Vec<Value>,
}

impl Gathered {
    #[inline]
    fn reset(&mut self, def: &OpDef) {
        self.operands.clear();
        self.types.clear();
        self.operand_spans.clear();
        self.operand_spans.resize(def.operands.len(), 0..0);
        self.type_spans.clear();
        self.type_spans.resize(def.operands.len() + def.results.len(), 0..0);
    }

    #[inline]
    fn type_span(&mut self, group: Group) -> &mut Range<usize> {
        match group {
            Group::Operand(group) => &mut self.type_spans[group],
            Group::Result(group) => &mut self.type_spans[self.operand_spans.len() + group],
        }
    }

    /// Shares the types from `start` on among the selected groups. The last takes what is left over.
    fn assign_types(&mut self, selection: Selection, mut start: usize) {
        let operand_groups = self.operand_spans.len();
        let end = self.types.len();
        let (count, group): (usize, fn(usize) -> Group) = match selection {
            Selection::Group(group) => {
                *self.type_span(group) = start..end;
                return;
            }
            Selection::Operands => (operand_groups, Group::Operand),
            Selection::Results => (self.type_spans.len() - operand_groups, Group::Result),
        };
        for position in 0..count {
            let size = if let Selection::Operands = selection { self.operand_spans[position].len() } else { 1 };
            let stop = if position + 1 == count { end } else { end.min(start + size) };
            *self.type_span(group(position)) = start..stop;
            start = stop;
        }
    }

    /// Derives the types that the text leaves out. The error is a type that the rule does not apply to.
    #[inline]
    fn infer(&mut self, cx: &Context, state: &OpState, inference: &Inference) -> Result<(), Type> {
        let start = self.types.len();
        let count = if let Group::Operand(group) = inference.target { self.operand_spans[group].len() } else { 1 };
        let single = match inference.source {
            TypeSource::Group(source) if source.def(state.def).arity == Arity::Variadic => {
                for position in self.type_span(source).clone() {
                    self.types.push(self.types[position]);
                }
                None
            }
            TypeSource::Group(source) => self.type_span(source).clone().next().map(|position| self.types[position]),
            TypeSource::Attribute(slot) => state.properties[slot].and_then(|attr| attr.ty(cx)),
            TypeSource::Fixed(ty) => Some(ty),
        };
        if let Some(ty) = single {
            self.types.resize(start + count, ty);
        }
        for ty in &mut self.types[start..] {
            *ty = (inference.derive)(cx, *ty).ok_or(*ty)?;
        }
        *self.type_span(inference.target) = start..self.types.len();
        Ok(())
    }
}

impl Parser<'_> {
    pub(super) fn declared_op(&mut self, syntax: &Syntax, state: &mut OpState) -> Result {
        let def = state.def;
        let mut gathered = self.scopes.spare_gathered.take().unwrap_or_default();
        gathered.reset(def);
        self.elements(&syntax.elements, state, &mut gathered)?;
        for inference in &syntax.inferences {
            gathered
                .infer(self.cx, state, inference)
                .map_err(|ty| self.op_error(format_args!("has the wrong kind of type: '{}'", ty.to_text(self.cx))))?;
        }
        let (operand_types, result_types) = gathered.type_spans.split_at(def.operands.len());
        for (operands, types) in gathered.operand_spans.iter().zip(operand_types) {
            self.require_type_count(&gathered.operands[operands.clone()], types.len())?;
            gathered.values.clear();
            for (&operand, &ty) in gathered.operands[operands.clone()].iter().zip(&gathered.types[types.clone()]) {
                gathered.values.push(self.resolve(operand, ty)?);
            }
            state.add_operands(&gathered.values);
        }
        for types in result_types {
            state.add_results(&gathered.types[types.clone()]);
        }
        self.scopes.spare_gathered = Some(gathered);
        Ok(())
    }

    fn elements(&mut self, elements: &[Element], state: &mut OpState, gathered: &mut Gathered) -> Result {
        let def = state.def;
        for element in elements {
            let first_operand = gathered.operands.len();
            let first_type = gathered.types.len();
            match *element {
                Element::Space => {}
                Element::Literal(token) => self.expect(token)?,
                Element::Operands(group) => {
                    let add = |p: &mut Self| p.operand().map(|operand| gathered.operands.push(operand));
                    self.repeated(def.operands[group].arity, Self::is_at_operand, add)?;
                    gathered.operand_spans[group] = first_operand..gathered.operands.len();
                }
                Element::Types(group) => {
                    self.repeated(group.def(def).arity, Self::is_at_type, |p| {
                        p.ty().map(|ty| gathered.types.push(ty))
                    })?;
                    *gathered.type_span(group) = first_type..gathered.types.len();
                }
                Element::FunctionalType(inputs, results) => {
                    let mut result_types = SmallVec::<[Type; 4]>::new();
                    self.function_type_or_alias(&mut gathered.types, &mut result_types)?;
                    gathered.assign_types(inputs, first_type);
                    gathered.types.extend_from_slice(&result_types);
                    gathered.assign_types(results, gathered.types.len() - result_types.len());
                }
                Element::Mixed { dynamic, fixed } => {
                    let (operands, entries) = self.mixed_list(Brackets::Square)?;
                    gathered.operands.extend(operands);
                    gathered.operand_spans[dynamic] = first_operand..gathered.operands.len();
                    state.set_property(self.cx, fixed, self.cx.dense_array_attr(Type::I64, &entries));
                }
                Element::Attribute(slot) => {
                    state.set_property(self.cx, slot, self.property(&def.attributes[slot])?);
                }
                Element::Flag(slot) => _ = state.set_property(self.cx, slot, Attr::UNIT),
                Element::Regions(position) => self.declared_regions(position, state)?,
                Element::Successors(position) => {
                    let add = |p: &mut Self| p.successor().map(|block| _ = state.add_successors(&[block]));
                    self.repeated(def.successors[position].1, |p| p.byte(0) == b'^', add)?;
                }
                Element::AttrDict => self.attr_dict(state)?,
                Element::AttrDictWithKeyword => self.attr_dict_with_keyword(state)?,
                Element::Optional { ref present, ref absent, .. } => {
                    let chosen = if self.is_at_start_of(present, def) { present } else { absent };
                    self.elements(chosen, state, gathered)?;
                }
            }
        }
        Ok(())
    }

    /// Reads as many items as `arity` allows, with commas between them.
    #[inline]
    fn repeated(
        &mut self,
        arity: Arity,
        is_next: impl FnOnce(&Self) -> bool,
        mut item: impl FnMut(&mut Self) -> Result,
    ) -> Result {
        if arity == Arity::One || is_next(self) {
            item(self)?;
            while arity == Arity::Variadic && self.eat(",") {
                item(self)?;
            }
        }
        Ok(())
    }

    fn declared_regions(&mut self, position: usize, state: &mut OpState) -> Result {
        let declared = state.def.regions[position];
        self.repeated(
            declared.arity,
            |p| p.is_at("{"),
            |p| {
                let region = p.region(&[])?;
                if declared.blocks == BlockCount::SingleBlock && region.entry(&p.ir).is_none() {
                    p.ir.append_block(region, &[], crate::Location::UNKNOWN);
                }
                state.add_region(region);
                Ok(())
            },
        )
    }

    /// Whether the text goes on with an optional group, which its first element decides.
    fn is_at_start_of(&self, elements: &[Element], def: &OpDef) -> bool {
        match elements.iter().find(|element| !matches!(element, Element::Space | Element::Flag(_))) {
            Some(Element::Literal(token)) => self.is_at(token),
            Some(Element::Operands(_)) => self.is_at_operand(),
            Some(Element::Types(_)) => self.is_at_type(),
            Some(Element::Regions(_)) => self.is_at("{"),
            Some(Element::Mixed { .. }) => self.is_at("["),
            Some(&Element::Attribute(slot)) => match def.attributes[slot].notation {
                Notation::Attribute => self.is_at_attr(),
                Notation::Untyped(Type::NONE) => self.is_at("\""),
                Notation::Untyped(_) => self.byte(0).is_ascii_digit() || self.is_at("-"),
                Notation::Symbol => self.is_at("@"),
                Notation::Keyword(cases) => {
                    self.peek_keyword().is_some_and(|keyword| cases.value_of(keyword).is_some())
                }
                Notation::Angled(_) => self.is_at("<"),
                Notation::List(_) => self.is_at("["),
            },
            _ => false,
        }
    }

    fn property(&mut self, attribute: &AttrDef) -> Result<Attr> {
        let cx = self.cx;
        match attribute.notation {
            Notation::Attribute | Notation::Untyped(Type::NONE) => self.attr(),
            Notation::Untyped(ty) => self.attr_of_type(ty),
            Notation::Symbol => self.symbol_name().map(|name| cx.string_attr(name.as_str(cx))),
            _ if self.is_at("#") => self.attr(),
            Notation::Keyword(cases) => self.enum_value(cases).map(|value| cases.encode(cx, value)),
            Notation::Angled(cases) => {
                self.angled(attribute.name, |p| p.enum_value(cases)).map(|value| cases.encode(cx, value))
            }
            Notation::List(element) => self.bracketed_dense_array(element),
        }
    }
}
