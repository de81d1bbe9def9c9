// What runs at the end of a C++ function that should have returned a value. The compiler puts the call in.
#include "sim/host.h"

void __ubsan_handle_missing_return(void *place) {
  sim_crash("A function that must return a value ended without `return`. The chip runs on into other code.");
}
