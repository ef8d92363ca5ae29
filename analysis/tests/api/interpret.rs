//! Comparing runs, and holding the scalar dialects' rewrites to what the interpreter computes.

use std::fmt::Write;

use fastrand::Rng;
use tessir_analysis::array::Array;
use tessir_analysis::interpret::{Behavior, Cause, Interpreter, Limits, Tolerance};
use tessir_ir_core::{Context, ParseOptions};
use xtask::filetest;
use xtask::programs::{are_default_seeds, seeds};

fn context() -> Context {
    Context::new(tessir_analysis::registry())
}

fn difference(before: &str, after: &str) -> Option<String> {
    difference_within(Tolerance::Exact, before, after)
}

fn difference_within(tolerance: Tolerance, before: &str, after: &str) -> Option<String> {
    let cx = context();
    let [(old, old_module), (new, new_module)] = [before, after].map(|text| filetest::parse(&cx, text));
    let behavior = Behavior::record(&Interpreter::new(&old, old_module), "f", 0).unwrap();
    behavior
        .compare_within(&Interpreter::new(&new, new_module), tolerance)
        .unwrap()
        .map(|difference| difference.to_string())
}

#[test]
fn a_tensor_may_become_a_memref_and_an_undefined_element_anything() {
    let tensors = "func.func @f(%t: tensor<?xf32>) -> (tensor<?xf32>, tensor<i8>) {
        %u = tensor.empty() : tensor<i8>
        return %t, %u : tensor<?xf32>, tensor<i8> }";
    let memrefs = "func.func @f(%m: memref<?xf32>) -> (memref<?xf32>, tensor<i8>) {
        %u = arith.constant dense<5> : tensor<i8>
        return %m, %u : memref<?xf32>, tensor<i8> }";
    assert_eq!(difference(tensors, memrefs), None);
    assert_eq!(difference(memrefs, tensors).unwrap(), "result 1 at [] was 5, and is now undefined");
}

#[test]
fn a_memref_argument_may_have_a_negative_stride() {
    let text = "func.func @f(%m: memref<3xi32, strided<[-1], offset: ?>>) -> i32 {
        %last = affine.load %m[2] : memref<3xi32, strided<[-1], offset: ?>>
        return %last : i32 }";
    let (ir, module) = filetest::parse(&context(), text);
    let argument = Array::new(&[3], vec![5, 6, 7]).unwrap();
    assert_eq!(Interpreter::new(&ir, module).call("f", &[argument.view()]).unwrap(), [Array::scalar(7)]);
}

#[test]
fn the_first_value_of_a_sparse_element_counts() {
    let text = "func.func @f() -> tensor<2xi32> {
        %t = arith.constant sparse<[[0], [0]], [1, 2]> : tensor<2xi32>
        return %t : tensor<2xi32> }";
    let (ir, module) = filetest::parse(&context(), text);
    assert_eq!(Interpreter::new(&ir, module).call("f", &[]).unwrap(), [Array::new(&[2], vec![1, 0]).unwrap()]);
}

#[test]
fn a_difference_names_its_place() {
    let storing = |value: &str, column: u32| {
        format!(
            "func.func @f(%m: memref<2x3xf32>) {{
                %x = arith.constant {value} : f32
                %i = arith.constant {column} : index
                %c1 = arith.constant 1 : index
                memref.store %x, %m[%c1, %i] : memref<2x3xf32>
                return }}"
        )
    };
    let signs = difference(&storing("0.0", 2), &storing("-0.0", 2));
    assert_eq!(signs.unwrap(), "argument 0 at [1, 2] was 0.000000e+00, and is now -0.000000e+00");
    assert!(
        difference(&storing("0.0", 2), &storing("0.0", 3)).unwrap().contains("now fails: 'memref.store' op is out")
    );
    let printed = difference(r#"func.func @f() { vector.print str "a\n" return }"#, "func.func @f() { return }");
    assert_eq!(printed.unwrap(), "printed line 1 was a, and is now nothing");
}

#[test]
fn reordered_floats_may_differ_a_little_and_integers_not_at_all() {
    let giving = |value: &str, ty: &str| {
        format!(
            "func.func @f() -> {ty} {{ %x = arith.constant {value} : {ty}\n vector.print %x : {ty}\n return %x : {ty} }}"
        )
    };
    let differs =
        |tolerance, before, after, ty| difference_within(tolerance, &giving(before, ty), &giving(after, ty)).is_some();
    assert!(differs(Tolerance::Exact, "100.0", "100.01", "f32"));
    assert!(!differs(Tolerance::Reordered, "100.0", "100.01", "f32"));
    assert!(differs(Tolerance::Reordered, "100.0", "100.01", "f64"));
    assert!(differs(Tolerance::Reordered, "100.0", "100.5", "f32"));
    assert!(differs(Tolerance::Reordered, "100.0", "0x7FC00000", "f32"));
    assert!(differs(Tolerance::Reordered, "1000000", "1000001", "i32"));
    assert!(!differs(Tolerance::Reordered, "dense<[900.0, 0.1]>", "dense<[900.0, 0.2]>", "vector<2xf32>"));
}

