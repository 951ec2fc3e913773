#include "sim/hlo/read/id_lists.h"

#include <podsim/internal/integer.h>

#include "sim/hlo/read/scan.h"

enum { MOST_ID = PODSIM_HLO_MAX_DEVICES - 1 };

/* Some dimensions of a row-major array, in an order of their own. */
typedef struct {
    int count;
    int64_t sizes[PODSIM_HLO_MAX_RANK], strides[PODSIM_HLO_MAX_RANK];
} strided_axes;

/* Of item `index`, when the last axis varies fastest. */
static int64_t offset_of(const strided_axes *axes, int64_t index) {
    int64_t offset = 0;
    for (int i = axes->count - 1; i >= 0 && index; i--) {
        offset += index % axes->sizes[i] * axes->strides[i];
        index /= axes->sizes[i];
    }
    return offset;
}

/* Blames what has just been read, and not the line to which a look ahead has moved. */
static podsim_status check(podsim_hlo_scanner *s, bool holds, const char *problem) {
    if (holds) return PODSIM_OK;
    while (strchr(" \t\r\n", s->at[-1])) s->at--;
    return PODSIM_HLO_REFUSE(s->module, s->at, s->err, "%s", problem);
}

static podsim_status check_devices(podsim_hlo_scanner *s, int64_t devices) {
    if (devices >= 1 && devices <= PODSIM_HLO_MAX_DEVICES) return PODSIM_OK;
    return PODSIM_HLO_REFUSE(s->module, s->at, s->err,
                             "groups must span from 1 to %d devices, which is podsim's limit",
                             PODSIM_HLO_MAX_DEVICES);
}

static podsim_status scan_ids(podsim_hlo_scanner *s, podsim_hlo_id_lists *out) {
    do {
        int64_t id;
        PODSIM_TRY(podsim_hlo_scan_integer(s, 0, MOST_ID, &id));
        PODSIM_APPEND(&out->ids, (int32_t)id);
    } while (podsim_hlo_accept(s, ','));
    return PODSIM_OK;
}

/* {{0,2},{1,3}} */
static podsim_status scan_listed(podsim_hlo_scanner *s, podsim_hlo_id_lists *out) {
    PODSIM_TRY(podsim_hlo_expect(s, '{'));
    if (podsim_hlo_accept(s, '}')) return PODSIM_OK;
    do {
        int64_t before = out->ids.count;
        PODSIM_TRY(podsim_hlo_expect(s, '{'));
        if (podsim_hlo_accept(s, '}')) continue;
        PODSIM_TRY(scan_ids(s, out));
        PODSIM_TRY(podsim_hlo_expect(s, '}'));
        PODSIM_APPEND(&out->sizes, (int32_t)(out->ids.count - before));
    } while (podsim_hlo_accept(s, ','));
    return podsim_hlo_expect(s, '}');
}

/* [2,4]T(1,0) */
static podsim_status scan_iota(podsim_hlo_scanner *s, podsim_hlo_id_lists *out) {
    int64_t dims[PODSIM_HLO_MAX_RANK], order[PODSIM_HLO_MAX_RANK];
    int rank;
    PODSIM_TRY(podsim_hlo_scan_integers(s, "[]", PODSIM_HLO_MAX_DEVICES, dims, &rank));
    int64_t total = podsim_hlo_volume(dims, rank);
    PODSIM_TRY(check_devices(s, total));
    int listed = rank;
    for (int i = 0; i < rank; i++) order[i] = i;
    if (podsim_hlo_accept(s, 'T'))
        PODSIM_TRY(podsim_hlo_scan_integers(s, "()", rank - 1, order, &listed));
    strided_axes axes = {0};
    uint64_t seen = 0;
    for (; axes.count < listed; axes.count++) {
        int axis = (int)order[axes.count];
        seen |= (uint64_t)1 << axis;
        axes.sizes[axes.count] = dims[axis];
        axes.strides[axes.count] = podsim_hlo_volume(dims + axis + 1, rank - axis - 1);
    }
    PODSIM_TRY(check(s, axes.count == rank && __builtin_popcountll(seen) == rank,
                     "T(...) must list each dimension once"));
    for (int64_t i = 0; i < total; i++) PODSIM_APPEND(&out->ids, (int32_t)offset_of(&axes, i));
    return PODSIM_OK;
}

/* [4,2]<=[2,4]T(1,0) */
static podsim_status scan_iota_groups(podsim_hlo_scanner *s, podsim_hlo_id_lists *out) {
    int64_t dims[PODSIM_HLO_MAX_RANK];
    int rank;
    PODSIM_TRY(podsim_hlo_scan_integers(s, "[]", PODSIM_HLO_MAX_DEVICES, dims, &rank));
    if (!podsim_hlo_accept_text(s, "<=")) return PODSIM_HLO_EXPECTED(s, "'<='");
    PODSIM_TRY(scan_iota(s, out));
    PODSIM_TRY(check(s, rank == 2 && dims[0] * dims[1] == out->ids.count,
                     "in [groups,size]<=[...], both sides must have the same product"));
    for (int64_t i = 0; i < dims[0]; i++) PODSIM_APPEND(&out->sizes, (int32_t)dims[1]);
    return PODSIM_OK;
}

typedef struct {
    int rank;
    podsim_hlo_text names[PODSIM_HLO_MAX_RANK];
    int64_t sizes[PODSIM_HLO_MAX_RANK];
} named_mesh;

