#include <string.h>

#include "libb64/cencode.h"
#include "mbedtls/base64.h"
#include "mbedtls/sha256.h"

SIM_IMPORT(crypto.start) int host_crypto_start(const char *name, const void *key, size_t size, bool is_keyed);
SIM_IMPORT(crypto.update) bool host_crypto_update(int handle, const void *data, size_t size);
SIM_IMPORT(crypto.finish) bool host_crypto_finish(int handle, void *digest);
SIM_IMPORT(crypto.base64) int host_crypto_base64(const void *data, size_t size, bool encodes, void *to, size_t room);

struct mbedtls_md_info_t {
  const char *name;
  unsigned char size;
};
static const mbedtls_md_info_t DIGESTS[] = {{"md5", 16},    {"sha1", 20},   {"sha224", 28},
                                            {"sha256", 32}, {"sha384", 48}, {"sha512", 64}};

static int status(bool is_ok) { return is_ok ? 0 : MBEDTLS_ERR_MD_BAD_INPUT_DATA; }

const mbedtls_md_info_t *mbedtls_md_info_from_type(mbedtls_md_type_t type) {
  return type >= MBEDTLS_MD_MD5 && type <= MBEDTLS_MD_SHA512 ? &DIGESTS[type - MBEDTLS_MD_MD5] : NULL;
}

unsigned char mbedtls_md_get_size(const mbedtls_md_info_t *info) { return info ? info->size : 0; }
void mbedtls_md_init(mbedtls_md_context_t *context) { memset(context, 0, sizeof *context); }
void mbedtls_md_free(mbedtls_md_context_t *context) { mbedtls_md_init(context); }

int mbedtls_md_setup(mbedtls_md_context_t *context, const mbedtls_md_info_t *info, int has_hmac) {
  *context = (mbedtls_md_context_t){info, has_hmac};
  return status(info);
}

int mbedtls_md_starts(mbedtls_md_context_t *context) {
  return status(context->info && (context->handle = host_crypto_start(context->info->name, "", 0, false)));
}

int mbedtls_md_hmac_starts(mbedtls_md_context_t *context, const unsigned char *key, size_t key_size) {
  if (!context->info || !context->has_hmac) return status(false);
  return status(context->handle = host_crypto_start(context->info->name, key, key_size, true));
}

int mbedtls_md_update(mbedtls_md_context_t *context, const unsigned char *data, size_t size) {
  return status(!size || host_crypto_update(context->handle, data, size));
}

int mbedtls_md_finish(mbedtls_md_context_t *context, unsigned char *digest) {
  return status(host_crypto_finish(context->handle, digest));
}

int mbedtls_md(const mbedtls_md_info_t *info, const unsigned char *data, size_t size, unsigned char *digest) {
  mbedtls_md_context_t context = {info};
  return mbedtls_md_starts(&context) ?: mbedtls_md_update(&context, data, size) ?: mbedtls_md_finish(&context, digest);
}

int mbedtls_md_hmac(const mbedtls_md_info_t *info, const unsigned char *key, size_t key_size,
                    const unsigned char *data, size_t size, unsigned char *digest) {
  mbedtls_md_context_t context = {info, true};
  int failure = mbedtls_md_hmac_starts(&context, key, key_size);
  return failure ?: mbedtls_md_update(&context, data, size) ?: mbedtls_md_finish(&context, digest);
}

static const mbedtls_md_info_t *sha2(int is_224) {
  return mbedtls_md_info_from_type(is_224 ? MBEDTLS_MD_SHA224 : MBEDTLS_MD_SHA256);
}

int mbedtls_sha256_starts(mbedtls_sha256_context *context, int is_224) {
  context->info = sha2(is_224);
  return mbedtls_md_starts(context);
}

int mbedtls_sha256(const unsigned char *data, size_t size, unsigned char *digest, int is_224) {
  return mbedtls_md(sha2(is_224), data, size, digest);
}

int mbedtls_base64_encode(unsigned char *text, size_t room, size_t *length, const unsigned char *data, size_t size) {
  *length = base64_encode_expected_len(size);
  if (!size) return 0;
  if (!text || room <= *length) return ++*length, MBEDTLS_ERR_BASE64_BUFFER_TOO_SMALL;
  text[host_crypto_base64(data, size, true, text, room)] = 0;
  return 0;
}

int mbedtls_base64_decode(unsigned char *data, size_t room, size_t *size, const unsigned char *text, size_t length) {
  if (!data) room = 0;
  int needed = host_crypto_base64(text, length, false, data, room);
  if (needed < 0) return MBEDTLS_ERR_BASE64_INVALID_CHARACTER;
  *size = needed;
  return *size > room ? MBEDTLS_ERR_BASE64_BUFFER_TOO_SMALL : 0;
}

static int flush(char *text, base64_encodestate *state) {
  int count = state->count;
  state->count = 0;
  return host_crypto_base64(state->waiting, count, true, text, base64_encode_expected_len(count));
}

// Weak, since a library may bring its own copy of libb64.
__attribute__((weak)) void base64_init_encodestate(base64_encodestate *state) { state->count = 0; }

__attribute__((weak)) int base64_encode_block(const char *data, int size, char *text, base64_encodestate *state) {
  int length = 0;
  for (int at = 0; at < size; at++) {
    state->waiting[state->count++] = data[at];
    if (state->count == sizeof state->waiting) length += flush(text + length, state);
  }
  return length;
}

__attribute__((weak)) int base64_encode_blockend(char *text, base64_encodestate *state) {
  int length = flush(text, state);
  text[length] = 0;
  return length;
}

__attribute__((weak)) int base64_encode_chars(const char *data, int size, char *text) {
  base64_encodestate state = {0};
  int length = base64_encode_block(data, size, text, &state);
  return length + base64_encode_blockend(text + length, &state);
}
