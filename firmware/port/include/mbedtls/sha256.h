#pragma once

#include <stddef.h>
#include <stdint.h>

#define MBEDTLS_ERR_SHA256_BAD_INPUT_DATA (-0x0074)

/* It gathers the input, which is hashed at the finish. */
typedef struct {
    unsigned char *input;
    size_t size;
} mbedtls_sha256_context;

/* SHA-224 is refused. */
int mbedtls_sha256(const unsigned char *input, size_t size, unsigned char *hash, int is224);

void mbedtls_sha256_init(mbedtls_sha256_context *context);
int mbedtls_sha256_starts(mbedtls_sha256_context *context, int is224);
int mbedtls_sha256_update(mbedtls_sha256_context *context, const unsigned char *input, size_t size);
int mbedtls_sha256_finish(mbedtls_sha256_context *context, unsigned char *hash);
void mbedtls_sha256_free(mbedtls_sha256_context *context);
