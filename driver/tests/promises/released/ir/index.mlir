module {
  %idx-3 = index.constant -3
  %0 = index.sizeof
  %true = index.bool.constant true
  %1 = index.ceildivs %idx-3, %0
  %2 = index.cmp uge(%idx-3, %1)
  %3 = index.casts %idx-3 : index to si8
}
