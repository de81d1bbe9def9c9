// Some libraries include this, and take nothing from it but the usual headers.
#pragma once
#include "Arduino.h"

typedef void (*voidFuncPtr)(void);
