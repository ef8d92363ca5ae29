//! Array contraction: how little of a buffer is live at a time, once all its accesses are in one nest.
//!
//! ```mlir
//! affine.for %i = 1 to 64 {
//!   affine.store %x, %t[%i] : memref<64xf32>
//!   %y = affine.load %t[%i - 1] : memref<64xf32>
//! }
//! ```
//!
//! Only two elements of `%t` are live at a time, so a ring of two can replace it.

use tessir_dialects::affine;
use tessir_ir_core::{Extent, Ir};

use crate::access::{Access, Domain, Image, Index};
use crate::presburger::Budget;
use crate::statistics::footprint;

/// How many earlier writes are asked whether they cover a read.
const MAX_COVERING_WRITES: usize = 8;

/// What is kept of one dimension of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Window {
    /// All of it.
    Whole,
    /// `size` elements from `start`, which is the same throughout an iteration.
    Moving {
        /// The first element.
        start: Index,
        /// The number of elements.
        size: i64,
    },
    /// This many elements, reused in turn: a subscript is taken modulo the size.
    Ring(i64),
}

impl Window {
    /// The number of elements, unless all are kept.
    pub fn size(&self) -> Option<i64> {
        match *self {
            Self::Whole => None,
            Self::Moving { size, .. } | Self::Ring(size) => Some(size),
        }
    }
}

/// A smaller buffer that can stand for one that only some accesses touch.
#[derive(Clone, Debug)]
pub struct ShrunkBuffer {
    windows: Vec<Window>,
    subscripts: Vec<Vec<Index>>,
}

impl ShrunkBuffer {
    /// Finds the part of a buffer that holds all live values, if that is not all of it.
    ///
    /// `accesses` are all reads and writes of the buffer, in order, from the [`Accesses`](crate::access::Accesses)
    /// of one op in the block that allocates it.
    pub fn find(ir: &Ir, accesses: &[&Access]) -> Option<Self> {
        let first = accesses.first()?;
        let shape = first.base().ty(ir).shape(ir)?;
        if !accesses.iter().all(|access| access.base() == first.base() && is_plain(ir, access)) {
            return None;
        }
        let common =
            accesses.iter().try_fold(&*first.domain, |common, access| common.common_ancestor(&access.domain))?;
        let is_sequential = |op| affine::For::cast(ir, op).is_some();
        let shared_depth = common.levels().into_iter().take_while(|level| level.op.is_some_and(is_sequential)).count();
        let depth = private_depth(accesses, shared_depth);

        // A vector cannot wrap around the end of a ring.
        let has_vectors = accesses.iter().any(|access| access.has_lanes());
        let sliding_level = (depth < shared_depth && !has_vectors).then_some(depth);
        let window = |(dimension, &size)| window(accesses, dimension, size, depth, sliding_level);
        let windows: Vec<_> = shape.iter().enumerate().map(window).collect();
        if !shape.is_empty() && windows.iter().all(|window| *window == Window::Whole) {
            return None;
        }
        let subscripts = accesses.iter().map(|access| shrunk_subscripts(access, &windows)).collect::<Option<_>>()?;
        Some(Self { windows, subscripts })
    }

    /// What is kept of each dimension.
    pub fn windows(&self) -> &[Window] {
        &self.windows
    }

    /// For each access, its subscript in each window. That of a ring is still to be taken modulo the size.
    /// That of a vector is where it starts.
    pub fn subscripts(&self) -> &[Vec<Index>] {
        &self.subscripts
    }
}

/// The smallest window of a dimension that will do, if no value outlives an iteration of the outer `depth` loops.
///
/// Where the next loop, at `sliding_level`, moves all accesses steadily one way, an element that it has left behind is
/// dead, and its place can serve another.
fn window(accesses: &[&Access], dimension: usize, whole: Extent, depth: usize, sliding_level: Option<usize>) -> Window {
    let touched = |depth| {
        let (start, span) = footprint(accesses, dimension, depth)?;
        whole.fixed().is_none_or(|size| span < size).then_some((start, span))
    };
    let ring = sliding_level.and_then(|level| {
        let (start, size) = touched(level + 1)?;
        (start.slope(level)? != 0).then_some(size)
    });
    match (touched(depth), ring) {
        (Some((start, size)), ring) if ring.is_none_or(|ring| size <= ring) => Window::Moving { start, size },
        (_, Some(size)) => Window::Ring(size),
        _ => Window::Whole,
    }
}

