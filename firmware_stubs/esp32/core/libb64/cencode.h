// Base64 in pieces, with no line breaks.
#pragma once
#include "sim/host.h"

#ifdef __cplusplus
extern "C" {
#endif

#define base64_encode_expected_len(size) (((size) + 2) / 3 * 4)

// It is no larger than the one of libb64 itself, which libraries bring headers for.
typedef struct {
  int count;
  unsigned char waiting[3];
} base64_encodestate;

void base64_init_encodestate(base64_encodestate *state);
int base64_encode_block(const char *data, int size, char *text, base64_encodestate *state);
int base64_encode_blockend(char *text, base64_encodestate *state);
int base64_encode_chars(const char *data, int size, char *text);

#ifdef __cplusplus
}
#endif
