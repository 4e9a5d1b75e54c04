#!/bin/sh
# usage: verilate.sh TOP RTL_DIR OUT_DIR [VERILATOR_OPTION...]
# Turns the module TOP into two C++ files that export it through rtl_api.h: OUT_DIR/fast.cpp, which runs in
# every cycle, and OUT_DIR/slow.cpp, which is not worth optimizing. OUT_DIR is an absolute path.
# RTL_DIR is laid out as rtl/ is, or else its files.f lists the files to read.
set -eu
top=$1 rtl=$2 out=$3
shift 3
mkdir -p "$out"

# From inside RTL_DIR, so that messages name the files alone.
cd "$rtl"
if [ -f files.f ]; then
  set -- "$@" -f files.f
else
  # A block's files lie side by side in a folder of their own. Packages must be read before their users.
  home=
  for file in */"$top.sv"; do
    if [ ! -f "$top.sv" ] && [ -f "$file" ]; then home=${file%"$top.sv"}; fi
  done
  options=$#
  for file in common/*.vlt "$home"*.vlt common/*_pkg.sv "$home"*_pkg.sv; do
    if [ -f "$file" ]; then set -- "$@" "$file"; fi
  done
  for _ in $(seq "$options"); do
    set -- "$@" "$1"
    shift
  done
  set -- "$@" -y "${home:-.}" -y . -y common "$home$top.sv"
fi

verilate() {
  rm -f "$out/V$top"*
  "${VERILATOR:-verilator}" --cc --assert --no-timing -O3 -fno-dfg --output-split 0 --x-assign fast \
    --x-initial unique --trace-structs --trace-max-width 4096 --trace-max-array 1 --no-trace-params \
    -Wno-fatal --top-module "$top" --prefix "V$top" --Mdir "$out" "$@"
}
# Loops that stay loops compile several times faster and keep the code in the host's cache. But some must be
# unrolled, such as a long generate loop. So after any error, Verilator tries again with its own limit.
if verilate --unroll-count 4 "$@" 2>"$out/messages"; then cat "$out/messages" >&2; else verilate "$@"; fi

cd "$out"
# Verilator has no hook between the initial blocks and the logic that first settles after them.
sed -i 's/___eval_initial(&(vlSymsp->TOP));/& heddle::verilated::initial_blocks_ended(*this);/' "V$top.cpp"
: >slow.cpp
echo '#include "rtl_runtime.h"' >fast.cpp
draws=false
for file in "V$top"*.cpp; do
  case $file in
    *__Slow.cpp | *__Trace*.cpp | *__Syms.cpp) echo "#include \"$file\"" >>slow.cpp ;;
    *)
      echo "#include \"$file\"" >>fast.cpp
      if grep -qE 'VL_U?RANDOM|VL_DIST_|RAND_RESET' "$file"; then draws=true; fi
      ;;
  esac
done
cat >>fast.cpp <<END
using Instance = heddle::verilated::InstanceOf<V$top, $draws>;
#define PORT(is_output, name, msb, lsb) \\
  {#name, (msb) - (lsb) + 1, is_output, \\
   [](void* self, const HeddleRtlPort*) -> void* { return &Instance::model_of(self).name; }},
static const HeddleRtlPort ports[] = {
$(sed -nE 's/^ *VL_(IN|OUT)[0-9W]*\(&(\w+), *([0-9]+), *([0-9]+).*/PORT(\1, \2, \3, \4)/p' "V$top.h" |
  sed 's/(IN,/(false,/; s/(OUT,/(true,/')
{}};
extern "C" __attribute__((visibility("default"))) const HeddleRtlApi heddle_rtl_$top = Instance::api(ports);
END
