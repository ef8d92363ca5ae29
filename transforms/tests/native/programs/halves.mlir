// Arithmetic on f16 and bf16 is correctly rounded: at ties, just beside them, among subnormals and on overflow.
memref.global @bits : memref<12xi16> =
    dense<[0, -32768, 1, 1023, 1024, 15361, 16257, -17000, 31743, 31744, 32639, 32704]>
memref.global @doubles : memref<12xf64> = dense<[
    1.00048828125, 1.0004882812500002, 1.00390625, 1.0039062500000002, -1.01171875, 65519.99, 65520.0,
    2.9802322387695312e-08, 2.98023223876953191e-08, 6.1e-05, 3.4e+38, 1.0e-40]>
memref.global @integers : memref<12xi64> = dense<[
    0, -1, 257, 259, 2049, 2051, 65520, 16842753, 4629700416936869889, -4629700416936869889, 4629700416936869888,
    -9223372036854775808]>

func.func private @arithmetic_f16(%a: i16, %b: i16, %wide: f64, %whole: i64) {
  %x = arith.bitcast %a : i16 to f16
  %y = arith.bitcast %b : i16 to f16
  %single = arith.truncf %wide : f64 to f32
  %0 = arith.addf %x, %y : f16
  %1 = arith.mulf %x, %y : f16
  %2 = arith.divf %x, %y : f16
  %3 = math.fma %x, %y, %x : f16
  %4 = math.sqrt %x : f16
  %5 = math.round %y : f16
  %6 = arith.maxnumf %x, %y : f16
  %7 = math.copysign %x, %y : f16
  %8 = arith.truncf %wide : f64 to f16
  %9 = arith.truncf %single : f32 to f16
  %10 = arith.truncf %single toward_zero : f32 to f16
  %11 = arith.sitofp %whole : i64 to f16
  %three = arith.andi %b, %a : i16
  %12 = math.fpowi %y, %three : f16, i16
  %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12 : vector<13xf16>
  // The sign of a NaN depends on the processor.
  %is_nan = math.isnan %all : vector<13xf16>
  %some = arith.constant dense<7.0> : vector<13xf16>
  %numbers = arith.select %is_nan, %some, %all : vector<13xi1>, vector<13xf16>
  %bits = arith.bitcast %numbers : vector<13xf16> to vector<13xi16>
  vector.print %bits : vector<13xi16>
  return
}

func.func private @arithmetic_bf16(%a: i16, %b: i16, %wide: f64, %whole: i64) {
  %x = arith.bitcast %a : i16 to bf16
  %y = arith.bitcast %b : i16 to bf16
  %single = arith.truncf %wide : f64 to f32
  %0 = arith.addf %x, %y : bf16
  %1 = arith.mulf %x, %y : bf16
  %2 = arith.divf %x, %y : bf16
  %3 = math.fma %x, %y, %x : bf16
  %4 = math.sqrt %x : bf16
  %5 = math.round %y : bf16
  %6 = arith.maxnumf %x, %y : bf16
  %7 = math.copysign %x, %y : bf16
  %8 = arith.truncf %wide : f64 to bf16
  %9 = arith.truncf %single : f32 to bf16
  %10 = arith.truncf %single toward_zero : f32 to bf16
  %11 = arith.sitofp %whole : i64 to bf16
  %three = arith.andi %b, %a : i16
  %12 = math.fpowi %y, %three : bf16, i16
  %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12 : vector<13xbf16>
  // The sign of a NaN depends on the processor.
  %is_nan = math.isnan %all : vector<13xbf16>
  %some = arith.constant dense<7.0> : vector<13xbf16>
  %numbers = arith.select %is_nan, %some, %all : vector<13xi1>, vector<13xbf16>
  %bits = arith.bitcast %numbers : vector<13xbf16> to vector<13xi16>
  vector.print %bits : vector<13xi16>
  return
}

func.func @main() {
  %bits = memref.get_global @bits : memref<12xi16>
  %doubles = memref.get_global @doubles : memref<12xf64>
  %integers = memref.get_global @integers : memref<12xi64>
  affine.for %i = 0 to 12 {
    %a = affine.load %bits[%i] : memref<12xi16>
    %wide = affine.load %doubles[%i] : memref<12xf64>
    %whole = affine.load %integers[%i] : memref<12xi64>
    affine.for %j = 0 to 3 {
      %b = affine.load %bits[(%i * 5 + %j * 4 + 1) mod 12] : memref<12xi16>
      func.call @arithmetic_f16(%a, %b, %wide, %whole) : (i16, i16, f64, i64) -> ()
      func.call @arithmetic_bf16(%a, %b, %wide, %whole) : (i16, i16, f64, i64) -> ()
    }
  }
  return
}