#[test]
fn a_printed_memref_may_move_but_not_change() {
    let printed = |address: &str, sizes: &str| {
        format!("Unranked Memref base@ = {address} rank = 1 offset = 0 sizes = {sizes} strides = [1] data = ")
    };
    assert!(Tolerance::Exact.printed_difference(&printed("0x0", "[2]"), &printed("0x10", "[2]")).is_none());
    assert!(Tolerance::Exact.printed_difference(&printed("0x0", "[2]"), &printed("0x0", "[3]")).is_some());
}

#[test]
fn a_chain_of_updates_copies_no_tensor() {
    let updates = [
        "%next = tensor.insert %i into %t[%i] : T",
        "%next = scf.if %yes -> T {
            %new = tensor.insert %i into %t[%i] : T
            scf.yield %new : T
        } else {
            scf.yield %t : T
        }",
        "%chosen = arith.select %yes, %t, %t : T
        %next = tensor.insert %i into %chosen[%i] : T",
        "%next = scf.execute_region -> T {
            cf.cond_br %yes, ^update(%t : T), ^end(%t : T)
        ^update(%old: T):
            %new = tensor.insert %i into %old[%i] : T
            cf.br ^end(%new : T)
        ^end(%last: T):
            scf.yield %last : T
        }",
    ];
    for update in updates {
        let text = format!(
            "func.func @main() {{
                %yes = arith.constant true
                %empty = tensor.empty() : T
                affine.for %i = 0 to 1000 iter_args(%t = %empty) -> T {{
                    {update}
                    affine.yield %next : T
                }}
                return }}"
        );
        let (ir, module) = filetest::parse(&context(), &text.replace('T', "tensor<1000xindex>"));
        assert!(Interpreter::new(&ir, module).run("main", &[]).unwrap().statistics.steps < 20_000, "{update}");
    }
}

/// The error of `@main`, if there is one.
fn stop_under(limits: Limits, text: &str) -> Option<String> {
    let (ir, module) = filetest::parse(&context(), text);
    let stop = Interpreter::new(&ir, module).with_limits(limits).run("main", &[]).err()?;
    Some(stop.diagnostic().message().into())
}

#[test]
fn live_tensors_count_together_and_dead_ones_not_at_all() {
    let mut limits = Limits::default();
    limits.elements = 250;
    let recursion = "func.func @main() {
        %t = tensor.empty() : tensor<100xi8>
        call @main() : () -> ()
        %rank = tensor.rank %t : tensor<100xi8>
        return }";
    assert_eq!(stop_under(limits, recursion).unwrap(), "'tensor.empty' op exceeds the limit of 250 elements in memory");
    let chain = "func.func @main() {
        %0 = tensor.empty() : tensor<100xi8>
        %1 = arith.addi %0, %0 : tensor<100xi8>
        %2 = arith.addi %1, %1 : tensor<100xi8>
        %3 = arith.addi %2, %2 : tensor<100xi8>
        return }";
    assert_eq!(stop_under(limits, chain), None);
}

#[test]
fn memory_that_the_system_lacks_is_an_error() {
    let mut limits = Limits::default();
    limits.elements = u64::MAX;
    let text = "func.func @main() { %t = tensor.empty() : tensor<1000000000000000xi8>\n return }";
    assert!(stop_under(limits, text).unwrap().ends_with("for which the system has no memory"));
}

#[test]
fn a_stack_that_regions_fill_is_not_blamed_on_calls() {
    let mut limits = Limits::default();
    limits.call_depth = 5_000;
    let call = format!("{} func.call @main() : () -> () {}", "scf.if %yes {".repeat(150), "}".repeat(150));
    let text = format!("func.func @main() {{ %yes = arith.constant true\n {call}\n return }}");
    let with_room_to_parse = std::thread::Builder::new().stack_size(tessir_ir_core::pass::STACK_SIZE);
    let message = with_room_to_parse.spawn(move || stop_under(limits, &text)).unwrap().join().unwrap().unwrap();
    assert!(message.contains("MiB of stack"), "{message}");
}

const INTEGER_OPS: &str = "addi subi muli addi subi andi ori xori maxsi minsi maxui minui shli shrsi shrui \
                           divsi divui ceildivsi ceildivui floordivsi remsi remui";
const FLOAT_OPS: &str = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf";
const PREDICATES: &str = "eq ne slt sle sgt sge ult ule ugt uge";
const TYPES: [&str; 6] = ["i1", "i8", "i32", "i64", "index", "f32"];

fn word_of<'a>(random: &mut Rng, words: &'a str) -> &'a str {
    random.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
}

