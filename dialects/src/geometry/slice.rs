//! Strided rectangular parts of tensors and memrefs.

use tessir_ir_core::{Context, Extent, Ir, Op, OpState, Result, Type, Value};

use super::{Mixed, is_valid_shape};

/// An offset, a size and a stride for each dimension of a whole: index `i` of the part is `offset + i * stride`.
///
/// An op stores one as its last three operand groups, `offsets`, `sizes` and `strides`, and its first three
/// attributes, `static_offsets`, `static_sizes` and `static_strides`. Its part may lack dimensions of size 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    /// Where the part starts.
    pub offsets: Vec<Mixed>,
    /// How many elements it has.
    pub sizes: Vec<Mixed>,
    /// How far apart they are.
    pub strides: Vec<Mixed>,
}

/// What an error calls each list, its operand group and its attribute.
const LISTS: [(&str, &str, &str); 3] = [
    ("offset", "offsets", "static_offsets"),
    ("size", "sizes", "static_sizes"),
    ("stride", "strides", "static_strides"),
];

/// The entries and the operands of each list of `op`.
fn stored_lists(ir: &Ir, op: Op) -> [(&[i64], &[Value]); 3] {
    let first_group = op.def(ir).operand_group_count() - LISTS.len();
    std::array::from_fn(|list| {
        let entries = op.properties(ir)[list].and_then(|attr| attr.as_dense_array(ir, Type::I64));
        (entries.unwrap_or_default(), op.operand_group(ir, first_group + list))
    })
}

impl Slice {
    /// The slice that `op` stores.
    pub fn of(ir: &Ir, op: impl Into<Op>) -> Self {
        let [offsets, sizes, strides] =
            stored_lists(ir, op.into()).map(|(entries, values)| Mixed::join(entries, values));
        Self { offsets, sizes, strides }
    }

    /// The slice whose strides are all 1.
    pub fn contiguous(offsets: Vec<Mixed>, sizes: Vec<Mixed>) -> Self {
        Self { strides: vec![Mixed::Static(1); sizes.len()], offsets, sizes }
    }

    /// The shape of the part, with all dimensions.
    pub fn shape(&self) -> Vec<Extent> {
        Mixed::shape(&self.sizes)
    }

    /// For each dimension, whether a part of shape `reduced` lacks it; `None` if no part has that shape.
    pub fn dropped_dims(&self, reduced: &[Extent]) -> Option<Vec<bool>> {
        self.dropped_dims_where(reduced.len(), |dim, kept| self.sizes[dim].extent() == reduced[kept])
    }

    /// As [`Slice::dropped_dims`], for a part of `rank` dimensions, where `matches(dim, kept)` says whether `dim` may
    /// become its dimension `kept`.
    pub(crate) fn dropped_dims_where(&self, rank: usize, matches: impl Fn(usize, usize) -> bool) -> Option<Vec<bool>> {
        let mut kept = 0;
        let dropped = self.sizes.iter().enumerate().map(|(dim, &size)| {
            let is_kept = kept < rank && matches(dim, kept);
            kept += usize::from(is_kept);
            (is_kept || size == Mixed::Static(1)).then_some(!is_kept)
        });
        let dropped = dropped.collect::<Option<_>>()?;
        (kept == rank).then_some(dropped)
    }

    /// The items, one for each dimension of the whole, of the dimensions that are not `dropped`.
    pub fn kept<T: Copy>(items: &[T], dropped: &[bool]) -> Vec<T> {
        items.iter().zip(dropped).filter(|(_, dropped)| !**dropped).map(|(&item, _)| item).collect()
    }

    /// The same, with results of constant ops made static wherever an op may spell them.
    #[must_use]
    pub fn folded(&self, ir: &Ir) -> Self {
        Self {
            offsets: self.offsets.iter().map(|offset| offset.folded_size(ir)).collect(),
            sizes: self.sizes.iter().map(|size| size.folded_size(ir)).collect(),
            strides: self.strides.iter().map(|stride| stride.folded(ir)).collect(),
        }
    }

    /// Whether the slice starts at 0 and has stride 1 in each dimension.
    pub fn is_prefix(&self, ir: &Ir) -> bool {
        self.offsets.iter().all(|offset| offset.constant(ir) == Some(0))
            && self.strides.iter().all(|stride| stride.constant(ir) == Some(1))
    }

    /// Whether the slice is known to be all of a whole that has `shape`.
    pub fn is_whole(&self, ir: &Ir, shape: &[Extent]) -> bool {
        let is_full = |(size, whole): (&Mixed, &Extent)| !whole.is_dynamic() && size.constant(ir) == whole.fixed();
        self.is_prefix(ir) && self.sizes.iter().zip(shape).all(is_full)
    }

    /// Whether the two are known to be the same.
    pub fn equals(&self, ir: &Ir, other: &Self) -> bool {
        let same = |ours: &[Mixed], theirs: &[Mixed]| {
            ours.iter().map(|item| item.folded(ir)).eq(theirs.iter().map(|item| item.folded(ir)))
        };
        self.lists().into_iter().zip(other.lists()).all(|(ours, theirs)| same(ours, theirs))
    }

    /// Whether two slices of one whole are known to share no element.
    pub fn is_disjoint_from(&self, ir: &Ir, other: &Self) -> bool {
        (0..self.sizes.len().min(other.sizes.len())).any(|dim| {
            let ours = self.progression(ir, dim);
            let theirs = other.progression(ir, dim);
            ours.zip(theirs).is_some_and(|(ours, theirs)| ours.is_disjoint_from(theirs))
        })
    }

