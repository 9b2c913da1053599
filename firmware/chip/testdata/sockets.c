#include "esp_crt_bundle.h"
#include "esp_tls.h"
#include "lwip/netdb.h"
#include "network.h"

#define FAILS_WITH(call, error) CHECK((call) == -1 && errno == (error))

enum { UNRESOLVED = -2 };

static int connect_to(int fd, const char *host) {
    struct addrinfo *found = NULL;
    if (getaddrinfo(host, "1883", NULL, &found) != 0) {
        return UNRESOLVED;
    }
    int result = connect(fd, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return result;
}

static int dial(const char *host) {
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQUAL(connect_to(fd, host), 0);
    return fd;
}

static void check_reach(void) {
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    FAILS_WITH(send(fd, "x", 1, 0), ENOTCONN);
    CHECK_EQUAL(connect_to(fd, "elsewhere.example"), UNRESOLVED);
    FAILS_WITH(connect_to(fd, "127.0.0.1"), EHOSTUNREACH);
    FAILS_WITH(connect_to(fd, "192.0.2.200"), EHOSTUNREACH);
    FAILS_WITH(connect_to(fd, "refusing.test"), ECONNRESET);
    close(fd);
    FAILS_WITH(close(fd), EBADF);
    FAILS_WITH(read(3, &fd, 1), EBADF);
    FAILS_WITH(write(4, &fd, 1), EBADF);

    fd = socket(AF_INET, SOCK_DGRAM, IPPROTO_UDP);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(53)};
    CHECK_EQUAL(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    FAILS_WITH(recvfrom(fd, &address, 1, MSG_DONTWAIT, NULL, NULL), EAGAIN);
    FAILS_WITH(sendto(fd, "x", 1, 0, (struct sockaddr *)&address, sizeof address), EHOSTUNREACH);
    close(fd);
}

static void check_limit(void) {
    for (int fd = 54; fd < 64; fd++) {
        CHECK_EQUAL(socket(AF_INET, SOCK_STREAM, 0), fd);
    }
    FAILS_WITH(socket(AF_INET, SOCK_STREAM, 0), ENFILE);
    for (int fd = 54; fd < 64; fd++) {
        close(fd);
    }
}

static void check_receiving(void) {
    char text[16] = {0};
    int fd = dial("echo.test");
    FAILS_WITH(recv(fd, text, 1, MSG_DONTWAIT), EAGAIN);
    FAILS_WITH(recv(fd, text, 0, MSG_DONTWAIT), EAGAIN);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 3}, sizeof(struct timeval));
    int64_t began = milliseconds();
    FAILS_WITH(recv(fd, text, 1, 0), EAGAIN);
    CHECK_RANGE(milliseconds() - began, 3000, 3002);

    CHECK_EQUAL(write(fd, "hello", 5), 5);
    CHECK_EQUAL(recv(fd, text, 2, MSG_PEEK), 2);
    CHECK_EQUAL(recv(fd, text, sizeof text, MSG_WAITALL), 5);
    CHECK(strcmp(text, "hello") == 0);
    CHECK_RANGE(milliseconds() - began, 3000, 3005);
    close(fd);
}

static int wait_for(int fd, bool writing) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET(fd, &set);
    int count = select(fd + 1, writing ? NULL : &set, writing ? &set : NULL, NULL, &(struct timeval){.tv_sec = 1});
    CHECK(count < 0 || count == (FD_ISSET(fd, &set) != 0));
    return count;
}

static void check_select(void) {
    int fd = socket(AF_INET, SOCK_STREAM, 0), error = -1;
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
    FAILS_WITH(connect_to(fd, "echo.test"), EINPROGRESS);
    CHECK_EQUAL(wait_for(fd, true), 1);
    CHECK(getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) == 0 && error == 0);
    CHECK_EQUAL(wait_for(fd, false), 0);
    send(fd, "ab", 2, 0);
    CHECK_EQUAL(wait_for(fd, false), 1);

    /* What was read ahead is still to be read, and comes with what has arrived since. */
    char text[4] = {0};
    CHECK(recv(fd, text, 1, 0) == 1 && wait_for(fd, false) == 1);
    send(fd, "c", 1, 0);
    pause_for(20);
    CHECK(recv(fd, text, 3, 0) == 2 && strcmp(text, "bc") == 0);
    close(fd);
    FAILS_WITH(wait_for(fd, false), EBADF);
}

static void check_long_send(void) {
    static char much[11 * 5760];
    int fd = dial("echo.test");
    int64_t began = milliseconds();
    CHECK_EQUAL(send(fd, much, sizeof much, 0), sizeof much);
    CHECK_RANGE(milliseconds() - began, 30, 31);
    close(fd);
}

static void check_stalled_peer(void) {
    static char much[8000];
    int fd = dial("deaf.test");
    CHECK_EQUAL(send(fd, much, sizeof much, MSG_DONTWAIT), 5760);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 2}, sizeof(struct timeval));
    int64_t began = milliseconds();
    FAILS_WITH(send(fd, much, 1, 0), EAGAIN);
    CHECK_RANGE(milliseconds() - began, 2000, 2002);
    close(fd);
}

/* The peer sends more than a socket holds, and hangs up. */
static void check_flood(void) {
    static unsigned char piece[3000];
    int fd = dial("flood.test");
    pause_for(100);
    size_t total = 0, wrong = 0;
    for (ssize_t count; (count = recv(fd, piece, sizeof piece, 0)) > 0; total += (size_t)count) {
        wrong += piece[0] != total % 251;
    }
    CHECK(total == 1000000 && wrong == 0);
    CHECK_EQUAL(send(fd, "x", 1, 0), 1);
    pause_for(20);
    FAILS_WITH(send(fd, "x", 1, 0), ECONNRESET);
    close(fd);
}

static void send_and_close(void) {
    int fd = dial("last-words.test");
    send(fd, "good", 4, 0);
    send(fd, "bye", 3, 0);
    close(fd);
    pause_for(20);
}

static void check_leaving(void) {
    int fd = dial("echo.test");
    esp_wifi_disconnect();
    FAILS_WITH(send(fd, "x", 1, 0), ECONNABORTED);
    CHECK_EQUAL(connect_to(fd, "echo.test"), UNRESOLVED);
    close(fd);
}

static void check_tls_on_a_socket(void) {
    char text[4] = {0};
    int fd = dial("echo.test");
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1}, sizeof(struct timeval));
    esp_tls_t *tls = esp_tls_init();
    esp_tls_set_conn_sockfd(tls, fd);
    CHECK_EQUAL(esp_tls_conn_new_sync("a", 1, 443, &(esp_tls_cfg_t){0}, tls), -1);
    CHECK_EQUAL(esp_tls_conn_new_sync("a", 1, 443, &(esp_tls_cfg_t){.crt_bundle_attach = esp_crt_bundle_attach}, tls),
                1);
    CHECK_EQUAL(esp_tls_conn_write(tls, "abc", 3), 3);
    CHECK(esp_tls_conn_read(tls, text, sizeof text) == 3 && strcmp(text, "abc") == 0);
    CHECK_EQUAL(esp_tls_conn_read(tls, text, sizeof text), ESP_TLS_ERR_SSL_WANT_READ);
    esp_tls_conn_destroy(tls);
}

void app_main(void) {
    join();
    uint32_t heap = esp_get_free_heap_size();
    check_reach();
    check_tls_on_a_socket();
    check_limit();
    check_receiving();
    check_select();
    check_long_send();
    check_stalled_peer();
    check_flood();
    send_and_close();
    check_leaving();
    CHECK_EQUAL(esp_get_free_heap_size(), heap);
    DONE();
}
