//! The entry test takes the fast version only when the arguments are apart.

use std::collections::HashSet;
use std::fmt::Write;

use fastrand::Rng;
use tessir_analysis::interpret::Interpreter;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::arith;
use tessir_ir_core::pass::{Log, Pass, Pipeline};
use tessir_ir_core::{Attr, Ir, Op, Result, pass};
use tessir_transforms::boundary::{StoragePass, Versioned};
use xtask::filetest::{parse, print};
use xtask::programs::seeds;

pass! {
    /// Turns `false` into `true` where the first argument is injective and apart from the last.
    struct Tell("tell", SurveyedFunction) {
        /// Waives the test.
        assume_distinct_arguments: bool = false,
    }
}

impl Pass for Tell {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        Versioned::new(ir, root, self).run(ir, root, log)
    }

    fn survey(&self, ir: &Ir, module: Op) -> Option<Box<dyn Pass>> {
        Some(Box::new(Versioned::new(ir, module, self)))
    }
}

impl StoragePass for Tell {
    fn assumes_distinct_arguments(&self) -> bool {
        self.assume_distinct_arguments
    }

    fn transform(&self, ir: &mut Ir, root: Op, callers: &Callers, _: &mut Log) -> Result {
        let storage = StorageMap::new(ir, root, callers);
        let [first, .., last] = *root.regions(ir)[0].arguments(ir) else { return Ok(()) };
        if storage.is_injective(ir, first) && !storage.may_alias(first, last) {
            let is_false =
                |&op: &Op| arith::Constant::cast(ir, op).is_some() && op.attr(ir, "value") == Some(Attr::FALSE);
            for constant in root.walk(ir).filter(is_false).collect::<Vec<_>>() {
                ir.set_attr(constant, "value", Attr::TRUE);
            }
        }
        Ok(())
    }
}

/// The text after the pass has run twice on each function, and what its `@main` prints, if it has one.
fn told(text: &str, pass: &Tell) -> (String, String) {
    let (mut ir, module) = parse(&crate::context(), text);
    let mut nested = Pipeline::new();
    nested.add(pass.clone()).add(pass.clone());
    Pipeline::new().add_nested("func.func", nested).run(&mut ir, module, &mut Log::default()).unwrap();
    ir.verify(module).unwrap();
    let printed = text.contains("@main").then(|| Interpreter::new(&ir, module).run("main", &[]).unwrap().printed);
    (print(&ir, module), printed.unwrap_or_default())
}

fn fallbacks(text: &str) -> usize {
    told(text, &Tell::default()).0.matches("tessir.fallback").count()
}

/// A function that writes its first argument if `writes`, and returns `false`.
fn function(head: &str, first_attributes: &str, writes: bool) -> String {
    let store = if writes { "affine.store %x, %a[0] : memref<4xi32>" } else { "" };
    format!(
        "func.func {head}(%a: memref<4xi32> {first_attributes}, %b: memref<4xi32>) -> i1 {{
           %x = affine.load %b[0] : memref<4xi32>
           {store}
           %no = arith.constant false
           return %no : i1
         }}\n"
    )
}

#[test]
fn a_function_gets_one_fallback_only_where_a_pass_relies_on_the_test() {
    assert_eq!(fallbacks(&function("@f", "", true)), 1);
    assert_eq!(fallbacks(&function("@f", "", false)), 0);
    assert_eq!(fallbacks(&function("@f", "{llvm.noalias}", true)), 0);
    assert_eq!(fallbacks(&function("private @f", "", true)), 0);
    assert_eq!(fallbacks(&function("@f", "", true).replace("constant false", "constant true")), 0);

    let (waived, _) = told(&function("@f", "", true), &Tell { assume_distinct_arguments: true });
    assert!(waived.contains("constant true") && !waived.contains("tessir.fallback"), "{waived}");
}

#[test]
fn a_private_function_is_tested_when_it_gets_arguments_from_outside() {
    let caller = "func.func @g(%a: memref<4xi32>, %b: memref<4xi32>, %c: memref<1xi1>) {
        %r = call @f(%a, %b) : (memref<4xi32>, memref<4xi32>) -> i1
        return
    }";
    assert_eq!(fallbacks(&(function("private @f", "", true) + caller)), 1);
}

#[test]
fn only_a_call_with_distinct_allocations_skips_the_test() {
    let main = "func.func @main() {
        %zero = arith.constant 0 : i32
        %a = memref.alloca() : memref<4xi32>
        %b = memref.alloca() : memref<4xi32>
        affine.store %zero, %a[0] : memref<4xi32>
        affine.store %zero, %b[0] : memref<4xi32>
        %apart = call @f(%a, %b) : (memref<4xi32>, memref<4xi32>) -> i1
        %unknown = call @f(%a, %a) : (memref<4xi32>, memref<4xi32>) -> i1
        return
    }";
    // The pass sees the function alone, as a visible overlap would keep it from relying on the test.
    let (tested, _) = told(&function("@f", "", true), &Tell::default());
    let (mut ir, module) =
        parse(&crate::context(), &format!("{}{main}}}", tested.trim_end().strip_suffix('}').unwrap()));
    crate::transform(&mut ir, module, "skip-proved-entry-tests", &mut Log::default()).unwrap();
    let text = print(&ir, module);
    assert!(text.contains("call @f.apart(%alloca, %alloca_0)") && text.contains("call @f(%alloca, %alloca)"), "{text}");
}

