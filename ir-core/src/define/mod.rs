//! What it takes to define ops: see [`op!`](crate::op), whose examples start with `use tessir_ir_core::define::*`.

mod compiled;
mod constraints;
mod enum_macros;
mod op_macro;
mod properties;
#[doc(hidden)]
pub mod support;
pub(crate) mod syntax;

use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use compiled::{Compiled, Group, Inference, TypeSource};
pub use constraints::*;
pub use properties::*;
pub(crate) use support::{Arity, AttrDef, BlockCount, Presence, RegionDef, ValueDef};

use crate::{Builder, Changed, EffectKind, Folded, Ir, Op, OpState, Parser, Printer, Result, Symbols, Value};
pub use crate::{enum_attr, flags_attr, op, type_constraints};

/// Something that holds for every op of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trait {
    /// Has no effect, and is defined for all operands unless its `speculatable` hook says otherwise.
    Pure,
    /// Has no effect, but may be undefined for some operands, as a division is.
    NoMemoryEffect,
    /// Has the effects of the ops in its regions, beside those that it declares.
    RecursiveEffects,
    /// Prints, stops the program or the like, but touches no memory beyond what it declares.
    Observable,
    /// Its results depend on the op around it, as a loop's counter does, so it never merges with an op elsewhere.
    DependsOnParent,
    /// It changes what the ops directly in its regions do, as a mask does, so they depend on their parent.
    ModifiesContents,
    /// Its results are integers that are never negative, as sizes are.
    NonNegative,
    /// Its index operands are affine dimensions or symbols, so they may be valid only at the top of a function.
    AffineOperands,
    /// Ends a block.
    Terminator,
    /// A terminator that hands all its operands to its parent.
    ReturnLike,
    /// Gives the same results for any order of its operands.
    Commutative,
    /// Has one result, whose value is its first attribute.
    ConstantLike,
    /// Applies to each element if its operands are vectors or tensors.
    Elementwise,
    /// Its regions use no value from outside it.
    IsolatedFromAbove,
    /// Defines the symbol in its `sym_name` attribute.
    Symbol,
    /// Its ops' symbols form a scope.
    SymbolTable,
    /// Its blocks need no terminator.
    NoTerminator,
    /// In its regions a use may come before its definition.
    GraphRegions,
    /// The values defined directly in its regions are affine symbols.
    AffineScope,
    /// Stack allocations within it end when it does.
    AllocationScope,
    /// Its variadic operand groups have one size, which therefore is not stored.
    EqualSegments,
    /// Its verifiers, and that of its terminator, look at nothing but its types, its attributes and its body. So the
    /// verifier may pass an op that repeats another without running them.
    SelfContained,
}

/// All that is known about one kind of op. [`op!`](crate::op) makes these; they are equal only if identical.
pub struct OpDef {
    name: &'static str,
    docs: &'static [&'static str],
    traits: u32,
    pub(crate) operands: &'static [ValueDef],
    pub(crate) results: &'static [ValueDef],
    pub(crate) attributes: &'static [AttrDef],
    pub(crate) regions: &'static [RegionDef],
    pub(crate) successors: &'static [(&'static str, Arity)],
    pub(crate) operand_grouping: Grouping,
    pub(crate) result_grouping: Grouping,
    effects: &'static [(EffectKind, &'static str)],
    pub(crate) hooks: Hooks,
    compiled: OnceLock<Compiled>,
}

