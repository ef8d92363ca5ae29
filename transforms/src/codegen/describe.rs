//! What remarks, reports and timings say of a kernel.

use std::fmt;

use serde::Serialize;

use super::graph::{Graph, LoopKind, Nest, Node};
use super::group::Group;
use super::plan::{Planned, Strategy};

/// What a stage does, from the lightest work to the heaviest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Fill,
    Map,
    Reduction,
    Product,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Fill => "fill",
            Self::Map => "map",
            Self::Reduction => "reduction",
            Self::Product => "product",
        }
    }
}

#[derive(Clone, Serialize)]
pub(crate) struct Description {
    /// That of the heaviest stage. A kernel that only fills counts as a map.
    pub(crate) kind: Kind,
    /// The operations in the reductions' steps, if all sizes are static.
    pub(crate) operations: Option<i64>,
    stages: Vec<StageDescription>,
}

#[derive(Clone, Serialize)]
struct StageDescription {
    kind: Kind,
    /// The sizes of the parallel loops and of the reduction loops; none for a dynamic one.
    parallel: Vec<Option<i64>>,
    reduced: Vec<Option<i64>>,
    lanes: i64,
    /// The rows and columns that are accumulated in registers.
    tile: Option<[i64; 2]>,
    /// Whether an operand is read from panels.
    packed: bool,
    /// The dimensions of the result, from the outermost in memory to the innermost.
    layout: Vec<usize>,
}

impl Description {
    pub(crate) fn of(graph: &Graph, groups: &[Group]) -> Self {
        let planned = || groups.iter().flat_map(|group| &group.members).map(|member| &member.stage);
        let stages: Vec<_> = planned().map(|stage| StageDescription::of(graph, stage)).collect();
        let kind = stages.iter().map(|stage| stage.kind).fold(Kind::Map, Kind::max);
        let operations = planned().try_fold(0_i64, |sum, stage| sum.checked_add(count_operations(&stage.nest)?));
        Self { kind, operations, stages }
    }
}

/// The operations in all steps of `nest`, if its sizes are static. A step counts as a multiply-add at most.
fn count_operations(nest: &Nest) -> Option<i64> {
    let per_step = nest.step_nodes().filter_map(Node::as_operation).count().min(2) as i64;
    nest.loops.iter().try_fold(per_step, |count, each| count.checked_mul(each.size.fixed()?))
}

impl StageDescription {
    fn of(graph: &Graph, stage @ Planned { nest, schedule, .. }: &Planned) -> Self {
        let tile = match schedule.strategy {
            Strategy::Tile { shape, .. } => Some([shape.rows, shape.vectors * schedule.lanes]),
            Strategy::Map | Strategy::Horizontal => None,
        };
        let kind = match stage.product_rows() {
            Some(_) => Kind::Product,
            None if nest.reduces() => Kind::Reduction,
            None if nest.loads().next().is_none() => Kind::Fill,
            None => Kind::Map,
        };
        Self {
            kind,
            parallel: nest.fixed_sizes(LoopKind::Parallel),
            reduced: nest.fixed_sizes(LoopKind::Reduction),
            lanes: schedule.lanes,
            tile,
            packed: nest.loads().any(|access| graph.buffers[access.buffer].layout.panels.is_some()),
            layout: graph.buffers[nest.stores[0].access.buffer].layout.order.clone(),
        }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The sides of a pad would crowd out the stages that matter.
        let shown = self.stages.iter().filter(|stage| stage.kind != Kind::Fill || self.stages.len() == 1);
        let texts: Vec<_> = shown.map(ToString::to_string).collect();
        f.write_str(&texts.join("; "))
    }
}

impl fmt::Display for StageDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = |sizes: &[Option<i64>]| {
            let sizes: Vec<_> = sizes.iter().map(|size| size.map_or("?".into(), |size| size.to_string())).collect();
            if sizes.is_empty() { "1".into() } else { sizes.join("x") }
        };
        write!(f, "{} {}", self.kind.name(), shape(&self.parallel))?;
        if !self.reduced.is_empty() {
            write!(f, " over {}", shape(&self.reduced))?;
        }
        match self.tile {
            Some([rows, columns]) => write!(f, ", tile {rows}x{columns}")?,
            None => write!(f, ", {} lanes", self.lanes)?,
        }
        if self.packed {
            f.write_str(", packed")?;
        }
        if self.layout.is_sorted() { Ok(()) } else { write!(f, ", layout {:?}", self.layout) }
    }
}
