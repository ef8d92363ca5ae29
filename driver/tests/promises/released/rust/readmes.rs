//! The code in each crate's README, and in the page on fusion.

#[test]
fn ir_core() -> tessir_ir_core::Result {
    use tessir_ir_core::{Context, Ir, ParseOptions, PrintOptions, Registry};

    let mut ir = Ir::new(&Context::new(Registry::new()));
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    let module = ir.parse(r#"%x = "demo.read"() : () -> i32  "demo.write"(%x) : (i32) -> ()"#, &options)?;

    let names: Vec<_> = module.walk(&ir).map(|op| op.name(&ir)).collect();
    assert_eq!(names, ["builtin.module", "demo.read", "demo.write"]);
    print!("{}", ir.print(module, &PrintOptions::default()));
    Ok(())
}

#[test]
fn dialects() -> tessir_ir_core::Result {
    use tessir_dialects::arith;
    use tessir_ir_core::{Context, Ir, ParseOptions};

    let mut ir = Ir::new(&Context::new(tessir_dialects::registry()));
    let text = "func.func @double(%x: i32) -> i32 { %sum = arith.addi %x, %x : i32  return %sum : i32 }";
    let module = ir.parse(text, &ParseOptions::default())?;

    let sum = module.walk(&ir).find_map(|op| arith::AddI::cast(&ir, op));
    assert!(sum.is_some_and(|sum| sum.lhs(&ir) == sum.rhs(&ir)));
    Ok(())
}

#[test]
fn analysis() -> tessir_ir_core::Result {
    use tessir_analysis::bufferization::{InPlaceAnalysis, InPlaceOptions};
    use tessir_ir_core::{Context, Ir, ParseOptions};

    let text = "
func.func @update(%x: f32, %y: f32, %i: index) -> (tensor<2xf32>, tensor<2xf32>) {
  %old = tensor.from_elements %x, %x : tensor<2xf32>
  %new = tensor.insert %y into %old[%i] : tensor<2xf32>
  return %old, %new : tensor<2xf32>, tensor<2xf32>
}";
    let mut ir = Ir::new(&Context::new(tessir_analysis::registry()));
    let module = ir.parse(text, &ParseOptions::default())?;

    // %old is returned, so the insertion must work on a copy.
    let analysis = InPlaceAnalysis::new(&ir, module, &InPlaceOptions::default())?;
    assert_eq!(analysis.copies().len(), 1);
    Ok(())
}

#[test]
fn transforms() -> tessir_ir_core::Result {
    use tessir_ir_core::pass::{Log, Pipeline};
    use tessir_ir_core::{Context, Ir, ParseOptions, PrintOptions};
    use tessir_transforms::pipeline::TensorToCfgPipeline;

    let text = "
func.func @exp(%x: tensor<100xf32>) -> tensor<100xf32> {
  %y = linalg.exp ins(%x : tensor<100xf32>) outs(%x : tensor<100xf32>) -> tensor<100xf32>
  return %y : tensor<100xf32>
}";
    let mut ir = Ir::new(&Context::new(tessir_transforms::registry()));
    let module = ir.parse(text, &ParseOptions::default())?;

    Pipeline::new().add(TensorToCfgPipeline::default()).run(&mut ir, module, &mut Log::default())?;
    assert!(ir.print(module, &PrintOptions::default()).contains("cf.cond_br"));
    Ok(())
}

#[test]
fn fusion() -> tessir_ir_core::Result {
    use tessir_analysis::fusion::{DependenceGraph, Strategy};
    use tessir_analysis::storage::{Callers, StorageMap};
    use tessir_ir_core::{Context, Ir, ParseOptions};
    use tessir_transforms::fusion::fuse_loops;

    let text = "
func.func @copy(%x: f32) -> memref<8xf32> {
  %a = memref.alloca() : memref<8xf32>
  %b = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 { affine.store %x, %a[%i] : memref<8xf32> }
  affine.for %i = 0 to 8 { %y = affine.load %a[%i] : memref<8xf32>  affine.store %y, %b[%i] : memref<8xf32> }
  return %b : memref<8xf32>
}";
    let mut ir = Ir::new(&Context::new(tessir_transforms::registry()));
    let module = ir.parse(text, &ParseOptions::default())?;
    let function = module.regions(&ir)[0].ops(&ir).next().unwrap();
    let body = function.regions(&ir)[0].entry(&ir).unwrap();

    let storage = StorageMap::new(&ir, function, &Callers::survey(&ir, function));
    let mut graph = DependenceGraph::new(&ir, &storage, body);
    for pair in graph.candidate_pairs().collect::<Vec<_>>() {
        if let Ok(fusion) = graph.can_fuse(&ir, pair, Strategy::ProducerConsumer, 1) {
            fuse_loops(&mut ir, &mut graph, fusion);
        }
    }

    assert_eq!(body.ops(&ir).filter(|op| op.name(&ir) == "affine.for").count(), 1);
    Ok(())
}
