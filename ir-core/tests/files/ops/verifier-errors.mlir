toy.function @f {
^entry(%x: i32, %c: i1):
  %0 = add %1, %x : i32
  %1 = add %x, %x : i32
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  jump ^a or ^b
  ^a: %0 = add %x, %x : i32
  jump ^b
  ^b: end %0 : i32
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  "other.use"(%inner) : (i32) -> ()
  toy.if %c { %inner = toy.constant 1 : i32 }
  end
}
// -----
%0 = toy.constant 1 : i32
toy.function @f {
^entry(%x: i32, %c: i1):
  end %0 : i32
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  %0 = add %x, %x : i32
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  end
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  jump ^entry
}
// -----
toy.end
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  call @absent() : () -> ()
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  end
}
toy.function @f {
^entry(%x: i32, %c: i1):
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  %0 = "toy.add"(%x) : (i32) -> i32
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  %0 = "toy.add"(%x, %c) : (i32, i1) -> i32
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  %0 = "toy.compare"(%x, %x) : (i32, i32) -> i1
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  %0 = "toy.compare"(%x, %x) <{predicate = 7}> : (i32, i32) -> i1
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  %0 = "toy.compare"(%x, %x) <{predicate = 0}> : (i32, i32) -> i8
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  "toy.fill"(%x, %x) <{static_sizes = array<i64>}> : (i32, i32) -> ()
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  "toy.fill"(%x, %x) <{operandSegmentSizes = array<i32: 2, 0, 0, 0>}> : (i32, i32) -> ()
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  "toy.if"(%c) ({}, {}) : (i1) -> ()
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  "toy.if"(%c) ({ "other.end"() : () -> () }, {}) : (i1) -> ()
  end
}
// -----
module attributes {plain} {}
