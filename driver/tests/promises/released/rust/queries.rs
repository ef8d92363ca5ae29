//! Asks about alias sets, dependences and loop statistics. Nothing here changes the IR.

use tessir_analysis::bufferization::{InPlaceAnalysis, InPlaceOptions};
use tessir_analysis::dependence::Dependence;
use tessir_analysis::statistics::NestStatistics;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine;
use tessir_ir_core::{Context, Ir, ParseOptions, Result};

const TENSORS: &str = "
func.func @update(%x: f32, %i: index) -> (tensor<4xf32>, tensor<4xf32>) {
  %old = tensor.from_elements %x, %x, %x, %x : tensor<4xf32>
  %new = tensor.insert %x into %old[%i] : tensor<4xf32>
  %newer = tensor.insert %x into %new[%i] : tensor<4xf32>
  return %old, %newer : tensor<4xf32>, tensor<4xf32>
}";

const LOOPS: &str = "
func.func @shift_rows(%grid: memref<64x32xf32>) {
  affine.for %i = 2 to 64 {
    affine.for %j = 0 to 32 {
      %above = affine.load %grid[%i - 2, %j] : memref<64x32xf32>
      affine.store %above, %grid[%i, %j] : memref<64x32xf32>
    }
  }
  return
}";

#[test]
fn main() -> Result {
    let mut ir = Ir::new(&Context::new(tessir_analysis::registry()));
    describe_aliases(&mut ir)?;
    describe_loops(&mut ir)
}

fn describe_aliases(ir: &mut Ir) -> Result {
    let module = ir.parse(TENSORS, &ParseOptions::default())?;
    let analysis = InPlaceAnalysis::new(ir, module, &InPlaceOptions::default())?;
    for class in analysis.alias_sets().aliasing_classes() {
        let lines: Vec<_> = class.iter().filter_map(|tensor| Some(tensor.location(ir).position(ir)?.line())).collect();
        println!("one buffer holds the tensors of lines {lines:?}");
    }
    for copy in analysis.copies() {
        println!("{}", copy.remark(ir));
    }
    Ok(())
}

fn describe_loops(ir: &mut Ir) -> Result {
    let module = ir.parse(LOOPS, &ParseOptions::default())?;
    let nest = module.walk(ir).find_map(|op| affine::For::cast(ir, op)).expect("the program has a loop");
    let storage = StorageMap::new(ir, module, &Callers::survey(ir, module));
    let statistics = NestStatistics::of(ir, &storage, *nest);
    for for_loop in statistics.loops(ir) {
        println!("a {:?} loop of {:?} trips", statistics.kind(ir, for_loop), statistics.trip_count(for_loop));
    }
    println!("the nest touches {:?} bytes", statistics.footprint_bytes(ir));

    if let [load, store] = statistics.accesses().iter().as_slice()
        && let Some(dependence) = Dependence::between(store, load, 0)
    {
        println!("the load depends on the store, in the directions {:?}", dependence.directions().collect::<Vec<_>>());
    }
    Ok(())
}