type Canonicalize = fn(&mut Builder<'_>, Op) -> Option<Changed>;
type ArgumentName = fn(&Ir, Op, Value) -> Option<&'static str>;

/// The optional parts of a definition, each described at [`op!`](crate::op).
#[doc(hidden)]
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Hooks {
    pub syntax: Option<&'static str>,
    pub parse: Option<fn(&mut Parser<'_>, &mut OpState) -> Result>,
    pub print: Option<fn(&mut Printer<'_>, &Ir, Op)>,
    pub verify: Option<fn(&Ir, Op) -> Result>,
    pub verify_regions: Option<fn(&Ir, Op) -> Result>,
    pub verify_symbols: Option<fn(&Ir, Op, &Symbols) -> Result>,
    pub fold: Option<fn(&Ir, Op) -> Option<Folded>>,
    pub canonicalize: Option<Canonicalize>,
    pub fill_regions: Option<fn(&mut Builder<'_>, Op)>,
    pub speculatable: Option<fn(&Ir, Op) -> bool>,
    pub names: Option<&'static [&'static str]>,
    pub name_with: Option<fn(&Ir, Op, &mut String)>,
    pub argument_name: Option<ArgumentName>,
    pub parent: Option<&'static [&'static str]>,
    pub terminator: Option<&'static OpDef>,
    pub default_dialect: Option<&'static str>,
}

impl OpDef {
    /// The name, with its dialect.
    #[inline]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name of the dialect.
    pub fn dialect(&self) -> &'static str {
        self.name.split_once('.').map_or("", |(dialect, _)| dialect)
    }

    /// The first paragraph of the documentation.
    pub fn summary(&self) -> String {
        first_paragraph(self.docs.iter().copied())
    }

    /// Whether the ops have the trait.
    #[inline]
    pub const fn has(&self, wanted: Trait) -> bool {
        self.traits & (1 << wanted as u32) != 0
    }

    /// How many groups of operands are declared.
    pub fn operand_group_count(&self) -> usize {
        self.operands.len()
    }

    /// Checks the syntax string and the names in rules and effects, which would otherwise panic on first use.
    ///
    /// # Errors
    /// What is wrong with the declaration.
    pub fn check(&self) -> Result<(), String> {
        Compiled::new(self)?.compile_syntax(self).map(drop)
    }

    #[inline]
    pub(crate) fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| Compiled::new(self).unwrap_or_else(|fault| panic!("{}: {fault}", self.name)))
    }

    /// The custom form that a syntax string declares.
    #[inline]
    pub(crate) fn syntax(&self) -> Option<&syntax::Syntax> {
        let compiled = self.compiled();
        let compile = || compiled.compile_syntax(self).unwrap_or_else(|fault| panic!("{}: {fault}", self.name));
        compiled.syntax.get_or_init(compile).as_ref()
    }

    /// How many sizes of operand groups each op stores.
    #[inline]
    pub(crate) fn stored_group_count(&self) -> usize {
        if self.operand_grouping == Grouping::Stored { self.operands.len() } else { 0 }
    }

    /// How many blocks the region at `position` may have.
    pub(crate) fn block_count(&self, position: usize) -> BlockCount {
        self.regions.get(position).or(self.regions.last()).map_or(BlockCount::AnyRegion, |region| region.blocks)
    }

    /// The position of the declared attribute called `name`. No name reaches an [`UnregisteredSlot`].
    pub(crate) fn attribute_slot(&self, name: &str) -> Option<usize> {
        if *self == UNREGISTERED {
            return None;
        }
        self.attributes.iter().position(|attribute| attribute.name == name)
    }

    pub(crate) fn operand_group_named(&self, name: &str) -> usize {
        let group = self.operands.iter().position(|group| group.name == name);
        group.unwrap_or_else(|| panic!("{} has no operands called {name}", self.name))
    }
}

/// The lines of a doc comment up to the first empty one, as one line.
pub(crate) fn first_paragraph<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let paragraph: Vec<_> = lines.map(str::trim).take_while(|line| !line.is_empty()).collect();
    paragraph.join(" ")
}

impl PartialEq for OpDef {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for OpDef {}

impl std::hash::Hash for OpDef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl std::fmt::Debug for OpDef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

/// How a flat list of operands or results divides into the declared groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grouping {
    /// Each group is one value.
    Fixed,
    /// The group at this position takes what the others leave.
    OneFlexible(usize),
    /// The flexible groups share equally what the others leave.
    Equal,
    /// The op stores the sizes.
    Stored,
}

impl Grouping {
    /// The grouping of `groups`, which is `several` if more than one of them is flexible.
    const fn of(groups: &[ValueDef], several: Self) -> Self {
        let mut grouping = Self::Fixed;
        let mut position = 0;
        while position < groups.len() {
            if !matches!(groups[position].arity, Arity::One) {
                grouping = if matches!(grouping, Self::Fixed) { Self::OneFlexible(position) } else { several };
            }
            position += 1;
        }
        grouping
    }

    /// The positions of `group` among `total` values, which the verifier has found to be enough.
    #[inline]
    pub(crate) fn range(self, groups: &[ValueDef], total: usize, group: usize) -> Range<usize> {
        match self {
            Self::Fixed => group..group + 1,
            Self::OneFlexible(flexible) => {
                let start = |group| if group <= flexible { group } else { group + total - groups.len() };
                start(group)..start(group + 1)
            }
            Self::Equal | Self::Stored => {
                let fixed = |count: usize| groups[..count].iter().filter(|group| group.arity == Arity::One).count();
                let size = (total - fixed(groups.len())) / (groups.len() - fixed(groups.len()));
                let start = |group| fixed(group) + (group - fixed(group)) * size;
                start(group)..start(group + 1)
            }
        }
    }
}

/// Where an unregistered op keeps what a definition would otherwise tell.
#[derive(Clone, Copy)]
pub(crate) enum UnregisteredSlot {
    Name,
    Properties,
}

/// The definition that all unregistered ops share.
pub(crate) static UNREGISTERED: OpDef = {
    const ANY: &[ValueDef] = &[ValueDef::new::<Any>("values", Arity::Variadic)];
    const SLOTS: &[AttrDef] = &[
        AttrDef::new::<AnyAttr>("\0name", Presence::Required),
        AttrDef::new::<AnyAttr>("\0properties", Presence::Optional(None)),
    ];
    OpDef::new("unregistered", &[], &[], Hooks::NONE).with_values(ANY, ANY).with_attributes(SLOTS).with_bodies(
        &[RegionDef { name: "regions", arity: Arity::Variadic, blocks: BlockCount::AnyRegion }],
        &[("successors", Arity::Variadic)],
    )
};
