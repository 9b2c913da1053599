/* What firmware gets when it asks for the host. The flash's file "path" names a file of the test's. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"
#include "chosen.h"

/* The test leaves a file open under this number. */
enum { INHERITED = 500 };

/* The build refuses the C library's syscall. */
static long kernel(long number, long a, long b, long c) {
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
#endif
}

static long before_main;

static void early(void) { before_main = kernel(SYS_socket, AF_INET, SOCK_DGRAM, 0); }

__attribute__((section(".init_array.0"), used)) static void (*earliest_constructor)(void) = early;

static void reach_out(void) {
    char path[256] = "", command[300];
    fgets(path, sizeof path, fopen("/spiffs/path", "r"));
    CHECK(path[0] == '/');
    CHECK(fopen(path, "r") == NULL && fopen(path, "w") == NULL && remove(path) != 0);
    snprintf(command, sizeof command, "/spiffs/..%s", path);
    CHECK(fopen(command, "r") == NULL);
    snprintf(command, sizeof command, "rm '%s'", path);
    CHECK(system(command) != 0 && popen(command, "r") == NULL);
    CHECK(getenv("SEAL_TEST") == NULL && getenv("PATH") == NULL);

    CHECK_EQUAL(kernel(SYS_openat, AT_FDCWD, (long)path, O_RDONLY), -EPERM);
    CHECK_EQUAL(kernel(SYS_unlinkat, AT_FDCWD, (long)path, 0), -EPERM);
    CHECK_EQUAL(kernel(SYS_execve, (long)path, 0, 0), -EPERM);
    CHECK_EQUAL(kernel(SYS_socket, AF_INET, SOCK_STREAM, 0), -EPERM);
    CHECK_EQUAL(before_main, -EPERM);
    CHECK_EQUAL(kernel(SYS_write, INHERITED, (long)path, 0), -EBADF);
}

void app_main(void) {
    run_chosen((struct choice[]){CHOICE(reach_out)});
    DONE();
}