#[test]
fn only_a_call_whose_sizes_are_known_to_fit_skips_their_check() {
    let checked = |visibility: &str, second_size: &str| {
        let text = format!(
            "func.func {visibility} @f(%a: memref<?xi32>, %b: memref<?xi32>) {{
               memref.copy %a, %b : memref<?xi32> to memref<?xi32>
               return
             }}
             func.func @g(%n: index, %m: index) {{
               %a = memref.alloc(%n) : memref<?xi32>
               %b = memref.alloc({second_size}) : memref<?xi32>
               call @f(%a, %b) : (memref<?xi32>, memref<?xi32>) -> ()
               return
             }}"
        );
        let (mut ir, module) = parse(&crate::context(), &text);
        crate::transform(&mut ir, module, "check-argument-sizes,skip-proved-entry-tests", &mut Log::default()).unwrap();
        ir.verify(module).unwrap();
        let text = print(&ir, module);
        (text.matches("cf.assert").count(), text.matches("call @f.checked").count())
    };
    assert_eq!(checked("", "%n"), (1, 2));
    assert_eq!(checked("private", "%n"), (0, 0));
    assert_eq!(checked("", "%m"), (1, 0));
    assert_eq!(checked("private", "%m"), (1, 0));
}

#[test]
fn versions_get_free_names_in_parallel_batches_too() {
    let ballast: String = (0..4096).map(|number| format!("%c{number} = arith.constant 0 : i8\n")).collect();
    let large = |name| function(name, "", true).replace("%no =", &format!("{ballast}%no ="));
    let (text, _) = told(&(large("@f") + &large("@g") + "func.func private @g.apart()"), &Tell::default());
    assert_eq!(text.matches("tessir.fallback").count(), 2);
    assert!(text.contains("call @f.apart(") && text.contains("call @g.apart_("));
}

/// A matrix somewhere in a pool of elements.
struct View {
    offset: i64,
    sizes: [i64; 2],
    strides: [i64; 2],
}

impl View {
    fn random(rng: &mut Rng, pool: i64) -> Self {
        let sizes = [rng.i64(1..4), rng.i64(1..4)];
        Self { offset: rng.i64(20..pool - 20), sizes, strides: [rng.i64(-4..5), rng.i64(-4..5)] }
    }

    fn elements(&self) -> Vec<i64> {
        let row = |i| (0..self.sizes[1]).map(move |j| self.offset + i * self.strides[0] + j * self.strides[1]);
        (0..self.sizes[0]).flat_map(row).collect()
    }

    fn meets_range_of(&self, other: &Self) -> bool {
        let ends = |view: &Self| (view.elements().into_iter().min(), view.elements().into_iter().max());
        ends(self).0 <= ends(other).1 && ends(other).0 <= ends(self).1
    }
}

/// A program that hands `views` to a function that writes the first `written` of them, and prints its answer.
fn program(views: &[View], written: usize, pool: i64) -> String {
    const VIEW: &str = "memref<?x?xi16, strided<[?, ?], offset: ?>>";
    let list = |item: &dyn Fn(usize) -> String| (0..views.len()).map(item).collect::<Vec<_>>().join(", ");
    let signature = format!("({}) -> i1", list(&|_| VIEW.into()));
    let mut text = format!("func.func private @f({}) -> i1 {{\n", list(&|k| format!("%v{k}: {VIEW}")));
    text += "%x = arith.constant 1 : i16\n";
    (0..written).for_each(|k| writeln!(text, "affine.store %x, %v{k}[0, 0] : {VIEW}").unwrap());
    text += "%no = arith.constant false\nreturn %no : i1\n}\nfunc.func @main() {\n";
    writeln!(text, "%pool = memref.alloca() : memref<{pool}xi16>").unwrap();
    for (k, view) in views.iter().enumerate() {
        for (j, number) in [view.offset].iter().chain(&view.sizes).chain(&view.strides).enumerate() {
            writeln!(text, "%n{k}_{j} = arith.constant {number} : index").unwrap();
        }
        let layout = format!("offset: [%n{k}_0], sizes: [%n{k}_1, %n{k}_2], strides: [%n{k}_3, %n{k}_4]");
        writeln!(text, "%v{k} = memref.reinterpret_cast %pool to {layout} : memref<{pool}xi16> to {VIEW}").unwrap();
    }
    writeln!(text, "%f = func.constant @f : {signature}").unwrap();
    writeln!(text, "%r = func.call_indirect %f({}) : {signature}", list(&|k| format!("%v{k}"))).unwrap();
    text + "vector.print %r : i1\nreturn\n}"
}

#[test]
fn the_test_agrees_with_enumeration() {
    // The second case has so many pairs that the ranges are sorted.
    for (count, written, pool) in [(2, 1, 70), (21, 4, 1200)] {
        for seed in seeds(16) {
            let mut rng = Rng::with_seed(seed);
            let mut views: Vec<View> = (0..count).map(|_| View::random(&mut rng, pool)).collect();
            let is_row_major = seed % 2 == 0;
            if is_row_major {
                views[..written].iter_mut().for_each(|view| view.strides = [view.sizes[1], 1]);
            }
            let is_injective = |view: &View| HashSet::<i64>::from_iter(view.elements()).len() == view.elements().len();
            let is_alone =
                |one: usize| (0..count).all(|other| one == other || !views[one].meets_range_of(&views[other]));
            let are_apart = (0..written).all(|one| is_injective(&views[one]) && is_alone(one));

            let (text, printed) = told(&program(&views, written, pool), &Tell::default());
            let took_fast_version = printed.trim() == "1";
            assert!(are_apart || !took_fast_version, "seed {seed} misses an overlap:\n{text}");
            assert!(took_fast_version || !are_apart || !is_row_major, "seed {seed} falls back in vain:\n{text}");
        }
    }
}
