//! Constant sizes that no type may have stay operands, so that canonical IR can be read again.

use tessir_ir_core::Context;
use xtask::filetest::{parse, print};

const PRELUDE: &str = r#"
  %huge = arith.constant 4611686018427387904 : index
  %x, %t, %flat, %pair, %column, %row, %m, %bytes = "source"() : () -> (
    f32, tensor<?x?xf32>, tensor<?xf32>, tensor<2xf32>, tensor<4611686018427387904xf32>, tensor<1x4611686018427387904xf32>,
    memref<?x?xf32>, memref<?xi8>)"#;

/// Ops that define `%r`, and its type.
const OPS: &[(&str, &str)] = &[
    ("%r = tensor.empty(%huge, %huge) :", "tensor<?x?xf32>"),
    ("%r = bufferization.alloc_tensor(%huge, %huge) :", "tensor<?x?xf32>"),
    ("%r = tensor.extract_slice %t[0, 0] [%huge, %huge] [1, 1] : tensor<?x?xf32> to", "tensor<?x?xf32>"),
    ("%r = tensor.insert_slice %t into %t[1, 1] [%huge, %huge] [1, 1] : tensor<?x?xf32> into", "tensor<?x?xf32>"),
    ("%r = tensor.expand_shape %flat [[0, 1]] output_shape [%huge, %huge] : tensor<?xf32> into", "tensor<?x?xf32>"),
    (
        "%vague = tensor.cast %row : tensor<1x4611686018427387904xf32> to tensor<?x?xf32>
         %r = tensor.concat dim(0) %vague, %vague : (tensor<?x?xf32>, tensor<?x?xf32>) ->",
        "tensor<?x?xf32>",
    ),
    (
        "%vague = tensor.cast %pair : tensor<2xf32> to tensor<?xf32>
         %r = tensor.pad %vague low[-5] high[0] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<?xf32> to",
        "tensor<?xf32>",
    ),
    (
        "%r = linalg.matvec ins(%t, %column : tensor<?x?xf32>, tensor<4611686018427387904xf32>)
                            outs(%pair : tensor<2xf32>) ->",
        "tensor<2xf32>",
    ),
    ("%r = memref.alloc(%huge, %huge) :", "memref<?x?xf32>"),
    ("%r = memref.view %bytes[%huge] [%huge, %huge] : memref<?xi8> to", "memref<?x?xf32>"),
    ("%r = memref.subview %m[0, 0] [%huge, %huge] [1, 1] : memref<?x?xf32> to", "memref<?x?xf32, strided<[?, 1]>>"),
    (
        "%r = memref.reinterpret_cast %m to offset: [0], sizes: [%huge, %huge], strides: [0, 0] : memref<?x?xf32> to",
        "memref<?x?xf32, strided<[0, 0]>>",
    ),
];

#[test]
fn canonical_forms_can_be_read_again() {
    let cx = Context::new(tessir_dialects::registry());
    for (ops, ty) in OPS {
        let (mut ir, module) = parse(&cx, &format!("{PRELUDE}\n{ops} {ty}\n\"sink\"(%r) : ({ty}) -> ()"));
        ir.rewrite_greedily(module, |builder, op| op.canonicalize(builder));
        let text = print(&ir, module);
        let (again, module) = parse(&cx, &text);
        assert_eq!(print(&again, module), text);
    }
}
