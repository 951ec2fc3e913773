#include "sim/text/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sim/text/utf8.h"

enum { ESCAPE_COLUMNS = sizeof "\\x1b" - 1, FILE_COLUMNS = 100 };

static bool is_between(int32_t code, int32_t first, int32_t last) {
    return code >= first && code <= last;
}

/* Controls can move the cursor, and the bidirectional marks can reorder what follows them. */
static bool needs_escape(int32_t code) {
    return code < 0x20 || is_between(code, 0x7f, 0x9f) || is_between(code, 0x2028, 0x202e) ||
           is_between(code, 0x2066, 0x2069);
}

void podsim_terminal_print(FILE *out, const char *text) {
    while (*text) {
        podsim_character character = podsim_utf8_decode(text);
        for (int i = 0; i < character.bytes; i++, text++) {
            if (needs_escape(character.code))
                fprintf(out, "\\x%02x", (unsigned char)*text);
            else
                fputc(*text, out);
        }
    }
}

int podsim_terminal_text_width(const char *text) {
    int columns = 0;
    while (*text) {
        podsim_character character = podsim_utf8_decode(text);
        columns +=
            needs_escape(character.code) ? ESCAPE_COLUMNS * character.bytes : character.columns;
        text += character.bytes;
    }
    return columns;
}

void podsim_terminal_wrap(FILE *out, const char *text, int indent, int width) {
    for (int column = indent; *(text += strspn(text, " "));) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > width) {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
        }
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    fputc('\n', out);
}

int podsim_terminal_columns(FILE *out) {
    struct winsize size;
    return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : FILE_COLUMNS;
}

bool podsim_terminal_has_cursor(FILE *out) {
    const char *kind = getenv("TERM");
    return isatty(fileno(out)) && kind && strcmp(kind, "dumb") != 0;
}

bool podsim_terminal_has_color(FILE *out) {
    const char *refusal = getenv("NO_COLOR");
    return podsim_terminal_has_cursor(out) && !(refusal && *refusal);
}

void podsim_terminal_report(const char *severity, const char *message) {
    fprintf(stderr, "podsim: %s: ", severity);
    podsim_terminal_print(stderr, message);
    fputc('\n', stderr);
}

void podsim_warn(const char *format, ...) {
    char message[sizeof(podsim_error)];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    podsim_terminal_report("warning", message);
}

void podsim_print_warning(void *context, const char *message) {
    (void)context;
    podsim_warn("%s", message);
}
