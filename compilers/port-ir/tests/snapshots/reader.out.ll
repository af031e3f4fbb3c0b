source_filename = "kernel"
%struct.Pair = type { i32, i32 }
@table = addrspace(2) constant [2 x i32] [i32 1, i32 2], align 4

define void @k(ptr addrspace(1) %v0, ptr byval(%struct.Pair) align 4 %v1) nounwind {
v2:
  %v3 = getelementptr inbounds %struct.Pair, ptr addrspace(1) %v0, i64 4, i32 1
  %v5 = getelementptr i8, ptr addrspace(1) %v0, i64 4
  %v6 = load i32, ptr addrspace(2) getelementptr inbounds ([2 x i32], ptr addrspace(2) @table, i64 0, i64 1), align 4
  store volatile i32 %v6, ptr addrspace(1) %v3, align 4
  store i8 1, ptr addrspace(1) %v5, align 1
  ret void
}
