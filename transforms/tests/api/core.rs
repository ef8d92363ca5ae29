//! Programs do the same in the interpreter before and after they are lowered to the core, and free what it allocates.

use std::fs;
use std::path::Path;

use tessir_analysis::interpret::{Interpreter, Run, Stop};
use tessir_ir_core::pass::Log;
use tessir_transforms::lower::core::{Floats, Support, lower_to_core};
use xtask::filetest::{assert_valid, files_under, parse, print, render};
use xtask::programs::{Family, seeds};

const PLAIN: Support = Support { floats: Floats::SingleAndDouble, is_legal: |_, _| false };

fn run(program: &str) -> Run {
    let (ir, module) = parse(&crate::context(), program);
    Interpreter::new(&ir, module).run("main", &[]).unwrap_or_else(|stop| panic!("{}", render(&ir, stop.diagnostic())))
}

fn after(passes: &str, program: &str) -> String {
    let (mut ir, module) = parse(&crate::context(), program);
    crate::transform(&mut ir, module, passes, &mut Log::default()).unwrap_or_else(|it| panic!("{}", render(&ir, &it)));
    print(&ir, module)
}

/// Runs the text of the core that `program` is lowered to. A stop comes with what was printed.
fn run_lowered(program: &str, support: &Support) -> (String, Result<Run, Stop>) {
    let cx = crate::context();
    let (mut ir, module) = parse(&cx, program);
    lower_to_core(&mut ir, module, support).unwrap_or_else(|error| panic!("{}", render(&ir, &error)));
    assert_valid(&ir, module);
    let text = print(&ir, module);
    assert!(!text.contains("memref<"), "{text}");
    let (ir, module) = parse(&cx, &text);
    let mut printed = Vec::new();
    let outcome = Interpreter::new(&ir, module).run_with_output("main", &[], &mut printed);
    (String::from_utf8_lossy(&printed).into(), outcome)
}

#[track_caller]
fn assert_same_when_lowered(program: &str, support: &Support, name: &str) {
    let (printed, outcome) = run_lowered(program, support);
    let after = outcome.unwrap_or_else(|stop| panic!("{name}: {stop}"));
    assert_eq!(printed, run(program).printed, "{name}");
    assert!(after.leaks.is_empty(), "{name}: {:?}", after.leaks);
}

#[test]
fn each_kind_of_op_is_lowered_to_what_it_computes() {
    for file in files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/native/programs")) {
        let program = after("buffer-deallocation-pipeline", &fs::read_to_string(&file).unwrap());
        for support in [Support::LLVM, PLAIN] {
            assert_same_when_lowered(&program, &support, &file.to_string_lossy());
        }
    }
}

#[test]
fn random_programs_are_lowered_to_what_they_compute() {
    for (family, seed) in Family::ALL.into_iter().flat_map(|family| seeds(3).map(move |seed| (family, seed))) {
        let program = after("tensor-to-cfg-pipeline", &family.program(seed));
        assert_same_when_lowered(&program, &PLAIN, &format!("{family:?} {seed}"));
    }
}

#[test]
fn a_size_that_wraps_or_is_negative_fails_before_any_access() {
    for (size, ty) in [("4611686018427387908", "?xi32"), ("-1", "?xi8"), ("4294967296", "?x4294967296xi8")] {
        for op in ["alloc", "alloca"] {
            let program = format!(
                "memref.global @size : memref<index> = dense<{size}>
                 func.func private @use(%m: memref<{ty}>) {{ return }}
                 func.func @main() {{
                   %global = memref.get_global @size : memref<index>
                   %size = memref.load %global[] : memref<index>
                   %m = memref.{op}(%size) {{alignment = 64}} : memref<{ty}>
                   call @use(%m) : (memref<{ty}>) -> ()
                   return
                 }}"
            );
            let (printed, outcome) = run_lowered(&program, &PLAIN);
            assert_eq!(printed, "out of memory: a buffer is too large to allocate\n", "{op} of {size}");
            assert!(outcome.is_err());
        }
    }
}

