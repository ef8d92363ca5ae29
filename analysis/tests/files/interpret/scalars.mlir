// RUN: interpret
func.func @main() {
  %a = arith.constant dense<[7, -7, 7, -7, -128]> : vector<5xi8>
  %b = arith.constant dense<[2, 2, -2, -2, 3]> : vector<5xi8>
  %0 = arith.floordivsi %a, %b : vector<5xi8>
  vector.print %0 : vector<5xi8>
  %1 = arith.ceildivsi %a, %b : vector<5xi8>
  vector.print %1 : vector<5xi8>
  %2 = arith.remsi %a, %b : vector<5xi8>
  vector.print %2 : vector<5xi8>
  %3 = arith.ceildivui %a, %b : vector<5xi8>
  vector.print %3 : vector<5xi8>
  %low, %high = arith.mulsi_extended %a, %b : vector<5xi8>
  vector.print %high : vector<5xi8>
  %sum, %carry = arith.addui_extended %a, %b : vector<5xi8>, vector<5xi1>
  vector.print %carry : vector<5xi1>
  %4 = arith.select %carry, %a, %b : vector<5xi1>, vector<5xi8>
  vector.print %4 : vector<5xi8>
  %5 = math.ctlz %a : vector<5xi8>
  vector.print %5 : vector<5xi8>
  %minus = index.constant -1
  vector.print %minus : index
  return
}
// -----
func.func @main() {
  %x = arith.constant dense<[2.5, -0.0, 0x7FC00000, 1.0e10]> : vector<4xf32>
  %y = arith.constant dense<[-3.5, 0.0, 1.0, 3.0e-7]> : vector<4xf32>
  %0 = arith.maximumf %x, %y : vector<4xf32>
  vector.print %0 : vector<4xf32>
  %1 = arith.minnumf %x, %y : vector<4xf32>
  vector.print %1 : vector<4xf32>
  %2 = arith.cmpf ule, %x, %y : vector<4xf32>
  vector.print %2 : vector<4xi1>
  %3 = math.roundeven %y : vector<4xf32>
  vector.print %3 : vector<4xf32>
  %4 = math.exp %y : vector<4xf32>
  vector.print %4 : vector<4xf32>
  %5 = arith.truncf %x : vector<4xf32> to vector<4xf16>
  %6 = arith.extf %5 : vector<4xf16> to vector<4xf64>
  vector.print %6 : vector<4xf64>
  %base = arith.constant 1.5 : f32
  %exponent = arith.constant -3 : i32
  %7 = math.fpowi %base, %exponent : f32, i32
  vector.print %7 : f32 punctuation <comma>
  vector.print str "end\n"
  return
}
// -----
// Wide integers, and poison that is never used.
func.func @main() -> (i128, i8) {
  %big = arith.constant 18446744073709551616 : i128
  %three = arith.constant 3 : i128
  %0 = arith.muli %big, %three : i128
  %max = arith.constant 127 : i8
  %poison = arith.addi %max, %max overflow<nsw> : i8
  %false = arith.constant false
  %1 = arith.select %false, %poison, %max : i8
  return %0, %1 : i128, i8
}
