is_power_of_two:
	leaq -1(%rdi), %rax
	xorq %rax, %rdi
	cmpq %rdi, %rax
	setb %al
	retq
has_several_bits:
	leal -1(%rdi), %eax
	testl %eax, %edi
	setne %al
	retq
