// SHA-256 and SHA-224.
#pragma once
#include "mbedtls/md.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef mbedtls_md_context_t mbedtls_sha256_context;
#define mbedtls_sha256_init mbedtls_md_init
#define mbedtls_sha256_free mbedtls_md_free
#define mbedtls_sha256_update mbedtls_md_update
#define mbedtls_sha256_finish mbedtls_md_finish
int mbedtls_sha256_starts(mbedtls_sha256_context *context, int is_224);
int mbedtls_sha256(const unsigned char *data, size_t size, unsigned char *digest, int is_224);

#ifdef __cplusplus
}
#endif
