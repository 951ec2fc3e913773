/* Shapes and their layouts, as in bf16[8,512]{1,0:T(8,128)(2,1)S(1)}. */
#include <math.h>

#include <podsim/internal/integer.h>

#include "sim/hlo/read/scan.h"

enum { HOST_SPACE = 5, MOST_BITS = 128 };
static const double MOST_ELEMENTS = 1e18;

typedef struct {
    int rank, order_count, tile_count;
    int64_t dims[PODSIM_HLO_MAX_RANK], order[PODSIM_HLO_MAX_RANK], tile[PODSIM_HLO_MAX_RANK];
    int64_t element_bits, space;
} layout;

/* A type's first number is its bits. */
static podsim_status scan_type(podsim_hlo_scanner *s, podsim_hlo_array *array) {
    podsim_hlo_text type = podsim_hlo_scan_name(s);
    int bits = 0;
    const char *c = type.at, *end = type.at + type.length;
    while (c < end && *c >= 'a') c++;
    for (; c < end && *c >= '0' && *c <= '9' && bits <= MOST_BITS; c++) bits = bits * 10 + *c - '0';
    if (bits == 0 && podsim_hlo_is(type, "pred")) bits = 8;
    bool is_empty = bits == 0 && (podsim_hlo_is(type, "token") || podsim_hlo_is(type, "opaque"));
    if ((bits == 0 && !is_empty) || bits > MOST_BITS || *s->at != '[') {
        s->at = type.at;
        return PODSIM_HLO_EXPECTED(s, "a shape such as f32[8,128]");
    }
    array->bits = (uint8_t)bits;
    array->is_complex = *type.at == 'c';
    array->is_floating = *type.at == 'f' || *type.at == 'b' || array->is_complex;
    return PODSIM_OK;
}

/* Items such as T(8,128)(2,1), E(4) and S(1). Only the first tile pads. */
static podsim_status scan_layout_items(podsim_hlo_scanner *s, layout *l) {
    for (char letter; (letter = *s->at) && letter != '}';) {
        int64_t *number = letter == 'E' ? &l->element_bits : letter == 'S' ? &l->space : NULL;
        s->at++;
        if (letter == '(') {
            PODSIM_TRY(podsim_hlo_skip_arguments(s));
        } else if (letter == 'T' && s->at[0] == '(' && s->at[1] != '*') {
            PODSIM_TRY(podsim_hlo_scan_integers(s, "()", INT32_MAX, l->tile, &l->tile_count));
        } else if (number && podsim_hlo_accept(s, '(')) {
            PODSIM_TRY(podsim_hlo_scan_integer(s, 0, MOST_BITS, number));
            PODSIM_TRY(podsim_hlo_expect(s, ')'));
        }
    }
    return PODSIM_OK;
}

static podsim_status scan_layout(podsim_hlo_scanner *s, layout *l) {
    s->at++;
    while (*s->at != ':' && *s->at != '}' && l->order_count < l->rank) {
        PODSIM_TRY(podsim_hlo_scan_integer(s, 0, l->rank - 1, &l->order[l->order_count++]));
        podsim_hlo_accept(s, ',');
    }
    if (podsim_hlo_accept(s, ':')) PODSIM_TRY(scan_layout_items(s, l));
    return podsim_hlo_expect(s, '}');
}

/* The order lists dimensions minor first, and a tile major first. */
static double padded_elements(const layout *l, double elements) {
    for (int i = 0; i < l->tile_count && elements > 0; i++) {
        int64_t side = l->tile[l->tile_count - 1 - i];
        int64_t size = i < l->order_count ? l->dims[l->order[i]] : 1;
        if (side) elements = elements / (double)size * (double)podsim_round_up(size, side);
    }
    return fmin(elements, MOST_ELEMENTS);
}

