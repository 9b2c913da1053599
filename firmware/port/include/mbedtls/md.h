/* Of the message digests, only SHA-256. */
#pragma once

#include "mbedtls/sha256.h"

#define MBEDTLS_ERR_MD_BAD_INPUT_DATA (-0x5100)
#define MBEDTLS_ERR_MD_ALLOC_FAILED (-0x5180)
#define MBEDTLS_MD_MAX_SIZE 64

typedef enum { MBEDTLS_MD_NONE, MBEDTLS_MD_SHA256 = 9 } mbedtls_md_type_t;
typedef struct mbedtls_md_info_t mbedtls_md_info_t;

typedef struct {
    /* state stands for what mbedtls_md_setup takes from the heap. */
    void *state;
    int hmac;
    /* The input of an HMAC starts with its key. */
    size_t key_size;
    mbedtls_sha256_context gathered;
} mbedtls_md_context_t;

const mbedtls_md_info_t *mbedtls_md_info_from_type(mbedtls_md_type_t type);
unsigned char mbedtls_md_get_size(const mbedtls_md_info_t *info);
int mbedtls_md(const mbedtls_md_info_t *info, const unsigned char *input, size_t size, unsigned char *hash);
int mbedtls_md_hmac(const mbedtls_md_info_t *info, const unsigned char *key, size_t key_size,
                    const unsigned char *input, size_t size, unsigned char *mac);

void mbedtls_md_init(mbedtls_md_context_t *context);
int mbedtls_md_setup(mbedtls_md_context_t *context, const mbedtls_md_info_t *info, int hmac);
int mbedtls_md_starts(mbedtls_md_context_t *context);
int mbedtls_md_update(mbedtls_md_context_t *context, const unsigned char *input, size_t size);
int mbedtls_md_finish(mbedtls_md_context_t *context, unsigned char *hash);
int mbedtls_md_hmac_starts(mbedtls_md_context_t *context, const unsigned char *key, size_t size);
int mbedtls_md_hmac_update(mbedtls_md_context_t *context, const unsigned char *input, size_t size);
int mbedtls_md_hmac_finish(mbedtls_md_context_t *context, unsigned char *mac);
void mbedtls_md_free(mbedtls_md_context_t *context);
