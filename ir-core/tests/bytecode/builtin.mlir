// Each builtin type, attribute and location, and each way in which ops refer to values and blocks.
// After a change, run in this folder:
//   mlir-opt --allow-unregistered-dialect builtin.mlir --emit-bytecode -o builtin.22.mlirbc
// and the same with --emit-bytecode-version=0 for builtin.22-v0.mlirbc, and with MLIR 24 for builtin.24.mlirbc.
module @outer attributes {a.numbers = [true, -3 : i4, 200 : ui8, -5 : si32, 7 : index, -3 : i100, 5 : i200, 1.5 : f16,
                                       -2.5 : bf16, 0.1 : f32, -0.0, 1.0 : f80, -3.0 : f128, 0.5 : f8E4M3FN]} {
  "a.types"() {
    scalars = [i1, si8, ui64, index, none, tf32, f8E5M2, f8E4M3, f8E5M2FNUZ, f8E4M3FNUZ, f8E4M3B11FNUZ, f8E3M4,
               f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E8M0FNU, complex<f32>, tuple<>, tuple<i1, f64>, (i8) -> (), !a.b<1>],
    shaped = [vector<f32>, vector<2x[4]xi8>, tensor<?x0xf32>, tensor<*xf32>, tensor<2xf32, "sorted">, memref<?x4xf32>,
              memref<4xf32, strided<[-2], offset: ?>, 3>, memref<4x4xf32, affine_map<(i, j) -> (j, i)>>,
              memref<*xf32>, memref<*xf32, "far">]
  } : () -> ()
  "a.attributes"() {
    plain = [unit, "caf\C3\A9\00\FF", "typed" : i32, @a, @a::@b::@c, {b = {}, a}, #a.b<[1]> : i8],
    distinct = [distinct[0]<1>, distinct[1]<1>, distinct[0]<1>],
    arrays = [array<i1: true, false>, array<i8: -1, 2>, array<i64>, array<f32: -1.5>],
    dense = [dense<[true, false, true, true, true, true, true, true, false, true]> : tensor<10xi1>,
             dense<true> : vector<20xi1>, dense<[1, -2]> : tensor<2xi4>, dense<(1.0, 2.0)> : tensor<3xcomplex<f32>>,
             dense<> : tensor<0xf32>, dense<["x", "y"]> : tensor<2x!a.s>, dense<"x"> : tensor<9x!a.s>,
             sparse<[[0, 1], [2, 0]], [4, 5]> : tensor<3x2xi32>],
    resources = [dense_resource<w> : tensor<3xi8>, dense_resource<v> : tensor<1xi32>,
                 dense_resource<left_out> : tensor<9xf32>],
    maps = [affine_map<() -> ()>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j, k) -> (k, i)>,
            affine_map<(i, j)[n] -> (-9, i + j * 5, i mod 3, i floordiv 4, j ceildiv n)>,
            affine_set<(i, j)[n] : (i - 5 >= 0, j - n == 0)>]
  } : () -> () loc(fused<"why">["f":1:2 to 3:4, "f":1:2 to :9, callsite("name"("g":300:70000) at unknown)])
  %early = "a.graph"(%late) : (f32) -> i32 loc(fused["f":1:1, "name"])
  %late = "a.graph"(%early) : (i32) -> f32 loc(unknown)
  "a.regions"() ({
  ^entry(%x: i32 loc(unknown), %y: i32):
    "a.branch"(%y, %x, %y, %late)[^define] : (i32, i32, i32, f32) -> ()
  ^use:
    "a.inner"() ({ "a.use"(%pair#1, %x, %pair#0, %pair#1) : (i8, i32, i1, i8) -> () }) : () -> ()
    "a.end"() : () -> ()
  ^define:
    %pair:2 = "a.pair"(%x) : (i32) -> (i1, i8)
    "a.branch"(%pair#1)[^define, ^use] : (i8) -> ()
  }, {}, { "a.use"(%early) : (i32) -> () }) : () -> ()
  module {
    %own = unrealized_conversion_cast to i32
    "a.use"(%own) : (i32) -> ()
  }
}

{-#
  dialect_resources: { builtin: { w: "0x01000000010203", v: "0x1000000004000000" } }
#-}
