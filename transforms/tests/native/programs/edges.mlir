// Where a processor's own instruction, or the obvious lowering, gives another result.
memref.global @integers : memref<4xi32> = dense<[-2147483648, -1, 60, -3]>
memref.global @floats : memref<6xf32> = dense<[1.1, 0.0, -0.0, 0.49999997, -2.5, 0x7FC00000]>
memref.global @bounds : memref<2xindex> = dense<[9000000000000000000, 4000000000000000000]>
memref.global "private" constant @splat : memref<17000xf32> = dense<1.5>

func.func @main() {
  %integers = memref.get_global @integers : memref<4xi32>
  %least = affine.load %integers[0] : memref<4xi32>
  %minus_one = affine.load %integers[1] : memref<4xi32>
  %remainder = arith.remsi %least, %minus_one : i32
  vector.print %remainder : i32

  %floats = memref.get_global @floats : memref<6xf32>
  %base = affine.load %floats[0] : memref<6xf32>
  %bases = vector.broadcast %base : f32 to vector<2xf32>
  %known = arith.constant dense<60> : vector<2xi32>
  %unknown = affine.vector_load %integers[2] : memref<4xi32>, vector<2xi32>
  %by_constant = math.fpowi %bases, %known : vector<2xf32>, vector<2xi32>
  %by_loop = math.fpowi %bases, %unknown : vector<2xf32>, vector<2xi32>
  %powers = vector.shuffle %by_constant, %by_loop [0, 2, 3] : vector<2xf32>, vector<2xf32>
  %bits = arith.bitcast %powers : vector<3xf32> to vector<3xi32>
  vector.print %bits : vector<3xi32>

  %first = affine.vector_load %floats[0] : memref<6xf32>, vector<5xf32>
  %second = affine.vector_load %floats[1] : memref<6xf32>, vector<5xf32>
  %greater = arith.maxnumf %first, %second : vector<5xf32>
  %lesser = arith.minnumf %second, %first : vector<5xf32>
  %rounded = math.round %first : vector<5xf32>
  vector.print %greater : vector<5xf32>
  vector.print %lesser : vector<5xf32>
  vector.print %rounded : vector<5xf32>

  %c0 = arith.constant 0 : index
  %bounds = memref.get_global @bounds : memref<2xindex>
  %upper = affine.load %bounds[0] : memref<2xindex>
  %step = affine.load %bounds[1] : memref<2xindex>
  scf.for %i = %c0 to %upper step %step {
    %has_not_wrapped = arith.cmpi sge, %i, %c0 : index
    cf.assert %has_not_wrapped, "the counter wraps"
    vector.print %i : index
  }

  %splat = memref.get_global @splat : memref<17000xf32>
  %sixty = affine.load %integers[2] : memref<4xi32>
  %place = arith.index_cast %sixty : i32 to index
  %repeated = memref.load %splat[%place] : memref<17000xf32>
  vector.print %repeated : f32
  return
}
