use expect_test::expect;
use tessir_analysis::interpret::{Behavior, Interpreter};
use tessir_ir_core::pass::{Declared, Log, Pipeline};
use tessir_ir_core::{Context, Ir, ParseOptions, PrintOptions};

use crate::lower::LowerTally;

/// The example after `passes`, which must not change what it computes.
fn transformed(passes: &str) -> String {
    let mut ir = Ir::new(&Context::new(crate::registry()));
    let module = ir.parse(include_str!("histogram.mlir"), &ParseOptions::default()).unwrap();
    let before = Behavior::record(&Interpreter::new(&ir, module), "histogram", 1).unwrap();
    let known = [tessir_transforms::passes(), vec![LowerTally::DEF]].concat();
    Pipeline::new().add_text(passes, &known).unwrap().run(&mut ir, module, &mut Log::default()).unwrap();
    assert!(before.compare(&Interpreter::new(&ir, module)).unwrap().is_none());
    ir.print(module, &PrintOptions::default())
}

#[test]
fn folds_and_bufferizes_in_place() {
    expect![[r#"
        module {
          func.func @histogram(%arg0: memref<4xi32, strided<[?], offset: ?>>, %arg1: index) -> memref<4xi32, strided<[?], offset: ?>> {
            %c3 = arith.constant 3 : index
            %0 = tally.bucket %arg1 of 4
            tally.bump_buffer %arg0[%c3] : memref<4xi32, strided<[?], offset: ?>>
            tally.bump_buffer %arg0[%0] : memref<4xi32, strided<[?], offset: ?>>
            return %arg0 : memref<4xi32, strided<[?], offset: ?>>
          }
        }
    "#]].assert_eq(&transformed("canonicalize,one-shot-bufferize{bufferize-function-boundaries}"));
}

#[test]
fn lowers() {
    let lowered = transformed("one-shot-bufferize{bufferize-function-boundaries},lower-tally");
    assert!(!lowered.contains("tally."), "{lowered}");
}

#[test]
fn the_tutorial_quotes_this_code() {
    let code = [
        include_str!("main.rs"),
        include_str!("ops.rs"),
        include_str!("bufferize.rs"),
        include_str!("interpret.rs"),
        include_str!("lower.rs"),
    ];
    let tutorial = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/tutorial.md")).unwrap();
    for (quotation, _) in tutorial.split("```rust\n").skip(1).filter_map(|rest| rest.split_once("```")) {
        assert!(code.iter().any(|file| file.contains(quotation)), "the example does not have\n{quotation}");
    }
}
