//! The storage of ops, blocks, regions and values.
//!
//! Questions are methods of the ids (`op.operands(ir)`); changes are methods of [`Ir`] (`ir.erase(op)`).

mod append;
mod block;
mod builder;
mod clone;
mod edit;
mod layout;
mod op;
mod state;
mod value;
mod walk;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::OnceLock;

use id_arena::{Arena, ArenaBehavior};
use smallvec::SmallVec;

pub(crate) use append::Shift;
pub use builder::{Builder, InsertPoint};
pub use clone::Mapping;
pub use state::OpState;
pub(crate) use state::SEGMENT_SIZES;
pub use value::{Definition, Use};

use crate::id::{Id, define_id};
use crate::resources::HeldBlobs;
use crate::{Attr, Context, Ident, Location, NamedAttr, OpDef, Type};

define_id! {
    /// An operation: an id whose methods take the [`Ir`] that holds it.
    ///
    /// These methods serve every op. The typed handle that [`op!`](crate::op) declares adds accessors by name.
    ///
    /// ```
    /// use tessir_ir_core::builtin::UnrealizedConversionCast;
    /// use tessir_ir_core::{Context, Ir, ParseOptions, Type};
    ///
    /// let mut ir = Ir::new(&Context::default());
    /// let module = ir.parse("%x = unrealized_conversion_cast to i32", &ParseOptions::default())?;
    /// let op = module.walk(&ir).last().unwrap();
    /// assert_eq!(op.name(&ir), "builtin.unrealized_conversion_cast");
    /// assert_eq!(op.parent(&ir), Some(module));
    /// assert_eq!(op.results(&ir)[0].ty(&ir), Type::I32);
    ///
    /// let cast = UnrealizedConversionCast::cast(&ir, op).unwrap();
    /// assert!(cast.inputs(&ir).is_empty());
    /// # Ok::<(), tessir_ir_core::Diagnostic>(())
    /// ```
    pub Op
}

define_id! {
    /// A list of ops, with arguments.
    pub Block
}

define_id! {
    /// A list of blocks that belongs to an op.
    pub Region
}

define_id! {
    /// An op's result or a block's argument.
    pub Value
}

define_id! {
    /// A place in the operand pool.
    Slot
}

/// Makes an arena hand out four-byte ids.
struct Compact<I>(PhantomData<I>);

macro_rules! compact_ids {
    ($($id:ident),*) => {$(
        impl ArenaBehavior for Compact<$id> {
            type Id = $id;

            #[inline]
            fn new_id(_arena: u32, index: usize) -> $id {
                $id::from_index(index)
            }

            #[inline]
            fn index(id: $id) -> usize {
                id.index()
            }

            #[inline]
            fn arena_id(_: $id) -> u32 {
                0
            }

            fn new_arena_id() -> u32 {
                0
            }
        }
    )*};
}
compact_ids!(Op, Block, Region, Value);

/// A run of entries in one of the pools.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
}

