// Each stage can be listed, and to list it changes nothing.
// CHECK: each 'asm $target >a.s && flags="--dump legalize,isel,place,schedule,regalloc,frame,layout,expand,relax" asm $target 2>said | cmp - a.s && grep -c "^; @sum after" said | is 9'
// CHECK: flags='--dump schedule' asm x86-64 2>&1 >/dev/null | has '= phi'
// CHECK: flags='--dump regalloc' asm x86-64 2>&1 >/dev/null | lacks '= phi'
// CHECK: flags='--dump frame' asm x86-64 2>&1 >/dev/null | has prologue
// CHECK: flags='--dump expand' asm x86-64 2>&1 >/dev/null | has 'push_gpr rbx'
long next(long);
long sum(long count) {
  long total = 0;
  while (count--) total += next(count);
  return total;
}
