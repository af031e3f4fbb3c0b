define void @region(ptr %group, ptr %out, ptr %locals, ptr %items, ptr %before, ptr %after, i64 %x, i64 %y, i64 %z) {
start:
  %table = alloca [4 x i32], align 4
  %mine = getelementptr i32, ptr %out, i64 %x
  %value = load i32, ptr %mine, align 4
  %is_zero = icmp eq i32 %value, 0
  br i1 %is_zero, label %end, label %rest
rest:
  %entry = getelementptr i32, ptr %table, i64 %y
  store i32 %value, ptr %entry, align 4
  br label %end
end:
  ret void
}
