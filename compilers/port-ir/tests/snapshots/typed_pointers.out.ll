source_filename = "kernel"
%struct.Pair = type { i32, i32 }
@table = addrspace(2) constant [2 x i32] [i32 1, i32 2], align 4

define void @k(i8 addrspace(1)* %v0, %struct.Pair* byval(%struct.Pair) align 4 %.typed1) nounwind {
v2:
  %v1 = bitcast %struct.Pair* %.typed1 to i8*
  %.typed2 = bitcast i8 addrspace(1)* %v0 to %struct.Pair addrspace(1)*
  %.typed3 = getelementptr inbounds %struct.Pair, %struct.Pair addrspace(1)* %.typed2, i64 4, i32 1
  %v3 = bitcast i32 addrspace(1)* %.typed3 to i8 addrspace(1)*
  %.typed4 = getelementptr i8, i8 addrspace(1)* %v0, i64 4
  %v5 = bitcast i8 addrspace(1)* %.typed4 to i8 addrspace(1)*
  %.typed5 = bitcast i8 addrspace(2)* bitcast (i32 addrspace(2)* getelementptr inbounds ([2 x i32], [2 x i32] addrspace(2)* bitcast (i8 addrspace(2)* bitcast ([2 x i32] addrspace(2)* @table to i8 addrspace(2)*) to [2 x i32] addrspace(2)*), i64 0, i64 1) to i8 addrspace(2)*) to i32 addrspace(2)*
  %v6 = load i32, i32 addrspace(2)* %.typed5, align 4
  %.typed6 = bitcast i8 addrspace(1)* %v3 to i32 addrspace(1)*
  store volatile i32 %v6, i32 addrspace(1)* %.typed6, align 4
  store i8 1, i8 addrspace(1)* %v5, align 1
  ret void
}