    /// Gives `state` the slice, after its other operands.
    pub fn add_to(&self, cx: &Context, state: &mut OpState) {
        for (slot, list) in self.lists().into_iter().enumerate() {
            let (operands, entries) = Mixed::split(list);
            state.add_operands(&operands).set_property(cx, slot, cx.dense_array_attr(Type::I64, &entries));
        }
    }

    /// Makes this the slice of `op`, whose types stay.
    pub fn store(&self, ir: &mut Ir, op: impl Into<Op>) {
        let op = op.into();
        for ((_, group, attribute), list) in LISTS.into_iter().zip(self.lists()) {
            let (operands, entries) = Mixed::split(list);
            let entries = ir.dense_array_attr(Type::I64, &entries);
            ir.set_operand_group(op, group, &operands);
            ir.set_attr(op, attribute, entries);
        }
    }

    /// Checks that `op` stores a slice that lies within a whole of type `whole`, and returns it.
    pub fn verify(ir: &Ir, op: impl Into<Op>, whole: Type) -> Result<Self> {
        let op = op.into();
        let shape = whole.shape(ir).unwrap_or_default();
        let slice = Self::verify_lists(ir, op, [shape.len(); 3])?;
        slice.overrun(shape).map_or(Ok(slice), |overrun| Err(op.error(ir, overrun)))
    }

    /// Checks that `op` stores so many offsets, sizes and strides, and returns them.
    pub(crate) fn verify_lists(ir: &Ir, op: Op, lengths: [usize; 3]) -> Result<Self> {
        for (((what, ..), (entries, operands)), wanted) in LISTS.into_iter().zip(stored_lists(ir, op)).zip(lengths) {
            let found = entries.len();
            op.require(ir, found == wanted, format_args!("expected {wanted} {what} values, got {found}"))?;
            Mixed::verify_list(ir, op, what, entries, operands)?;
            let negative = entries.iter().find(|&&entry| entry < 0 && !Extent::new(entry).is_dynamic());
            if let Some(negative) = negative
                && what != "stride"
            {
                return Err(op.error(ir, format_args!("expected {what}s to be non-negative, but got {negative}")));
            }
        }
        Ok(Self::of(ir, op))
    }

    /// Checks that the part that `op` takes or puts may have the type `part`.
    pub fn verify_shape(&self, ir: &Ir, op: impl Into<Op>, part: Type) -> Result {
        if self.dropped_dims(part.shape(ir).unwrap_or_default()).is_some() {
            return Ok(());
        }
        let sizes = self.shape().iter().map(Extent::to_string).collect::<Vec<_>>().join(", ");
        let message =
            format!("expected a type of sizes [{sizes}] or a rank-reduced version, but got '{}'", part.to_text(ir));
        Err(op.into().error(ir, message))
    }

    /// Whether an op may spell the slice for a whole of `shape`: no static part of it is out of bounds, and a type may
    /// have its sizes.
    pub fn is_in_bounds(&self, shape: &[Extent]) -> bool {
        self.overrun(shape).is_none() && is_valid_shape(&self.shape())
    }

    /// Whether the slice is sure to lie within a whole of type `whole`.
    pub fn is_sure_to_fit(&self, ir: &Ir, whole: Type) -> bool {
        let fits = |(dim, whole): (usize, &Extent)| {
            let indices = self.progression(ir, dim)?;
            let whole = i128::from(whole.fixed()?);
            let (low, high) = indices.bounds();
            Some(indices.count > 0 && low >= 0 && high < whole)
        };
        whole.shape(ir).is_some_and(|shape| shape.iter().enumerate().all(|dim| fits(dim) == Some(true)))
    }

    /// Whether different indices of the part are known to be different indices of the whole: no stride may be 0.
    pub fn is_injective(&self, ir: &Ir) -> bool {
        let advances = |(size, stride): (&Mixed, &Mixed)| {
            size.constant(ir).is_some_and(|size| size <= 1) || stride.constant(ir).is_some_and(|stride| stride != 0)
        };
        self.sizes.iter().zip(&self.strides).all(advances)
    }

    fn overrun(&self, shape: &[Extent]) -> Option<String> {
        shape.iter().enumerate().find_map(|(dim, whole)| {
            let whole = i128::from(whole.fixed()?);
            let offset = i128::from(self.offsets[dim].as_static()?);
            if offset >= whole {
                return Some(format!("offset {dim} is out-of-bounds: {offset} >= {whole}"));
            }
            let last =
                offset + (i128::from(self.sizes[dim].as_static()?) - 1) * i128::from(self.strides[dim].as_static()?);
            (last >= whole).then(|| format!("slice along dimension {dim} runs out-of-bounds: {last} >= {whole}"))
        })
    }

    fn lists(&self) -> [&[Mixed]; 3] {
        [&self.offsets, &self.sizes, &self.strides]
    }

    fn progression(&self, ir: &Ir, dim: usize) -> Option<Progression> {
        let [first, count, step] = self.lists().map(|list| list[dim].constant(ir).map(i128::from));
        Some(Progression { first: first?, count: count?, step: step? })
    }
}

/// The indices that a slice has in one dimension.
#[derive(Clone, Copy)]
struct Progression {
    first: i128,
    count: i128,
    step: i128,
}

impl Progression {
    fn bounds(self) -> (i128, i128) {
        let last = self.first + (self.count - 1) * self.step;
        (self.first.min(last), self.first.max(last))
    }

    fn is_disjoint_from(self, other: Self) -> bool {
        let (our_low, our_high) = self.bounds();
        let (their_low, their_high) = other.bounds();
        let interleaves = self.step == other.step && self.step != 0 && (self.first - other.first) % self.step != 0;
        self.count == 0 || other.count == 0 || our_high < their_low || their_high < our_low || interleaves
    }
}
