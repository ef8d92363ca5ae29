//! Buffers that are stored in memory are freed, wherever the table is filled.

use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::pass::Log;
use xtask::filetest::{parse, print};

const TABLE: &str = "memref<3xmemref<index>>";

/// Stores a new buffer that holds `%i` at `%i` of `%table`.
const FILL: &str = "%row = memref.alloc() : memref<index>
    memref.store %i, %row[] : memref<index>
    memref.store %row, %table[%i] : TABLE";

/// Asserts that `body`, which defines the buffer `%last`, leaks nothing after deallocation, and that `%last` holds 2.
fn check(functions: &str, body: &str) {
    let text = format!(
        "{functions}
         func.func @main() {{
           {body}
           %x = memref.load %last[] : memref<index>
           vector.print %x : index
           return
         }}"
    );
    let (mut ir, module) = parse(&crate::context(), &text.replace("FILL", FILL).replace("TABLE", TABLE));
    crate::transform(&mut ir, module, "buffer-deallocation-pipeline", &mut Log::default()).unwrap();
    ir.verify(module).unwrap();
    let run = Interpreter::new(&ir, module).run("main", &[]).unwrap();
    assert_eq!((run.printed.trim(), run.leaks.len()), ("2", 0), "{}", print(&ir, module));
}

#[test]
fn a_callee_fills_the_table() {
    let functions = "func.func private @put(%table: TABLE, %i: index) {
          FILL
          return
        }
        func.func @put_all(%table: TABLE) {
          affine.for %i = 0 to 3 {
            func.call @put(%table, %i) : (TABLE, index) -> ()
          }
          return
        }";
    let body = "%table = memref.alloc() : TABLE
        call @put_all(%table) : (TABLE) -> ()
        %last = affine.load %table[2] : TABLE";
    check(functions, body);
}

#[test]
fn a_callee_returns_its_table_or_a_buffer_from_it() {
    let fill = "%table = memref.alloc() : TABLE
        affine.for %i = 0 to 3 {
          FILL
        }";
    let load = "%last = affine.load %table[2] : TABLE";
    let whole = format!("func.func private @make() -> TABLE {{ {fill}\n return %table : TABLE }}");
    check(&whole, &format!("%table = call @make() : () -> TABLE\n{load}"));
    let one = format!("func.func private @make() -> memref<index> {{ {fill}\n{load}\n return %last : memref<index> }}");
    check(&one, "%last = call @make() : () -> memref<index>");
}

#[test]
fn a_parallel_loop_fills_the_table() {
    for header in ["scf.forall (%i) in (3)", "affine.parallel (%i) = (0) to (3)"] {
        let body = format!(
            "%table = memref.alloc() : TABLE
             {header} {{
               FILL
             }}
             %last = affine.load %table[2] : TABLE"
        );
        check("", &body);
    }
}
