//! The parts of a definition that refer to others by name, resolved once, on first use.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::syntax::Syntax;
use super::{OpDef, ValueDef};
use crate::{Context, EffectKind, Ir, Op, Type, Value};

/// A declared group of values, by its position among the definition's operands or results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    Operand(usize),
    Result(usize),
}

impl Group {
    pub(crate) fn all(def: &OpDef) -> impl Iterator<Item = Self> + use<> {
        (0..def.operands.len()).map(Self::Operand).chain((0..def.results.len()).map(Self::Result))
    }

    pub(super) fn named(def: &OpDef, name: &str) -> Option<Self> {
        Self::all(def).find(|group| group.def(def).name == name)
    }

    #[inline]
    pub(crate) fn def(self, def: &OpDef) -> &'static ValueDef {
        match self {
            Self::Operand(group) => &def.operands[group],
            Self::Result(group) => &def.results[group],
        }
    }

    #[inline]
    pub(crate) fn values(self, ir: &Ir, op: Op) -> &[Value] {
        match self {
            Self::Operand(group) => op.operand_group(ir, group),
            Self::Result(group) => op.result_group(ir, group),
        }
    }
}

/// What a type is derived from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TypeSource {
    Group(Group),
    /// The type of the attribute in this slot.
    Attribute(usize),
    Fixed(Type),
}

/// The types of `target` follow from those of `source`: one for one if both are variadic.
#[derive(Clone, Copy)]
pub(crate) struct Inference {
    pub(crate) target: Group,
    pub(crate) source: TypeSource,
    pub(crate) derive: fn(&Context, Type) -> Option<Type>,
}

pub(crate) struct Compiled {
    /// Numbers the definitions of the process densely, so that a registry's tables are vectors.
    pub(crate) serial: usize,
    pub(crate) rules: Vec<Inference>,
    pub(crate) effects: Vec<(EffectKind, Group)>,
    /// Compiled apart from the rest: a registry touches every definition at start-up, and a file uses few.
    pub(super) syntax: OnceLock<Option<Syntax>>,
}

impl Compiled {
    pub(super) fn new(def: &OpDef) -> Result<Self, String> {
        static NEXT_SERIAL: AtomicUsize = AtomicUsize::new(0);
        let group = |name: &str| Group::named(def, name).ok_or_else(|| format!("no part is called `{name}`"));
        let mut rules = Vec::new();
        for target in Group::all(def) {
            if let Some(rule) = target.def(def).rule {
                let source = match def.attribute_slot(rule.source) {
                    Some(slot) => TypeSource::Attribute(slot),
                    None => TypeSource::Group(group(rule.source)?),
                };
                rules.push(Inference { target, source, derive: rule.derive });
            }
        }
        let effects =
            def.effects.iter().map(|&(kind, name)| Ok((kind, group(name)?))).collect::<Result<_, String>>()?;
        Ok(Self { serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed), rules, effects, syntax: OnceLock::new() })
    }

    pub(super) fn compile_syntax(&self, def: &OpDef) -> Result<Option<Syntax>, String> {
        def.hooks.syntax.map(|text| Syntax::compile(def, text, &self.rules)).transpose()
    }
}
