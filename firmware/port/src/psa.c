/* SHA-256 and HMAC under PSA's names. A key stays on the heap until it is destroyed. */
#include <string.h>

#include "mbedtls/md.h"
#include "port.h"
#include "psa/crypto.h"

enum { HASH_BYTES = 32, FIRST_ID = 0x40000000 };

static struct key {
    struct key *next;
    psa_key_id_t id;
    psa_key_attributes_t attributes;
    size_t size;
    uint8_t data[];
} * keys;
static psa_key_id_t next_id = FIRST_ID;

/* ESP-IDF has called it before the firmware starts. */
psa_status_t psa_crypto_init(void) { return PSA_SUCCESS; }

psa_status_t psa_hash_compute(psa_algorithm_t algorithm, const uint8_t *input, size_t size, uint8_t *hash, size_t room,
                              size_t *written) {
    *written = 0;
    if (algorithm != PSA_ALG_SHA_256) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    if (room < HASH_BYTES) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    *written = HASH_BYTES;
    return mbedtls_sha256(input, size, hash, 0);
}

psa_status_t psa_import_key(const psa_key_attributes_t *attributes, const uint8_t *data, size_t size,
                            psa_key_id_t *id) {
    *id = 0;
    if (size == 0 || (attributes->bits != 0 && attributes->bits != size * 8)) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (attributes->type != PSA_KEY_TYPE_HMAC) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    struct key *key = sealed_malloc(sizeof *key + size);
    if (key == NULL) {
        return PSA_ERROR_INSUFFICIENT_MEMORY;
    }
    *key = (struct key){keys, next_id++, *attributes, size};
    memcpy(key->data, data, size);
    keys = key;
    *id = key->id;
    return PSA_SUCCESS;
}

/* link_to returns the pointer to a key, which is NULL if there is none. */
static struct key **link_to(psa_key_id_t id) {
    struct key **link = &keys;
    while (*link != NULL && (*link)->id != id) {
        link = &(*link)->next;
    }
    return link;
}

psa_status_t psa_destroy_key(psa_key_id_t id) {
    struct key **link = link_to(id);
    struct key *key = *link;
    if (key == NULL) {
        return id == 0 ? PSA_SUCCESS : PSA_ERROR_INVALID_HANDLE;
    }
    *link = key->next;
    sealed_free(key);
    return PSA_SUCCESS;
}

static psa_status_t authenticate(psa_key_id_t id, psa_key_usage_t usage, psa_algorithm_t algorithm,
                                 const uint8_t *input, size_t size, uint8_t *mac) {
    const struct key *key = *link_to(id);
    if (key == NULL) {
        return PSA_ERROR_INVALID_HANDLE;
    }
    if ((key->attributes.usage & usage) == 0 || key->attributes.algorithm != algorithm) {
        return PSA_ERROR_NOT_PERMITTED;
    }
    if (algorithm != PSA_ALG_HMAC(PSA_ALG_SHA_256)) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    int err = mbedtls_md_hmac(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), key->data, key->size, input, size, mac);
    return err == 0 ? PSA_SUCCESS : PSA_ERROR_INSUFFICIENT_MEMORY;
}

psa_status_t psa_mac_compute(psa_key_id_t id, psa_algorithm_t algorithm, const uint8_t *input, size_t size,
                             uint8_t *mac, size_t room, size_t *written) {
    psa_status_t status = room < HASH_BYTES ? PSA_ERROR_BUFFER_TOO_SMALL
                                            : authenticate(id, PSA_KEY_USAGE_SIGN_MESSAGE, algorithm, input, size, mac);
    *written = status == PSA_SUCCESS ? HASH_BYTES : room;
    return status;
}

psa_status_t psa_mac_verify(psa_key_id_t id, psa_algorithm_t algorithm, const uint8_t *input, size_t size,
                            const uint8_t *mac, size_t mac_size) {
    uint8_t right[HASH_BYTES];
    psa_status_t status = authenticate(id, PSA_KEY_USAGE_VERIFY_MESSAGE, algorithm, input, size, right);
    if (status == PSA_SUCCESS && (mac_size != sizeof right || memcmp(mac, right, sizeof right) != 0)) {
        return PSA_ERROR_INVALID_SIGNATURE;
    }
    return status;
}
