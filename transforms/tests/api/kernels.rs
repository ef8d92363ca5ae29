//! Kernels compute what the ops did: every bit, or under `fast-math` nearly; for each target, on several threads too.

use tessir_analysis::array::Array;
use tessir_analysis::interpret::Interpreter;
use tessir_dialects::arith;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Context, Ir, Op};
use tessir_transforms::codegen::{Kernels, OpProfile, RegisterTile, Tuning};
use tessir_transforms::target::TargetName;
use xtask::filetest::{parse, print, render};
use xtask::programs::{are_default_seeds, seeds};

use crate::kernel_programs::{self as layers, Layer, Program, program};

const TARGETS: [&str; 6] =
    ["target=x86-64-v2", "target=x86-64-v3", "target=x86-64-v4", "target=aarch64", "vector-bits=0", "accumulators=3"];
const BUFFERIZE: &str =
    "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map}";

fn run(ir: &Ir, module: Op, arguments: &[Array]) -> Vec<f32> {
    let arguments: Vec<_> = arguments.iter().map(Array::view).collect();
    let results = Interpreter::new(ir, module).call("f", &arguments);
    results.unwrap_or_else(|stop| panic!("{}in\n{}", render(ir, stop.diagnostic()), print(ir, module)))[0]
        .to_vec()
        .unwrap()
}

/// The result of `program` before and after `passes`, and the text after them.
fn before_and_after(program: &Program, passes: &str) -> (Vec<f32>, Vec<f32>, String) {
    let cx = crate::context();
    let (mut ir, module) = parse(&cx, &program.text);
    let expected = run(&ir, module, &program.arguments);
    let outcome = crate::transform(&mut ir, module, passes, &mut Log::default()).and_then(|()| ir.verify(module));
    outcome.unwrap_or_else(|error| panic!("{passes}: {}from\n{}", render(&cx, &error), program.text));
    (expected, run(&ir, module, &program.arguments), print(&ir, module))
}

/// Compares so many programs, each with other settings. Some output must hold each of `features`.
fn check(layer: Layer, count: u64, features: &[&str]) {
    let mut missing = features.to_vec();
    for seed in seeds(count) {
        let mut rng = fastrand::Rng::with_seed(!seed);
        let target = TARGETS[rng.usize(..TARGETS.len())];
        let fast_math = rng.bool();
        let options = format!("{target} threads={} fast-math={fast_math}", rng.u8(1..=3));
        let passes = match rng.u8(..4) {
            0 => format!("tensor-to-cfg-pipeline{{{options}}}"),
            1 if !features.is_empty() => {
                format!("{BUFFERIZE},linalg-tile-registers{{{options} assume-distinct-arguments}}")
            }
            _ => format!("linalg-generate-kernels{{{options} cache-size={}}}", [2048, 1 << 19][rng.usize(..2)]),
        };
        let program = program(layer, seed);
        let (expected, found, text) = before_and_after(&program, &passes);
        let agrees = |(expected, found): (&f32, &f32)| {
            let is_close = fast_math && (expected - found).abs() <= 1e-4 * expected.abs().max(1.0);
            expected.to_bits() == found.to_bits() || (expected.is_nan() && found.is_nan()) || is_close
        };
        let is_right = expected.len() == found.len() && expected.iter().zip(&found).all(agrees);
        assert!(is_right, "seed {seed}: {passes} gives {found:?}, not {expected:?}, for\n{}", program.text);
        missing.retain(|feature| !text.contains(feature));
    }
    assert!(missing.is_empty() || !are_default_seeds(), "no program led to {missing:?}");
}

#[test]
fn dense_layers() {
    check(layers::dense, 40, &["packed", "vector.maskedstore", "; product"]);
}

#[test]
fn large_products() {
    check(layers::large_product, 8, &["tessir.threads"]);
}

#[test]
fn attention() {
    check(layers::attention, 24, &["; reduction", "vector.gather"]);
}

#[test]
fn norms() {
    check(layers::norm, 24, &["vector.shuffle"]);
}

#[test]
fn convolutions() {
    check(layers::convolutions, 16, &["layout [0, 2, 3, 1]"]);
}

#[test]
fn quantised_products() {
    check(layers::quantised, 40, &["vector.bitcast"]);
}

#[test]
fn concatenations_and_slices() {
    check(layers::cached, 16, &["tessir.kernel"]);
}

#[test]
fn batch_norms() {
    check(layers::normalised, 30, &["tessir.kernel"]);
}

#[test]
fn the_scales_of_a_batch_norm_are_precomputed_and_only_fast_math_folds_them() {
    let count_without = |op: &str, passes: &str| {
        let texts = (0..8).map(|seed| before_and_after(&program(layers::normalised, seed), passes).2);
        texts.filter(|text| !text.contains(op)).count()
    };
    assert!(count_without("math.sqrt", "linalg-generate-kernels") > 0);
    assert_eq!(count_without("arith.divf", "linalg-generate-kernels"), 0);
    assert!(count_without("arith.divf", "linalg-generate-kernels{fast-math}") > 0);
}