static podsim_status scan_array(podsim_hlo_scanner *s, podsim_hlo_module *module) {
    podsim_hlo_array array = {.elements = 1, .first_dim = (int32_t)module->integers.count};
    layout l;
    l.order_count = l.tile_count = 0;
    l.element_bits = l.space = 0;
    PODSIM_TRY(scan_type(s, &array));
    PODSIM_TRY(podsim_hlo_scan_integers(s, "[]", (int64_t)MOST_ELEMENTS, l.dims, &l.rank));
    for (int i = 0; i < l.rank; i++) {
        array.elements *= (double)l.dims[i];
        PODSIM_APPEND(&module->integers, l.dims[i]);
        if (array.elements > MOST_ELEMENTS)
            return PODSIM_HLO_REFUSE(module, s->at, s->err,
                                     "an array of more than %g elements, which is podsim's limit",
                                     MOST_ELEMENTS);
    }
    if (*s->at == '{') PODSIM_TRY(scan_layout(s, &l));
    array.rank = (uint8_t)l.rank;
    array.stored_bytes = padded_elements(&l, array.elements) *
                         (double)(l.element_bits ? l.element_bits : array.bits) / 8;
    array.space = l.space == 0            ? PODSIM_HLO_IN_HBM
                  : l.space == HOST_SPACE ? PODSIM_HLO_ON_HOST
                                          : PODSIM_HLO_ON_CHIP;
    for (int i = 0; i < 2 && i < l.tile_count && i < l.order_count; i++) {
        array.tile[i] = (uint16_t)PODSIM_MIN(l.tile[l.tile_count - 1 - i], UINT16_MAX);
        array.tiled_dims[i] = (uint8_t)l.order[i];
    }
    module->has_tiles |= l.tile_count > 0;
    PODSIM_APPEND(&module->arrays, array);
    if (module->arrays.count <= PODSIM_HLO_MAX_ARRAYS) return PODSIM_OK;
    return PODSIM_HLO_REFUSE(module, s->at, s->err,
                             "more than %d arrays in the module's shapes, which is podsim's limit",
                             PODSIM_HLO_MAX_ARRAYS);
}

static podsim_status scan_nested(podsim_hlo_scanner *s, podsim_hlo_module *module, int depth) {
    if (!podsim_hlo_accept(s, '(')) return scan_array(s, module);
    if (depth == PODSIM_HLO_MAX_DEPTH)
        return PODSIM_HLO_REFUSE(module, s->at, s->err,
                                 "tuples nest more than %d deep, which is podsim's limit",
                                 PODSIM_HLO_MAX_DEPTH);
    if (podsim_hlo_accept(s, ')')) return PODSIM_OK;
    do PODSIM_TRY(scan_nested(s, module, depth + 1));
    while (podsim_hlo_accept(s, ','));
    return podsim_hlo_expect(s, ')');
}

static podsim_status scan_tuple(podsim_hlo_scanner *s, podsim_hlo_module *module,
                                podsim_hlo_shape *shape) {
    podsim_status status = PODSIM_OK;
    PODSIM_LIST(int64_t) offsets = {0};
    if (podsim_hlo_peek(s) != ')') do {
            PODSIM_APPEND(&offsets, module->arrays.count - shape->first_array);
            PODSIM_CHECK(scan_nested(s, module, 1));
        } while (podsim_hlo_accept(s, ','));
    PODSIM_CHECK(offsets.failed ? PODSIM_OUT_OF_MEMORY(s->err) : podsim_hlo_expect(s, ')'));
    shape->element_count = (int32_t)offsets.count;
    shape->first_offset = (int32_t)module->integers.count;
    for (int64_t i = 0; i < offsets.count; i++) PODSIM_APPEND(&module->integers, offsets.items[i]);
done:
    free(offsets.items);
    return status;
}

podsim_status podsim_hlo_scan_shape(podsim_hlo_scanner *s, podsim_hlo_module *module,
                                    podsim_hlo_shape *shape) {
    *shape = (podsim_hlo_shape){.first_array = (int32_t)module->arrays.count,
                                .element_count = PODSIM_HLO_NONE};
    PODSIM_TRY(podsim_hlo_accept(s, '(') ? scan_tuple(s, module, shape) : scan_array(s, module));
    shape->array_count = (int32_t)module->arrays.count - shape->first_array;
    return module->arrays.failed || module->integers.failed ? PODSIM_OUT_OF_MEMORY(s->err)
                                                            : PODSIM_OK;
}
