// Base64, as mbedtls has it.
#pragma once
#include "sim/host.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MBEDTLS_ERR_BASE64_BUFFER_TOO_SMALL -0x002A
#define MBEDTLS_ERR_BASE64_INVALID_CHARACTER -0x002C

int mbedtls_base64_encode(unsigned char *text, size_t room, size_t *length, const unsigned char *data, size_t size);
int mbedtls_base64_decode(unsigned char *data, size_t room, size_t *size, const unsigned char *text, size_t length);

#ifdef __cplusplus
}
#endif