#[test]
fn an_epilogue_that_reads_the_weights_gets_them_unscaled() {
    let text = r#"
        func.func @f(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
          %w = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
          %zeros = arith.constant dense<0.0> : tensor<1x2xf32>
          %sum = linalg.generic {
              indexing_maps = [affine_map<(p, f, k) -> (p, k)>, affine_map<(p, f, k) -> (f)>, affine_map<(p, f, k) -> (p, f)>],
              iterator_types = ["parallel", "parallel", "reduction"]}
              ins(%x, %w : tensor<1x2xf32>, tensor<2xf32>) outs(%zeros : tensor<1x2xf32>) {
            ^bb0(%input: f32, %weight: f32, %total: f32):
              %term = arith.mulf %input, %weight : f32
              %next = arith.addf %total, %term : f32
              linalg.yield %next : f32
          } -> tensor<1x2xf32>
          %wide = linalg.broadcast ins(%w : tensor<2xf32>) outs(%zeros : tensor<1x2xf32>) dimensions = [0]
          %y = linalg.map ins(%sum, %wide : tensor<1x2xf32>, tensor<1x2xf32>) outs(%zeros : tensor<1x2xf32>)
            (%total: f32, %weight: f32, %unused: f32) {
              %scaled = arith.mulf %total, %weight : f32
              %greater = arith.maximumf %scaled, %weight : f32
              linalg.yield %greater : f32
            }
          return %y : tensor<1x2xf32>
        }"#;
    let program = Program { text: text.into(), arguments: vec![Array::new(&[1, 2], vec![-1.0_f32, -2.0]).unwrap()] };
    let (_, found, _) = before_and_after(&program, "linalg-generate-kernels{fast-math}");
    assert_eq!(found, [2.0, 3.0]);
}

/// The text of `text` after `--linalg-generate-kernels` and `--cse`.
fn with_kernels(cx: &Context, text: &str) -> String {
    let (mut ir, module) = parse(cx, text);
    crate::transform(&mut ir, module, "linalg-generate-kernels,cse", &mut Log::default()).unwrap();
    print(&ir, module)
}

#[test]
fn integer_weights_that_products_share_are_stored_once() {
    let weights: Vec<_> = (0..64).map(|position| format!("{position:02X}")).collect();
    let product = |input: &str| {
        format!("linalg.matmul ins({input}, %w : tensor<4x4xi8>, tensor<4x16xi8>) outs(%zeros : !out) -> !out")
    };
    let text = with_kernels(
        &crate::context(),
        &format!(
            r#"!out = tensor<4x16xi32>
        func.func @f(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> (!out, !out) {{
          %w = arith.constant dense<"0x{}"> : tensor<4x16xi8>
          %zeros = arith.constant dense<0> : !out
          %x = {}
          %y = {}
          return %x, %y : !out, !out
        }}"#,
            weights.concat(),
            product("%a"),
            product("%b"),
        ),
    );
    assert!(text.contains("vector.bitcast"), "the products are not in pairs:\n{text}");
    assert_eq!(text.matches("dense_resource<").count(), 1, "{text}");
}

/// A product of a matrix with so many `rows`, which its type does not state.
fn product_of_rows(rows: i64) -> String {
    format!(
        "func.func @f(%x: f32, %b: tensor<16x16xf32>) -> tensor<?x16xf32> {{
          %rows = arith.constant {rows} : index
          %empty = tensor.empty(%rows) : tensor<?x16xf32>
          %a = linalg.fill ins(%x : f32) outs(%empty : tensor<?x16xf32>) -> tensor<?x16xf32>
          %c = linalg.matmul ins(%a, %b : tensor<?x16xf32>, tensor<16x16xf32>) outs(%a : tensor<?x16xf32>) -> tensor<?x16xf32>
          return %c : tensor<?x16xf32>
        }}"
    )
}

#[test]
fn a_size_that_turns_out_empty_negative_or_huge_gets_no_kernel() {
    let has_kernel = |rows| with_kernels(&crate::context(), &product_of_rows(rows)).contains("tessir.kernel");
    assert_eq!([8, 0, -1, i64::MAX].map(has_kernel), [true, false, false, false]);
}

#[test]
fn the_profile_of_an_op_decides_whether_it_is_vectorised() {
    let mut registry = tessir_transforms::registry();
    registry.attach::<OpProfile>(arith::MulF::DEF, &OpProfile::UNKNOWN);
    assert!(!with_kernels(&Context::new(registry), &product_of_rows(8)).contains("vector<"));
    assert!(with_kernels(&crate::context(), &product_of_rows(8)).contains("vector<"));
}

