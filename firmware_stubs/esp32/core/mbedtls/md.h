// mbedtls's digests and HMAC. The host works them out, in no time.
#pragma once
#include "sim/host.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MBEDTLS_ERR_MD_BAD_INPUT_DATA -0x5100
#define MBEDTLS_MD_MAX_SIZE 64

typedef enum {
  MBEDTLS_MD_NONE, MBEDTLS_MD_MD5, MBEDTLS_MD_SHA1, MBEDTLS_MD_SHA224, MBEDTLS_MD_SHA256, MBEDTLS_MD_SHA384,
  MBEDTLS_MD_SHA512
} mbedtls_md_type_t;
typedef struct mbedtls_md_info_t mbedtls_md_info_t;
typedef struct {
  const mbedtls_md_info_t *info;
  bool has_hmac;
  int handle;
} mbedtls_md_context_t;

const mbedtls_md_info_t *mbedtls_md_info_from_type(mbedtls_md_type_t type);
unsigned char mbedtls_md_get_size(const mbedtls_md_info_t *info);
void mbedtls_md_init(mbedtls_md_context_t *context);
void mbedtls_md_free(mbedtls_md_context_t *context);
int mbedtls_md_setup(mbedtls_md_context_t *context, const mbedtls_md_info_t *info, int has_hmac);
int mbedtls_md_starts(mbedtls_md_context_t *context);
int mbedtls_md_update(mbedtls_md_context_t *context, const unsigned char *data, size_t size);
int mbedtls_md_finish(mbedtls_md_context_t *context, unsigned char *digest);
int mbedtls_md(const mbedtls_md_info_t *info, const unsigned char *data, size_t size, unsigned char *digest);
int mbedtls_md_hmac_starts(mbedtls_md_context_t *context, const unsigned char *key, size_t key_size);
#define mbedtls_md_hmac_update mbedtls_md_update
#define mbedtls_md_hmac_finish mbedtls_md_finish
int mbedtls_md_hmac(const mbedtls_md_info_t *info, const unsigned char *key, size_t key_size,
                    const unsigned char *data, size_t size, unsigned char *digest);

#ifdef __cplusplus
}
#endif
