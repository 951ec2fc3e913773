#include "sim/text/utf8.h"

#include <limits.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

enum { FIRST_BEYOND_ASCII = 0x80, LAST_CODE = 0x10ffff }; /* glibc decodes codes past the last. */

/* podsim's text is UTF-8 whatever the user's locale is. */
static locale_t utf8_locale(void) {
    static locale_t locale;
    if (!locale) locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return locale;
}

podsim_character podsim_utf8_decode(const char *text) {
    if ((unsigned char)*text < FIRST_BEYOND_ASCII) return (podsim_character){*text, 1, 1};
    wchar_t code = 0;
    locale_t previous = uselocale(utf8_locale());
    size_t bytes = mbrtowc(&code, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){0});
    int columns = wcwidth(code);
    uselocale(previous);
    if (bytes > MB_LEN_MAX || code > LAST_CODE) return (podsim_character){-1, 1, 1};
    return (podsim_character){(int32_t)code, (int)bytes, columns < 0 ? 1 : columns};
}

bool podsim_utf8_is_valid(const char *text) {
    for (podsim_character character; *text; text += character.bytes) {
        character = podsim_utf8_decode(text);
        if (character.code < 0) return false;
    }
    return true;
}
