/* An option has at most one short name and one long one. With neither, it is positional. */
#pragma once

#include <stdio.h>

struct arg_hdr {
    enum { ARG_KIND_END, ARG_KIND_LIT, ARG_KIND_INT, ARG_KIND_STR } kind;
    const char *shortopts, *longopts, *datatype, *glossary;
    int mincount, maxcount;
};

struct arg_lit {
    struct arg_hdr hdr;
    int count;
};

struct arg_int {
    struct arg_hdr hdr;
    int count;
    int *ival;
};

struct arg_str {
    struct arg_hdr hdr;
    int count;
    const char **sval;
};

struct arg_end {
    struct arg_hdr hdr;
    int count;
    struct arg_error *errors;
};

struct arg_lit *arg_litn(const char *letter, const char *word, int least, int most, const char *glossary);
struct arg_int *arg_intn(const char *letter, const char *word, const char *type, int least, int most,
                         const char *glossary);
struct arg_str *arg_strn(const char *letter, const char *word, const char *type, int least, int most,
                         const char *glossary);
struct arg_end *arg_end(int most);

#define arg_lit0(letter, word, glossary) arg_litn(letter, word, 0, 1, glossary)
#define arg_lit1(letter, word, glossary) arg_litn(letter, word, 1, 1, glossary)
#define arg_int0(letter, word, type, glossary) arg_intn(letter, word, type, 0, 1, glossary)
#define arg_int1(letter, word, type, glossary) arg_intn(letter, word, type, 1, 1, glossary)
#define arg_str0(letter, word, type, glossary) arg_strn(letter, word, type, 0, 1, glossary)
#define arg_str1(letter, word, type, glossary) arg_strn(letter, word, type, 1, 1, glossary)

int arg_parse(int argc, char **argv, void **table);
void arg_print_errors(FILE *out, struct arg_end *end, const char *program);
void arg_print_syntax(FILE *out, void **table, const char *suffix);
void arg_print_glossary(FILE *out, void **table, const char *format);
