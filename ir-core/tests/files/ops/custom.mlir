toy.function @parts attributes {toy.note} {
^entry(%x: i32, %buffer: memref<4x?xi32>, %n: index):
  %one = constant 1 : i32
  %again = constant {tag} 1 : i32
  %sum = add %x, %one overflow<nsw, nuw> : i32
  %plain = add %x, %again overflow<none> : i32
  %less = compare lt, %sum, %plain : i32
  fill volatile %sum, %buffer[2, %n] if %less {alignment = 8, note = "none"} : memref<4x?xi32>
  fill %sum, %buffer[1, 1] : memref<4x?xi32>
  %base, %rest:4 = split %buffer : (memref<4x?xi32>) -> (memref<i32>, index, index, index, index)
  %pair:2 = call @parts(%rest#3) : (index) -> (i1, i1)
  toy.if %pair#1 {
    %inner = toy.constant 1 : i32
  } else {
    %sibling = toy.constant 1 : i32
    toy.end %sibling : i32
  }
  jump ^late
^early:
  end %forward : i32
^late:
  %forward = add %x, %x : i32
  jump ^early or ^early, ^late
^never:
  end
}
// -----
module @named attributes {toy.flag} {
  %0 = "other.make"() <{size = 3}> ({
  ^bb0:
  }, {
    "other.use"(%0) : (f32) -> ()
  }, {
  }) {map = affine_map<(i) -> (i)>} : () -> f32
  %1 = builtin.unrealized_conversion_cast %0 : f32 to i32
  module {
  }
}
