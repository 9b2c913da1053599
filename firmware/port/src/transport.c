/* Connections for the HTTP and WebSocket clients, and TLS on a socket that the firmware has connected itself.
 * They are never encrypted: a secure one only costs TLS's memory. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "esp_crt_bundle.h"
#include "esp_heap_caps.h"
#include "esp_log.h"
#include "esp_tls.h"
#include "network.h"

PORT_ERRORS(PORT_ERROR(ESP_ERR_ESP_TLS_CANNOT_RESOLVE_HOSTNAME), PORT_ERROR(ESP_ERR_ESP_TLS_CANNOT_CREATE_SOCKET),
            PORT_ERROR(ESP_ERR_ESP_TLS_FAILED_CONNECT_TO_HOST));

#ifdef CONFIG_MBEDTLS_EXTERNAL_MEM_ALLOC
enum { SESSION_CAPS = MALLOC_CAP_SPIRAM };
#else
enum { SESSION_CAPS = MALLOC_CAP_INTERNAL };
#endif
enum { SESSION_BYTES = CONFIG_MBEDTLS_SSL_IN_CONTENT_LEN + CONFIG_MBEDTLS_SSL_OUT_CONTENT_LEN };

static const char TAG[] = "esp-tls";

bool url_parse(struct url *url, const char *text, const char *base) {
    struct chip_call call = {.name = "http.parse_url", .text = {text, base}};
    struct chip_answer answer = chip_ask(&call);
    char *parts = answer.status == 0 ? sealed_malloc(answer.size) : NULL;
    if (parts == NULL) {
        return false;
    }
    call.into = parts;
    call.room = answer.size;
    (void)chip_ask(&call);
    *url = (struct url){parts, parts + answer.value[0], parts + answer.value[1], parts + answer.value[2]};
    return true;
}

static esp_err_t dial(struct transport *transport, const char *host, long port, int timeout_ms) {
    netif_require();
    struct chip_answer address = CHIP_ASK("socket.resolve", .text = {host});
    port_sync();
    if (address.status != 0) {
        ESP_LOGE(TAG, "couldn't get hostname for :%s: getaddrinfo() returns 202, addrinfo=0x0", host);
        return ESP_ERR_ESP_TLS_CANNOT_RESOLVE_HOSTNAME;
    }
    int fd = sealed_socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0) {
        ESP_LOGE(TAG, "Failed to create socket (family 2 socktype 1 protocol 0)");
        return ESP_ERR_ESP_TLS_CANNOT_CREATE_SOCKET;
    }
    transport->fd = fd;
    int64_t wait = timeout_ms * PORT_MILLISECOND;
    int error = CHIP_ASK("socket.connect", .arg = {fd, wait, address.value[0], port, true}).status;
    if (error == EINPROGRESS) {
        ESP_LOGE(TAG, "[sock=%d] select() timeout", fd);
    } else if (error != 0) {
        ESP_LOGE(TAG, "[sock=%d] delayed connect error: %s", fd, strerror(error));
    }
    return error == 0 ? ESP_OK : ESP_ERR_ESP_TLS_FAILED_CONNECT_TO_HOST;
}

static bool secure(struct transport *transport, enum security security) {
    if (security == UNVERIFIED) {
        ESP_LOGE("esp-tls-mbedtls",
                 "No server verification option set in esp_tls_cfg_t structure. Check esp_tls API reference");
    } else {
        transport->session = heap_caps_malloc(SESSION_BYTES, SESSION_CAPS);
    }
    if (transport->session == NULL) {
        ESP_LOGE(TAG, "create_ssl_handle failed");
    }
    return transport->session != NULL;
}

static long port_of(const struct url *url, enum security security) {
    const char *colon = strchr(url->authority, ':');
    if (colon != NULL) {
        return strtol(colon + 1, NULL, 10);
    }
    return security == PLAIN ? 80 : 443;
}

bool transport_open(struct transport *transport, const struct url *url, enum security security, int timeout_ms) {
    esp_err_t err = dial(transport, url->host, port_of(url, security), timeout_ms);
    if (err == ESP_OK && (security == PLAIN || secure(transport, security))) {
        return true;
    }
    if (security == PLAIN) {
        ESP_LOGE("transport_base", "Failed to open a new connection: %d", err);
    } else {
        ESP_LOGE(TAG, "Failed to open new connection");
        ESP_LOGE("transport_base", "Failed to open a new connection");
    }
    transport_close(transport);
    return false;
}

void transport_close(struct transport *transport) {
    struct transport closed = *transport;
    *transport = (struct transport){0};
    if (closed.fd > 0) {
        (void)sealed_close(closed.fd);
    }
    sealed_free(closed.session);
}

esp_err_t esp_crt_bundle_attach(void *config) {
    (void)config; /* no certificate is ever checked */
    return ESP_OK;
}

struct esp_tls {
    struct transport transport;
};

esp_tls_t *esp_tls_init(void) { return sealed_calloc(1, sizeof(esp_tls_t)); }

esp_err_t esp_tls_set_conn_sockfd(esp_tls_t *tls, int fd) {
    if (tls == NULL || fd < 0) {
        return ESP_ERR_INVALID_ARG;
    }
    tls->transport.fd = fd;
    return ESP_OK;
}

esp_err_t esp_tls_set_conn_state(esp_tls_t *tls, esp_tls_conn_state_t state) {
    return tls != NULL && state <= ESP_TLS_DONE ? ESP_OK : ESP_ERR_INVALID_ARG;
}

/* A handshake needs a connection that is open, and has nothing left to read. */
static bool is_quiet(int fd) {
    char first = 0;
    return sealed_recv(fd, &first, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

int esp_tls_conn_new_sync(const char *host, int length, int port, const esp_tls_cfg_t *config, esp_tls_t *tls) {
    (void)host, (void)length, (void)port;
    if (tls != NULL && config != NULL && is_quiet(tls->transport.fd) &&
        secure(&tls->transport, config->crt_bundle_attach != NULL ? VERIFIED : UNVERIFIED)) {
        return 1;
    }
    ESP_LOGE(TAG, "Failed to open new connection");
    return -1;
}

ssize_t esp_tls_conn_read(esp_tls_t *tls, void *into, size_t room) {
    if (tls == NULL || tls->transport.session == NULL) {
        ESP_LOGE(TAG, "TLS handshake has not completed, read operation not permitted");
        return -1;
    }
    ssize_t count = sealed_recv(tls->transport.fd, into, room, 0);
    return count < 0 && errno == EAGAIN ? ESP_TLS_ERR_SSL_WANT_READ : count;
}

ssize_t esp_tls_conn_write(esp_tls_t *tls, const void *data, size_t size) {
    if (tls == NULL || tls->transport.session == NULL) {
        ESP_LOGE(TAG, "TLS handshake has not completed, write operation not permitted");
        return -1;
    }
    /* mbedTLS sends one record a call. */
    size_t record = size < CONFIG_MBEDTLS_SSL_OUT_CONTENT_LEN ? size : CONFIG_MBEDTLS_SSL_OUT_CONTENT_LEN;
    ssize_t count = sealed_send(tls->transport.fd, data, record, 0);
    return count < 0 && errno == EAGAIN ? ESP_TLS_ERR_SSL_WANT_WRITE : count;
}

int esp_tls_conn_destroy(esp_tls_t *tls) {
    if (tls == NULL) {
        return -1;
    }
    transport_close(&tls->transport);
    sealed_free(tls);
    return 0;
}
