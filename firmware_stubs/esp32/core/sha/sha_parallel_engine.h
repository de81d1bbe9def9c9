// The SHA peripheral's one-call form.
#pragma once
#include "mbedtls/md.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  SHA1 = MBEDTLS_MD_SHA1, SHA2_256 = MBEDTLS_MD_SHA256, SHA2_384 = MBEDTLS_MD_SHA384, SHA2_512 = MBEDTLS_MD_SHA512
} esp_sha_type;

static inline void esp_sha(esp_sha_type type, const unsigned char *data, size_t size, unsigned char *digest) {
  mbedtls_md(mbedtls_md_info_from_type((mbedtls_md_type_t)type), data, size, digest);
}

#ifdef __cplusplus
}
#endif
