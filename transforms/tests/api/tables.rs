//! Buffers that are stored in memory are freed once and after their last use, wherever the table is filled.

use fastrand::Rng;
use tessir_analysis::interpret::{Interpreter, Run};
use tessir_ir_core::pass::Log;
use xtask::filetest::{parse, print};
use xtask::programs::seeds;

const DEALLOCATE: &str = "buffer-deallocation-pipeline";

const PRELUDE: &str = r#"
    !row = memref<index>
    !table = memref<3x!row>
    memref.global "private" @private : !table = uninitialized
    memref.global @public : !table = uninitialized
    func.func private @show(%table: !table, %i: index) {
      %row = memref.load %table[%i] : !table
      %x = memref.load %row[] : !row
      vector.print %x : index
      return
    }"#;

const CONSTANTS: &str = "%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index";

/// Stores a new buffer that holds `%x` at `%i` of `%table`.
const FILL: &str = "%row = memref.alloc() : !row
    memref.store %x, %row[] : !row
    memref.store %row, %table[%i] : !table";

const PUT: &str = "@put(%table: !table, %i: index, %x: index) { FILL \n return }";

/// Calls `@put` for each entry of `%table`, twice over, and shows the last entry, which holds 3.
const PUT_TWICE: &str = "affine.for %round = 0 to 2 {
      affine.for %i = 0 to 3 {
        %x = arith.addi %round, %i : index
        func.call @put(%table, %i, %x) : (!table, index, index) -> ()
      }
    }
    func.call @show(%table, %c2) : (!table, index) -> ()";

fn module(functions: &str, body: &str) -> String {
    let text = format!("{PRELUDE}\n{functions}\nfunc.func @main() {{ CONSTANTS\n{body}\nreturn }}");
    text.replace("FILL", FILL).replace("CONSTANTS", CONSTANTS)
}

/// Runs `entry` after `passes`, and asserts that it leaks nothing.
pub(crate) fn run(text: &str, passes: &str, entry: &str) -> Run {
    let (mut ir, module) = parse(&crate::context(), text);
    crate::transform(&mut ir, module, passes, &mut Log::default()).unwrap();
    ir.verify(module).unwrap();
    let run = Interpreter::new(&ir, module).run(entry, &[]);
    let run = run.unwrap_or_else(|fault| panic!("{passes}: {fault:?}\n{}", print(&ir, module)));
    assert!(run.leaks.is_empty(), "{passes}: {:?}\n{}", run.leaks, print(&ir, module));
    run
}

/// Asserts what `@main` prints, also where deallocation gets its own output.
fn check(functions: &str, body: &str, expected: &str) {
    for passes in [DEALLOCATE, &format!("{DEALLOCATE},{DEALLOCATE}"), "tensor-to-cfg-pipeline"] {
        let printed = run(&module(functions, body), passes, "main").printed;
        assert_eq!(printed.split_whitespace().collect::<Vec<_>>().join(" "), expected, "{passes}");
    }
}

fn refusal(functions: &str, body: &str) -> String {
    let (mut ir, module) = parse(&crate::context(), &module(functions, body));
    crate::transform(&mut ir, module, DEALLOCATE, &mut Log::default()).unwrap_err().message().to_owned()
}

const TABLES: [&str; 4] = [
    "%table = memref.alloc() : !table",
    "%table = memref.alloca() : !table",
    "%table = memref.get_global @private : !table",
    "%table = memref.get_global @public : !table",
];

#[test]
fn a_callee_fills_and_overwrites_any_table() {
    for table in TABLES {
        check(&format!("func.func private {PUT}"), &format!("{table}\n{PUT_TWICE}"), "3");
    }
}

#[test]
fn a_public_callee_fills_a_local_table() {
    check(&format!("func.func {PUT}"), &format!("{}\n{PUT_TWICE}", TABLES[0]), "3");
}

