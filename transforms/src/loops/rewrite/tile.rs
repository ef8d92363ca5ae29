//! Loop tiling: each loop of a band is strip-mined, and the loops over the strips go outermost.
//!
//! ```mlir
//! affine.for %tile_i = 0 to 64 step 32 {
//!   affine.for %tile_j = 0 to 64 step 32 {
//!     affine.for %i = affine_map<(t) -> (t)>(%tile_i) to affine_map<(t) -> (t + 32)>(%tile_i) {
//!       affine.for %j = affine_map<(t) -> (t)>(%tile_j) to affine_map<(t) -> (t + 32)>(%tile_j) {
//! ```
//!
//! The original loops become the *point* loops within a tile. Each iteration still runs exactly once: where a tile may
//! reach beyond the bounds, its point loops keep those bounds too.

use tessir_analysis::schedule::{LoopNest, Refusal};
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{AppliedMap, For, LoopRange};
use tessir_ir_core::Ir;

use super::bounds::{self, Extreme};
use super::{edit, require_band, require_no_carried_memref, strips};

/// What becomes of the tiles that reach beyond the bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartialTiles {
    /// They share the loops of the full ones, which therefore have `min` and `max` bounds.
    Shared,
    /// They get loops of their own, so that those of the full tiles have constant trip counts.
    Separate,
}

/// Tiles the perfectly nested loops of `band`, each by the number of iterations at its place in `sizes`, and gives the
/// loops over the tiles. Those of `band` then run over one tile. Only a lone loop may carry values, and no memrefs.
pub fn tile(
    ir: &mut Ir,
    storage: &StorageMap,
    band: &[For],
    sizes: &[u32],
    partial: PartialTiles,
) -> Result<Vec<For>, Refusal> {
    if sizes.len() != band.len() {
        return Err(Refusal::Mismatch);
    }
    if let &[lone] = band {
        require_no_carried_memref(ir, lone)?;
    } else {
        require_band(ir, band)?;
        LoopNest::of(ir, storage, band[0]).can_tile(band.len())?;
    }
    let mut tiler = Tiler { band, extents: Vec::new(), tiles: Vec::new() };
    for (level, (&point, &size)) in band.iter().zip(sizes).enumerate() {
        tiler.extents.push(strips::overhanging_extent(ir, point, size)?);
        check_bounds(ir, point, &band[..level])?;
    }
    let ranges: Vec<_> = band.iter().map(|point| point.range(ir)).collect();
    let mut margins = Vec::new();
    for (range, &size) in ranges.iter().zip(sizes) {
        margins.extend(tiler.add_level(ir, range, size));
    }
    if partial == PartialTiles::Separate && !margins.is_empty() {
        tiler.separate(ir, &bounds::joined(ir, &margins));
    }
    Ok(tiler.tiles)
}

/// A bound that moves with an outer loop must do so evenly, and must not move the grid of the loop's steps.
fn check_bounds(ir: &Ir, point: For, outer: &[For]) -> Result<(), Refusal> {
    let limits = bounds::joined(ir, [&point.lower(ir), &point.upper(ir)]);
    for variable in outer.iter().map(|outer| outer.induction_variable(ir)) {
        let moves_grid = point.step(ir) > 1 && bounds::depends_on(ir, &point.lower(ir), variable);
        let anywhere = AppliedMap::constant(ir, 0);
        let is_even = |side| bounds::extreme(ir, &limits, side, variable, &anywhere, strips::MAX_EXTENT).is_some();
        if moves_grid || !is_even(Extreme::Least) || !is_even(Extreme::Greatest) {
            return Err(Refusal::Bounds);
        }
    }
    Ok(())
}

struct Tiler<'a> {
    band: &'a [For],
    extents: Vec<i64>,
    /// The loops over tiles that have been made.
    tiles: Vec<For>,
}

impl Tiler<'_> {
    /// Makes the next loop over tiles, and gives expressions of which none is negative in a full tile.
    fn add_level(&mut self, ir: &mut Ir, range: &LoopRange, size: u32) -> Vec<AppliedMap> {
        let level = self.tiles.len();
        let least_lower = self.within_tile(ir, &range.lower, Extreme::Least);
        let greatest_lower = self.within_tile(ir, &range.lower, Extreme::Greatest);
        let least_upper = self.within_tile(ir, &range.upper, Extreme::Least);
        let greatest_upper = self.within_tile(ir, &range.upper, Extreme::Greatest);
        let moves = |limits| self.band.iter().any(|outer| bounds::depends_on(ir, limits, outer.induction_variable(ir)));
        let lower_moves = moves(&range.lower);
        let is_even = !lower_moves && range.trip_count(ir).is_some_and(|trips| trips % u64::from(size) == 0);

        let tiles = edit::wrap(ir, self.band[0], &LoopRange::new(least_lower, greatest_upper, self.extents[level]));
        self.tiles.push(tiles);
        let mut own = strips::whole_strip(ir, tiles, range.step);
        let mut margins = Vec::new();
        if lower_moves {
            margins.push(bounds::differences(ir, &own.lower, &greatest_lower));
            own.lower = bounds::joined(ir, [&own.lower, &range.lower]);
        }
        if !is_even {
            margins.push(bounds::differences(ir, &least_upper, &own.upper));
            own.upper = bounds::joined(ir, [&own.upper, &range.upper]);
        }
        self.band[level].set_range(ir, &own);
        margins
    }

    /// The extreme of each of `limits` within the current tile of the outer loops.
    fn within_tile(&self, ir: &Ir, limits: &AppliedMap, wanted: Extreme) -> AppliedMap {
        self.tiles.iter().zip(self.band).fold(limits.clone(), |limits, (tiles, point)| {
            let first = bounds::at(ir, tiles.induction_variable(ir), 0);
            let reach = tiles.step(ir) - point.step(ir);
            let extreme = bounds::extreme(ir, &limits, wanted, point.induction_variable(ir), &first, reach);
            extreme.expect("the bounds have been checked")
        })
    }

    /// Leaves the band the full tiles, and a copy of it the others.
    fn separate(&self, ir: &mut Ir, margins: &AppliedMap) {
        let inits = self.band[0].inits(ir).to_vec();
        let otherwise = edit::guard_by(ir, *self.band[0], margins, &inits).ensure_else_block(ir);
        edit::copy_into_branch(ir, self.band[0], otherwise);
        for (&tiles, point) in self.tiles.iter().zip(self.band) {
            point.set_range(ir, &strips::whole_strip(ir, tiles, point.step(ir)));
        }
    }
}
