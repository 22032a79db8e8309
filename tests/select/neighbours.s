fields:
	movq $197121, (%rdi)
	retq
buffers:
	addq $-72, %rsp
	leaq 0(%rsp), %rdi
	callq use@PLT
	leaq 0(%rsp), %rdi
	callq use@PLT
	addq $72, %rsp
	retq
paths:
	cmpl $1, %esi
	je .LB5_1
	cmpl $200, %esi
	je .LB5_2
	cmpl $30000, %esi
	je .LB5_3
	retq
.LB5_1:
	movzbl 8(%rdi), %eax
	movl %eax, 8(%rdi)
	retq
.LB5_2:
	movzwl 8(%rdi), %eax
	movq %rax, 8(%rdi)
	retq
.LB5_3:
	movsbq 8(%rdi), %rax
	movw %ax, 8(%rdi)
	retq
