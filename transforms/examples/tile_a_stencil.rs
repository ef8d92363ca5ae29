//! Skews and tiles a Gauss-Seidel sweep, and prints it.

use std::error::Error;

use tessir_analysis::schedule::LoopNest;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::For;
use tessir_ir_core::{Context, Ir, ParseOptions, PrintOptions};
use tessir_transforms::loops::rewrite::{PartialTiles, skew, tile};

const SWEEP: &str = "
func.func @sweep(%grid: memref<100x100xf64>) {
  affine.for %i = 1 to 100 {
    affine.for %j = 1 to 99 {
      %north_east = affine.load %grid[%i - 1, %j + 1] : memref<100x100xf64>
      %west = affine.load %grid[%i, %j - 1] : memref<100x100xf64>
      %sum = arith.addf %north_east, %west : f64
      affine.store %sum, %grid[%i, %j] : memref<100x100xf64>
    }
  }
  return
}";

fn main() -> Result<(), Box<dyn Error>> {
    let mut ir = Ir::new(&Context::new(tessir_transforms::registry()));
    let module = ir.parse(SWEEP, &ParseOptions::default())?;
    let loops: Vec<For> = module.walk(&ir).filter_map(|op| For::cast(&ir, op)).collect();
    let [rows, columns] = loops[..] else { return Err("the sweep has two loops".into()) };
    let function = rows.parent(&ir).ok_or("the sweep is in a function")?;

    let storage = StorageMap::new(&ir, function, &Callers::survey(&ir, function));
    let factor = LoopNest::of(&ir, &storage, rows).skew_for_tiling()?;
    skew(&mut ir, columns, rows, factor)?;
    tile(&mut ir, &storage, &[rows, columns], &[32, 32], PartialTiles::Shared)?;

    print!("{}", ir.print(module, &PrintOptions::default()));
    Ok(())
}
