toy.function @f {
^entry(%x: i32, %c: i1):
  %0 = add %x, %missing : i32
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  %0 = add %x, %x : i64
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  %x = constant 1 : i32
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  %a, %b = constant 1 : i32
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  %0 = add %x#1, %x : i32
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  jump ^nowhere
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  end
  ^a: end
  ^a: end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  subtract %x
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  "toy.subtract"() : () -> ()
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  fill %x, %x[] : i32
  end
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  "other.op"(%x) : () -> ()
}
// -----
toy.function @f {
^entry(%x: i32, %c: i1):
  "other.use"(%late) : (f32) -> ()
  %late = constant 1 : i32
  end
}
// -----
"other.op"() : () -> () loc(#missing)
