//! How reshapes group dimensions.

use std::ops::Range;

use smallvec::SmallVec;
use tessir_ir_core::define::Property;
use tessir_ir_core::{Attr, Context, Extent, Ir, Op, Result, Type, Value};

use super::Mixed;

/// For each dimension of a collapsed shape, the run of dimensions of an expanded shape that it stands for.
///
/// With no groups, it relates rank 0 to any number of dimensions of size 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reassociation {
    ends: SmallVec<[usize; 6]>,
}

/// Accepts: a [`Reassociation`], written `[[0, 1], [2]]`.
#[derive(Clone, Copy, Debug)]
pub struct ReassociationAttr;

impl Property for ReassociationAttr {
    type Value<'a> = Reassociation;
    const SUMMARY: &'static str = "non-empty groups of reassociation indices, which must be contiguous from 0";

    fn decode(cx: &Context, attr: Attr) -> Option<Reassociation> {
        let mut end = 0;
        let ends = attr.as_array(cx)?.iter().map(|group| {
            let dims = group.as_array(cx).filter(|dims| !dims.is_empty())?;
            let is_at = |(dim, wanted): (&Attr, i64)| dim.ty(cx) == Some(Type::I64) && dim.as_int(cx) == Some(wanted);
            let is_contiguous = dims.iter().zip(end as i64..).all(is_at);
            end += dims.len();
            is_contiguous.then_some(end)
        });
        Some(Reassociation { ends: ends.collect::<Option<_>>()? })
    }

    fn encode(cx: &Context, reassociation: Reassociation) -> Attr {
        let group_attr = |group: Range<usize>| cx.array_attr(group.map(|dim| cx.int_attr(dim as i64, Type::I64)));
        cx.array_attr(reassociation.groups().map(group_attr))
    }
}

impl Reassociation {
    /// The groups that have these numbers of dimensions, each at least 1.
    pub fn from_sizes(sizes: impl IntoIterator<Item = usize>) -> Self {
        let ends = sizes.into_iter().scan(0, |end, size| {
            *end += size;
            Some(*end)
        });
        Self { ends: ends.collect() }
    }

    /// The groups that collapse `expanded` to `collapsed`, if the shapes alone tell them.
    pub fn between(expanded: &[Extent], collapsed: &[Extent]) -> Option<Self> {
        let is_unit = |size: &Extent| size.fixed() == Some(1);
        let mut ends = SmallVec::<[usize; 6]>::new();
        for &wanted in collapsed {
            let start = ends.last().copied().unwrap_or(0);
            let mut products = expanded[start..].iter().scan(Extent::new(1), |product, &size| {
                *product = *product * size;
                Some(*product)
            });
            ends.push(start + 1 + products.position(|product| product == wanted)?);
        }
        let leftover = &expanded[ends.last().copied().unwrap_or(0)..];
        if let Some(last) = ends.last_mut() {
            *last = expanded.len();
        }
        // With several dynamic sizes, shapes that look alike may still divide their elements differently.
        let is_ambiguous = expanded.iter().filter(|size| size.is_dynamic()).count() > 1;
        (leftover.iter().all(is_unit) && !is_ambiguous).then_some(Self { ends })
    }

    /// The number of groups, which is the rank of the collapsed shape.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether the collapsed shape has rank 0.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The expanded dimensions that the collapsed dimension `dim` stands for.
    pub fn group(&self, dim: usize) -> Range<usize> {
        dim.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[dim]
    }

    /// All groups, in order.
    pub fn groups(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator + '_ {
        (0..self.len()).map(|dim| self.group(dim))
    }

    /// The shape that `expanded` collapses to.
    pub fn collapsed_shape(&self, expanded: &[Extent]) -> Vec<Extent> {
        let product = |sizes: &[Extent]| {
            if sizes.iter().any(|size| size.is_dynamic()) {
                Extent::DYNAMIC
            } else {
                sizes.iter().fold(Extent::new(1), |product, &size| product * size)
            }
        };
        self.groups().map(|group| product(&expanded[group])).collect()
    }

    /// The collapse that does what `coarser` does to `expanded` when it follows this one, if there is such a collapse.
    ///
    /// For `[[0, 1], [2], [3]]` and the coarser `[[0, 1, 2], [3]]`, it is `[[0, 1], [2]]`. A dimension of size 1 may be
    /// in different groups of the two.
    pub(crate) fn between_groups(&self, coarser: &Self, expanded: &[Extent]) -> Option<Self> {
        let counted = |end: usize| expanded[..end].iter().filter(|size| size.fixed() != Some(1)).count();
        let mut ends = SmallVec::<[usize; 6]>::new();
        for wanted in coarser.ends.iter().map(|&end| counted(end)) {
            let start = ends.last().copied().unwrap_or(0);
            ends.push(start + 1 + self.ends[start..].iter().position(|&end| counted(end) == wanted)?);
        }
        *ends.last_mut()? = self.len();
        Some(Self { ends })
    }

    /// The groups that collapse as these do and then as `coarser` do.
    #[must_use]
    pub fn compose(&self, coarser: &Self) -> Self {
        Self { ends: coarser.ends.iter().map(|end| self.ends[end - 1]).collect() }
    }

    /// Checks that the groups of `op` relate the shapes of its types `collapsed` and `expanded`.
    pub fn verify(&self, ir: &Ir, op: impl Into<Op>, collapsed: Type, expanded: Type) -> Result {
        let op = op.into();
        let collapsed = collapsed.shape(ir).unwrap_or_default();
        let expanded = expanded.shape(ir).unwrap_or_default();
        let found = self.len();
        let wanted = collapsed.len();
        op.require(
            ir,
            found == wanted,
            format_args!("invalid number of reassociation groups: found {found}, expected {wanted}"),
        )?;
        let Some(&covered) = self.ends.last() else {
            let are_units = expanded.iter().all(|size| size.fixed() == Some(1));
            return op.require(ir, are_units, "rank 0 can only be extended/collapsed with/from ones");
        };
        let rank = expanded.len();
        op.require(ir, covered <= rank, format_args!("reassociation index {rank} is out of bounds"))?;
        op.require(
            ir,
            covered == rank,
            format_args!("expanded rank ({rank}) inconsistent with number of reassociation indices ({covered})"),
        )?;
        collapsed.iter().zip(self.collapsed_shape(expanded)).enumerate().try_for_each(|(dim, (&size, product))| {
            let agree = size.is_dynamic() == product.is_dynamic();
            op.require(
                ir,
                agree,
                format_args!("collapsed dim ({dim}) must be dynamic if and only if reassociation group is dynamic"),
            )?;
            op.require(
                ir,
                size == product,
                format_args!("collapsed dim size ({size}) must equal reassociation group size ({product})"),
            )
        })
    }

    /// Checks that the `output_shape` that `op` stores as `entries` and `operands` is that of its type `expanded`.
    pub(crate) fn verify_output_shape(
        ir: &Ir,
        op: impl Into<Op>,
        entries: &[i64],
        operands: &[Value],
        expanded: Type,
    ) -> Result {
        let op = op.into();
        let shape = expanded.shape(ir).unwrap_or_default();
        let found = entries.len();
        let rank = shape.len();
        op.require(ir, found == rank, format_args!("expected {rank} output_shape values, got {found}"))?;
        Mixed::verify_list(ir, op, "output_shape", entries, operands)?;
        match shape.iter().zip(entries).position(|(size, &entry)| size.fixed().is_some_and(|size| size != entry)) {
            Some(dim) => Err(op.error(ir, format_args!("invalid output shape provided at pos {dim}"))),
            None => Ok(()),
        }
    }
}
