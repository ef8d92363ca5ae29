memref.global "private" @grid : memref<2x5xf32> = dense<[[0.5, 1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0, 9.0]]>

func.func @transfers(%start: index) {
  %grid = memref.get_global @grid : memref<2x5xf32>
  %c0 = arith.constant 0 : index
  %padding = arith.constant -1.0 : f32
  %row = vector.load %grid[%c0, %c0] : memref<2x5xf32>, vector<3xf32>
  vector.print %row : vector<3xf32>
  %clipped = vector.transfer_read %grid[%c0, %start], %padding : memref<2x5xf32>, vector<2x3xf32>
  vector.print %clipped : vector<2x3xf32>
  %turned = vector.transfer_read %grid[%c0, %start], %padding {permutation_map = affine_map<(i, j) -> (j, i)>}
      : memref<2x5xf32>, vector<3x2xf32>
  vector.print %turned : vector<3x2xf32>

  %second = vector.extract %clipped[1] : vector<3xf32> from vector<2x3xf32>
  %total = vector.reduction <add>, %second : vector<3xf32> into f32
  %changed = vector.insert %total, %row[1] : f32 into vector<3xf32>
  %bent = math.tanh %changed : vector<3xf32>
  vector.transfer_write %bent, %grid[%c0, %start] : vector<3xf32>, memref<2x5xf32>
  %all = vector.transfer_read %grid[%c0, %c0], %padding {in_bounds = [true, true]} : memref<2x5xf32>, vector<2x5xf32>
  vector.print %all : vector<2x5xf32>
  %repeated = vector.broadcast %second : vector<3xf32> to vector<2x3xf32>
  vector.print %repeated : vector<2x3xf32>
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  call @transfers(%c1) : (index) -> ()
  call @transfers(%c3) : (index) -> ()
  return
}
