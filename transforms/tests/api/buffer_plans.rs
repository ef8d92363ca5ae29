//! Random chains of temporaries and random time loops, before and after the passes that plan their memory.

use std::fmt::Write;

use fastrand::Rng;
use xtask::programs::seeds;

use crate::buffers::run_after;

const DEALLOCATE: &str = "buffer-deallocation-pipeline";

const CONSTANTS: &str =
    "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%c2 = arith.constant 2 : index";

/// Prints a sum of all elements that depends on their places.
const SHOW: &str = "func.func private @show(%m: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %n = memref.dim %m, %c0 : memref<?xi32>
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%old = %zero) -> i32 {
    %x = memref.load %m[%i] : memref<?xi32>
    %shifted = arith.muli %old, %three : i32
    %new = arith.addi %shifted, %x : i32
    scf.yield %new : i32
  }
  vector.print %sum : i32
  return
}";

/// Each buffer is filled with its number, and shown at the last of some later steps.
fn chain(rng: &mut Rng, is_dynamic: bool) -> String {
    let mut text = format!("{SHOW}\nfunc.func private @chain(%n: index, %m: index) {{\n");
    let mut live = Vec::new();
    for step in 0..24 {
        let size = match rng.usize(..if is_dynamic { 3 } else { 1 }) {
            0 => rng.usize(40..200).to_string(),
            _ => "?".into(),
        };
        let operand = if size == "?" { ["%n", "%m"][rng.usize(..2)] } else { "" };
        writeln!(text, "%b{step} = memref.alloc({operand}) : memref<{size}xi32>").unwrap();
        writeln!(text, "%k{step} = arith.constant {step} : i32").unwrap();
        writeln!(text, "linalg.fill ins(%k{step} : i32) outs(%b{step} : memref<{size}xi32>)").unwrap();
        writeln!(text, "%v{step} = memref.cast %b{step} : memref<{size}xi32> to memref<?xi32>").unwrap();
        live.push(step);
        while live.len() > rng.usize(1..6) || step == 23 && !live.is_empty() {
            let dying = live.remove(rng.usize(..live.len()));
            writeln!(text, "func.call @show(%v{dying}) : (memref<?xi32>) -> ()").unwrap();
        }
    }
    text += "return\n}\nfunc.func @main() {\n";
    for (call, [n, m]) in [[0, 1], [131, 7], [17, 300]].into_iter().enumerate() {
        writeln!(text, "%n{call} = arith.constant {n} : index\n%m{call} = arith.constant {m} : index").unwrap();
        writeln!(text, "call @chain(%n{call}, %m{call}) : (index, index) -> ()").unwrap();
    }
    text + "return\n}"
}

#[test]
fn an_arena_keeps_each_temporary_intact() {
    for seed in seeds(6) {
        let is_dynamic = seed % 2 == 1;
        let text = chain(&mut Rng::with_seed(seed), is_dynamic);
        let plain = run_after(&text, DEALLOCATE, seed);
        let planned = run_after(&text, &format!("{DEALLOCATE},plan-buffer-arena"), seed);
        assert_eq!(planned.printed, plain.printed, "seed {seed}\n{text}");
        assert!(planned.leaks.is_empty(), "seed {seed} leaks\n{text}");
        assert!(planned.statistics.allocations < plain.statistics.allocations, "seed {seed} has no arena\n{text}");
        // Each of at most six live buffers is padded to 64 bytes.
        let limit = (plain.statistics.peak_heap + 6 * 64) * 9 / 8;
        assert!(is_dynamic || planned.statistics.peak_heap <= limit, "seed {seed} has a high peak\n{text}");
    }
}

/// `target[i] = source[i + shifts[0]] * 3 + source[i + shifts[1]]`, for the first `%inner` elements.
fn stencil(source: &str, target: &str, shifts: [usize; 2]) -> String {
    let [left, right] = shifts;
    format!(
        "scf.for %i = %c0 to %inner step %c1 {{
          %l = arith.addi %i, %c{left} : index
          %j = arith.addi %i, %c{right} : index
          %x = memref.load {source}[%l] : memref<?xi32>
          %y = memref.load {source}[%j] : memref<?xi32>
          %scaled = arith.muli %x, %three : i32
          %z = arith.addi %scaled, %y : i32
          memref.store %z, {target}[%i] : memref<?xi32>
        }}"
    )
}

