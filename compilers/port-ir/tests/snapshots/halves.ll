declare float @kernel.__half_to_float(i16)
declare i16 @kernel.__float_to_half(float)
declare i16 @kernel.__double_to_half(double)
define <2 x half> @f(half %x, double %wide, <2 x half> %two) {
  %narrow = fptrunc double %wide to half
  %sum = fadd half %narrow, 0xH3C00
  %less = fcmp olt half %x, %sum
  %minus = fneg <2 x half> %two
  %chosen = select nnan i1 %less, <2 x half> %minus, <2 x half> %two
  ret <2 x half> %chosen
}
