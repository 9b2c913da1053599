/* Of PSA's algorithms, only SHA-256 and its HMAC. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int32_t psa_status_t;
typedef uint32_t psa_algorithm_t, psa_key_id_t, psa_key_usage_t;
typedef uint16_t psa_key_type_t;

#define PSA_SUCCESS 0
#define PSA_ERROR_NOT_PERMITTED (-133)
#define PSA_ERROR_NOT_SUPPORTED (-134)
#define PSA_ERROR_INVALID_ARGUMENT (-135)
#define PSA_ERROR_INVALID_HANDLE (-136)
#define PSA_ERROR_BAD_STATE (-137)
#define PSA_ERROR_BUFFER_TOO_SMALL (-138)
#define PSA_ERROR_INSUFFICIENT_MEMORY (-141)
#define PSA_ERROR_INVALID_SIGNATURE (-149)

#define PSA_ALG_SHA_256 0x02000009U
#define PSA_ALG_HMAC(hash) (0x03800000U | ((hash)&0xFFU))
#define PSA_HASH_LENGTH(algorithm) 32U
#define PSA_KEY_TYPE_HMAC 0x1100U
#define PSA_KEY_USAGE_SIGN_MESSAGE 0x0400U
#define PSA_KEY_USAGE_VERIFY_MESSAGE 0x0800U

typedef struct {
    psa_key_type_t type;
    size_t bits;
    psa_key_usage_t usage;
    psa_algorithm_t algorithm;
} psa_key_attributes_t;

#define PSA_KEY_ATTRIBUTES_INIT                                                                                        \
    { 0 }

static inline void psa_set_key_type(psa_key_attributes_t *key, psa_key_type_t type) { key->type = type; }
static inline void psa_set_key_bits(psa_key_attributes_t *key, size_t bits) { key->bits = bits; }
static inline void psa_set_key_usage_flags(psa_key_attributes_t *key, psa_key_usage_t usage) { key->usage = usage; }
static inline void psa_set_key_algorithm(psa_key_attributes_t *key, psa_algorithm_t use) { key->algorithm = use; }
static inline void psa_reset_key_attributes(psa_key_attributes_t *key) { *key = (psa_key_attributes_t){0}; }

psa_status_t psa_crypto_init(void);
psa_status_t psa_hash_compute(psa_algorithm_t algorithm, const uint8_t *input, size_t size, uint8_t *hash, size_t room,
                              size_t *written);
psa_status_t psa_import_key(const psa_key_attributes_t *attributes, const uint8_t *data, size_t size, psa_key_id_t *id);
psa_status_t psa_destroy_key(psa_key_id_t id);
psa_status_t psa_mac_compute(psa_key_id_t id, psa_algorithm_t algorithm, const uint8_t *input, size_t size,
                             uint8_t *mac, size_t room, size_t *written);
psa_status_t psa_mac_verify(psa_key_id_t id, psa_algorithm_t algorithm, const uint8_t *input, size_t size,
                            const uint8_t *mac, size_t mac_size);
