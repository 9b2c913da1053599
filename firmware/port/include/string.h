/* The chip's C library has two functions that glibc gained only in 2.38. */
#pragma once
#pragma GCC system_header

#include_next <string.h>

#if !__GLIBC_PREREQ(2, 38)
size_t strlcpy(char *to, const char *from, size_t size);
size_t strlcat(char *to, const char *from, size_t size);
#endif
