// Forms of the C library's copying and formatting functions that know the size of their destination, where the
// compiler does. It is included before each C++ file of the sketch and of its libraries.
#pragma once
#pragma clang system_header
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

extern "C" {
void sim_overrun(size_t bytes, size_t room) __attribute__((noreturn));
int sim_format(char *to, size_t room, size_t most, const char *format, va_list arguments);
char *sim_copy_text(char *to, size_t room, const char *text, size_t most, bool appends);
}

#define SIM_SIZED const to __attribute__((pass_dynamic_object_size(0)))
#define SIM_ROOM __builtin_dynamic_object_size(to, 0)
#define SIM_INLINE inline __attribute__((always_inline, nodebug))
#define SIM_FITTING(bytes) (SIM_ROOM != (size_t)-1 && (bytes) > SIM_ROOM ? sim_overrun(bytes, SIM_ROOM) : (void)0)
#define SIM_FORMAT(most)                                   \
  va_list arguments;                                       \
  va_start(arguments, format);                             \
  int length = sim_format(to, SIM_ROOM, most, format, arguments); \
  va_end(arguments);                                       \
  return length

SIM_INLINE void *memcpy(void *SIM_SIZED, const void *from, size_t size) { return SIM_FITTING(size), __builtin_memcpy(to, from, size); }
SIM_INLINE void *memmove(void *SIM_SIZED, const void *from, size_t size) { return SIM_FITTING(size), __builtin_memmove(to, from, size); }
SIM_INLINE void *memset(void *SIM_SIZED, int value, size_t size) { return SIM_FITTING(size), __builtin_memset(to, value, size); }
SIM_INLINE char *strncpy(char *SIM_SIZED, const char *text, size_t size) { return SIM_FITTING(size), __builtin_strncpy(to, text, size); }
SIM_INLINE char *strcpy(char *SIM_SIZED, const char *text) { return sim_copy_text(to, SIM_ROOM, text, -1, false); }
SIM_INLINE char *strcat(char *SIM_SIZED, const char *text) { return sim_copy_text(to, SIM_ROOM, text, -1, true); }
SIM_INLINE char *strncat(char *SIM_SIZED, const char *text, size_t most) { return sim_copy_text(to, SIM_ROOM, text, most, true); }
SIM_INLINE int vsprintf(char *SIM_SIZED, const char *format, va_list arguments) { return sim_format(to, SIM_ROOM, -1, format, arguments); }
SIM_INLINE int vsnprintf(char *SIM_SIZED, size_t most, const char *format, va_list arguments) { return sim_format(to, SIM_ROOM, most, format, arguments); }
inline __attribute__((nodebug, format(printf, 2, 3))) int sprintf(char *SIM_SIZED, const char *format, ...) { SIM_FORMAT(-1); }
inline __attribute__((nodebug, format(printf, 3, 4))) int snprintf(char *SIM_SIZED, size_t most, const char *format, ...) { SIM_FORMAT(most); }

#undef SIM_SIZED
#undef SIM_ROOM
#undef SIM_INLINE
#undef SIM_FITTING
#undef SIM_FORMAT
