/* The values are the examples of FIPS 180, RFC 4231 and RFC 4648. */
#include <string.h>

#include "check.h"
#include "esp_system.h"
#include "mbedtls/base64.h"
#include "mbedtls/md.h"
#include "psa/crypto.h"

#define BYTES(text) (const unsigned char *)(text), sizeof(text) - 1
#define HASH "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define MESSAGE "what do ya want for nothing?"
#define MAC "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"

static unsigned char out[32];
static size_t size;

/* gave compares the output, and clears it. */
static bool gave(const char *want) {
    char hex[2 * sizeof out + 1];
    for (size_t i = 0; i < sizeof out; i++) {
        sprintf(hex + 2 * i, "%02x", out[i]);
    }
    memset(out, 0, sizeof out);
    return strcmp(hex, want) == 0;
}

static void mbedtls(void) {
    const mbedtls_md_info_t *sha256 = mbedtls_md_info_from_type(MBEDTLS_MD_SHA256);
    CHECK(mbedtls_md(sha256, BYTES("abc"), out) == 0 && gave(HASH));
    CHECK(mbedtls_md_hmac(sha256, BYTES("Jefe"), BYTES(MESSAGE), out) == 0 && gave(MAC));

    mbedtls_md_context_t context;
    mbedtls_md_init(&context);
    CHECK_EQUAL(mbedtls_md_starts(&context), MBEDTLS_ERR_MD_BAD_INPUT_DATA);
    CHECK_EQUAL(mbedtls_md_setup(&context, sha256, 0), 0);
    CHECK_EQUAL(mbedtls_md_hmac_starts(&context, BYTES("Jefe")), MBEDTLS_ERR_MD_BAD_INPUT_DATA);
    mbedtls_md_starts(&context);
    mbedtls_md_update(&context, BYTES("a"));
    mbedtls_md_update(&context, BYTES("bc"));
    CHECK(mbedtls_md_finish(&context, out) == 0 && gave(HASH));
    mbedtls_md_free(&context);
}

static void psa(void) {
    const psa_algorithm_t hmac = PSA_ALG_HMAC(PSA_ALG_SHA_256);
    CHECK(psa_hash_compute(PSA_ALG_SHA_256, BYTES("abc"), out, sizeof out, &size) == PSA_SUCCESS && gave(HASH));
    CHECK_EQUAL(psa_hash_compute(PSA_ALG_SHA_256, BYTES("abc"), out, 31, &size), PSA_ERROR_BUFFER_TOO_SMALL);

    psa_key_id_t key = 0;
    psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
    psa_set_key_type(&attributes, PSA_KEY_TYPE_HMAC);
    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_SIGN_MESSAGE);
    psa_set_key_algorithm(&attributes, hmac);
    CHECK_EQUAL(psa_import_key(&attributes, BYTES(""), &key), PSA_ERROR_INVALID_ARGUMENT);
    CHECK_EQUAL(psa_import_key(&attributes, BYTES("Jefe"), &key), PSA_SUCCESS);
    CHECK(psa_mac_compute(key, hmac, BYTES(MESSAGE), out, sizeof out, &size) == PSA_SUCCESS && size == 32 && gave(MAC));
    CHECK_EQUAL(psa_mac_verify(key, hmac, BYTES(MESSAGE), out, size), PSA_ERROR_NOT_PERMITTED);
    CHECK_EQUAL(psa_destroy_key(key), PSA_SUCCESS);
    CHECK_EQUAL(psa_mac_compute(key, hmac, BYTES(MESSAGE), out, sizeof out, &size), PSA_ERROR_INVALID_HANDLE);

    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_VERIFY_MESSAGE);
    psa_import_key(&attributes, BYTES("Jefe"), &key);
    mbedtls_md_hmac(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), BYTES("Jefe"), BYTES(MESSAGE), out);
    CHECK_EQUAL(psa_mac_verify(key, hmac, BYTES(MESSAGE), out, sizeof out), PSA_SUCCESS);
    CHECK_EQUAL(psa_mac_verify(key, hmac, BYTES("another"), out, sizeof out), PSA_ERROR_INVALID_SIGNATURE);
    psa_destroy_key(key);
}

static void base64(void) {
    CHECK(mbedtls_base64_encode(out, 8, &size, BYTES("fooba")) == MBEDTLS_ERR_BASE64_BUFFER_TOO_SMALL && size == 9);
    CHECK(mbedtls_base64_encode(out, 9, &size, BYTES("fooba")) == 0 && size == 8 &&
          strcmp((char *)out, "Zm9vYmE=") == 0);
    CHECK(mbedtls_base64_decode(NULL, 0, &size, BYTES("Zm9vYmE=")) == MBEDTLS_ERR_BASE64_BUFFER_TOO_SMALL && size == 5);
    CHECK(mbedtls_base64_decode(out, 5, &size, BYTES("Zm9vYmE=")) == 0 && memcmp(out, "fooba", 5) == 0);
    CHECK_EQUAL(mbedtls_base64_decode(out, 5, &size, BYTES("Zm9*")), MBEDTLS_ERR_BASE64_INVALID_CHARACTER);
}

void app_main(void) {
    uint32_t heap = esp_get_free_heap_size();
    mbedtls();
    psa();
    base64();
    CHECK_EQUAL(esp_get_free_heap_size(), heap);
    DONE();
}
