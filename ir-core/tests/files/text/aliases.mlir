!word = i32
#pair = [1 : !word, #toy.overflow<nuw, nsw>]
"x.use"() {pair = #pair} : () -> tensor<2x!word> loc(#defined_later)
#defined_later = loc("file":1:2)
// -----
!twice = i1
!twice = i1
// -----
#with.dot = 1
// -----
"x.use"() : () -> () loc(#never)
// -----
#number = 1
"x.use"() : () -> () loc(#number)
// -----
#lacking = #toy.nothing<1>
