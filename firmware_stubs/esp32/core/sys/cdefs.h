// What libraries take from newlib's header of this name.
#pragma once
#include <stddef.h>

#define __containerof(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
