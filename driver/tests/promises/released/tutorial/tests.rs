use tessir_analysis::interpret::{Behavior, Interpreter};
use tessir_ir_core::pass::{Declared, Log, Pipeline};
use tessir_ir_core::{Context, Ir, ParseOptions, PrintOptions};

use crate::lower::LowerTally;

#[test]
fn the_released_tutorial_lowers_its_ops_and_keeps_their_result() {
    let mut ir = Ir::new(&Context::new(crate::registry()));
    let module = ir.parse(include_str!("histogram.mlir"), &ParseOptions::default()).unwrap();
    let before = Behavior::record(&Interpreter::new(&ir, module), "histogram", 1).unwrap();

    let known = [tessir_transforms::passes(), vec![LowerTally::DEF]].concat();
    let passes = "canonicalize,one-shot-bufferize{bufferize-function-boundaries},lower-tally";
    Pipeline::new().add_text(passes, &known).unwrap().run(&mut ir, module, &mut Log::default()).unwrap();

    assert!(before.compare(&Interpreter::new(&ir, module)).unwrap().is_none());
    assert!(!ir.print(module, &PrintOptions::default()).contains("tally."));
}
