// Lanes whose width is no power of two, the sign of a sum of zeros, and an index as an unsigned integer.
memref.global @triples : memref<8xi3> = dense<[1, 2, 3, -4, -3, -2, -1, 0]>
memref.global @words : memref<3xi32> = dense<[0x03020100, 0x07060504, 0x0B0A0908]>
memref.global @zeros : memref<4xf32> = dense<-0.0>

func.func private @regroup(%triples: vector<8xi3>, %words: vector<3xi32>) attributes {no_inline} {
  %bytes = vector.bitcast %triples : vector<8xi3> to vector<3xi8>
  vector.print %bytes : vector<3xi8>
  %parts = vector.bitcast %words : vector<3xi32> to vector<4xi24>
  vector.print %parts : vector<4xi24>
  %bits = vector.bitcast %parts : vector<4xi24> to vector<32xi3>
  vector.print %bits : vector<32xi3>
  return
}

func.func @main() {
  %triples = memref.get_global @triples : memref<8xi3>
  %words = memref.get_global @words : memref<3xi32>
  %0 = affine.vector_load %triples[0] : memref<8xi3>, vector<8xi3>
  %1 = affine.vector_load %words[0] : memref<3xi32>, vector<3xi32>
  call @regroup(%0, %1) : (vector<8xi3>, vector<3xi32>) -> ()

  // LLVM folds these, as it sees through the buffer.
  %known = arith.constant dense<[[0, -1], [1, 2]]> : vector<2x2xi24>
  %buffer = memref.alloca() : memref<vector<2x2xi24>>
  memref.store %known, %buffer[] : memref<vector<2x2xi24>>
  %loaded = memref.load %buffer[] : memref<vector<2x2xi24>>
  %halves = vector.bitcast %loaded : vector<2x2xi24> to vector<2x3xi16>
  vector.print %halves : vector<2x3xi16>

  %zeros = memref.get_global @zeros : memref<4xf32>
  %2 = affine.vector_load %zeros[0] : memref<4xf32>, vector<4xf32>
  %sum = vector.reduction <add>, %2 : vector<4xf32> into f32
  vector.print %sum : f32

  %index = index.constant 200
  %unsigned = index.castu %index : index to ui8
  %signed = index.casts %unsigned : ui8 to index
  vector.print %unsigned : ui8
  vector.print %signed : index
  return
}
