//! Which elements of which storage the ops within an op read and write, in which iterations.
//!
//! ```mlir
//! %tail = memref.subview %a[2] [6] [1] : memref<8xf32> to memref<6xf32, strided<[1], offset: 2>>
//! affine.for %i = 0 to 6 {
//!   %x = affine.load %tail[%i] : memref<6xf32, strided<[1], offset: 2>>
//! }
//! ```
//!
//! This is a read of `%a[i + 2]` for `0 <= i < 6`. Subscripts are always those of the buffer behind any casts, subviews
//! and reshapes, so accesses through different views can be compared. An access out of bounds is undefined, so the
//! analysis assumes that there is none.

mod arithmetic;
mod collect;
mod domain;
mod encode;
mod in_bounds;
mod index;
mod linear;
mod sizes;
mod values;
mod views;

use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use tessir_ir_core::{Ir, Op, Value};

pub use collect::may_fail;
pub(crate) use domain::Domain;
pub use domain::{Condition, IndexRange};
pub(crate) use encode::{Encoding, Image, Instance};
pub use index::{Atom, Index, Quotient, Variable};
pub use linear::linear_form;
pub(crate) use values::KnownValues;

use crate::presburger::{Bounds, Budget};
use crate::storage::{StorageId, StorageMap};

/// What an [`Access`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AccessKind {
    /// It reads.
    Read,
    /// It writes.
    Write,
    /// It ends the life of the buffer.
    Free,
}

/// One effect of one op on one buffer.
#[derive(Clone, Debug)]
pub struct Access {
    op: Op,
    /// The place in the order of the ops.
    position: u32,
    kind: AccessKind,
    storage: StorageId,
    base: Value,
    subscripts: Subscripts,
    /// The number of loops around the allocation of the base. Each of their iterations has a buffer of its own.
    private_depth: usize,
    /// The lanes of a vector access are further loops.
    pub(crate) domain: Arc<Domain>,
}

type Subscripts = Arc<[Option<Index>]>;

impl Access {
    /// The op.
    pub fn op(&self) -> Op {
        self.op
    }

    /// What it does.
    pub fn kind(&self) -> AccessKind {
        self.kind
    }

    /// Whether it writes or frees.
    pub fn writes(&self) -> bool {
        self.kind != AccessKind::Read
    }

    /// The storage that it touches.
    pub fn storage(&self) -> StorageId {
        self.storage
    }

    /// The memref into which the subscripts point.
    pub fn base(&self) -> Value {
        self.base
    }

    /// The subscripts, where `None` is one that is not affine. An access of unknown elements has just one `None`.
    pub fn subscripts(&self) -> &[Option<Index>] {
        &self.subscripts
    }

    /// The op of each [level](Variable::Loop) around the access, outermost first.
    pub fn loops(&self) -> Vec<Op> {
        self.domain.levels().iter().filter_map(|level| level.op).collect()
    }

    /// Whether the loop at `level` may change which element is touched.
    pub fn varies_with(&self, level: usize) -> bool {
        self.subscripts.iter().any(|subscript| subscript.as_ref().is_none_or(|index| index.slope(level) != Some(0)))
    }

    /// By how many elements the address grows when the variable of the loop at `level` grows by 1, if that is
    /// constant. A buffer whose innermost stride is unknown is taken to be dense there.
    pub fn stride(&self, ir: &Ir, level: usize) -> Option<i64> {
        let (strides, _) = self.base.ty(ir).strides_and_offset(ir)?;
        let mut address = Index::default();
        for (dimension, (subscript, stride)) in self.subscripts.iter().zip(&strides).enumerate() {
            let (moving, _) = subscript.as_ref()?.split(|atom, _| atom.uses_loop(&|used| used == level));
            if moving.as_constant().is_none() {
                let is_innermost = dimension + 1 == strides.len();
                let stride = if is_innermost { stride.fixed().unwrap_or(1) } else { stride.fixed()? };
                address = address.plus_multiple(&moving, stride)?;
            }
        }
        address.slope(level)
    }

    /// Whether this is sure to touch every element that `other` may. The roots of the two stand in one block.
    pub fn covers(&self, other: &Self) -> bool {
        let is_exact = !self.subscripts.contains(&None) && self.domain.chain().all(|domain| !domain.is_partial);
        let is_comparable = self.base == other.base && self.subscripts.len() == other.subscripts.len();
        is_exact && is_comparable && other.image().is_covered_by(&[self.image()], &mut Budget::default()) == Ok(true)
    }

