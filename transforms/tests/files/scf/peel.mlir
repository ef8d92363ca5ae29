// RUN: scf-for-loop-peeling

// A partial last step, none, no iteration, and a last step that would wrap around.
func.func @main() {
  %low = arith.constant -100 : i8
  %c0 = arith.constant 0 : i8
  %c50 = arith.constant 50 : i8
  %high = arith.constant 127 : i8
  %c7 = arith.constant 7 : i8
  call @count(%c0, %c50, %c7) : (i8, i8, i8) -> ()
  call @count(%low, %c50, %c50) : (i8, i8, i8) -> ()
  call @count(%c50, %low, %c7) : (i8, i8, i8) -> ()
  call @count(%low, %high, %c50) : (i8, i8, i8) -> ()
  return
}

func.func private @count(%lower: i8, %upper: i8, %step: i8) {
  %sum = scf.for %i = %lower to %upper step %step iter_args(%total = %lower) -> i8 : i8 {
    vector.print %i : i8
    %next = arith.addi %total, %i : i8
    scf.yield %next : i8
  }
  vector.print %sum : i8
  return
}

// -----

// Whole tiles get a constant size. The inner loop of the partial tile is left.
func.func private @tiles(%rows: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c0 to %rows step %c4 {
    %height = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%rows]
    vector.print %height : index
    scf.for %j = %c0 to %c10 step %c4 {
      %width = affine.min affine_map<(j) -> (10 - j, 4)>(%j)
      vector.print %width : index
    }
  }
  return
}

func.func @main() {
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  call @tiles(%c3) : (index) -> ()
  call @tiles(%c9) : (index) -> ()
  return
}
