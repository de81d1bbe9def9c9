// An MD5 digest that is fed in pieces.
#pragma once
#include <stdio.h>

#include "WString.h"
#include "mbedtls/md.h"

class MD5Builder {
public:
  void begin() {
    mbedtls_md_setup(&context_, mbedtls_md_info_from_type(MBEDTLS_MD_MD5), false);
    mbedtls_md_starts(&context_);
  }
  void add(const uint8_t *data, size_t size) { mbedtls_md_update(&context_, data, size); }
  void add(const String &text) { add((const uint8_t *)text.c_str(), text.length()); }
  void calculate() { mbedtls_md_finish(&context_, digest_); }
  void getBytes(uint8_t *digest) { memcpy(digest, digest_, sizeof digest_); }
  void getChars(char *text) {
    for (uint8_t byte : digest_) text += sprintf(text, "%02x", byte);
  }
  String toString() {
    char text[2 * sizeof digest_ + 1];
    getChars(text);
    return text;
  }

private:
  mbedtls_md_context_t context_ = {};
  uint8_t digest_[16] = {};
};