/// Whether the access is to an element or to a block of the buffer's last dimensions, at affine subscripts.
fn is_plain(ir: &Ir, access: &Access) -> bool {
    let is_direct = || affine::AccessOp::cast(ir, access.op()).is_some_and(|op| op.memref(ir) == access.base());
    !access.subscripts().contains(&None) && (!access.has_lanes() || is_direct())
}

fn shrunk_subscripts(access: &Access, windows: &[Window]) -> Option<Vec<Index>> {
    let loops = access.loops().len();
    let in_first_lane = |level| Some(if level < loops { Index::of_loop(level) } else { 0.into() });
    let shrink = |(subscript, window): (&Index, &Window)| {
        let subscript = if access.has_lanes() { subscript.substitute(&in_first_lane, &[])? } else { subscript.clone() };
        match window {
            Window::Whole | Window::Ring(_) => Some(subscript),
            Window::Moving { start, .. } => subscript.minus(start),
        }
    };
    access.subscripts().iter().flatten().zip(windows).map(shrink).collect()
}

/// The number of outer loops, up to `most`, that pass no value through the buffer to a later iteration.
fn private_depth(accesses: &[&Access], most: usize) -> usize {
    let rank = accesses[0].subscripts().len();
    // A loop whose iterations touch disjoint elements plainly passes none on.
    let separates = |level: usize| {
        (0..rank)
            .filter_map(|dimension| footprint(accesses, dimension, level + 1))
            .any(|(start, size)| start.slope(level).is_some_and(|slope| slope.unsigned_abs() >= size.unsigned_abs()))
    };
    let separated = (0..most).find(|&level| !separates(level)).unwrap_or(most);

    // Any other passes none if each iteration writes all that it reads.
    let mut depth = most;
    let mut writes = Vec::new();
    let mut budget = Budget::default();
    for &access in accesses {
        if access.writes() {
            writes.truncate(MAX_COVERING_WRITES - 1);
            writes.push(access);
            continue;
        }
        while depth > separated && !is_covered(access, &writes, depth, &mut budget) {
            depth -= 1;
        }
    }
    depth
}

/// Whether `writes`, which stand before `read`, write all that it reads in the same iteration of `depth` loops.
fn is_covered(read: &Access, writes: &[&Access], depth: usize, budget: &mut Budget) -> bool {
    let mut images = Vec::new();
    for write in writes {
        let Some(common) = write.domain.common_ancestor(&read.domain).filter(|common| common.depth >= depth) else {
            continue;
        };
        let own: Vec<&Domain> = write.domain.chain().take_while(|&domain| !std::ptr::eq(domain, common)).collect();
        if own.is_empty() && write.subscripts() == read.subscripts() {
            return true;
        }
        if own.iter().all(|domain| !domain.is_partial) {
            let conditions = own.iter().flat_map(|domain| &domain.conditions).collect();
            images.push(Image { coordinates: coordinates(write, common.depth, read.domain.depth), conditions });
        }
    }
    let needed = Image {
        coordinates: coordinates(read, read.domain.depth, read.domain.depth),
        conditions: read.domain.all_conditions().collect(),
    };
    needed.is_covered_by(&images, budget) == Ok(true)
}

/// `count` loop variables, of which those from `bound` on are left free, and then the subscripts.
fn coordinates(access: &Access, bound: usize, count: usize) -> Vec<Option<Index>> {
    let loops = (0..count).map(|level| (level < bound).then(|| Index::of_loop(level)));
    loops.chain(access.subscripts().iter().cloned()).collect()
}
