//! An op's size requirements hold for sizes that fit it, and one of them fails for sizes that do not.

use tessir_dialects::interfaces::{SizeRelation, SizeRequirement};
use tessir_dialects::requirements::size_requirements;
use tessir_dialects::shaped::SizeResolver;
use tessir_ir_core::{Builder, Context};
use xtask::filetest::parse;

/// Whether the last of `ops` gets what it requires if the index `%n` is `n`.
///
/// `%t` is a vector of `n` floats, and `%rows` is a matrix of `n` by 4.
fn fits(ops: &str, n: i64) -> bool {
    let text = format!(
        "%n = arith.constant {n} : index
         %x = arith.constant 0.0 : f32
         %t = tensor.empty(%n) : tensor<?xf32>
         %rows = tensor.empty(%n) : tensor<?x4xf32>
         %four = tensor.empty() : tensor<4xf32>
         %square = tensor.empty() : tensor<4x4xf32>
         {ops}"
    );
    let (mut ir, module) = parse(&Context::new(tessir_dialects::registry()), &text);
    let op = module.regions(&ir)[0].ops(&ir).last().unwrap();
    let requirements = size_requirements(&mut Builder::before(&mut ir, op), op, &mut SizeResolver::default());
    requirements.into_iter().all(|SizeRequirement { lhs, relation, rhs }| {
        let [lhs, rhs] = [lhs, rhs].map(|side| side.constant(&ir).expect("all sizes follow from %n"));
        match relation {
            SizeRelation::Equal => lhs == rhs,
            SizeRelation::AtMost => lhs <= rhs,
            SizeRelation::Indexes => (0..rhs).contains(&lhs),
        }
    })
}

/// Asserts for which `n` from 0 to 9 the ops fit.
#[track_caller]
fn assert_fits(ops: &str, expected: impl IntoIterator<Item = i64>) {
    assert_eq!((0..10).filter(|&n| fits(ops, n)).collect::<Vec<_>>(), Vec::from_iter(expected));
}

fn copy_of_four(subscript: &str) -> String {
    format!(
        r#"%r = linalg.generic {{indexing_maps = [affine_map<(i) -> ({subscript})>, affine_map<(i) -> (i)>],
                                 iterator_types = ["parallel"]}} ins(%four : tensor<4xf32>) outs(%t : tensor<?xf32>) {{
           ^bb0(%a: f32, %b: f32):
             linalg.yield %a : f32
           }} -> tensor<?xf32>"#
    )
}

#[test]
fn a_slice_stays_within_both_ends() {
    assert_fits("%r = tensor.extract_slice %four[1] [%n] [1] : tensor<4xf32> to tensor<?xf32>", 0..=3);
    assert_fits("%r = tensor.extract_slice %four[2] [%n] [-1] : tensor<4xf32> to tensor<?xf32>", 0..=3);
    let before_start = "%minus = arith.constant -1 : index
                        %r = tensor.extract_slice %four[%minus] [%n] [1] : tensor<4xf32> to tensor<?xf32>";
    assert_fits(before_start, [0]);
}

#[test]
fn a_subscript_stays_within_both_ends() {
    assert_fits(&copy_of_four("i + 1"), 0..=3);
    assert_fits(&copy_of_four("2 - i"), 0..=3);
    assert_fits(&copy_of_four("i - 1"), [0]);
    assert_fits(&copy_of_four("i floordiv 2"), 0..=8);
}

#[test]
fn a_conversion_keeps_the_sizes() {
    assert_fits("%r = tensor.bitcast %t : tensor<?xf32> to tensor<4xi32>", [4]);
    let buffer = "%m = memref.alloc(%n) : memref<?xf32>";
    assert_fits(&format!("{buffer} %r = bufferization.clone %m : memref<?xf32> to memref<4xf32>"), [4]);
    let reshape = "%sizes = memref.alloc() : memref<2xindex>
                   %r = memref.reshape %m(%sizes) : (memref<?xf32>, memref<2xindex>) -> memref<2x3xf32>";
    assert_fits(&format!("{buffer} {reshape}"), [6]);
}