#[test]
fn a_recursive_callee_fills_any_table() {
    let fill = "func.func private @fill(%table: !table, %i: index) {
          CONSTANTS
          %goes_on = arith.cmpi ult, %i, %c3 : index
          scf.if %goes_on {
            %x = arith.addi %i, %c3 : index
            FILL
            %next = arith.addi %i, %c1 : index
            func.call @fill(%table, %next) : (!table, index) -> ()
          }
          return
        }";
    for table in TABLES {
        let body = format!(
            "{table}
             call @fill(%table, %c0) : (!table, index) -> ()
             call @fill(%table, %c1) : (!table, index) -> ()
             call @show(%table, %c0) : (!table, index) -> ()
             call @show(%table, %c2) : (!table, index) -> ()"
        );
        check(fill, &body, "3 5");
    }
}

#[test]
fn a_callee_returns_its_table_or_a_buffer_from_it() {
    let fill = "%table = memref.alloc() : !table
        affine.for %i = 0 to 3 {
          %x = arith.addi %i, %i : index
          FILL
        }";
    for visibility in ["private", ""] {
        let whole = format!("func.func {visibility} @make() -> !table {{ {fill}\n return %table : !table }}");
        check(&whole, "%table = call @make() : () -> !table\ncall @show(%table, %c2) : (!table, index) -> ()", "4");
        let one = format!(
            "func.func {visibility} @make() -> !row {{ {fill}
               %last = affine.load %table[2] : !table
               return %last : !row
             }}"
        );
        check(&one, "%row = call @make() : () -> !row\n%x = memref.load %row[] : !row\nvector.print %x : index", "4");
    }
}

#[test]
fn a_parallel_loop_fills_any_table() {
    for table in TABLES {
        for header in ["scf.forall (%i) in (3)", "affine.parallel (%i) = (0) to (3)"] {
            let body = format!(
                "{table}
                 {header} {{
                   %x = arith.addi %i, %i : index
                   FILL
                 }}
                 call @show(%table, %c2) : (!table, index) -> ()"
            );
            check("", &body, "4");
        }
    }
}

/// Overwrites an entry of the private global.
const SET: &str = "func.func @set(%i: index, %x: index) {
      %table = memref.get_global @private : !table
      FILL
      return
    }
    func.func @print(%i: index) {
      %table = memref.get_global @private : !table
      call @show(%table, %i) : (!table, index) -> ()
      return
    }";

#[test]
fn an_overwritten_entry_of_a_global_is_freed_by_the_call_that_overwrites_it() {
    let peak = |rounds: usize| {
        let body = format!(
            "affine.for %x = 0 to {rounds} {{
               func.call @set(%c1, %x) : (index, index) -> ()
             }}
             call @print(%c1) : (index) -> ()"
        );
        let run = run(&module(SET, &body), DEALLOCATE, "main");
        assert_eq!(run.printed.trim(), (rounds - 1).to_string());
        run.statistics.peak_heap
    };
    assert_eq!(peak(3), peak(100));
}

#[test]
fn an_overwritten_entry_lives_while_a_name_or_another_entry_has_it() {
    let copy = "func.func private @copy(%from: index, %to: index) {
          %table = memref.get_global @private : !table
          %row = memref.load %table[%from] : !table
          memref.store %row, %table[%to] : !table
          return
        }
        func.func private @take(%i: index) -> !row {
          %table = memref.get_global @private : !table
          %row = memref.load %table[%i] : !table
          call @set(%i, %i) : (index, index) -> ()
          return %row : !row
        }
        func.func private @print_taken(%i: index) {
          %row = call @take(%i) : (index) -> !row
          call @set(%i, %i) : (index, index) -> ()
          %x = memref.load %row[] : !row
          vector.print %x : index
          return
        }";
    let body = "call @set(%c0, %c3) : (index, index) -> ()
        call @copy(%c0, %c1) : (index, index) -> ()
        call @set(%c0, %c2) : (index, index) -> ()
        call @print(%c1) : (index) -> ()
        call @print_taken(%c1) : (index) -> ()
        call @print(%c0) : (index) -> ()
        call @print(%c1) : (index) -> ()";
    check(&format!("{SET}\n{copy}"), body, "3 3 2 1");
}

