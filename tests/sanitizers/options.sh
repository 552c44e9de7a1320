# shellcheck shell=bash
# What the sanitizers need for the suite. Source it from the repository's root.

# Tests make modules crash on purpose, and ask for more memory than there is.
common=handle_segv=0:handle_sigbus=0:handle_sigfpe=0:allocator_may_return_null=1
export ASAN_OPTIONS="$common"
export UBSAN_OPTIONS="print_stacktrace=1"
export TSAN_OPTIONS="$common:suppressions='$PWD/tests/sanitizers/thread.supp'"
export ASAN_SYMBOLIZER_PATH=/usr/bin/llvm-symbolizer-22
export TSAN_SYMBOLIZER_PATH=$ASAN_SYMBOLIZER_PATH
unset common
