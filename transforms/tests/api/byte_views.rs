//! A `memref.view` has an address of its own, and still keeps its allocation alive.

use crate::tables::run;

const BYTES: &str = "%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %true = arith.constant true
    %seven = arith.constant 7 : i8
    %matrix = memref.alloc() : memref<2x2xi8>
    linalg.fill ins(%seven : i8) outs(%matrix : memref<2x2xi8>)
    %bytes = memref.alloc() : memref<4xi8>
    linalg.fill ins(%seven : i8) outs(%bytes : memref<4xi8>)";

/// Asserts that the view `%kept`, which `body` makes in a region of its own, can be read after that region.
fn check(functions: &str, body: &str, passes: &str) {
    let text = format!(
        "{functions}
         func.func @main() {{
           %other = memref.alloca() : memref<i8>
           %view = scf.execute_region -> memref<i8> {{
             {body}
             scf.yield %kept : memref<i8>
           }}
           %x = memref.load %view[] : memref<i8>
           vector.print %x : i8
           return
         }}"
    );
    assert_eq!(run(&text.replace("BYTES", BYTES), passes, "main").printed.trim(), "7");
}

#[test]
fn a_function_returns_two_views_of_one_allocation() {
    let two = "func.func private @two() -> (memref<i8>, memref<i8>) {
          BYTES
          %a = memref.view %bytes[%c0][] : memref<4xi8> to memref<i8>
          %b = memref.view %bytes[%c1][] : memref<4xi8> to memref<i8>
          return %a, %b : memref<i8>, memref<i8>
        }";
    check(two, "%first, %kept = func.call @two() : () -> (memref<i8>, memref<i8>)", "buffer-deallocation-pipeline");
}

#[test]
fn the_allocation_is_no_row_of_bytes() {
    let body = "BYTES
        %flat = memref.collapse_shape %matrix [[0, 1]] : memref<2x2xi8> into memref<4xi8>
        %part = memref.view %flat[%c1][] : memref<4xi8> to memref<i8>
        %kept = arith.select %true, %part, %other : memref<i8>
        %x = memref.load %part[] : memref<i8>";
    check("", body, "buffer-deallocation-pipeline");
}

#[test]
fn a_loop_over_many_addresses_finds_the_view() {
    let count = 9;
    let body = format!(
        "BYTES
         %kept = memref.view %bytes[%c1][] : memref<4xi8> to memref<i8>
         %owned = bufferization.dealloc ({} : {}) if ({}) retain (%kept : memref<i8>)
         %x = memref.load %kept[] : memref<i8>",
        vec!["%bytes"; count].join(", "),
        vec!["memref<4xi8>"; count].join(", "),
        vec!["%true"; count].join(", "),
    );
    let text = format!(
        "func.func @main() -> (memref<4xi8>, memref<2x2xi8>, i1) {{ {body}
        vector.print %x : i8
        return %bytes, %matrix, %owned : memref<4xi8>, memref<2x2xi8>, i1 }}"
    );
    assert_eq!(run(&text.replace("BYTES", BYTES), "bufferization-lower-deallocations", "main").printed.trim(), "7");
}