#[test]
fn any_tile_that_a_caller_chooses_keeps_every_bit() {
    for seed in seeds(24) {
        let mut rng = fastrand::Rng::with_seed(!seed);
        let program =
            program([layers::dense, layers::norm, layers::convolutions, layers::quantised][rng.usize(..4)], seed);
        let cx = crate::context();
        let (mut ir, module) = parse(&cx, &program.text);
        let expected = run(&ir, module, &program.arguments);

        let body = module.walk(&ir).find(|op| op.name(&ir) == "func.return").and_then(|op| op.block(&ir)).unwrap();
        let mut kernels = Kernels::of_block(&ir, body, Tuning::new(TargetName::X86_64V2), |_| true);
        kernels.fuse(&ir);
        let mut tiles = Vec::new();
        for reduction in kernels.reductions().collect::<Vec<_>>() {
            let tile = RegisterTile { columns: rng.usize(..2), vectors: rng.u8(1..4), rows: rng.u8(1..6) };
            let is_taken = kernels.tile(&reduction, tile).is_ok();
            assert_eq!(is_taken, tile.columns < reduction.parallel.len());
            tiles.extend(is_taken.then(|| format!("tile {}x", tile.rows)));
        }
        kernels.write(&mut ir, &mut Log::default());

        ir.verify(module).unwrap();
        let text = print(&ir, module);
        assert!(tiles.iter().all(|tile| text.contains(tile)), "seed {seed}: {tiles:?} are not all in\n{text}");
        let bits = |floats: Vec<f32>| floats.into_iter().map(f32::to_bits).collect::<Vec<_>>();
        assert_eq!(bits(run(&ir, module, &program.arguments)), bits(expected), "seed {seed}");
    }
}

#[test]
fn winograds_convolution_is_close_to_the_plain_one() {
    for seed in seeds(2) {
        let passes = "linalg-generate-kernels{target=x86-64-v2 fast-math}";
        let (expected, found, text) = before_and_after(&program(layers::wide_convolution, seed), passes);
        assert!(text.contains(" over 32, tile"), "seed {seed} has no batch of products");
        assert!(expected.iter().zip(&found).all(|(expected, found)| (expected - found).abs() < 1e-4), "seed {seed}");
    }
}

/// Each function is within its bound of the true value, in units of the last place, and keeps the special values.
#[test]
fn approximations_keep_their_bounds() {
    type Exact = fn(f64) -> f64;
    let functions: [(&str, Exact, f64); 6] = [
        ("exp", f64::exp, 3.0),
        ("log", f64::ln, 2.0),
        ("log2", f64::log2, 3.0),
        ("log10", f64::log10, 3.0),
        ("tanh", f64::tanh, 6.0),
        ("erf", libm::erf, 6.0),
    ];
    let special =
        [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MAX, f32::MIN, 1e-42, 88.72, 88.73, -86.9, 1.0];
    let spread = (0..u32::MAX).step_by(9_999_991).map(f32::from_bits);
    let inputs: Vec<f32> =
        special.into_iter().chain(spread).chain((-700..700).map(|step| step as f32 / 64.3)).collect();
    for (name, exact, bound) in functions {
        let ty = format!("tensor<{}xf32>", inputs.len());
        let text = format!(
            "func.func @f(%x: {ty}) -> {ty} {{
              %y = linalg.map {{ math.{name} }} ins(%x : {ty}) outs(%x : {ty})\nreturn %y : {ty}\n}}"
        );
        let program = Program { text, arguments: vec![Array::new(&[inputs.len()], inputs.clone()).unwrap()] };
        for target in ["x86-64-v2", "x86-64-v3"] {
            let (_, found, text) = before_and_after(&program, &format!("relax-float-math{{target={target}}}"));
            assert!(!text.contains(&format!("math.{name}")));
            for (&input, found) in inputs.iter().zip(found) {
                let exact = exact(input.into());
                let rounded = exact as f32;
                let unit = f64::from(rounded.abs().next_up() - rounded.abs());
                let is_close = (f64::from(found) - exact).abs() <= bound * unit && rounded.abs() != 1.0;
                let saturates = rounded.abs() == 1.0
                    && (input.abs() < 10.0 || name.starts_with("log"))
                    && (found - rounded).abs() < 5e-7;
                let underflows = name == "exp" && rounded < 2e-38 && found == 0.0;
                let is_same = found.to_bits() == rounded.to_bits() || (found.is_nan() && rounded.is_nan());
                assert!(
                    is_same || is_close || saturates || underflows,
                    "{name}({input:e}) on {target} is {found:e}, not {exact:e}"
                );
            }
        }
    }
}
