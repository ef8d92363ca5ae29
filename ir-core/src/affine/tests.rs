use expect_test::expect;
use fastrand::Rng;

use super::{AffineExpr, AffineMap, BinaryOp};
use crate::{Context, Extent, ParseOptions};

fn parse_map(cx: &Context, body: &str) -> crate::Result<AffineMap> {
    let attr = cx.parse_attr(&format!("affine_map<{body}>"), &ParseOptions::default())?;
    Ok(attr.as_affine_map(cx).unwrap())
}

fn parse_expr(cx: &Context, text: &str) -> AffineExpr {
    parse_map(cx, &format!("(d0, d1, d2)[s0, s1] -> ({text})")).unwrap().results(cx)[0]
}

fn table(inputs: &[&str], output: impl Fn(&Context, &str) -> String) -> String {
    let cx = Context::default();
    inputs.iter().map(|input| format!("{input}  =>  {}\n", output(&cx, input))).collect()
}

/// A random expression, and its value at `point` computed with no rewriting.
fn random_expr(cx: &Context, rng: &mut Rng, point: &[i64; 5], depth: u32) -> (AffineExpr, i64) {
    let constant = |value| (cx.constant_expr(value), value);
    if depth == 0 {
        return match rng.usize(0..7) {
            dim @ 0..3 => (cx.dim_expr(dim), point[dim]),
            symbol @ 3..5 => (cx.symbol_expr(symbol - 3), point[symbol]),
            _ => constant(rng.i64(-8..=8)),
        };
    }
    let lhs = random_expr(cx, rng, point, depth - 1);
    let op = rng.choice([BinaryOp::Mul, BinaryOp::Mod, BinaryOp::FloorDiv, BinaryOp::CeilDiv]).unwrap();
    let (op, rhs) = match rng.u32(0..8) {
        0..4 => {
            let depth = rng.u32(0..depth);
            (BinaryOp::Add, random_expr(cx, rng, point, depth))
        }
        4 => (op, (cx.symbol_expr(0), point[3])),
        5 if op != BinaryOp::Mod => (op, constant(-rng.i64(1..5))),
        _ => (op, constant(rng.i64(1..9))),
    };
    (lhs.0.binary(cx, op, rhs.0), op.evaluate(lhs.1, rhs.1).unwrap())
}

#[test]
fn building_simplifying_and_reprinting_keep_the_value() {
    let cx = Context::default();
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let point = [rng.i64(-40..40), rng.i64(-40..40), rng.i64(-40..40), rng.i64(1..9), rng.i64(-9..9)];
        let (built, value) = random_expr(&cx, &mut rng, &point, 5);
        for expr in [built, built.simplify(&cx), parse_expr(&cx, &built.to_text(&cx))] {
            assert_eq!(expr.evaluate(&cx, &point[..3], &point[3..]), Some(value), "{seed}: {}", expr.to_text(&cx));
            assert!(value.unsigned_abs().is_multiple_of(expr.known_divisor(&cx)), "{seed}");
        }
    }
}

