; The Collatz steps of the numbers up to 150.
    mov r0, 0
    mov r7, 150
number:
    mov r1, r7
step:
    jeq r1, 1, done
    add r0, 1
    mov r2, r1
    and r2, 1
    jne r2, 0, odd
    rsh r1, 1
    ja step
odd:
    mul r1, 3
    add r1, 1
    ja step
done:
    add r7, -1
    jgt r7, 0, number
    exit
