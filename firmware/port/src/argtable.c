/* argtable3's flags, integers and strings, on the C library's getopt. */
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "argtable3/argtable3.h"
#include "port.h"

/* A long option is known to getopt by its place in the table, counted from here. */
enum { FIRST_LONG = 256, MAX_OPTIONS = 64, NAME = 200 };

enum problem {
    NONE,
    MISSING,
    EXCESS,
    NOT_A_NUMBER,
    TOO_LARGE,
    UNEXPECTED,
    NO_VALUE,
    UNKNOWN_WORD,
    UNKNOWN_LETTER,
    TOO_MANY
};

struct arg_error {
    enum problem problem;
    const struct arg_hdr *option;
    const char *text;
    int letter;
};

/* Every kind of entry starts as a flag does. */
static int *count_of(struct arg_hdr *option) { return &((struct arg_lit *)option)->count; }

/* make returns an entry of a size, followed by its values. */
static void *make(struct arg_hdr header, size_t size, size_t value_size) {
    struct arg_hdr *entry = sealed_calloc(1, size + (size_t)header.maxcount * value_size);
    configASSERT(entry);
    *entry = header;
    return entry;
}

struct arg_lit *arg_litn(const char *letter, const char *word, int least, int most, const char *glossary) {
    return make((struct arg_hdr){ARG_KIND_LIT, letter, word, NULL, glossary, least, most}, sizeof(struct arg_lit), 0);
}

struct arg_int *arg_intn(const char *letter, const char *word, const char *type, int least, int most,
                         const char *glossary) {
    struct arg_hdr header = {ARG_KIND_INT, letter, word, type != NULL ? type : "<int>", glossary, least, most};
    struct arg_int *entry = make(header, sizeof *entry, sizeof *entry->ival);
    entry->ival = (int *)(entry + 1);
    return entry;
}

struct arg_str *arg_strn(const char *letter, const char *word, const char *type, int least, int most,
                         const char *glossary) {
    struct arg_hdr header = {ARG_KIND_STR, letter, word, type != NULL ? type : "<string>", glossary, least, most};
    struct arg_str *entry = make(header, sizeof *entry, sizeof *entry->sval);
    entry->sval = (const char **)(entry + 1);
    for (int i = 0; i < most; i++) {
        entry->sval[i] = "";
    }
    return entry;
}

struct arg_end *arg_end(int most) {
    struct arg_end *end =
        make((struct arg_hdr){.kind = ARG_KIND_END, .maxcount = most}, sizeof *end, sizeof *end->errors);
    end->errors = (struct arg_error *)(end + 1);
    return end;
}

/* A number is decimal unless it starts with 0x, 0o or 0b, and may end with KB, MB or GB. */
static enum problem read_number(const char *text, int *number) {
    static const char *const prefixes[] = {[2] = "0b", [8] = "0o", [16] = "0x"};
    static const char *const units[] = {"", "KB", "MB", "GB"};
    int base = 10;
    for (int i = 0; i < (int)PORT_COUNT(prefixes); i++) {
        base = prefixes[i] != NULL && strncasecmp(text, prefixes[i], 2) == 0 ? i : base;
    }
    const char *digits = base == 10 ? text : text + 2;
    char *unit = NULL;
    long long value = strtoll(digits, &unit, base);
    value = value < INT_MIN ? INT_MIN : value; /* a long has 32 bits on the chip */
    value = value > INT_MAX ? INT_MAX : value;
    for (size_t i = 0; unit != digits && i < PORT_COUNT(units); i++) {
        if (strcasecmp(unit, units[i]) == 0) {
            return __builtin_mul_overflow(value, 1ULL << (10 * i), number) ? TOO_LARGE : NONE;
        }
    }
    return NOT_A_NUMBER;
}

static struct arg_error take(struct arg_hdr *option, const char *text) {
    int *count = count_of(option);
    enum problem problem = NONE;
    if (*count == option->maxcount) {
        problem = EXCESS;
    } else if (option->kind == ARG_KIND_INT) {
        problem = read_number(text, &((struct arg_int *)option)->ival[*count]);
    } else if (option->kind == ARG_KIND_STR) {
        ((struct arg_str *)option)->sval[*count] = text;
    }
    *count += problem == NONE;
    return (struct arg_error){.problem = problem, .option = option, .text = text};
}

static void note(struct arg_end *end, struct arg_error error) {
    if (error.problem != NONE && end->count < end->hdr.maxcount) {
        end->errors[end->count++] = error;
    } else if (error.problem != NONE && end->count > 0) {
        end->errors[end->count - 1].problem = TOO_MANY;
    }
}

static bool is_named(const struct arg_hdr *option) { return option->shortopts != NULL || option->longopts != NULL; }