    fn image(&self) -> Image<'_> {
        Image { coordinates: self.subscripts.to_vec(), conditions: self.domain.all_conditions().collect() }
    }

    /// The place of this among the [`Accesses`] that it comes from.
    pub(crate) fn position(&self) -> usize {
        self.position as usize
    }

    pub(crate) fn precedes(&self, other: &Self) -> bool {
        self.position < other.position
    }

    /// The number of outer loops of which each iteration allocates the buffer of the two anew.
    pub(crate) fn private_depth_with(&self, other: &Self) -> usize {
        if self.base == other.base { self.private_depth } else { 0 }
    }

    /// Whether it is of a vector.
    pub(crate) fn has_lanes(&self) -> bool {
        self.domain.level.is_some_and(|level| level.op.is_none())
    }

    pub(crate) fn loop_bounds(&self) -> SmallVec<[Bounds; 8]> {
        self.domain.levels().iter().map(|level| level.bounds).collect()
    }

    /// The pairs of subscripts that must be equal for the two to touch one element.
    pub(crate) fn comparable_subscripts<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Index, &'a Index)> {
        let theirs = if self.base == other.base { other.subscripts() } else { &[] };
        let pairs = self.subscripts.iter().zip(theirs);
        pairs.filter_map(|(own, theirs)| own.as_ref().zip(theirs.as_ref()))
    }

    pub(crate) fn touches_same_elements(&self, other: &Self) -> bool {
        self.base == other.base && self.subscripts == other.subscripts && self.domain.is_same(&other.domain)
    }

    /// The access in other loops, where it runs in `domain`. `value` gives each old loop's variable.
    pub(crate) fn substitute(
        &self,
        domain: Arc<Domain>,
        value: &dyn Fn(usize) -> Option<Index>,
        bounds: &[Bounds],
    ) -> Self {
        let subscripts = self.subscripts.iter().map(|subscript| subscript.as_ref()?.substitute(value, bounds));
        Self { subscripts: subscripts.collect(), domain, ..*self }
    }
}

/// The effects of an op and of all within it. Values that its loops do not change are symbols.
#[derive(Debug, Default)]
pub struct Accesses {
    list: Vec<Access>,
    /// Every loop, with its range if it is an `affine.for` with affine bounds.
    loops: HashMap<Op, Option<IndexRange>>,
    unknown: Option<Op>,
    observable: Option<Op>,
    /// An op other than an affine access that is undefined for some operands.
    fallible: Option<Op>,
    /// What the loops and branches around the root say of the symbols.
    context: Vec<Condition>,
    /// The constraints of each `affine.if` whose operands are affine.
    conditions: HashMap<Op, SmallVec<[Condition; 2]>>,
}

impl Accesses {
    /// The effects of `root`: a function, a loop or any other op within the one that `storage` was made for.
    pub fn of(ir: &Ir, storage: &StorageMap, root: Op) -> Self {
        Self::sharing(ir, storage, root, &mut KnownValues::default())
    }

    /// As [`of`](Self::of), with what is `known` from other ops of the same block.
    pub(crate) fn sharing(ir: &Ir, storage: &StorageMap, root: Op, known: &mut KnownValues) -> Self {
        collect::collect(ir, storage, root, known)
    }

    /// As [`of`](Self::of), given what the affine loops and conditions around `root` say of the symbols.
    pub fn in_context(ir: &Ir, storage: &StorageMap, root: Op) -> Self {
        collect::collect_in_context(ir, storage, root)
    }

    pub(crate) fn context(&self) -> &[Condition] {
        &self.context
    }

    pub(crate) fn conditions_of(&self, conditional: Op) -> &[Condition] {
        self.conditions.get(&conditional).map_or(&[], |conditions| conditions)
    }

    pub(crate) fn retain(&mut self, keeps: impl FnMut(&Access) -> bool) {
        self.list.retain(keeps);
        self.list.iter_mut().zip(0..).for_each(|(access, position)| access.position = position);
    }

    /// The accesses, in the order of their ops.
    pub fn iter(&self) -> std::slice::Iter<'_, Access> {
        self.list.iter()
    }

    /// An op that may do anything to [exposed](StorageMap::is_exposed) storage, if there is one.
    pub fn unknown_op(&self) -> Option<Op> {
        self.unknown
    }

    /// An op that prints, may stop the program or the like, if there is one. An assertion that is known to hold is
    /// none.
    pub fn observable_op(&self) -> Option<Op> {
        self.observable
    }

    /// An op that must keep its order for other reasons than its accesses: an unknown or an observable one.
    pub fn ordered_op(&self) -> Option<Op> {
        self.unknown.or(self.observable)
    }

    pub(crate) fn fallible_op(&self) -> Option<Op> {
        self.fallible
    }

    /// The range of an `affine.for`, unless its bounds are not affine.
    pub fn range_of(&self, for_loop: Op) -> Option<&IndexRange> {
        self.loops.get(&for_loop)?.as_ref()
    }

    pub(crate) fn loop_count(&self) -> usize {
        self.loops.len()
    }

    /// Whether `op` is the root or within it, and may repeat its regions.
    pub fn is_loop(&self, op: Op) -> bool {
        self.loops.contains_key(&op)
    }
}

impl IntoIterator for Accesses {
    type Item = Access;
    type IntoIter = std::vec::IntoIter<Access>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.into_iter()
    }
}
