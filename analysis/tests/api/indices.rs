//! Random arithmetic on a size, read as an index, against its value.

use fastrand::Rng;
use tessir_analysis::access::{Index, Variable};
use tessir_ir_core::{Context, Type};
use xtask::filetest::parse;
use xtask::programs::seeds;

use crate::first_function;

/// The sizes that are tried.
const SIZES: [i64; 4] = [0, 1, 5, 12];

/// The value of `%vN` for each size, where it has one.
type Values = [Option<i64>; SIZES.len()];

type Operator = (&'static str, fn(i64, i64) -> Option<i64>);

const OPERATORS: [Operator; 7] = [
    ("addi", i64::checked_add),
    ("subi", i64::checked_sub),
    ("muli", i64::checked_mul),
    ("divsi", i64::checked_div),
    ("floordivsi", |a, b| (b != 0).then(|| (a as f64 / b as f64).floor() as i64)),
    ("minsi", |a, b| Some(a.min(b))),
    ("maxsi", |a, b| Some(a.max(b))),
];

type Predicate = (&'static str, fn(&i64, &i64) -> bool);

const PREDICATES: [Predicate; 6] =
    [("eq", i64::eq), ("ne", i64::ne), ("slt", i64::lt), ("sle", i64::le), ("sgt", i64::gt), ("sge", i64::ge)];

/// Ops that define the next `%vN`, and its values.
fn random_step(rng: &mut Rng, earlier: &[Values]) -> (String, Values) {
    let new = earlier.len();
    let [a, b, c] = [(); 3].map(|()| rng.usize(..earlier.len()));
    let each = |value: &dyn Fn(usize) -> Option<i64>| std::array::from_fn(value);
    match rng.u32(..4) {
        0 => {
            let constant = rng.i64(-3..5);
            (format!("%v{new} = arith.constant {constant} : i64"), each(&|_| Some(constant)))
        }
        1 => {
            let (name, holds) = PREDICATES[rng.usize(..PREDICATES.len())];
            let text = format!(
                "%c{new} = arith.cmpi {name}, %v{a}, %v{b} : i64\n%v{new} = arith.select %c{new}, %v{c}, %v0 : i64"
            );
            (text, each(&|at| earlier[if holds(&earlier[a][at]?, &earlier[b][at]?) { c } else { 0 }][at]))
        }
        _ => {
            let (name, apply) = OPERATORS[rng.usize(..OPERATORS.len())];
            (format!("%v{new} = arith.{name} %v{a}, %v{b} : i64"), each(&|at| apply(earlier[a][at]?, earlier[b][at]?)))
        }
    }
}

#[test]
fn arithmetic_on_a_size_keeps_its_value() {
    let cx = Context::new(tessir_analysis::registry());
    let mut understood = 0;
    for seed in seeds(200) {
        let rng = &mut Rng::with_seed(seed);
        let mut values = vec![SIZES.map(Some)];
        let mut text = "func.func @f(%m: memref<?xi32>) {
            %first = arith.constant 0 : index
            %size = memref.dim %m, %first : memref<?xi32>
            %v0 = arith.index_cast %size : index to i64\n"
            .to_owned();
        for _ in 0..8 {
            let (ops, value) = random_step(rng, &values);
            text += &(ops + "\n");
            values.push(value);
        }
        let (ir, module) = parse(&cx, &(text.clone() + "return\n}"));
        let results = first_function(&ir, module).1.ops(&ir).flat_map(|op| op.results(&ir));
        for (&result, expected) in results.filter(|result| result.ty(&ir) == Type::I64).zip(values) {
            let Some(index) = Index::of_value(&ir, result) else { continue };
            let expr = index.to_expr(&cx, &mut |variable| {
                assert!(matches!(variable, Variable::Size(..)), "{text}");
                cx.symbol_expr(0)
            });
            for (size, expected) in SIZES.into_iter().zip(expected).filter(|(_, expected)| expected.is_some()) {
                assert_eq!(expr.evaluate(&cx, &[], &[size]), expected, "size {size} in\n{text}");
            }
            understood += usize::from(index.as_constant().is_none() && index.as_variable().is_none());
        }
    }
    assert!(understood > 0);
}