static podsim_hlo_text scan_axis_name(podsim_hlo_scanner *s) {
    char quote = podsim_hlo_peek(s);
    if (quote != '\'' && quote != '"') return podsim_hlo_scan_name(s);
    const char *start = s->at + 1, *end = strchrnul(start, quote);
    s->at = end + (*end != '\0');
    return (podsim_hlo_text){start, (int32_t)(end - start)};
}

/* ['a'=2,'b'=4] */
static podsim_status scan_mesh_axes(podsim_hlo_scanner *s, named_mesh *mesh) {
    PODSIM_TRY(podsim_hlo_expect(s, '['));
    do {
        PODSIM_TRY(check(s, mesh->rank < PODSIM_HLO_MAX_RANK, "the mesh has too many axes"));
        mesh->names[mesh->rank] = scan_axis_name(s);
        PODSIM_TRY(podsim_hlo_expect(s, '='));
        PODSIM_TRY(podsim_hlo_scan_integer(s, 1, MOST_ID + 1, &mesh->sizes[mesh->rank++]));
    } while (podsim_hlo_accept(s, ','));
    return podsim_hlo_expect(s, ']');
}

/* 'a', or 'a':(p)s for the middle of its p x s x rest. */
static podsim_status scan_varied_axis(podsim_hlo_scanner *s, const named_mesh *mesh,
                                      strided_axes *varied) {
    podsim_hlo_text name = scan_axis_name(s);
    int axis = 0;
    while (axis < mesh->rank && !podsim_hlo_are_equal(mesh->names[axis], name)) axis++;
    PODSIM_TRY(check(s, axis < mesh->rank && varied->count < PODSIM_HLO_MAX_RANK,
                     "the groups name an axis that their mesh lacks"));
    int64_t whole = mesh->sizes[axis], before = 1, size = whole;
    if (podsim_hlo_accept_text(s, ":(")) {
        PODSIM_TRY(podsim_hlo_scan_integer(s, 1, whole, &before));
        PODSIM_TRY(podsim_hlo_expect(s, ')'));
        PODSIM_TRY(podsim_hlo_scan_integer(s, 1, whole, &size));
        PODSIM_TRY(check(s, whole % (before * size) == 0, "a sub-axis must divide its axis"));
    }
    varied->sizes[varied->count] = size;
    varied->strides[varied->count++] =
        podsim_hlo_volume(mesh->sizes + axis, mesh->rank - axis) / (before * size);
    return PODSIM_OK;
}

static bool starts_group(const strided_axes *varied, int64_t position) {
    for (int i = 0; i < varied->count; i++)
        if (position / varied->strides[i] % varied->sizes[i]) return false;
    return true;
}

/* ['a'=2,'b'=2], device_ids=(0,2,1,3) {'b'}. `devices` gets the id at each position, if given. */
static podsim_status scan_mesh_groups(podsim_hlo_scanner *s, podsim_hlo_id_lists *devices,
                                      podsim_hlo_id_lists *out) {
    named_mesh mesh = {0};
    strided_axes varied = {0};
    PODSIM_TRY(scan_mesh_axes(s, &mesh));
    int64_t total = podsim_hlo_volume(mesh.sizes, mesh.rank);
    PODSIM_TRY(check_devices(s, total));
    if (podsim_hlo_accept_text(s, ", device_ids=(")) {
        PODSIM_TRY(podsim_hlo_peek(s) == '[' ? scan_iota(s, devices) : scan_ids(s, devices));
        PODSIM_TRY(podsim_hlo_expect(s, ')'));
        PODSIM_TRY(check(s, devices->ids.count == total, "device_ids must fill the mesh"));
    }
    PODSIM_TRY(podsim_hlo_expect(s, '{'));
    if (podsim_hlo_peek(s) != '}') do
            PODSIM_TRY(scan_varied_axis(s, &mesh, &varied));
        while (podsim_hlo_accept(s, ','));
    PODSIM_TRY(podsim_hlo_expect(s, '}'));

    int64_t size = podsim_hlo_volume(varied.sizes, varied.count);
    for (int64_t first = 0; first < total; first++) {
        if (!starts_group(&varied, first)) continue;
        PODSIM_TRY(
            check(s, size <= total - out->ids.count && first + offset_of(&varied, size - 1) < total,
                  "the groups' axes overlap"));
        for (int64_t member = 0; member < size; member++) {
            int32_t position = (int32_t)(first + offset_of(&varied, member));
            PODSIM_APPEND(&out->ids, devices->ids.items ? devices->ids.items[position] : position);
        }
        PODSIM_APPEND(&out->sizes, (int32_t)size);
    }
    return PODSIM_OK;
}

podsim_status podsim_hlo_id_lists_parse(const podsim_hlo_module *module, podsim_hlo_text text,
                                        podsim_hlo_id_lists *out, podsim_error *err) {
    *out = (podsim_hlo_id_lists){0};
    podsim_hlo_scanner s = {module, text.at, err};
    podsim_hlo_id_lists devices = {0};
    podsim_status status = podsim_hlo_accept_text(&s, "mesh") ? scan_mesh_groups(&s, &devices, out)
                           : podsim_hlo_peek(&s) == '['       ? scan_iota_groups(&s, out)
                                                              : scan_listed(&s, out);
    if (devices.ids.failed || out->ids.failed || out->sizes.failed)
        status = PODSIM_OUT_OF_MEMORY(err);
    podsim_hlo_id_lists_release(&devices);
    return status;
}

void podsim_hlo_id_lists_release(podsim_hlo_id_lists *lists) {
    free(lists->ids.items);
    free(lists->sizes.items);
    *lists = (podsim_hlo_id_lists){0};
}
