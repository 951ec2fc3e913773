#include "sim/report/content.h"

#include <resolv.h>

#include <zlib.h>

json_t *podsim_page_afford(podsim_page_content *content, json_t *value) {
    enum { ESCAPED_BYTES = sizeof "u003c" - 1 }; /* What writing the page adds for a '<'. */
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    int64_t bytes = text ? 0 : INT64_MAX;
    for (const char *at = text; at && *at; at++) bytes += *at == '<' ? 1 + ESCAPED_BYTES : 1;
    free(text);
    if (bytes > content->spare_bytes) {
        json_decref(value);
        return json_null();
    }
    content->spare_bytes -= bytes;
    return value;
}

json_t *podsim_page_pack(podsim_page_content *content, const void *values, int64_t count) {
    uLong bytes = (uLong)count * sizeof(int32_t);
    uLongf packed_bytes = PODSIM_MIN(compressBound(bytes), (uLong)content->spare_bytes / 4 * 3);
    size_t text_bytes = packed_bytes / 3 * 4 + 8;
    unsigned char *packed = malloc(packed_bytes + 1);
    char *text = malloc(text_bytes);
    bool fits = values && packed && text &&
                compress2(packed, &packed_bytes, values, bytes, Z_BEST_SPEED) == Z_OK &&
                b64_ntop(packed, packed_bytes, text, text_bytes) >= 0;
    json_t *value = fits ? podsim_page_afford(content, json_string(text)) : json_null();
    free(packed);
    free(text);
    return value;
}

json_t *podsim_page_table(podsim_table *table) {
    json_t *rows = json_array(), *row = NULL;
    for (int64_t i = 0; i < table->cells.count; i++) {
        if (table->cells.items[i].starts_row) json_array_append_new(rows, row = json_array());
        json_array_append_new(row, podsim_json_text(table->cells.items[i].text));
    }
    podsim_table_release(table);
    return rows;
}