#[test]
fn a_loop_reuses_the_memory_of_its_stack_buffers_and_descriptors() {
    let peak_after = |trips: u32| {
        let program = format!(
            "func.func private @any(%m: memref<?xi8>) -> memref<*xi8> {{
               %any = memref.cast %m : memref<?xi8> to memref<*xi8>
               return %any : memref<*xi8>
             }}
             func.func @main() {{
               %size = arith.constant 5 : index
               %lasting = memref.alloca(%size) : memref<?xi8>
               affine.for %i = 0 to {trips} {{
                 %brief = memref.alloca(%size) : memref<?xi8>
                 memref.copy %lasting, %brief : memref<?xi8> to memref<?xi8>
                 %any = func.call @any(%lasting) : (memref<?xi8>) -> memref<*xi8>
               }}
               return
             }}"
        );
        run_lowered(&program, &PLAIN).1.unwrap().statistics.peak_heap
    };
    assert_eq!(peak_after(2), peak_after(20));
}

#[test]
fn an_assertion_can_show_what_it_compared() {
    let program = r#"func.func @main() {
      %a = arith.constant -7 : index
      %b = arith.constant 120 : index
      %fits = arith.cmpi eq, %a, %b : index
      cf.assert %fits, "the sizes differ" {tessir.show_operands}
      return
    }"#;
    assert_eq!(run_lowered(program, &PLAIN).0, "the sizes differ: -7 and 120\n");
}

#[test]
fn the_functions_of_the_runner_print_what_the_interpreter_does() {
    let program = r#"
      func.func private @printMemrefF32(memref<*xf32>)
      func.func private @printMemrefI8(memref<*xi8>) attributes {llvm.emit_c_interface}
      func.func private @printMemref1dF32(memref<?xf32, strided<[3], offset: 1>>) attributes {llvm.emit_c_interface}
      func.func private @printI64(i64) attributes {llvm.emit_c_interface}
      func.func private @printNewline()
      func.func private @printFlops(f64)
      func.func private @printMemrefC32(memref<*xcomplex<f32>>)
      memref.global @roots : memref<2xcomplex<f32>> = dense<[(1.0, 0.5), (-3.0, 4.0)]>
      memref.global @cube : memref<2x1x3xf32> = dense<[[[1.0, 2.5, 3.0]], [[4.0, 5.0, -6.0]]]>
      memref.global @letter : memref<i8> = dense<65>
      func.func @main() {
        %two = arith.constant 2 : index
        %number = arith.constant -12 : i64
        %cube = memref.get_global @cube : memref<2x1x3xf32>
        %letter = memref.get_global @letter : memref<i8>
        %any_cube = memref.cast %cube : memref<2x1x3xf32> to memref<*xf32>
        %any_letter = memref.cast %letter : memref<i8> to memref<*xi8>
        %column = memref.reinterpret_cast %cube to offset: [1], sizes: [%two], strides: [3]
            : memref<2x1x3xf32> to memref<?xf32, strided<[3], offset: 1>>
        call @printMemrefF32(%any_cube) : (memref<*xf32>) -> ()
        call @printMemrefI8(%any_letter) : (memref<*xi8>) -> ()
        call @printMemref1dF32(%column) : (memref<?xf32, strided<[3], offset: 1>>) -> ()
        call @printI64(%number) : (i64) -> ()
        call @printNewline() : () -> ()
        %flops = arith.constant 2.5e9 : f64
        call @printFlops(%flops) : (f64) -> ()
        %roots = memref.get_global @roots : memref<2xcomplex<f32>>
        %any_roots = memref.cast %roots : memref<2xcomplex<f32>> to memref<*xcomplex<f32>>
        call @printMemrefC32(%any_roots) : (memref<*xcomplex<f32>>) -> ()
        return
      }"#;
    let without_addresses =
        |text: &str| text.split(' ').filter(|word| !word.starts_with("0x")).collect::<Vec<_>>().join(" ");
    assert_eq!(without_addresses(&run_lowered(program, &PLAIN).0), without_addresses(&run(program).printed));
}
