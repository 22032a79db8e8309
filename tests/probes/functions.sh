# What a probe's CHECK lines may use, beside $source and $glair. FLAGS go to clang, after -O2.
set -o pipefail

triple() { echo "${1/x86-64/x86_64}-linux-gnu"; }

# ir TARGET FLAGS...    The probe as IR.
ir() {
  case $source in
    *.ll) cat "$source" ;;
    *) clang-22 "--target=$(triple "$1")" -O2 -fPIC -w -S -emit-llvm "${@:2}" "$source" -o - ;;
  esac
}

# asm TARGET FLAGS...    glair's code for it. $flags has more words for glair.
asm() { ir "$@" >in.ll && timeout 120 "$glair" compile in.ll --target "$1" ${flags:-} -o -; }

# optimized FLAGS...    The probe after `glair opt FLAGS...`.
optimized() { ir x86-64 >in.ll && timeout 120 "$glair" opt in.ll -o - "$@"; }

# run TARGET FLAGS...    Builds ./program and runs it. gcc compiles what stands under `#ifdef OTHER`, and $link has
# more words for it. Both assemblers have to take glair's code.
run() {
  local triple gcc=gcc inputs=(ours.s) emulator=()
  triple=$(triple "$1")
  if [[ $source == *.cc ]]; then gcc=g++; fi
  if grep -q '^#if.*OTHER' "$source"; then inputs+=(-DOTHER "$source"); fi
  if [[ $1 != x86-64 ]]; then emulator=("qemu-$1" -L "/usr/$triple"); fi
  asm "$@" >ours.s && clang-22 "--target=$triple" -c ours.s &&
    "$triple-$gcc" -O1 -w -Wno-psabi "${inputs[@]}" ${link:-} -lm -o program && timeout 20 "${emulator[@]}" ./program
}

# split TARGET PATTERN    Likewise, with llc's code for the functions whose names match.
split() {
  local triple emulator=()
  triple=$(triple "$1")
  if [[ $1 != x86-64 ]]; then emulator=("qemu-$1" -L "/usr/$triple"); fi
  ir "$1" | llvm-extract-22 "--rfunc=$2" | llc-22 "-mtriple=$triple" -relocation-model=pic -o theirs.s &&
    ir "$1" | llvm-extract-22 -S --delete "--rfunc=$2" | "$glair" compile - --target "$1" -o ours.s &&
    "$triple-gcc" ours.s theirs.s -o program && timeout 20 "${emulator[@]}" ./program
}

# each COMMAND    Runs it with each real machine as $target.
each() {
  for target in x86-64 riscv64 aarch64; do eval "$1" || fail "on $target" || return; done
}

fail() { echo "$*" >&2 && false; }

# These check their standard input.
is() { local text && text=$(xargs) && { [[ $text == "$1" ]] || fail "expected '$1', got '$text'"; }; }
has() { grep -E -- "$1" >/dev/null || fail "nothing matches '$1'"; }
lacks() { local text && text=$(cat) && [[ -n $text ]] && ! grep -E -m1 -- "$1" <<<"$text" >&2; }
at_most() { local count && count=$(grep -cE '^\s+[%a-z]') && { ((count <= $1)) || fail "$count instructions"; }; }

# body NAME    One function of the IR or the assembly on standard input.
body() { sed -n "/^define.*@$1(/,/^}/p; /^$1:/,/^\s*\.size/p"; }

# loop    The first loop of the assembly on standard input.
loop() {
  awk '/^\.L.*:/ { at[substr($1, 1, length($1) - 1)] = NR } { line[NR] = $0 }
    !done && /^\t[a-z]/ && $NF in at { for (i = at[$NF]; i <= NR; i++) print line[i]; done = 1 }'
}

# agrees TARGET FLAGS...    The probe prints what gcc's build of it for the host does.
agrees() { gcc -w -funsigned-char "$source" -lm -o expected && run "$@" -funsigned-char >actual && ./expected | cmp - actual; }

# refused COMMAND...    It ends with an error, which is left in ./said.
refused() {
  "$@" >/dev/null 2>said
  (($? == 1)) && grep -q '^error' said
}

# heeds TARGET FLAGS...    The flags change the code, or are refused.
heeds() {
  ir "$@" >/dev/null || return
  refused asm "$@" || { asm "$1" >plain.s && asm "$@" >flagged.s && ! cmp -s plain.s flagged.s; } || fail ignored
}