#[test]
fn an_unseen_caller_gets_just_what_its_result_reaches() {
    let make = format!(
        "func.func private {PUT}
         func.func @make() -> memref<1x!table> {{
           CONSTANTS
           %outer = memref.alloc() : memref<1x!table>
           affine.for %twice = 0 to 2 {{
             %table = memref.alloc() : !table
             {PUT_TWICE}
             memref.store %table, %outer[%c0] : memref<1x!table>
           }}
           return %outer : memref<1x!table>
         }}"
    );
    let use_it = "%outer = call @make() : () -> memref<1x!table>
        %table = memref.load %outer[%c0] : memref<1x!table>
        call @show(%table, %c1) : (!table, index) -> ()";
    check(&make, use_it, "3 3 2");
    run(&module(&make, ""), DEALLOCATE, "make");
}

#[test]
fn a_function_value_fills_a_table() {
    let body = "%table = memref.alloc() : !table
        %put = func.constant @put : (!table, index, index) -> ()
        call_indirect %put(%table, %c0, %c1) : (!table, index, index) -> ()
        call_indirect %put(%table, %c0, %c2) : (!table, index, index) -> ()
        call @show(%table, %c0) : (!table, index) -> ()";
    check(&format!("func.func private {PUT}"), body, "2");
}

#[test]
fn a_copy_of_a_table_keeps_its_buffers() {
    let publish = format!(
        "func.func private {PUT}
         func.func @publish() {{
           CONSTANTS
           %table = memref.alloc() : !table
           {PUT_TWICE}
           %global = memref.get_global @private : !table
           memref.copy %table, %global : !table to !table
           return
         }}
         {SET}"
    );
    let body = "call @publish() : () -> ()
        call @publish() : () -> ()
        call @set(%c0, %c0) : (index, index) -> ()
        call @print(%c1) : (index) -> ()";
    check(&publish, body, "3 3 2");
}

#[test]
fn a_table_from_which_the_program_frees_does_not_affect_another() {
    let body = format!(
        "%table = memref.alloc() : !table
         {PUT_TWICE}
         %cell = memref.alloca() : memref<!row>
         %own = memref.alloc() : !row
         memref.store %own, %cell[] : memref<!row>
         %again = call @get(%cell) : (memref<!row>) -> !row
         memref.dealloc %again : !row"
    );
    let get = "func.func private @get(%cell: memref<!row>) -> !row {
          %row = memref.load %cell[] : memref<!row>
          return %row : !row
        }";
    check(&format!("func.func private {PUT}\n{get}"), &body, "3");
}

#[test]
fn a_buffer_of_several_views_is_returned() {
    let either = "func.func @either(%c: i1) -> memref<i8> {
          CONSTANTS
          %bytes = memref.alloc() : memref<2xi8>
          %seven = arith.constant 7 : i8
          linalg.fill ins(%seven : i8) outs(%bytes : memref<2xi8>)
          %a = memref.view %bytes[%c0][] : memref<2xi8> to memref<i8>
          %b = memref.view %bytes[%c1][] : memref<2xi8> to memref<i8>
          %either = arith.select %c, %a, %b : memref<i8>
          return %either : memref<i8>
        }";
    let body = "%false = arith.constant false
        %view = call @either(%false) : (i1) -> memref<i8>
        %x = memref.load %view[] : memref<i8>
        vector.print %x : i8";
    check(either, body, "7");
}

