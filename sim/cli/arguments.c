#include "sim/cli/arguments.h"

#include <getopt.h>
#include <inttypes.h>

#include "sim/cli/flags.h"
#include "sim/text/nearest.h"

enum { OPERAND = 1, FIRST_LONG_CODE = 256 }; /* What getopt_long returns. */

const char *podsim_call_option_at(const podsim_call *call, const char *name, int index) {
    for (int i = 0; i < call->argument_count; i++)
        if (strcmp(call->arguments[i].option.name, name) == 0 && index-- == 0)
            return call->arguments[i].value;
    return NULL;
}

const char *podsim_call_option(const podsim_call *call, const char *name) {
    return podsim_call_option_at(call, name, 0);
}

podsim_status podsim_call_integer(const podsim_call *call, const char *name, int64_t low,
                                  int64_t high, int64_t *value, podsim_error *err) {
    const char *text = podsim_call_option(call, name);
    if (!text) return PODSIM_OK;
    if (podsim_parse_integer(text, PODSIM_UNIT_NONE, value, err))
        return podsim_error_prefix(err, "--%s: ", name);
    if (*value >= low && *value <= high) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "--%s: %s is out of range; it must be at %s %" PRId64,
                       name, text, *value < low ? "least" : "most", *value < low ? low : high);
}

podsim_status podsim_call_tolerance(const podsim_call *call, const char *name, double *value,
                                    podsim_error *err) {
    const char *text = podsim_call_option(call, name);
    if (!text || (!podsim_parse_quantity(text, PODSIM_UNIT_NONE, value, err) && *value >= 0))
        return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "--%s %.40s: give a number of at least 0, such as 1e-3",
                       name, text);
}

/* A command's flags as getopt_long wants them. */
typedef struct {
    podsim_flags flags;
    struct option long_options[PODSIM_MAX_FLAGS + 1];
    char letters[2 * PODSIM_MAX_FLAGS + 3];
} grammar;

static void build_grammar(const podsim_command *command, grammar *g) {
    *g = (grammar){.flags = podsim_command_flags(command), .letters = "-:"};
    char *letter = g->letters + strlen(g->letters);
    for (int i = 0; i < g->flags.count; i++) {
        const podsim_flag *flag = &g->flags.items[i];
        /* A setting's switch can be turned off again: --twisted=false. */
        int value = flag->option.metavar ? required_argument
                    : flag->setting      ? optional_argument
                                         : no_argument;
        g->long_options[i] = (struct option){flag->option.name, value, NULL, FIRST_LONG_CODE + i};
        if (flag->option.letter) *letter++ = flag->option.letter;
        if (flag->option.letter && flag->option.metavar) *letter++ = ':';
    }
}

/* getopt_long takes any unique prefix, but a script that used one would break with a new option. */
static const podsim_flag *find_flag(const grammar *g, int code, const char *word) {
    for (int i = 0; i < g->flags.count; i++) {
        const podsim_option *option = &g->flags.items[i].option;
        if (code && code == option->letter) return &g->flags.items[i];
        if (code == FIRST_LONG_CODE + i && strcspn(word + 2, "=") == strlen(option->name))
            return &g->flags.items[i];
    }
    return NULL;
}

static podsim_status refuse_option(const podsim_call *call, const grammar *g, const char *word,
                                   podsim_error *err) {
    char name[sizeof(podsim_label)];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    podsim_nearest nearest = {.word = name + strspn(name, "-")};
    for (int i = 0; i < g->flags.count; i++)
        podsim_nearest_offer(&nearest, g->flags.items[i].option.name);
    if (*nearest.best)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "unknown option '%s'; did you mean '--%s'?", name,
                           nearest.best);
    return PODSIM_FAIL(err, PODSIM_EINPUT, "unknown option '%s'; see 'podsim %s --help'", name,
                       call->command->name);
}

static podsim_status take_option(podsim_call *call, const grammar *g, int code, const char *word,
                                 podsim_error *err) {
    bool is_faulty = code == '?' || code == ':';
    const podsim_flag *flag = find_flag(g, is_faulty ? optopt : code, word);
    if (!flag) return refuse_option(call, g, word, err);
    const podsim_option *option = &flag->option;
    if (code == '?') return PODSIM_FAIL(err, PODSIM_EINPUT, "--%s takes no value", option->name);
    /* In "-o --force" the value was forgotten. "--output=--force" still names such a file. */
    bool took_option = optarg && !strchr(word, '=') && strncmp(optarg, "--", 2) == 0;
    if (code == ':' || took_option || (optarg && !*optarg))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "--%s needs a value: --%s %s", option->name,
                           option->name, option->metavar ? option->metavar : "true or false");
    if (optarg && !option->repeats && !flag->setting && podsim_call_option(call, option->name))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "--%s is given twice", option->name);
    call->arguments[call->argument_count++] =
        (podsim_argument){*option, flag->setting, optarg ? optarg : ""};
    return PODSIM_OK;
}

static podsim_status check_operands(const podsim_call *call, podsim_error *err) {
    const podsim_command *command = call->command;
    char **operand = call->operands;
    for (const char *name = command->operands; name && *(name += strspn(name, " "));) {
        int length = (int)strcspn(name, " ");
        if (!*operand && *name != '[')
            return PODSIM_FAIL(err, PODSIM_EINPUT, "%s needs %.*s; see 'podsim %s --help'",
                               command->name, length, name, command->name);
        operand += *operand != NULL;
        name += length;
    }
    if (!*operand) return PODSIM_OK;
    if (command->settings && strchr(*operand, '='))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "unexpected '%.200s'; put --set before each setting",
                           *operand);
    return PODSIM_FAIL(err, PODSIM_EINPUT, "unexpected '%.200s'; see 'podsim %s --help'", *operand,
                       command->name);
}

static podsim_status check_required(const podsim_call *call, podsim_error *err) {
    for (const podsim_option *own = call->command->options; own && own->name; own++)
        if (own->is_required && !podsim_call_option(call, own->name))
            return PODSIM_FAIL(err, PODSIM_EINPUT, "%s needs --%s %s", call->command->name,
                               own->name, own->metavar);
    return PODSIM_OK;
}

podsim_status podsim_arguments_parse(podsim_call *call, int count, char **words,
                                     podsim_error *err) {
    podsim_arena *arena = &call->arena;
    int64_t most_arguments = 0; /* One word may bundle several letters. */
    for (int i = 0; i < count; i++) most_arguments += (int64_t)strlen(words[i]);
    grammar *g = PODSIM_NEW(arena, grammar, 1);
    call->arguments = PODSIM_NEW(arena, podsim_argument, most_arguments);
    char **operand = call->operands = PODSIM_NEW(arena, char *, count);
    if (!g || !call->arguments || !operand) return PODSIM_OUT_OF_MEMORY(err);
    build_grammar(call->command, g);

    optind = 0; /* Makes glibc start afresh. */
    for (int at = 1, code;
         (code = getopt_long(count, words, g->letters, g->long_options, NULL)) != -1; at = optind) {
        if (code == OPERAND)
            *operand++ = optarg;
        else
            PODSIM_TRY(take_option(call, g, code, words[at], err));
    }
    while (optind < count) *operand++ = words[optind++]; /* Those after "--". */

    call->json = podsim_call_option(call, "json");
    if (podsim_call_option(call, "help")) return PODSIM_OK;
    if (call->json && podsim_call_option(call, "csv"))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "give --csv or --json, not both");
    PODSIM_TRY(check_operands(call, err));
    return check_required(call, err);
}
