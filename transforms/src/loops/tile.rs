//! The pass that tiles loop nests.

use hashbrown::HashMap;
use tessir_analysis::statistics::perfect_band;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::{AccessOp, For};
use tessir_dialects::memref::element_bytes;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Diagnostic, Ir, Op, Result, pass};

use super::rewrite::{PartialTiles, bounds, edit, refused, tile};
use super::storage_pass;

pass! {
    /// Tiles the perfectly nested outer loops of each nest, as far as every dependence keeps its direction.
    pub struct AffineLoopTile("affine-loop-tile", SurveyedFunction) {
        /// The size of the cache that a tile should fit, in KiB, if no tile size is given.
        cache_size: u64 = 512,
        /// Gives the tiles at the bounds loops of their own.
        separate: bool = false,
        /// The iterations of each loop in a tile. It overrides `tile-sizes`, unless it is 0.
        tile_size: u32 = 0,
        /// The iterations of each loop in a tile, outermost first. Further loops get 4.
        tile_sizes: Vec<u32> = Vec::new(),
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

storage_pass!(AffineLoopTile);

const DEFAULT_SIZE: u32 = 4;

/// The greatest size that is chosen for a cache.
const MAX_SIZE: u32 = 1024;

/// Deeper loops are not tiled: each band takes a test of all dependences for each of its loops.
const MAX_DEPTH: usize = 12;

impl AffineLoopTile {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        if self.tile_sizes.contains(&0) {
            return Err(Diagnostic::error(root.location(ir), "each of tile-sizes must be 1 or more"));
        }
        let storage = StorageMap::new(ir, root, callers);
        for nest in edit::outermost_loops(ir, root) {
            let band: Vec<For> = perfect_band(ir, *nest).take(MAX_DEPTH).filter_map(|op| For::cast(ir, op)).collect();
            let sizes = self.sizes(ir, &band);
            let mut start = 0;
            while start < band.len() {
                start += self.tile_outer_loops(ir, &storage, &band[start..], &sizes[start..], log);
            }
        }
        Ok(())
    }

    /// Tiles as many outer loops of `band` together as is legal. Gives their number, or 1 if not even the first is
    /// tiled.
    fn tile_outer_loops(&self, ir: &mut Ir, storage: &StorageMap, band: &[For], sizes: &[u32], log: &mut Log) -> usize {
        let mut obstacle = None;
        for depth in (1..=band.len()).rev() {
            // Separation copies the inner loops, so it waits for the last of them.
            let partial =
                if self.separate && depth == band.len() { PartialTiles::Separate } else { PartialTiles::Shared };
            match tile(ir, storage, &band[..depth], &sizes[..depth], partial) {
                Ok(_) => {
                    log.count("tiled-loops", depth);
                    log.passed(|| Diagnostic::remark(band[0].location(ir), format!("tiled by {:?}", &sizes[..depth])));
                    if let Some(refusal) = obstacle {
                        log.missed(|| refused(ir, band[depth].location(ir), "tiled with the loops around it", refusal));
                    }
                    return depth;
                }
                Err(refusal) => obstacle = Some(refusal),
            }
        }
        if let Some(refusal) = obstacle {
            log.missed(|| refused(ir, band[0].location(ir), "tiled", refusal));
        }
        1
    }

    fn sizes(&self, ir: &Ir, band: &[For]) -> Vec<u32> {
        if self.tile_size > 0 {
            return vec![self.tile_size; band.len()];
        }
        if self.tile_sizes.is_empty() {
            return vec![self.size_for_cache(ir, band); band.len()];
        }
        self.tile_sizes.iter().copied().chain(std::iter::repeat(DEFAULT_SIZE)).take(band.len()).collect()
    }

    /// The greatest power of two at which the boxes that a tile touches fit the cache.
    fn size_for_cache(&self, ir: &Ir, band: &[For]) -> u32 {
        let mut ranks = HashMap::new();
        for access in band[0].walk(ir).filter_map(|op| AccessOp::cast(ir, op)) {
            let subscripts = access.subscripts(ir);
            let moves = |outer: &&For| bounds::depends_on(ir, &subscripts, outer.induction_variable(ir));
            let rank = band.iter().filter(moves).count().min(subscripts.results(ir).len()) as u32;
            ranks.entry(access.memref(ir)).and_modify(|known: &mut u32| *known = rank.max(*known)).or_insert(rank);
        }
        let bytes = |size: u32| {
            ranks.iter().fold(0_u64, |total, (memref, &rank)| {
                let element = element_bytes(ir, memref.ty(ir)).unwrap_or(8);
                total.saturating_add(u64::from(size).saturating_pow(rank).saturating_mul(element))
            })
        };
        let sizes = (1..=MAX_SIZE.ilog2()).rev().map(|power| 1 << power);
        sizes.into_iter().find(|&size| bytes(size) <= self.cache_size.saturating_mul(1024)).unwrap_or(1)
    }
}
