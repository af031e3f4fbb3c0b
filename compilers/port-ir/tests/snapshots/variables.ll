@tile = internal addrspace(3) global [16 x i32] undef, align 4
@counter = addrspace(1) global i32 5, align 4
@zeros = addrspace(1) global [8 x i32] zeroinitializer, align 4
@place = addrspace(2) constant ptr addrspace(1) @counter, align 8
@fixed = addrspace(2) constant i32 1, align 4
