//! What the expansion of [`op!`](crate::op) needs. It is no part of the public API.

use std::sync::OnceLock;

pub use super::Hooks;
use super::{Group, Grouping, Notation, OpDef, Property, Trait, TypeConstraint};
use crate::{Attr, Context, EffectKind, Ir, Op, OpState, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Variadic,
}

/// A group of operands or results.
#[derive(Clone, Copy)]
pub struct ValueDef {
    pub(crate) name: &'static str,
    pub(crate) arity: Arity,
    pub(crate) summary: &'static str,
    pub(crate) accepts: fn(&Context, Type) -> bool,
    pub(crate) only: Option<Type>,
    pub(crate) rule: Option<Rule>,
}

/// Derives a group's type from that of the part called `source`.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub(crate) name: &'static str,
    pub(crate) derive: fn(&Context, Type) -> Option<Type>,
    pub(crate) source: &'static str,
}

impl ValueDef {
    pub const fn new<C: TypeConstraint>(name: &'static str, arity: Arity) -> Self {
        Self { name, arity, summary: C::SUMMARY, accepts: C::accepts, only: C::ONLY, rule: None }
    }

    pub const fn with_rule(
        self,
        name: &'static str,
        derive: fn(&Context, Type) -> Option<Type>,
        source: &'static str,
    ) -> Self {
        Self { rule: Some(Rule { name, derive, source }), ..self }
    }
}

#[derive(Clone, Copy)]
pub enum Presence {
    Required,
    /// May be absent, and then stands for the default, if there is one.
    Optional(Option<fn(&Context) -> Attr>),
    /// Is always there in generic form, but is stored only if it differs from the default.
    Filled(fn(&Context) -> Attr),
}

#[derive(Clone, Copy)]
pub struct AttrDef {
    pub(crate) name: &'static str,
    pub(crate) presence: Presence,
    pub(crate) summary: &'static str,
    pub(crate) notation: Notation,
    pub(crate) accepts: fn(&Context, Attr) -> bool,
}

impl AttrDef {
    pub const fn new<P: Property>(name: &'static str, presence: Presence) -> Self {
        let accepts = |cx: &Context, attr| P::decode(cx, attr).is_some();
        Self { name, presence, summary: P::SUMMARY, notation: P::NOTATION, accepts }
    }

    pub(crate) fn default(&self, cx: &Context) -> Option<Attr> {
        match self.presence {
            Presence::Optional(Some(default)) | Presence::Filled(default) => Some(default(cx)),
            _ => None,
        }
    }

    pub(crate) fn filled_default(&self, cx: &Context) -> Option<Attr> {
        if let Presence::Filled(default) = self.presence { Some(default(cx)) } else { None }
    }

    #[inline]
    pub(crate) fn stored_form(&self, cx: &Context, attr: Option<Attr>) -> Option<Attr> {
        attr.filter(|&attr| Some(attr) != self.filled_default(cx))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockCount {
    AnyRegion,
    SingleBlock,
    OptionalBlock,
}

#[derive(Clone, Copy)]
pub struct RegionDef {
    pub name: &'static str,
    pub arity: Arity,
    pub blocks: BlockCount,
}

impl Hooks {
    pub const NONE: Self = Self {
        syntax: None,
        parse: None,
        print: None,
        verify: None,
        verify_regions: None,
        verify_symbols: None,
        fold: None,
        canonicalize: None,
        fill_regions: None,
        speculatable: None,
        names: None,
        name_with: None,
        argument_name: None,
        parent: None,
        terminator: None,
        default_dialect: None,
    };
}

#[doc(hidden)]
impl OpDef {
    pub const fn new(name: &'static str, docs: &'static [&'static str], mut traits: &[Trait], hooks: Hooks) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = traits {
            bits |= 1 << *first as u32;
            traits = rest;
        }
        Self {
            name,
            docs,
            traits: bits,
            operands: &[],
            results: &[],
            attributes: &[],
            regions: &[],
            successors: &[],
            operand_grouping: Grouping::Fixed,
            result_grouping: Grouping::Fixed,
            effects: &[],
            hooks,
            compiled: OnceLock::new(),
        }
    }

    pub const fn with_values(mut self, operands: &'static [ValueDef], results: &'static [ValueDef]) -> Self {
        let several = if self.has(Trait::EqualSegments) { Grouping::Equal } else { Grouping::Stored };
        self.operands = operands;
        self.operand_grouping = Grouping::of(operands, several);
        self.results = results;
        self.result_grouping = Grouping::of(results, Grouping::Equal);
        self
    }

    pub const fn with_attributes(mut self, attributes: &'static [AttrDef]) -> Self {
        self.attributes = attributes;
        self
    }

    pub const fn with_bodies(
        mut self,
        regions: &'static [RegionDef],
        successors: &'static [(&'static str, Arity)],
    ) -> Self {
        self.regions = regions;
        self.successors = successors;
        self
    }

    pub const fn with_effects(mut self, effects: &'static [(EffectKind, &'static str)]) -> Self {
        self.effects = effects;
        self
    }
}

/// The value of an attribute that may be absent.
#[inline]
pub fn optional<P: Property>(ir: &Ir, op: Op, slot: usize) -> Option<P::Value<'_>> {
    P::decode(ir, op.property(ir, slot)?)
}

/// The value of an attribute that the verifier has found to be there.
#[inline]
pub fn required<P: Property>(ir: &Ir, op: Op, slot: usize) -> P::Value<'_> {
    optional::<P>(ir, op, slot).expect("a verified op has its required attributes")
}

/// Appends the results of `group`, whose types follow from the parts that `state` has so far.
pub fn infer_results(ir: &Ir, state: &mut OpState, group: usize) {
    let def = state.def;
    let Some(rule) = def.compiled().rules.iter().find(|rule| rule.target == Group::Result(group)) else {
        state.add_results(&[def.results[group].only.expect("the constraint admits one type")]);
        return;
    };
    let mut types = state.source_types(ir, rule.source);
    for ty in &mut types {
        *ty = (rule.derive)(ir, *ty).unwrap_or_else(|| panic!("{} cannot be built on {}", def.name, ty.to_text(ir)));
    }
    state.add_results(&types);
}

/// Sets or removes a declared attribute.
pub fn store(ir: &mut Ir, op: Op, slot: usize, attr: Option<Attr>) {
    ir.set_attr(op, op.def(ir).attributes[slot].name, attr);
}

/// Makes the op that a handle's `build` has described.
pub fn build(builder: &mut crate::Builder<'_>, state: &OpState) -> Op {
    let op = builder.create(state);
    if let Some(fill_regions) = state.def.hooks.fill_regions {
        fill_regions(builder, op);
    }
    op
}
