#pragma once

#include <stddef.h>

#define MBEDTLS_ERR_BASE64_BUFFER_TOO_SMALL (-0x002A)
#define MBEDTLS_ERR_BASE64_INVALID_CHARACTER (-0x002C)

int mbedtls_base64_encode(unsigned char *to, size_t room, size_t *written, const unsigned char *from, size_t size);
int mbedtls_base64_decode(unsigned char *to, size_t room, size_t *written, const unsigned char *from, size_t size);
