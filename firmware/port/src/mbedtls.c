/* SHA-256, HMAC and Base64 under Mbed TLS's names. */
#include <stdlib.h>
#include <string.h>

#include "mbedtls/base64.h"
#include "mbedtls/md.h"
#include "port.h"

enum { HASH_BYTES = 32, STATE_BYTES = 112, HMAC_PAD_BYTES = 128 };

int mbedtls_sha256(const unsigned char *input, size_t size, unsigned char *hash, int is224) {
    if (is224) {
        return MBEDTLS_ERR_SHA256_BAD_INPUT_DATA;
    }
    return CHIP_ASK("crypto.sha256", .data = input, .size = size, .into = hash, .room = HASH_BYTES).status;
}

void mbedtls_sha256_init(mbedtls_sha256_context *context) { *context = (mbedtls_sha256_context){0}; }

void mbedtls_sha256_free(mbedtls_sha256_context *context) {
    free(context->input);
    mbedtls_sha256_init(context);
}

int mbedtls_sha256_starts(mbedtls_sha256_context *context, int is224) {
    context->size = 0;
    return is224 ? MBEDTLS_ERR_SHA256_BAD_INPUT_DATA : 0;
}

int mbedtls_sha256_update(mbedtls_sha256_context *context, const unsigned char *input, size_t size) {
    if (size > 0) {
        unsigned char *grown = realloc(context->input, context->size + size);
        configASSERT(grown);
        memcpy(grown + context->size, input, size);
        *context = (mbedtls_sha256_context){grown, context->size + size};
    }
    return 0;
}

int mbedtls_sha256_finish(mbedtls_sha256_context *context, unsigned char *hash) {
    return mbedtls_sha256(context->input, context->size, hash, 0);
}

static const struct mbedtls_md_info_t { unsigned char size; } sha256 = {HASH_BYTES};

const mbedtls_md_info_t *mbedtls_md_info_from_type(mbedtls_md_type_t type) {
    return type == MBEDTLS_MD_SHA256 ? &sha256 : NULL;
}

unsigned char mbedtls_md_get_size(const mbedtls_md_info_t *info) { return info != NULL ? info->size : 0; }

int mbedtls_md(const mbedtls_md_info_t *info, const unsigned char *input, size_t size, unsigned char *hash) {
    return info != NULL ? mbedtls_sha256(input, size, hash, 0) : MBEDTLS_ERR_MD_BAD_INPUT_DATA;
}

void mbedtls_md_init(mbedtls_md_context_t *context) { *context = (mbedtls_md_context_t){0}; }

void mbedtls_md_free(mbedtls_md_context_t *context) {
    sealed_free(context->state);
    mbedtls_sha256_free(&context->gathered);
    mbedtls_md_init(context);
}

int mbedtls_md_setup(mbedtls_md_context_t *context, const mbedtls_md_info_t *info, int hmac) {
    if (info == NULL) {
        return MBEDTLS_ERR_MD_BAD_INPUT_DATA;
    }
    context->state = sealed_malloc(STATE_BYTES + (hmac ? HMAC_PAD_BYTES : 0));
    context->hmac = hmac && context->state != NULL;
    return context->state != NULL ? 0 : MBEDTLS_ERR_MD_ALLOC_FAILED;
}

int mbedtls_md_starts(mbedtls_md_context_t *context) {
    return context->state != NULL ? mbedtls_sha256_starts(&context->gathered, 0) : MBEDTLS_ERR_MD_BAD_INPUT_DATA;
}

int mbedtls_md_update(mbedtls_md_context_t *context, const unsigned char *input, size_t size) {
    return context->state != NULL ? mbedtls_sha256_update(&context->gathered, input, size)
                                  : MBEDTLS_ERR_MD_BAD_INPUT_DATA;
}

int mbedtls_md_finish(mbedtls_md_context_t *context, unsigned char *hash) {
    return context->state != NULL ? mbedtls_sha256_finish(&context->gathered, hash) : MBEDTLS_ERR_MD_BAD_INPUT_DATA;
}

int mbedtls_md_hmac_starts(mbedtls_md_context_t *context, const unsigned char *key, size_t size) {
    context->gathered.size = 0;
    context->key_size = size;
    return mbedtls_md_hmac_update(context, key, size);
}

int mbedtls_md_hmac_update(mbedtls_md_context_t *context, const unsigned char *input, size_t size) {
    return context->hmac ? mbedtls_md_update(context, input, size) : MBEDTLS_ERR_MD_BAD_INPUT_DATA;
}

int mbedtls_md_hmac_finish(mbedtls_md_context_t *context, unsigned char *mac) {
    if (!context->hmac) {
        return MBEDTLS_ERR_MD_BAD_INPUT_DATA;
    }
    return CHIP_ASK("crypto.hmac", .arg = {(int64_t)context->key_size}, .data = context->gathered.input,
                    .size = context->gathered.size, .into = mac, .room = HASH_BYTES)
        .status;
}

int mbedtls_md_hmac(const mbedtls_md_info_t *info, const unsigned char *key, size_t key_size,
                    const unsigned char *input, size_t size, unsigned char *mac) {
    mbedtls_md_context_t context = {0};
    int err = mbedtls_md_setup(&context, info, 1);
    if (err == 0) {
        (void)mbedtls_md_hmac_starts(&context, key, key_size);
        (void)mbedtls_md_hmac_update(&context, input, size);
        err = mbedtls_md_hmac_finish(&context, mac);
    }
    mbedtls_md_free(&context);
    return err;
}

/* The room that encoding needs counts a NUL, but what was written does not. */
int mbedtls_base64_encode(unsigned char *to, size_t room, size_t *written, const unsigned char *from, size_t size) {
    *written = (size + 2) / 3 * 4;
    if (size == 0) {
        return 0;
    }
    if (to == NULL || room <= *written) {
        ++*written;
        return MBEDTLS_ERR_BASE64_BUFFER_TOO_SMALL;
    }
    to[*written] = '\0';
    return CHIP_ASK("base64.encode", .data = from, .size = size, .into = to, .room = room).status;
}

int mbedtls_base64_decode(unsigned char *to, size_t room, size_t *written, const unsigned char *from, size_t size) {
    room = to != NULL ? room : 0;
    struct chip_answer decoded = CHIP_ASK("base64.decode", .data = from, .size = size, .into = to, .room = room);
    if (decoded.status != 0) {
        return MBEDTLS_ERR_BASE64_INVALID_CHARACTER;
    }
    *written = decoded.size;
    return decoded.size <= room ? 0 : MBEDTLS_ERR_BASE64_BUFFER_TOO_SMALL;
}