impl Span {
    #[inline]
    fn append<T>(pool: &mut Vec<T>, entries: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(entries);
        Self { start: start as u32, len: (pool.len() - start) as u32 }
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

struct OpData {
    def: &'static OpDef,
    /// Grows along the block, with gaps, so that comparing two ops of a block is O(1).
    order: u64,
    parent: Option<Block>,
    previous: Option<Op>,
    next: Option<Op>,
    operands: Span,
    results: Span,
    regions: Span,
    successors: Span,
    /// The start of one entry per attribute of `def`.
    properties: u32,
    /// The start of one entry per operand group, if `def` stores their sizes.
    group_ends: u32,
    /// A dictionary that is not empty.
    discardable: Option<Attr>,
    location: Location,
    is_erased: bool,
}

#[derive(Default)]
struct BlockData {
    arguments: SmallVec<[Value; 4]>,
    parent: Option<Region>,
    previous: Option<Block>,
    next: Option<Block>,
    first: Option<Op>,
    last: Option<Op>,
}

#[derive(Default)]
struct RegionData {
    parent: Option<Op>,
    position: u32,
    first: Option<Block>,
    last: Option<Block>,
}

struct ValueData {
    ty: Type,
    first_use: Option<Slot>,
    owner: Owner,
    position: u32,
}

#[derive(Clone, Copy)]
enum Owner {
    Op(Op),
    /// With the argument's place in `Ir::argument_locations`.
    Block(Block, u32),
}

/// An operand's place in the use list of its value.
#[derive(Clone, Copy)]
struct UseLink {
    user: Op,
    previous: Option<Slot>,
    next: Option<Slot>,
}

/// Holds ops and everything in them. It dereferences to its [`Context`].
///
/// Nothing is ever freed, so an id stays valid, and is never given out again, after its op is erased. An id means
/// something only in the `Ir` that made it.
///
/// ```
/// use tessir_ir_core::{Context, Ir, ParseOptions, PrintOptions};
///
/// let mut ir = Ir::new(&Context::default());
/// let module = ir.parse("%x = unrealized_conversion_cast to i32", &ParseOptions::default())?;
/// let unused: Vec<_> = module.walk(&ir).filter(|op| op.is_dead(&ir)).collect();
/// unused.into_iter().for_each(|op| ir.erase(op));
/// assert_eq!(ir.print(module, &PrintOptions::default()), "module {\n}\n");
/// # Ok::<(), tessir_ir_core::Diagnostic>(())
/// ```
pub struct Ir {
    cx: Context,
    ops: Arena<OpData, Compact<Op>>,
    blocks: Arena<BlockData, Compact<Block>>,
    regions: Arena<RegionData, Compact<Region>>,
    values: Arena<ValueData, Compact<Value>>,
    operand_pool: Vec<Value>,
    /// Runs parallel to `operand_pool`.
    use_links: Vec<UseLink>,
    result_pool: Vec<Value>,
    region_pool: Vec<Region>,
    successor_pool: Vec<Block>,
    property_pool: Vec<Option<Attr>>,
    group_end_pool: Vec<u32>,
    argument_locations: Vec<Location>,
    /// Other tools' entries in the file's resource section: for each tool, its keys with their strings or booleans.
    pub(crate) external_resources: Vec<(Ident, Vec<NamedAttr>)>,
    pub(crate) blobs: HeldBlobs,
    /// An op that has passed the verifier since the last change.
    pub(crate) verified: OnceLock<Op>,
    /// The ops that changes have touched. It is `Some` while the greedy rewrite driver runs.
    journal: Option<Vec<Op>>,
}

impl Ir {
    /// An IR with no ops.
    pub fn new(cx: &Context) -> Self {
        Self {
            cx: cx.clone(),
            ops: Arena::new(),
            blocks: Arena::new(),
            regions: Arena::new(),
            values: Arena::new(),
            operand_pool: Vec::new(),
            use_links: Vec::new(),
            result_pool: Vec::new(),
            region_pool: Vec::new(),
            successor_pool: Vec::new(),
            property_pool: Vec::new(),
            group_end_pool: Vec::new(),
            argument_locations: Vec::new(),
            external_resources: Vec::new(),
            blobs: HeldBlobs::default(),
            verified: OnceLock::new(),
            journal: None,
        }
    }

    /// The context of the types and attributes. Clone it to keep their contents at hand while the IR changes.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.cx
    }

    /// How many ops have been made, erased ones included.
    pub(crate) fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// All ops that have not been erased, in a block or not.
    pub(crate) fn live_ops(&self) -> impl Iterator<Item = Op> {
        self.ops.iter().filter(|(_, data)| !data.is_erased).map(|(op, _)| op)
    }

    /// Every change that can make valid IR invalid calls this.
    #[inline]
    fn forget_verification(&mut self) {
        self.verified.take();
    }

    #[inline]
    fn touch(&mut self, op: Op) {
        self.forget_verification();
        if let Some(journal) = &mut self.journal {
            journal.push(op);
        }
    }

    /// Starts or stops recording the ops that are inserted or changed, or that lose a use or a nested op.
    pub(crate) fn set_journal(&mut self, journal: Option<Vec<Op>>) -> Option<Vec<Op>> {
        std::mem::replace(&mut self.journal, journal)
    }
}

impl std::ops::Deref for Ir {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        &self.cx
    }
}

impl std::fmt::Debug for Ir {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ir").field("ops", &self.ops.len()).finish_non_exhaustive()
    }
}
