/* On the chip a long has 32 bits, and int32_t is one. So firmware prints an int32_t with %ld, and counts on strtol to
 * stop at 32 bits. These do the same on a host whose long has 64. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "port.h"

/* An int is read from the low half of a long's place, so dropping the l suits an argument of either type. */
void narrow_longs(char *narrowed, const char *format) {
    while (*format != '\0') {
        if ((*narrowed++ = *format++) != '%') {
            continue;
        }
        size_t options = strspn(format, "-+ #0123456789.*$");
        narrowed = mempcpy(narrowed, format, options);
        format += options;
        format += format[0] == 'l' && format[1] != '\0' && strchr("diouxX", format[1]) != NULL;
        if (*format != '\0') {
            *narrowed++ = *format++;
        }
    }
    *narrowed = '\0';
}

int sealed_vfprintf(FILE *stream, const char *format, va_list arguments) {
    CHIP_FORMAT(format);
    return vfprintf(stream, chip_format, arguments);
}

int sealed_vprintf(const char *format, va_list arguments) { return sealed_vfprintf(stdout, format, arguments); }

int sealed_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    CHIP_FORMAT(format);
    return vsnprintf(text, size, chip_format, arguments);
}

int sealed_vsprintf(char *text, const char *format, va_list arguments) {
    CHIP_FORMAT(format);
    return vsprintf(text, chip_format, arguments);
}

/* FORWARD is the body of a function that passes on the arguments after its format. */
#define FORWARD(function, ...)                                                                                         \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    int length = function(__VA_ARGS__, arguments);                                                                     \
    va_end(arguments);                                                                                                 \
    return length

int sealed_printf(const char *format, ...) { FORWARD(sealed_vprintf, format); }

int sealed_fprintf(FILE *stream, const char *format, ...) { FORWARD(sealed_vfprintf, stream, format); }

int sealed_sprintf(char *text, const char *format, ...) { FORWARD(sealed_vsprintf, text, format); }

int sealed_snprintf(char *text, size_t size, const char *format, ...) { FORWARD(sealed_vsnprintf, text, size, format); }

long sealed_strtol(const char *text, char **end, int base) {
    long value = strtol(text, end, base);
    if (value < INT32_MIN || value > INT32_MAX) {
        errno = ERANGE;
        return value < 0 ? INT32_MIN : INT32_MAX;
    }
    return value;
}

unsigned long sealed_strtoul(const char *text, char **end, int base) {
    long value = strtol(text, end, base);
    if (value < -(long)UINT32_MAX || value > UINT32_MAX) {
        errno = ERANGE;
        return UINT32_MAX;
    }
    return (uint32_t)value;
}

long sealed_atol(const char *text) { return sealed_strtol(text, NULL, 10); }

int sealed_atoi(const char *text) { return (int)sealed_atol(text); }