#[test]
fn what_cannot_be_decided_is_refused() {
    let private = format!("func.func private {PUT}");
    let exported = "func.func @get() -> ((!table, index, index) -> ()) {
          %put = func.constant @put : (!table, index, index) -> ()
          return %put : (!table, index, index) -> ()
        }";
    let indirect = "%table = memref.alloc() : !table
        %put = call @get() : () -> ((!table, index, index) -> ())
        call_indirect %put(%table, %c0, %c0) : (!table, index, index) -> ()";
    assert!(refusal(&format!("{private}\n{exported}"), indirect).contains("this call may run @put"));

    let unranked = format!(
        "{}\n{PUT_TWICE}
         %any = memref.cast %table : !table to memref<*x!row>
         memref.copy %any, %any : memref<*x!row> to memref<*x!row>",
        TABLES[2]
    );
    assert!(refusal(&private, &unranked).contains("is no store or copy on strided memrefs"));

    let both = format!("{}\n{PUT_TWICE}", TABLES[2]);
    assert!(refusal(&format!("func.func {PUT}"), &both).contains("both into a private global and to an unseen caller"));

    let view = "%table = memref.get_global @private : !table
        %bytes = memref.alloc() : memref<16xi8>
        %c8 = arith.constant 8 : index
        %row = memref.view %bytes[%c8][] : memref<16xi8> to !row
        memref.store %row, %table[%c0] : !table";
    assert!(refusal("", view).contains("its address may not be that of its allocation"));
}

#[test]
fn a_buffer_in_a_reduction_is_freed_in_its_block() {
    let body = "%sum = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%c0) -> index {
          scf.reduce(%i : index) {
          ^bb0(%a: index, %b: index):
            %row = memref.alloc() : !row
            memref.store %a, %row[] : !row
            %x = memref.load %row[] : !row
            %both = arith.addi %x, %b : index
            scf.reduce.return %both : index
          }
        }
        vector.print %sum : index";
    assert_eq!(run(&module("", body), DEALLOCATE, "main").printed.trim(), "3");
}

#[test]
fn an_out_parameter_after_deallocation_leaks_nothing() {
    let functions = "func.func private @new() -> !row {
          CONSTANTS
          %row = memref.alloc() : !row
          memref.store %c3, %row[] : !row
          return %row : !row
        }
        func.func @again() -> !row {
          %row = call @new() : () -> !row
          return %row : !row
        }";
    let run = run(&module(functions, ""), &format!("{DEALLOCATE},buffer-results-to-out-params"), "again");
    assert_eq!(run.statistics.allocations, 2);
}

/// Random calls that overwrite, copy and print the entries of a local table and of a global one.
#[test]
fn any_sequence_of_stores_keeps_its_values() {
    let functions = format!(
        "func.func private {PUT}
         func.func private @copy(%from: !table, %i: index, %to: !table, %j: index) {{
           %row = memref.load %from[%i] : !table
           memref.store %row, %to[%j] : !table
           return
         }}"
    );
    for seed in seeds(8) {
        let mut rng = Rng::with_seed(seed);
        let mut text = functions.clone();
        let mut body = String::new();
        let mut global = [None; 3];
        let mut expected = Vec::new();
        for step in 0..12 {
            let mut entries = [global, [None; 3]];
            let mut ops = String::new();
            for number in 0..6 {
                let [from, to] = [(); 2].map(|()| rng.usize(..2));
                let [i, j] = [(); 2].map(|()| rng.usize(..3));
                match entries[from][i] {
                    Some(value) if rng.bool() => {
                        ops += &format!(
                            "call @copy(%t{from}, %c{i}, %t{to}, %c{j}) : (!table, index, !table, index) -> ()\n"
                        );
                        ops += &format!("call @show(%t{to}, %c{j}) : (!table, index) -> ()\n");
                        entries[to][j] = Some(value);
                        expected.push(format!("{value}\n"));
                    }
                    _ => {
                        let value = 10 * step + number;
                        ops += &format!("%x{number} = arith.constant {value} : index\n");
                        ops += &format!("call @put(%t{to}, %c{j}, %x{number}) : (!table, index, index) -> ()\n");
                        entries[to][j] = Some(value);
                    }
                }
            }
            global = entries[0];
            text += &format!(
                "func.func @step{step}() {{ CONSTANTS
                   %t0 = memref.get_global @private : !table
                   %t1 = memref.alloc() : !table
                   {ops}return
                 }}"
            );
            body += &format!("call @step{step}() : () -> ()\n");
        }
        assert_eq!(run(&module(&text, &body), DEALLOCATE, "main").printed, expected.concat(), "seed {seed}");
    }
}
