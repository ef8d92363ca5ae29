// RUN: arith-emulate-unsupported-floats{source-types=bf16},math-extend-to-supported-types{extra-types=f16}

func.func @narrow(%x: vector<4xbf16>, %y: vector<4xbf16>, %h: f16) -> (vector<4xbf16>, vector<4xi1>, f16) {
  %quotient = arith.divf %x, %y : vector<4xbf16>
  %power = math.exp %quotient : vector<4xbf16>
  %fused = math.fma %power, %x, %y : vector<4xbf16>
  %is_less = arith.cmpf olt, %x, %y : vector<4xbf16>
  %sum = arith.addf %h, %h : f16
  %sine = math.sin %sum : f16
  return %fused, %is_less, %sine : vector<4xbf16>, vector<4xi1>, f16
}
