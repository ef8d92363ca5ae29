//! Checks that an op has the parts, and these the types, that its definition declares.

use super::repeats::{PassedOps, have_one_signature};
use super::traits::verify_elementwise;
use crate::define::{Arity, BlockCount, Group, Grouping, Inference, Presence, TypeSource};
use crate::{Ir, Op, Result, Trait, Type, Value};

/// Checks ops against their declarations.
pub(super) struct Declarations {
    passed: PassedOps,
}

impl Declarations {
    pub(super) fn new() -> Self {
        Self { passed: PassedOps::new() }
    }

    /// Checks the ops and all within them, but not what an isolated op holds.
    pub(super) fn verify_nests(&mut self, ir: &Ir, mut ops: impl Iterator<Item = Op>) -> Result {
        let is_open = |op: Op| !op.has(ir, Trait::IsolatedFromAbove);
        ops.try_for_each(|op| {
            if op.regions(ir).is_empty() || !is_open(op) {
                return self.verify(ir, op);
            }
            op.walk_where(ir, is_open).try_for_each(|inner| self.verify(ir, inner))
        })
    }

    #[inline]
    pub(super) fn verify(&mut self, ir: &Ir, op: Op) -> Result {
        let passed = self.passed.slot(ir, op, ());
        if !passed.is_some_and(|other| have_one_signature(ir, op, other)) {
            verify_signature(ir, op)?;
            *passed = Some(op);
        }
        verify_block_counts(ir, op)
    }
}

/// It may look only at what [`have_one_signature`] compares.
fn verify_signature(ir: &Ir, op: Op) -> Result {
    let def = op.def(ir);
    if def.operand_grouping == Grouping::Stored {
        verify_stored_groups(ir, op)?;
    } else {
        verify_count(ir, op, "operand", op.operands(ir).len(), def.operands.iter().map(|group| group.arity))?;
    }
    verify_count(ir, op, "result", op.results(ir).len(), def.results.iter().map(|group| group.arity))?;
    verify_count(ir, op, "region", op.regions(ir).len(), def.regions.iter().map(|region| region.arity))?;
    verify_count(ir, op, "successor", op.successors(ir).len(), def.successors.iter().map(|&(_, arity)| arity))?;
    verify_attributes(ir, op)?;
    (0..def.operands.len()).try_for_each(|group| verify_types(ir, op, Group::Operand(group)))?;
    (0..def.results.len()).try_for_each(|group| verify_types(ir, op, Group::Result(group)))?;
    def.compiled().rules.iter().try_for_each(|rule| verify_rule(ir, op, rule))?;
    if def.has(Trait::Elementwise) { verify_elementwise(ir, op) } else { Ok(()) }
}

/// Checks that `found` things can be shared among groups whose flexible ones have one size.
#[inline]
fn verify_count(ir: &Ir, op: Op, noun: &str, found: usize, arities: impl Iterator<Item = Arity>) -> Result {
    let mut fixed = 0;
    let mut flexible = 0;
    let mut most = 0_usize;
    for arity in arities {
        match arity {
            Arity::One => fixed += 1,
            Arity::Optional | Arity::Variadic => flexible += 1,
        }
        most = if arity == Arity::Variadic { usize::MAX } else { most.saturating_add(1) };
    }
    if (fixed..=most).contains(&found) && (flexible <= 1 || (found - fixed).is_multiple_of(flexible)) {
        return Ok(());
    }
    let expected = match most {
        _ if most == fixed => fixed.to_string(),
        usize::MAX if found < fixed => format!("{fixed} or more"),
        usize::MAX => format!("{flexible} equal groups of"),
        _ => format!("{fixed} to {most}"),
    };
    Err(op.error(ir, format_args!("expected {expected} {noun}s, but found {found}")))
}

fn verify_stored_groups(ir: &Ir, op: Op) -> Result {
    let groups = op.def(ir).operands;
    let ends = op.group_ends(ir);
    let total = op.operands(ir).len();
    let complaint =
        format_args!("requires 'operandSegmentSizes' to share {total} operands among {} groups", groups.len());
    op.require(ir, ends.last().map(|&end| end as usize) == Some(total), complaint)?;
    groups.iter().enumerate().try_for_each(|(position, group)| {
        let size = op.operand_group_range(ir, position).len();
        let fits = size == 1 || group.arity == Arity::Variadic || (size == 0 && group.arity == Arity::Optional);
        op.require(ir, fits, format_args!("operand group '{}' cannot have {size} operands", group.name))
    })
}

