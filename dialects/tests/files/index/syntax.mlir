%a = index.constant -3
%b = index.sizeof
%t = index.bool.constant true
%0 = index.ceildivs %a, %b
%1 = index.cmp uge(%a, %0)
%2 = index.casts %a : index to si8
// -----
%a = index.constant 1
%0 = index.castu %a : index to index