#[test]
fn a_reshape_of_a_static_tensor_keeps_the_count() {
    let ops = "%sizes = tensor.from_elements %n, %n : tensor<2xindex>
               %r = tensor.reshape %four(%sizes) : (tensor<4xf32>, tensor<2xindex>) -> tensor<?x?xf32>";
    assert_fits(ops, [2]);
}

#[test]
fn tiles_cover_what_they_pack() {
    let tiles = "%tiles = tensor.empty() : tensor<2x4xf32>";
    let layout = "inner_dims_pos = [0] inner_tiles = [4]";
    let packed = "into %tiles : tensor<?xf32> -> tensor<2x4xf32>";
    assert_fits(&format!("{tiles} %r = linalg.pack %t {layout} {packed}"), [8]);
    assert_fits(&format!("{tiles} %r = linalg.pack %t padding_value(%x : f32) {layout} {packed}"), 0..=8);
    assert_fits(
        &format!("{tiles} %r = linalg.unpack %tiles {layout} into %t : tensor<2x4xf32> -> tensor<?xf32>"),
        0..=8,
    );
}

#[test]
fn a_winograd_transform_has_room_for_its_tiles() {
    let transform = |name: &str, input: &str, output: &str| {
        format!(
            "%in = tensor.empty(%n) : {input}
             %out = tensor.empty() : {output}
             %r = linalg.winograd_{name}_transform fmr(F_2_3) ins(%in : {input}) outs(%out : {output}) -> {output}"
        )
    };
    assert_fits(&transform("filter", "tensor<?x3x3x5xf32>", "tensor<4x4x5x2xf32>"), [2]);
    assert_fits(&transform("input", "tensor<1x?x4x1xf32>", "tensor<4x4x2x1x1x1xf32>"), 6..10);
    assert_fits(&transform("output", "tensor<4x4x?x1x1x1xf32>", "tensor<1x6x2x1xf32>"), [3]);
}

#[test]
fn the_operands_of_an_aggregate_agree() {
    let softmax =
        "%r = linalg.softmax dimension(0) ins(%t : tensor<?xf32>) outs(%four : tensor<4xf32>) -> tensor<4xf32>";
    assert_fits(softmax, [4]);
    let attention =
        "%r = tm_tensor.attention ins(%square, %rows, %square : tensor<4x4xf32>, tensor<?x4xf32>, tensor<4x4xf32>)
                         outs(%square : tensor<4x4xf32>) -> tensor<4x4xf32>";
    assert_fits(attention, [4]);
    let top_k = "%indices = tensor.empty() : tensor<4x4xi32>
                 %r:2 = tm_tensor.topk dimension(1) ins(%rows : tensor<?x4xf32>)
                     outs(%square, %indices : tensor<4x4xf32>, tensor<4x4xi32>) {
                 ^bb0(%a: f32, %b: f32):
                   %wins = arith.cmpf ogt, %a, %b : f32
                   tm_tensor.yield %wins : i1
                 } -> tensor<4x4xf32>, tensor<4x4xi32>";
    assert_fits(top_k, [4]);
}

#[test]
fn the_slices_of_a_scatter_fit_its_destination() {
    let of_tensor = "%indices = tensor.empty() : tensor<2x1xindex>
                     %slices = tensor.empty(%n) : tensor<2x?xf32>
                     %c4 = arith.constant 4 : index
                     %dest = tensor.empty(%c4) : tensor<3x?xf32>
                     %r = tensor.scatter %slices into %dest[%indices] scatter_dims([0]) unique
                         : (tensor<2x?xf32>, tensor<3x?xf32>, tensor<2x1xindex>) -> tensor<3x?xf32>";
    assert_fits(of_tensor, [4]);
    let of_torch = "%indices = tensor.empty() : tensor<2x1xi32>
                    %slices = tensor.empty(%n) : tensor<2x?xf32>
                    %r = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true)
                        ins(%slices, %indices : tensor<2x?xf32>, tensor<2x1xi32>) outs(%square : tensor<4x4xf32>) {
                    ^bb0(%update: f32, %old: f32):
                      tm_tensor.yield %update : f32
                    } -> tensor<4x4xf32>";
    assert_fits(of_torch, 0..=4);
    let without_updates = of_torch.replace("tensor<2x", "tensor<0x");
    assert_fits(&without_updates, 0..10);
}