/// A loop that computes a buffer from the last one, or from the last two, and carries it or copies it back.
fn time_loop(rng: &mut Rng) -> String {
    let shifts = [rng.usize(..3), rng.usize(..3)];
    let show = |name: &str| format!("func.call @show({name}) : (memref<?xi32>) -> ()");
    let (body, yielded) = match rng.usize(..3) {
        0 => {
            let inside = "memref<?xi32, strided<[1], offset: 1>>";
            let body = format!(
                "%new = memref.alloc(%inner) : memref<?xi32>\n{}
                %inside = memref.subview %u[1] [%inner] [1] : memref<?xi32> to {inside}
                memref.copy %new, %inside : memref<?xi32> to {inside}\n{}",
                stencil("%u", "%new", shifts),
                show("%u")
            );
            (body, "%last, %older")
        }
        kind => {
            let fill =
                "%new = memref.alloc(%n) : memref<?xi32>\nlinalg.fill ins(%three : i32) outs(%new : memref<?xi32>)";
            let body = format!("{fill}\n{}\n{}", stencil("%last", "%new", shifts), show("%older"));
            (body, if kind == 1 { "%new, %older" } else { "%new, %last" })
        }
    };
    let types = "memref<?xi32>, memref<?xi32>";
    let inits = if yielded.starts_with("%last") { "%last = %w, %older = %w" } else { "%last = %u, %older = %w" };
    let whole = if rng.bool() {
        format!(
            "%r:2 = scf.for %t = %c0 to %steps step %c1 iter_args({inits}) -> ({types}) {{
              {body}\nscf.yield {yielded} : {types}\n}}"
        )
    } else {
        format!(
            "%r:3 = scf.while ({inits}, %t = %c0) : ({types}, index) -> ({types}, index) {{
              %more = arith.cmpi ult, %t, %steps : index
              scf.condition(%more) %last, %older, %t : {types}, index
            }} do {{
            ^bb0(%last: memref<?xi32>, %older: memref<?xi32>, %t: index):
              {body}\n%next = arith.addi %t, %c1 : index\nscf.yield {yielded}, %next : {types}, index\n}}"
        )
    };
    let shown = ["%r#0", "%r#1", if yielded.starts_with("%last") || rng.bool() { "%u" } else { "%w" }].map(show);
    format!(
        "{SHOW}
        func.func private @solve(%n: index, %steps: index) {{
          {CONSTANTS}
          %three = arith.constant 3 : i32
          %inner = arith.subi %n, %c2 : index
          %u = memref.alloc(%n) : memref<?xi32>
          %w = memref.alloc(%n) : memref<?xi32>
          scf.for %i = %c0 to %n step %c1 {{
            %x = arith.index_cast %i : index to i32
            memref.store %x, %u[%i] : memref<?xi32>
            memref.store %three, %w[%i] : memref<?xi32>
          }}
          {whole}\n{}\nreturn
        }}
        func.func @main() {{
          {CONSTANTS}
          %c6 = arith.constant 6 : index
          call @solve(%c1, %c0) : (index, index) -> ()
          scf.for %steps = %c0 to %c6 step %c1 {{
            func.call @solve(%c6, %steps) : (index, index) -> ()
          }}
          return
        }}",
        shown.join("\n")
    )
}

#[test]
fn alternating_buffers_keep_what_time_loops_compute() {
    for seed in seeds(24) {
        let text = time_loop(&mut Rng::with_seed(seed));
        let plain = run_after(&text, DEALLOCATE, seed);
        let swapped = run_after(&text, &format!("alternate-loop-buffers,{DEALLOCATE},buffer-loop-hoisting"), seed);
        assert_eq!(swapped.printed, plain.printed, "seed {seed}\n{text}");
        assert!(swapped.leaks.is_empty(), "seed {seed} leaks\n{text}");
        let needs_three = text.contains("yield %new, %last");
        let is_better = swapped.statistics.allocations < plain.statistics.allocations;
        assert!(is_better || needs_three, "seed {seed} still allocates in each step\n{text}");
    }
}

/// A private function shuffles many buffers in a loop, replaces one in each iteration, and returns some many times.
fn ring(rng: &mut Rng, width: usize) -> String {
    let list = |item: &mut dyn FnMut(usize) -> String| (0..width).map(item).collect::<Vec<_>>().join(", ");
    let types = list(&mut |_| "memref<index>".into());
    let inits =
        list(&mut |at| format!("%a{at} = {}", if rng.usize(..4) == 0 { "%given".into() } else { format!("%m{at}") }));
    let yielded = list(&mut |at| match at {
        0 => "%new".into(),
        _ => format!("%a{}", if rng.usize(..4) == 0 { rng.usize(..width) } else { at - 1 }),
    });
    let returned = list(&mut |_| format!("%r#{}", rng.usize(..width)));
    let mut text =
        format!("func.func private @ring(%steps: index, %given: memref<index>) -> ({types}) {{\n{CONSTANTS}\n");
    for at in 0..width {
        writeln!(text, "%m{at} = memref.alloc() : memref<index>\n%k{at} = arith.constant {} : index", 100 + at)
            .unwrap();
        writeln!(text, "memref.store %k{at}, %m{at}[] : memref<index>").unwrap();
    }
    text += &format!(
        "%r:{width} = scf.for %t = %c0 to %steps step %c1 iter_args({inits}) -> ({types}) {{
          %new = memref.alloc() : memref<index>
          memref.store %t, %new[] : memref<index>
          scf.yield {yielded} : {types}
        }}
        return {returned} : {types}\n}}
        func.func @main() {{\n{CONSTANTS}
          %c4 = arith.constant 4 : index
          scf.for %steps = %c0 to %c4 step %c1 {{
            %given = memref.alloc() : memref<index>
            memref.store %c2, %given[] : memref<index>
            %r:{width} = func.call @ring(%steps, %given) : (index, memref<index>) -> ({types})\n"
    );
    for step in 0..width {
        writeln!(
            text,
            "%x{step} = memref.load %r#{}[] : memref<index>\nvector.print %x{step} : index",
            rng.usize(..width)
        )
        .unwrap();
    }
    text + "}\nreturn\n}"
}

#[test]
fn deallocation_frees_each_buffer_of_a_wide_ring_once() {
    for seed in seeds(4) {
        let text = ring(&mut Rng::with_seed(seed), [12, 40][seed as usize % 2]);
        let freed = run_after(&text, DEALLOCATE, seed);
        assert_eq!(freed.printed, run_after(&text, "", seed).printed, "seed {seed}\n{text}");
        assert!(freed.leaks.is_empty(), "seed {seed} leaks\n{text}");
    }
}