#[test]
fn building_rewrites_locally() {
    let inputs = [
        "3 + s0 + d1 + d0",
        "d0 * 2 - d0 * 5",
        "(d0 * 8 + d1) floordiv 4",
        "(d0 * 8 + d1) mod 4",
        "d0 - (d0 floordiv 4) * 4",
        "d0 mod 8 mod 2",
        "-(d0 + d1) - s0 * 3 - 1",
        "-7 floordiv 2 + 7 ceildiv -2 + -7 mod 4",
        "d0 floordiv 0",
        "d0 - 9223372036854775807 - 1",
    ];
    expect![[r#"
        3 + s0 + d1 + d0  =>  d1 + s0 + 3 + d0
        d0 * 2 - d0 * 5  =>  d0 * -3
        (d0 * 8 + d1) floordiv 4  =>  d0 * 2 + d1 floordiv 4
        (d0 * 8 + d1) mod 4  =>  d1 mod 4
        d0 - (d0 floordiv 4) * 4  =>  d0 mod 4
        d0 mod 8 mod 2  =>  d0 mod 2
        -(d0 + d1) - s0 * 3 - 1  =>  -(d0 + d1) - s0 * 3 - 1
        -7 floordiv 2 + 7 ceildiv -2 + -7 mod 4  =>  -6
        d0 floordiv 0  =>  d0 floordiv 0
        d0 - 9223372036854775807 - 1  =>  d0 + -9223372036854775808
    "#]]
    .assert_eq(&table(&inputs, |cx, input| parse_expr(cx, input).to_text(cx)));
}

#[test]
fn simplifying_merges_like_terms() {
    let inputs = [
        "d1 + d0 + 2 + d1 - d0",
        "(d0 floordiv 4) * 4 + d0 mod 4",
        "(d0 * 2 + 4) ceildiv 6",
        "(d0 + d1 + 1) mod 3",
        "(d0 * s0 + s0 * 2) floordiv s0",
        "d0 mod s0 + d1 - d0 mod s0",
        "(d0 * 4611686018427387904 + d1) * 4",
    ];
    expect![[r#"
        d1 + d0 + 2 + d1 - d0  =>  d1 * 2 + 2
        (d0 floordiv 4) * 4 + d0 mod 4  =>  d0
        (d0 * 2 + 4) ceildiv 6  =>  (d0 + 2) ceildiv 3
        (d0 + d1 + 1) mod 3  =>  (d0 + d1 + 1) mod 3
        (d0 * s0 + s0 * 2) floordiv s0  =>  d0 + 2
        d0 mod s0 + d1 - d0 mod s0  =>  d1
        (d0 * 4611686018427387904 + d1) * 4  =>  (d0 * 4611686018427387904 + d1) * 4
    "#]]
    .assert_eq(&table(&inputs, |cx, input| parse_expr(cx, input).simplify(cx).to_text(cx)));
}

#[test]
fn malformed_maps_are_refused() {
    let inputs = ["(i, i) -> (i)", "(i) -> (j)", "(i, j) -> (i * j)", "(i, j) -> (i mod j)", "(i) -> (i +)"];
    expect![[r#"
        (i, i) -> (i)  =>  redefinition of identifier 'i'
        (i) -> (j)  =>  use of undeclared identifier 'j'
        (i, j) -> (i * j)  =>  non-affine expression: at least one of the multiply operands has to be either a constant or symbolic
        (i, j) -> (i mod j)  =>  non-affine expression: right operand of mod has to be either a constant or symbolic
        (i) -> (i +)  =>  expected affine expression
    "#]].assert_eq(&table(&inputs, |cx, input| parse_map(cx, input).unwrap_err().message().into()));
}

#[test]
fn long_chains_need_no_recursion() {
    let cx = Context::default();
    let sum = parse_expr(&cx, &["d0 * 2 + d1 * 4"; 50_000].join(" + "));
    assert_eq!(sum.to_text(&cx).len(), 50_000 * 18 - 3);
    assert_eq!(sum.simplify(&cx).to_text(&cx), "d0 * 100000 + d1 * 200000");
    assert_eq!(sum.floor_div(&cx, 2).evaluate(&cx, &[1, 1], &[]), Some(150_000));
}

#[test]
fn nested_remainders_do_not_explode() {
    let cx = Context::default();
    let nested = (0..200).fold(cx.dim_expr(0), |inner, level| inner.add(&cx, cx.dim_expr(1)).modulo(&cx, 999 - level));
    assert!(nested.simplify(&cx).size(&cx) < 100_000);
}

#[test]
fn maps_compose_and_invert() {
    let cx = Context::default();
    let map = |body| parse_map(&cx, body).unwrap();
    let composed = map("(i, j)[n] -> (i + n, j)").compose(&cx, map("(k)[m] -> (k * 2, m)"));
    assert_eq!(composed, map("(k)[n, m] -> (k * 2 + n, m)"));
    assert_eq!(map("(i, j) -> (j, 0, j, i)").inverse_permutation(&cx), Some(map("(a, b, c, d) -> (d, a)")));
    assert_eq!(map("(i, j) -> (j)").inverse_permutation(&cx), None);
    assert_eq!(map("(i, j, k) -> (k, i)").as_projected_permutation(&cx), Some(vec![2, 0]));
    assert!(!map("(i, j) -> (i, i)").is_permutation(&cx));
}

#[test]
fn strides_survive_the_trip_through_a_map() {
    let cx = Context::default();
    let strides = vec![Extent::DYNAMIC, Extent::new(-4), Extent::new(1)];
    let offset = Extent::new(7);
    assert_eq!(cx.strided_map(&strides, offset).strides_and_offset(&cx), Some((strides, offset)));
    assert_eq!(parse_map(&cx, "(i) -> (i floordiv 2)").unwrap().strides_and_offset(&cx), None);
}
