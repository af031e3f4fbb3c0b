declare i64 @__port_item_0()
declare void @__port_barrier()
define internal i64 @id() {
  %id = call i64 @__port_item_0()
  ret i64 %id
}
define internal i64 @apart() noinline {
  %id = call i64 @id()
  ret i64 %id
}
define internal void @waits() noinline {
  call void @__port_barrier()
  ret void
}
define internal void @k() {
  %id = call i64 @apart()
  call void @waits()
  ret void
}