fn verify_attributes(ir: &Ir, op: Op) -> Result {
    for (attribute, stored) in op.def(ir).attributes.iter().zip(op.properties(ir)) {
        let name = attribute.name;
        let summary = attribute.summary;
        match *stored {
            None if matches!(attribute.presence, Presence::Required) => {
                return Err(op.error(ir, format_args!("requires attribute '{name}'")));
            }
            Some(attr) if !(attribute.accepts)(ir, attr) => {
                return Err(op.error(ir, format_args!("attribute '{name}' failed to satisfy constraint: {summary}")));
            }
            _ => {}
        }
    }
    Ok(())
}

#[inline]
fn verify_types(ir: &Ir, op: Op, group: Group) -> Result {
    let declared = group.def(op.def(ir));
    let values = group.values(ir, op);
    let Some(offset) = values.iter().position(|value| !(declared.accepts)(ir, value.ty(ir))) else { return Ok(()) };
    let (noun, position) = match group {
        Group::Operand(group) => ("operand", op.operand_group_range(ir, group).start + offset),
        Group::Result(_) => ("result", values[offset].position(ir)),
    };
    let found = values[offset].ty(ir).to_text(ir);
    Err(op.error(ir, format_args!("{noun} #{position} must be {}, but got '{found}'", declared.summary)))
}

#[inline]
fn verify_rule(ir: &Ir, op: Op, rule: &Inference) -> Result {
    let def = op.def(ir);
    let targets = rule.target.values(ir, op);
    let follows = |target: &Value, source| (rule.derive)(ir, source) == Some(target.ty(ir));
    let all_follow = |source| targets.iter().all(|target| follows(target, source));
    let holds = match rule.source {
        TypeSource::Group(group) if group.def(def).arity == Arity::Variadic => {
            let sources = group.values(ir, op);
            sources.len() == targets.len()
                && targets.iter().zip(sources).all(|(target, source)| follows(target, source.ty(ir)))
        }
        TypeSource::Group(group) => group.values(ir, op).first().is_none_or(|source| all_follow(source.ty(ir))),
        TypeSource::Attribute(slot) => op.property(ir, slot).and_then(|attr| attr.ty(ir)).is_some_and(all_follow),
        TypeSource::Fixed(ty) => all_follow(ty),
    };
    let target = rule.target.def(def);
    let Some(declared) = target.rule else { return Ok(()) };
    let asks_for_same_type = declared.name == "same";
    if holds || (asks_for_same_type && differs_only_in_stated_sizes(ir, op, rule)) {
        return Ok(());
    }
    let relation = if asks_for_same_type { "be the same as" } else { "match" };
    Err(op
        .error(ir, format_args!("requires the type of '{}' to {relation} that of '{}'", target.name, declared.source)))
}

/// The tensors of an elementwise op may state more or fewer sizes than its first operand. That they are compatible is
/// checked with the trait.
fn differs_only_in_stated_sizes(ir: &Ir, op: Op, rule: &Inference) -> bool {
    let follows_first_operand = matches!(rule.source, TypeSource::Group(Group::Operand(0)));
    if !op.has(ir, Trait::Elementwise) || op.results(ir).len() != 1 || !follows_first_operand {
        return false;
    }
    let first = op.operands(ir)[0].ty(ir);
    let is_alike = |ty: Type| ty.is_tensor(ir) && ty.rank(ir) == first.rank(ir) && ty.element(ir) == first.element(ir);
    is_alike(first) && rule.target.values(ir, op).iter().all(|target| is_alike(target.ty(ir)))
}

#[inline]
fn verify_block_counts(ir: &Ir, op: Op) -> Result {
    op.regions(ir).iter().enumerate().try_for_each(|(position, region)| {
        let (fits, expected) = match op.def(ir).block_count(position) {
            BlockCount::AnyRegion => (true, "any number of blocks"),
            BlockCount::SingleBlock => (region.single_block(ir).is_some(), "1 block"),
            BlockCount::OptionalBlock => (region.entry(ir) == region.last_block(ir), "0 or 1 blocks"),
        };
        op.require(ir, fits, format_args!("expects region #{position} to have {expected}"))
    })
}
