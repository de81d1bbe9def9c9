// What the compiler's checks of arrays call, and the stack that the printf family takes on the chip.
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/kernel.h"

// The frames of newlib's functions in an ESP32 image: _svfprintf_r and its caller's FILE, and for a float,
// _dtoa_r with the calls down to the allocator.
#define FORMAT_STACK_BYTES (784 + 192)
#define FLOAT_STACK_BYTES (144 + 7 * 32)
#define MOST_ASIDE_BYTES 4096

// It has no zero byte, so that the end of a string changes it.
const uintptr_t __stack_chk_guard = 0xA5C3E197;

void __stack_chk_fail(void) {
  sim_crash("Stack smashing: this function, or one that it called, wrote past the end of one of its arrays.");
}

// The compiler calls this before any index outside an array. Where that is a write,
// simulator/api_level/sketch/metering.py calls the next function instead.
void __ubsan_handle_out_of_bounds_minimal(void) {
  if (sim.has_read_out_of_bounds) return;
  sim.has_read_out_of_bounds = true;
  sim_warn("The program reads outside an array, so a real board gets another value there.");
}

__attribute__((export_name("write_out_of_bounds"))) void sim_write_out_of_bounds(void) {
  sim_crash("The program wrote outside an array.");
}

// The name that the check of returns calls where the check of bounds is on.
void __ubsan_handle_missing_return(void *place);
void __ubsan_handle_missing_return_minimal(void) { __ubsan_handle_missing_return(NULL); }

void sim_overrun(size_t bytes, size_t room) {
  sim_crash("The program wrote %zu bytes into a buffer of %zu. A text needs one more byte than its length.", bytes, room);
}

char *sim_copy_text(char *to, size_t room, const char *text, size_t most, bool appends) {
  size_t start = appends ? strlen(to) : 0, length = strnlen(text, most);
  if (start + length >= room) sim_overrun(start + length + 1, room);
  memcpy(to + start, text, length);
  to[start + length] = 0;
  return to;
}

static void use_stack_for(const char *format) {
  bool has_float = false;
  while (!has_float && (format = strchr(format, '%'))) {
    format += 1 + strspn(format + 1, "0123456789.+-# *lL");
    has_float = *format && strchr("fFeEgG", *format++);
  }
  sim_use_stack(FORMAT_STACK_BYTES + has_float * FLOAT_STACK_BYTES);
}

// Sketches append with sprintf(text, "%s...", text), which works with newlib. musl would empty the text first.
__attribute__((noinline)) static int format_aside(char *to, size_t room, const char *format, va_list arguments) {
  char aside[sim_earlier(room, MOST_ASIDE_BYTES) + 1];
  va_list copy;
  va_copy(copy, arguments);
  int length = vsnprintf(aside, sizeof aside - 1, format, copy);
  va_end(copy);
  if (length < 0 || length >= MOST_ASIDE_BYTES) return vsnprintf(to, sim_earlier(room, INT_MAX), format, arguments);
  memcpy(to, aside, sim_earlier(length + 1, room));
  return length;
}

int sim_format(char *to, size_t room, size_t most, const char *format, va_list arguments) {
  use_stack_for(format);
  int length = format_aside(to, sim_earlier(room, most), format, arguments);
  size_t bytes = sim_earlier(length + 1u, most);
  if (bytes > room) sim_overrun(bytes, room);
  return length;
}

int sim_format_new(char **text, const char *format, va_list arguments) {
  va_list copy;
  va_copy(copy, arguments);
  int length = vsnprintf(NULL, 0, format, copy);
  va_end(copy);
  return length >= 0 && (*text = malloc(length + 1)) ? vsnprintf(*text, length + 1, format, arguments) : -1;
}

int vasprintf(char **text, const char *format, va_list arguments) {
  use_stack_for(format);
  return sim_format_new(text, format, arguments);
}

int vprintf(const char *format, va_list arguments) {
  use_stack_for(format);
  return vfprintf(stdout, format, arguments);
}

int printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vprintf(format, arguments);
  va_end(arguments);
  return length;
}
