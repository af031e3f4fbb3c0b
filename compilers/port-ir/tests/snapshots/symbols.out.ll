source_filename = "kernel"
@kernel.count = internal addrspace(2) constant i32 3

declare i32 @__port_printf(ptr addrspace(2), ...)

declare float @sinf(float)

define internal float @kernel.sinf(float %vx) {
v0:
  %vy = call float @sinf(float %vx)
  ret float %vy
}

define internal void @kernel.write() {
v0:
  %vy = call float @kernel.sinf(float 1.000000e+00)
  %vn = call i32 (ptr addrspace(2), ...) @__port_printf(ptr addrspace(2) @kernel.count)
  ret void
}
