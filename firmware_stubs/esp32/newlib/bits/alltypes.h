// Goes before the C library's own header from version 3 of the core on, whose 32-bit types are long.
#ifndef __DEFINED_int32_t
#define __DEFINED_int32_t
#define __DEFINED_uint32_t
typedef long int32_t;
typedef unsigned long uint32_t;
#endif
#include_next <bits/alltypes.h>
