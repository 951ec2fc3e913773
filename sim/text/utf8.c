#include "sim/text/utf8.h"

podsim_character podsim_utf8_decode(const char *text) {
    static const int32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const podsim_character invalid = {-1, 1};
    const unsigned char *at = (const unsigned char *)text;
    if (*at < 0x80) return (podsim_character){*at, 1};
    if (*at < 0xc0 || *at >= 0xf8) return invalid;

    int bytes = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    int32_t code = *at & (0x7f >> bytes);
    for (int i = 1; i < bytes; i++) {
        if ((at[i] & 0xc0) != 0x80) return invalid;
        code = code << 6 | (at[i] & 0x3f);
    }
    if (code < least_code[bytes] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return invalid;
    return (podsim_character){code, bytes};
}

bool podsim_utf8_is_valid(const char *text) {
    for (podsim_character character; *text; text += character.bytes) {
        character = podsim_utf8_decode(text);
        if (character.code < 0) return false;
    }
    return true;
}
