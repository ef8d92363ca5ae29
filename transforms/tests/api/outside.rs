//! The ops of an outside dialect are bufferized, and reach LLVM IR through `EmitLlvm` with the types that they have.

use tessir_dialects::attach_elementwise;
use tessir_ir_core::define::*;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Context, Dialect, Op, Result};
use tessir_transforms::llvm::{EmitLlvm, Emitter, to_llvm_ir};
use tessir_transforms::lower::core::{Support, lower_to_core};
use xtask::filetest::{parse, print, render};

op! {
    list OPS;

    /// Gives an element, and its operand as it is.
    Peek = "toy.peek" {
        operands { value: Any, memref: RankedMemRef, indices: Variadic<Index> }
        results { element: Any = element_of(memref), copy: Any = same(value) }
        syntax "$value `,` $memref `[` $indices `]` attr-dict `:` type($value) `,` type($memref)";
    }

    /// Doubles a number, or each element.
    Twice = "toy.twice" {
        operands { value: Any }
        results { result: Any = same(value) }
        traits [Pure, Elementwise]
        syntax "$value attr-dict `:` type($value)";
    }
}

struct PeekModel;

impl EmitLlvm for PeekModel {
    fn emit(&self, emitter: &mut Emitter<'_>, op: Op) -> Result {
        let ir = emitter.ir();
        let peek = Peek::cast(ir, op).unwrap();
        let address = emitter.element_address(peek.memref(ir), peek.indices(ir))?;
        let ty = emitter.lower_type(peek.element(ir).ty(ir))?;
        let element = emitter.instruction(ty.clone(), format_args!("load {ty}, {address}"));
        emitter.define(peek.element(ir), element);
        let value = emitter.value(peek.value(ir))?;
        let copy = emitter.instruction(value.ty().clone(), format_args!("freeze {value}"));
        emitter.define(peek.copy(ir), copy);
        Ok(())
    }
}

const PROGRAM: &str = "memref.global @grid : memref<2x3xbf16> = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]>
func.func @main() {
  %c1 = arith.constant 1 : index
  %v = arith.constant dense<[[1, 2], [3, 4], [5, 200]]> : vector<3x2xui8>
  %grid = memref.get_global @grid : memref<2x3xbf16>
  %part = memref.subview %grid[0, %c1] [2, 2] [1, 1] : memref<2x3xbf16> to memref<2x2xbf16, strided<[3, 1], offset: ?>>
  %element, %copy = toy.peek %v, %part[%c1, %c1] : vector<3x2xui8>, memref<2x2xbf16, strided<[3, 1], offset: ?>>
  vector.print %element : bf16
  vector.print %copy : vector<3x2xui8>
  return
}";

fn context() -> Context {
    let mut registry = tessir_transforms::registry();
    registry.add(Dialect::new("toy").with_ops(OPS));
    registry.attach::<dyn EmitLlvm>(Peek::DEF, &PeekModel);
    attach_elementwise(&mut registry, "toy");
    Context::new(registry)
}

#[test]
fn it_sees_flat_vectors_and_the_elements_of_memrefs() {
    let (ir, module) = parse(&context(), PROGRAM);
    let text = to_llvm_ir(&ir, module).unwrap_or_else(|error| panic!("{}", render(&ir, &error)));
    assert!(text.contains("freeze <6 x i8>") && text.contains("load bfloat"), "{text}");
    if let Some(output) = crate::native::run_llvm_ir(&text, &[]) {
        assert_eq!(String::from_utf8_lossy(&output.stdout), "6\n( ( 1, 2 ), ( 3, 4 ), ( 5, 200 ) )\n");
    }
}

#[test]
fn a_back_end_that_does_not_take_it_names_it() {
    let (mut ir, module) = parse(&context(), PROGRAM);
    let error = lower_to_core(&mut ir, module, &Support { is_legal: |_, _| false, ..Support::LLVM }).unwrap_err();
    assert!(render(&ir, &error).starts_with("7:21: error: 'toy.peek' op cannot be lowered"), "{error}");
}

#[test]
fn an_elementwise_op_is_bufferized_to_one_on_numbers() {
    let program = "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = toy.twice %x : tensor<?xf32>
      return %y : tensor<?xf32>
    }";
    let (mut ir, module) = parse(&context(), program);
    crate::transform(&mut ir, module, "one-shot-bufferize{bufferize-function-boundaries}", &mut Log::default())
        .unwrap();
    let text = print(&ir, module);
    assert!(text.contains("toy.twice %in : f32") && !text.contains("tensor<"), "{text}");
}
