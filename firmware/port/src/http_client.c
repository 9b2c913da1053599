/* An HTTP client's settings. */
#include "http_client.h"

#include <string.h>
#include <strings.h>

#include "esp_log.h"

PORT_ERRORS(PORT_ERROR(ESP_ERR_HTTP_MAX_REDIRECT), PORT_ERROR(ESP_ERR_HTTP_CONNECT),
            PORT_ERROR(ESP_ERR_HTTP_WRITE_DATA), PORT_ERROR(ESP_ERR_HTTP_FETCH_HEADER),
            PORT_ERROR(ESP_ERR_HTTP_INVALID_TRANSPORT), PORT_ERROR(ESP_ERR_HTTP_CONNECTING),
            PORT_ERROR(ESP_ERR_HTTP_EAGAIN), PORT_ERROR(ESP_ERR_HTTP_CONNECTION_CLOSED),
            PORT_ERROR(ESP_ERR_HTTP_READ_TIMEOUT), PORT_ERROR(ESP_ERR_HTTP_INCOMPLETE_DATA),
            PORT_ERROR(ESP_ERR_HTTP_REDIRECT_DOWNGRADE));

enum { DEFAULT_BUFFER = 512, DEFAULT_TIMEOUT_MS = 5000, DEFAULT_REDIRECTS = 10 };

esp_http_client_handle_t esp_http_client_init(const esp_http_client_config_t *config) {
    esp_http_client_handle_t client = sealed_calloc(1, sizeof *client);
    if (client == NULL) {
        return NULL;
    }
    client->config = *config;
    client->config.timeout_ms = or_default(config->timeout_ms, DEFAULT_TIMEOUT_MS);
    client->config.max_redirection_count = or_default(config->max_redirection_count, DEFAULT_REDIRECTS);
    client->config.buffer_size = or_default(config->buffer_size, DEFAULT_BUFFER);
    client->config.buffer_size_tx = or_default(config->buffer_size_tx, DEFAULT_BUFFER);
    client->receive_buffer = sealed_malloc((size_t)client->config.buffer_size);
    client->send_buffer = sealed_malloc((size_t)client->config.buffer_size_tx);
    const char *agent = config->user_agent != NULL ? config->user_agent : "ESP32 HTTP Client/1.0";
    if (client->receive_buffer == NULL || client->send_buffer == NULL ||
        esp_http_client_set_header(client, "User-Agent", agent) != ESP_OK ||
        esp_http_client_set_url(client, config->url) != ESP_OK) {
        (void)esp_http_client_cleanup(client);
        return NULL;
    }
    return client;
}

esp_err_t esp_http_client_cleanup(esp_http_client_handle_t client) {
    if (client == NULL) {
        return ESP_FAIL;
    }
    (void)esp_http_client_close(client);
    while (client->headers != NULL) {
        (void)esp_http_client_delete_header(client, client->headers->key);
    }
    sealed_free(client->url.scheme);
    sealed_free(client->location);
    sealed_free(client->receive_buffer);
    sealed_free(client->send_buffer);
    sealed_free(client);
    return ESP_OK;
}

esp_err_t http_client_move(esp_http_client_handle_t client, const char *text, const char *base) {
    struct url old = client->url;
    if (!url_parse(&client->url, text, base)) {
        ESP_LOGE(HTTP_CLIENT_TAG, "Error parse url %s", text);
        return ESP_ERR_INVALID_ARG;
    }
    bool moved = old.scheme == NULL || strcmp(old.scheme, client->url.scheme) != 0 ||
                 strcasecmp(old.authority, client->url.authority) != 0;
    sealed_free(old.scheme);
    if (!moved) {
        return ESP_OK;
    }
    (void)esp_http_client_close(client);
    return esp_http_client_set_header(client, "Host", client->url.authority);
}

esp_err_t esp_http_client_set_url(esp_http_client_handle_t client, const char *url) {
    if (client == NULL || url == NULL) {
        ESP_LOGE(HTTP_CLIENT_TAG, "client or url must not NULL");
        return ESP_ERR_INVALID_ARG;
    }
    return http_client_move(client, url, NULL);
}

esp_err_t esp_http_client_set_method(esp_http_client_handle_t client, esp_http_client_method_t method) {
    if (client == NULL || method > HTTP_METHOD_HEAD) {
        return ESP_ERR_INVALID_ARG;
    }
    client->config.method = method;
    return ESP_OK;
}

esp_err_t esp_http_client_set_timeout_ms(esp_http_client_handle_t client, int timeout_ms) {
    if (client == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    client->config.timeout_ms = timeout_ms;
    return ESP_OK;
}

static struct http_header **place_of(esp_http_client_handle_t client, const char *key) {
    struct http_header **place = &client->headers;
    while (*place != NULL && strcasecmp((*place)->key, key) != 0) {
        place = &(*place)->next;
    }
    return place;
}

esp_err_t esp_http_client_set_header(esp_http_client_handle_t client, const char *key, const char *value) {
    if (client == NULL || key == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    struct http_header **place = place_of(client, key);
    struct http_header *old = *place;
    struct http_header *rest = old != NULL ? old->next : NULL;
    if (value == NULL) {
        *place = rest;
    } else {
        struct http_header *header = sealed_malloc(sizeof *header + strlen(key) + strlen(value) + 2);
        if (header == NULL) {
            return ESP_ERR_NO_MEM;
        }
        header->next = rest;
        header->value = stpcpy(header->key, key) + 1;
        memcpy(header->value, value, strlen(value) + 1);
        *place = header;
    }
    sealed_free(old);
    return ESP_OK;
}

/* As on the chip, this looks in the request, and not in the response. */
esp_err_t esp_http_client_get_header(esp_http_client_handle_t client, const char *key, char **value) {
    if (client == NULL || key == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    const struct http_header *header = *place_of(client, key);
    *value = header != NULL ? header->value : NULL;
    return header != NULL ? ESP_OK : ESP_ERR_NOT_FOUND;
}

esp_err_t esp_http_client_set_post_field(esp_http_client_handle_t client, const char *data, int size) {
    client->body = data;
    client->body_size = data != NULL ? size : 0;
    char *type = NULL;
    return data != NULL ? esp_http_client_get_header(client, "Content-Type", &type)
                        : esp_http_client_delete_header(client, "Content-Type");
}

int esp_http_client_get_status_code(esp_http_client_handle_t client) { return client->status; }

int64_t esp_http_client_get_content_length(esp_http_client_handle_t client) { return client->content_length; }