/* take_named leaves the other arguments in argv from optind on. */
static void take_named(int argc, char **argv, struct arg_hdr **table, struct arg_end *end) {
    struct arg_hdr *options[FIRST_LONG + MAX_OPTIONS] = {0};
    struct option words[MAX_OPTIONS + 1] = {0};
    char letters[2 * MAX_OPTIONS + 2] = ":";
    for (int i = 0, word = 0; table[i] != &end->hdr; i++) {
        configASSERT(i < MAX_OPTIONS);
        bool valued = table[i]->kind != ARG_KIND_LIT;
        if (table[i]->shortopts != NULL) {
            options[(unsigned char)table[i]->shortopts[0]] = table[i];
            strlcat(letters, (char[]){table[i]->shortopts[0], valued ? ':' : '\0', '\0'}, sizeof letters);
        }
        if (table[i]->longopts != NULL) {
            options[FIRST_LONG + i] = table[i];
            words[word++] = (struct option){table[i]->longopts, valued, NULL, FIRST_LONG + i};
        }
    }
    optind = 0;
    for (int found = 0; (found = getopt_long(argc, argv, letters, words, NULL)) != -1;) {
        if (found == ':') {
            note(end, (struct arg_error){.problem = NO_VALUE, .text = argv[optind - 1]});
        } else if (found != '?') {
            note(end, take(options[found], optarg));
        } else if (optopt == 0 || optopt >= FIRST_LONG) {
            note(end, (struct arg_error){.problem = UNKNOWN_WORD, .text = argv[optind - 1]});
        } else {
            note(end, (struct arg_error){.problem = UNKNOWN_LETTER, .letter = optopt});
        }
    }
}

/* An argument that one entry refuses is offered to those after it. */
static void take_positional(char **argument, struct arg_hdr **table, struct arg_end *end) {
    struct arg_error refusal = {0};
    for (; *table != &end->hdr; table++) {
        while (!is_named(*table) && *argument != NULL && (refusal = take(*table, *argument)).problem == NONE) {
            argument++;
        }
    }
    note(end, refusal);
    for (argument += refusal.problem != NONE; *argument != NULL; argument++) {
        note(end, (struct arg_error){.problem = UNEXPECTED, .text = *argument});
    }
}

int arg_parse(int argc, char **argv, void **entries) {
    struct arg_hdr **table = (struct arg_hdr **)entries;
    struct arg_hdr **last = table;
    for (; (*last)->kind != ARG_KIND_END; last++) {
        *count_of(*last) = 0;
    }
    struct arg_end *end = (struct arg_end *)*last;
    end->count = 0;

    if (argc > 0) {
        char *shuffled[argc + 1]; /* getopt moves them */
        memcpy((void *)shuffled, (void *)argv, (size_t)argc * sizeof *argv);
        shuffled[argc] = NULL;
        take_named(argc, shuffled, table, end);
        take_positional(shuffled + optind, table, end);
    }
    for (bool clean = end->count == 0; clean && table != last; table++) {
        note(end,
             (struct arg_error){.problem = *count_of(*table) < (*table)->mincount ? MISSING : NONE, .option = *table});
    }
    return end->count;
}

/* spell gives "-v|--verbose=<n>". With no separator it gives only the first of the names. */
static const char *spell(char name[NAME], const struct arg_hdr *option, const char *separator, const char *value) {
    bool letter = option->shortopts != NULL;
    bool word = option->longopts != NULL && (!letter || separator != NULL);
    const char *before_value = word ? "=" : " ";
    (void)snprintf(name, NAME, "%s%.1s%s%s%s%s%s", letter ? "-" : "", letter ? option->shortopts : "",
                   letter && word ? separator : "", word ? "--" : "", word ? option->longopts : "",
                   value != NULL && is_named(option) ? before_value : "", value != NULL ? value : "");
    return name;
}

static void print_error(FILE *out, const struct arg_error *error) {
    char name[NAME] = "";
    if (error->option != NULL) {
        spell(name, error->option, "|", error->problem == EXCESS ? error->text : error->option->datatype);
    }
    switch (error->problem) {
    case MISSING:
        (void)fprintf(out, "missing option %s\n", name);
        break;
    case EXCESS:
        (void)fprintf(out, "excess option %s\n", name);
        break;
    case NOT_A_NUMBER:
        (void)fprintf(out, "invalid argument \"%s\" to option %s\n", error->text, name);
        break;
    case TOO_LARGE:
        (void)fprintf(out, "integer overflow at option %s (%s is too large)\n", name, error->text);
        break;
    case UNEXPECTED:
        (void)fprintf(out, "unexpected argument \"%s\"\n", error->text);
        break;
    case NO_VALUE:
        (void)fprintf(out, "option \"%s\" requires an argument\n", error->text);
        break;
    case UNKNOWN_WORD:
        (void)fprintf(out, "invalid option \"%s\"\n", error->text);
        break;
    case UNKNOWN_LETTER:
        (void)fprintf(out, "invalid option \"-%c\"\n", error->letter);
        break;
    default:
        (void)fprintf(out, "too many errors to display\n");
    }
}

void arg_print_errors(FILE *out, struct arg_end *end, const char *program) {
    for (int i = 0; i < end->count; i++) {
        (void)fprintf(out, "%s: ", program);
        print_error(out, &end->errors[i]);
    }
}

void arg_print_syntax(FILE *out, void **table, const char *suffix) {
    char name[NAME];
    for (const struct arg_hdr *option = *table; option->kind != ARG_KIND_END; option = *++table) {
        (void)fprintf(out, option->mincount > 0 ? " %s%s" : " [%s]%s", spell(name, option, NULL, option->datatype),
                      option->maxcount > 1 ? "..." : "");
    }
    (void)fputs(suffix != NULL ? suffix : "", out);
}

void arg_print_glossary(FILE *out, void **table, const char *format) {
    char name[NAME];
    for (const struct arg_hdr *option = *table; option->kind != ARG_KIND_END; option = *++table) {
        if (option->glossary != NULL) {
            (void)fprintf(out, format != NULL ? format : "  %-20s %s\n", spell(name, option, ", ", option->datatype),
                          option->glossary);
        }
    }
}
