// The clocks of peripherals. Libraries include it, and none of its calls is simulated.
#pragma once
