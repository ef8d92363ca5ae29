// RUN: debuginfo
#early = loc("model.py":3:1)
toy.function @f {
^entry(%x: i32 loc("x"), %y: i32 loc(#late)):
  %sum = add %x, %y : i32 loc(#early)
  end loc(#late)
}
#late = loc("model.py":9:5)
