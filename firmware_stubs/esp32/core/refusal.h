// For a call that libraries compile but seldom make: as its body, it ends the run with the call's name.
#pragma once
#include "sim/host.h"

#define SIM_REFUSES { sim_not_simulated(__func__); }
