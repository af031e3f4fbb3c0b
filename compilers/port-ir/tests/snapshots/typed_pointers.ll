%struct.Pair = type { i32, i32 }
@table = addrspace(2) constant [2 x i32] [i32 1, i32 2], align 4
define spir_kernel void @k(%struct.Pair addrspace(1)* noundef %0, %struct.Pair* byval(%struct.Pair) align 4 %1) #0 {
  %3 = getelementptr inbounds %struct.Pair, %struct.Pair addrspace(1)* %0, i64 4, i32 1
  %4 = bitcast %struct.Pair addrspace(1)* %0 to i8 addrspace(1)*
  %5 = getelementptr i8, i8 addrspace(1)* %4, i64 4
  %6 = load i32, i32 addrspace(2)* getelementptr inbounds ([2 x i32], [2 x i32] addrspace(2)* @table, i64 0, i64 1), align 4
  store volatile i32 %6, i32 addrspace(1)* %3, align 4
  store i8 1, i8 addrspace(1)* %5, align 1
  ret void
}
attributes #0 = { nounwind }