/// A number of type `ty`, most often one at which an identity starts or stops holding.
fn literal(random: &mut Rng, ty: &str) -> String {
    let words = match ty {
        "i1" => "0 1",
        "i8" => "0 1 -1 2 3 7 127 -128",
        "i32" => "0 1 -1 2 5 200 -200 2147483647 -2147483648",
        "f32" => "0.0 -0.0 1.0 -1.0 0.1 3.0e38 0x7F800000 0xFF800000 0x7FC00000",
        _ => "0 1 -1 2 5 200 4294967297 9223372036854775807 -9223372036854775808",
    };
    format!("{} : {ty}", word_of(random, words))
}

/// Builds a function of scalar ops, each of which tends to use the latest values.
struct ScalarProgram {
    random: Rng,
    /// The type of each value. The first are the arguments.
    types: Vec<&'static str>,
    body: String,
}

impl ScalarProgram {
    fn define(&mut self, op: &str, ty: &'static str) -> String {
        writeln!(self.body, "  %{} = {op}", self.types.len()).unwrap();
        self.types.push(ty);
        format!("%{}", self.types.len() - 1)
    }

    fn value(&mut self, ty: &'static str) -> String {
        if self.random.u8(..3) == 0 {
            let literal = literal(&mut self.random, ty);
            return self.define(&format!("arith.constant {literal}"), ty);
        }
        let latest: Vec<_> = (0..self.types.len()).rev().filter(|&number| self.types[number] == ty).take(2).collect();
        format!("%{}", self.random.choice(latest).unwrap())
    }

    fn add_op(&mut self) {
        let [mut ty, other] = [(); 2].map(|()| self.random.choice(TYPES).unwrap());
        if self.random.bool() {
            ty = self.types[self.types.len() - 1];
        }
        let a = self.value(ty);
        let b = self.value(ty);
        match (self.random.u8(..8), ty) {
            (0, _) => {
                let condition = self.value("i1");
                self.define(&format!("arith.select {condition}, {a}, {b} : {ty}"), ty)
            }
            (1, "f32") => self.define(&format!("arith.cmpf ult, {a}, {b} : f32"), "i1"),
            (2, "f32") => self.define(&format!("arith.negf {a} : f32"), ty),
            (1, _) => {
                let predicate = word_of(&mut self.random, PREDICATES);
                self.define(&format!("arith.cmpi {predicate}, {a}, {b} : {ty}"), "i1")
            }
            (2..=4, _) if ty != other && ![ty, other].contains(&"f32") => {
                let is_wider = TYPES.iter().position(|&it| it == other) > TYPES.iter().position(|&it| it == ty);
                let casts = match [ty, other].contains(&"index") {
                    true => "index_cast index_castui",
                    false if is_wider => "extsi extui",
                    false => "trunci",
                };
                let cast = word_of(&mut self.random, casts);
                self.define(&format!("arith.{cast} {a} : {ty} to {other}"), other)
            }
            _ => {
                let op = word_of(&mut self.random, if ty == "f32" { FLOAT_OPS } else { INTEGER_OPS });
                self.define(&format!("arith.{op} {a}, {b} : {ty}"), ty)
            }
        };
    }

    /// A function that takes one value of each type, and returns every value.
    fn text(seed: u64) -> String {
        let mut program = Self { random: Rng::with_seed(seed), types: TYPES.into(), body: String::new() };
        (0..12).for_each(|_| program.add_op());
        let arguments: Vec<_> = TYPES.iter().enumerate().map(|(number, ty)| format!("%{number}: {ty}")).collect();
        let values: Vec<_> = (0..program.types.len()).map(|number| format!("%{number}")).collect();
        let [arguments, values, types] = [arguments.join(", "), values.join(", "), program.types.join(", ")];
        format!("func.func @f({arguments}) -> ({types}) {{\n{}  return {values} : {types}\n}}", program.body)
    }
}

#[test]
fn scalar_rewrites_keep_every_bit() {
    let cx = context();
    let mut compared = 0;
    for seed in seeds(200) {
        let text = ScalarProgram::text(seed);
        let mut random = Rng::with_seed(seed);
        let [(original, module), (mut rewritten, new_module)] = [(); 2].map(|()| filetest::parse(&cx, &text));
        rewritten.rewrite_greedily(new_module, |builder, op| op.canonicalize(builder));
        rewritten.verify(new_module).unwrap();
        for _ in 0..4 {
            let arguments = TYPES.map(|ty| cx.parse_attr(&literal(&mut random, ty), &ParseOptions::default()).unwrap());
            let arguments = arguments.map(|attr| Array::from_attr(&cx, attr).unwrap());
            match Behavior::record_on(&Interpreter::new(&original, module), "f", arguments.into()) {
                Ok(behavior) => {
                    let difference = behavior.compare(&Interpreter::new(&rewritten, new_module)).unwrap();
                    assert!(
                        difference.is_none(),
                        "{difference:?} in\n{text}\n{}",
                        filetest::print(&rewritten, new_module)
                    );
                    compared += 1;
                }
                Err(stop) => assert_eq!(stop.cause(), Cause::Fault),
            }
        }
    }
    assert!(!are_default_seeds() || compared > 400, "most programs trap: {compared}");
}
