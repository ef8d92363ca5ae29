// An error before the first token stays on that token's line.

@stray
// -----
"x.no_successors"()[] : () -> ()
// -----
"x.no_regions"() () : () -> ()
