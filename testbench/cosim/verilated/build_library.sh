#!/bin/sh
# usage: build_library.sh TOP RTL_DIR OUT_DIR CACHE_DIR [VERILATOR_OPTION...]
# Builds the module TOP as OUT_DIR/design.so. Verilator's runtime is compiled once and kept in CACHE_DIR.
# CXX names the compiler, and HEDDLE_RTL_FLAGS replaces -O2 for the code that runs in every cycle.
set -eu
top=$1 rtl=$2 out=$3 cache=$4
shift 4
here=$(cd "$(dirname "$0")" && pwd)
verilator=${VERILATOR:-verilator}
cxx=${CXX:-c++}
sh "$here/verilate.sh" "$top" "$rtl" "$out" "$@"

include=$("$verilator" --getenv VERILATOR_ROOT)/include
case " $* " in
  *" --coverage"*) coverage=-DHEDDLE_RTL_COVERAGE ;;
  *) coverage=-UHEDDLE_RTL_COVERAGE ;;
esac
compile() {
  $cxx -std=c++20 -fPIC -fvisibility=hidden -w -I"$here" -I"$include" -I"$include/vltstd" -c "$@"
}

key=$({ "$verilator" --version; $cxx --version; echo "$coverage"; cat "$here"/rtl_*; } | cksum | cut -d' ' -f1)
# Unoptimized, most of the time goes to Verilator's headers, so they are read once.
set --
if [ "${HEDDLE_RTL_FLAGS:-}" = -O0 ]; then
  cat "$out/slow.cpp" >>"$out/fast.cpp"
  : >"$out/slow.cpp"
  # Precompiling them takes as long as three builds, so it waits until there have been three. GCC alone falls
  # back on the headers' text if it cannot use the result.
  headers=$cache/headers-$key.h
  if [ ! -f "$headers.gch" ] && [ "$(find "$cache" -name '*.so' | wc -l)" -ge 3 ] &&
    $cxx --version | grep -q 'Free Software Foundation'; then
    printf '#include "%s"\n' verilated.h verilated_vcd_c.h >"$headers.$$"
    mv "$headers.$$" "$headers"
    compile -O0 -x c++-header "$headers" -o "$headers.gch.$$"
    mv "$headers.gch.$$" "$headers.gch"
  fi
  if [ -f "$headers.gch" ]; then set -- -include "$headers"; fi
fi
runtime=$cache/runtime-$key.o
(
  if [ ! -f "$runtime" ]; then
    compile -O1 -fno-access-control "$coverage" -DHEDDLE_RTL_LIBRARY "$here/rtl_runtime.cpp" -o "$runtime.$$"
    mv "$runtime.$$" "$runtime"
  fi
  compile -O0 "$out/slow.cpp" -o "$out/slow.o"
) &
status=0
# shellcheck disable=SC2086 # it may hold several options
compile ${HEDDLE_RTL_FLAGS:--O2} "$@" "$out/fast.cpp" -o "$out/fast.o" || status=$?
wait $!
[ "$status" = 0 ]
$cxx -shared -pthread -Wl,-Bsymbolic,--wrap=fopen "$out/fast.o" "$out/slow.o" "$runtime" -o "$out/design.so"
