source_filename = "kernel"

declare i64 @__port_item_0()

declare void @__port_barrier()

define internal i64 @id(ptr %.context) nounwind convergent alwaysinline "no-jump-tables"="true" {
v0:
  %.context1 = getelementptr i64, ptr %.context, i64 0
  %vid = load i64, ptr %.context1
  ret i64 %vid
}

define internal i64 @apart(ptr %.context) nounwind convergent noinline "no-jump-tables"="true" {
v0:
  %vid = call i64 @id(ptr %.context)
  ret i64 %vid
}

define internal void @waits() nounwind convergent alwaysinline "no-jump-tables"="true" {
v0:
  call void @__port_barrier()
  ret void
}

define void @k() nounwind convergent alwaysinline "no-jump-tables"="true" {
v0:
  %.context = alloca [1 x i64]
  %.context1 = call i64 @__port_item_0()
  %.context2 = getelementptr i64, ptr %.context, i64 0
  store i64 %.context1, ptr %.context2
  %vid = call i64 @apart(ptr %.context)
  call void @waits()
  ret void
}
