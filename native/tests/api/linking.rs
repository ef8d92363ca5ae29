//! What a module asks of LLVM, of the linker and of C functions.

use tessir_native::{Array, Engine};

use crate::{compile, engines};

/// What `@f` gives with each back end must be `expected`.
#[track_caller]
fn assert_gives(text: &str, expected: i32) {
    for engine in engines() {
        assert_eq!(compile(&engine, text).function("f").unwrap().call([]).unwrap(), [Array::scalar(expected)]);
    }
}

#[test]
fn a_module_may_name_its_target_and_pass_attributes_on() {
    let architecture = std::env::consts::ARCH;
    let text = format!(
        r#"module attributes {{llvm.target_triple = "{architecture}-unknown-linux-gnu"}} {{
          func.func @f() -> i32 attributes {{optimize_none, passthrough = ["section", "cold", ["alignstack", "32"]]}} {{
            %seven = arith.constant 7 : i32
            return %seven : i32
          }}
        }}"#
    );
    assert_gives(&text, 7);
}

#[test]
fn a_large_global_may_be_public_or_weak() {
    let text = r#"
        memref.global @public : memref<300xi32> = dense<3>
        memref.global @weak : memref<20000xi32> = dense<4> {llvm.linkage = #llvm.linkage<weak>, section = ".data.mine"}
        func.func @f() -> i32 {
          %public = memref.get_global @public : memref<300xi32>
          %weak = memref.get_global @weak : memref<20000xi32>
          %0 = affine.load %public[299] : memref<300xi32>
          %1 = affine.load %weak[19999] : memref<20000xi32>
          %sum = arith.addi %0, %1 : i32
          return %sum : i32
        }"#;
    assert_gives(text, 7);
}

#[test]
fn cranelift_refuses_the_c_functions_that_it_would_call_wrongly() {
    let cases = [
        ("f64", "attributes {func.varargs = true}", "is variadic"),
        ("f16", "", "takes or returns a 16-bit float"),
        ("vector<8xf32>", "", "takes or returns a vector other than"),
    ];
    for (ty, attributes, cause) in cases {
        let text = format!(
            "func.func private @puts({ty}) {attributes}
            func.func @f(%x: {ty}) {{
              call @puts(%x) : ({ty}) -> ()
              return
            }}"
        );
        // SAFETY: nothing runs.
        let error = unsafe { Engine::new().compile_text("test.mlir", &text) }.unwrap_err().to_string();
        assert!(error.starts_with("test.mlir:3:") && error.contains(cause), "{error}");
    }
}
