@tile = addrspace(3) global [64 x i32] undef, align 4
declare i64 @__port_item_0()
declare void @__port_barrier()
define void @k(ptr addrspace(1) %out, i32 %n) {
start:
  %id = call i64 @__port_item_0()
  %mine = getelementptr i32, ptr addrspace(1) %out, i64 %id
  %own = load i32, ptr addrspace(1) %mine, align 4
  %alike = load i32, ptr addrspace(1) %out, align 4
  store i32 %n, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @tile, i64 1), align 4
  call void @__port_barrier()
  %sum = add i32 %own, %alike
  store i32 %sum, ptr addrspace(1) %mine, align 4
  ret void
}
