/* How many blocks a slice holds, and what to say when it is too few. */
#include <inttypes.h>

#include "topology/chip.h"
#include "topology/coordinates.h"
#include "topology/packer/packer.h"

enum { MOST_NAMED = 8 }; /* Missing chips and cores that one message lists. */

static int64_t footprint(const podsim_block *block, int axis) {
    return (int64_t)block->shape[axis] * block->stride[axis];
}

int64_t podsim_block_slots(const podsim_block *block, const int32_t extent[PODSIM_COORDINATES],
                           int32_t slots[PODSIM_COORDINATES]) {
    int64_t all = 1;
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++) {
        slots[axis] = (int32_t)(extent[axis] / footprint(block, axis)) * block->stride[axis];
        all = podsim_size_mul(all, slots[axis]);
    }
    return all;
}

typedef struct {
    char text[320];
} phrase;

/* The slice with the fewest cores that has been found to hold a request. */
typedef struct {
    const podsim_request *request;
    int64_t cores;
    phrase words; /* Empty until there is one. */
} suggestion;

static bool consider(suggestion *best, const podsim_chip *chip, const int32_t extent[PODSIM_AXES]) {
    const podsim_request *request = best->request;
    const podsim_placement *placement = request->placement;
    int32_t room[] = {extent[0], extent[1], extent[2], chip->cores}, slots[PODSIM_COORDINATES];
    int64_t cores = podsim_size_mul(podsim_extent_volume(extent), chip->cores);
    int32_t wanted = placement->fill ? 1 : PODSIM_MAX(placement->replicas, 1);
    if (podsim_block_slots(&request->block, room, slots) < wanted) return false;
    if (cores >= best->cores || (request->rank == 3 && extent[2] > 1)) return false;
    if (request->pod->missing_core_count && cores <= request->pod->core_count) return false;
    podsim_spelling name = podsim_slice_name(chip, extent);
    *best = (suggestion){request, cores, {"; pod.slice="}};
    PODSIM_APPEND_TEXT(best->words.text, "%s ", name.text);
    if (!strchr(name.text, ':'))
        PODSIM_APPEND_TEXT(best->words.text, "(%s chips) ", podsim_spell_extent(chip, extent).text);
    PODSIM_APPEND_TEXT(best->words.text, "would fit");
    return true;
}

static void consider_named(suggestion *best, const podsim_chip *chip) {
    int32_t extent[PODSIM_AXES];
    for (int32_t i = 0; podsim_chip_slice(chip, i, extent); i++) consider(best, chip, extent);
}

/* The pod itself, stretched to hold one block and then doubled along its shortest axis. */
static void consider_stretched(suggestion *best, const podsim_chip *chip) {
    const podsim_request *request = best->request;
    int32_t axes = request->rank == 3 ? 2 : chip->torus_rank, extent[PODSIM_AXES];
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        int64_t needed = axis < axes ? footprint(&request->block, axis) : 1;
        extent[axis] = (int32_t)PODSIM_MAX(request->extent[axis], PODSIM_MIN(needed, INT32_MAX));
    }
    while (podsim_extent_most(extent) <= PODSIM_MAX_SIDE &&
           podsim_extent_volume(extent) * chip->cores <= PODSIM_MAX_CORES &&
           !consider(best, chip, extent)) {
        int shortest = 0;
        for (int axis = 1; axis < axes; axis++)
            if (extent[axis] <= extent[shortest]) shortest = axis;
        extent[shortest] *= 2;
    }
}

/* Suggests another generation only if no slice of the pod's own is large enough. */
static phrase suggest_slice(const podsim_request *request) {
    size_t count;
    const podsim_chip *chips = podsim_chips(&count), *own = &request->pod->spec.chip;
    for (size_t i = 0; request->pod->spec.topology.rank && i < count; i++)
        if (podsim_chip_is_called(&chips[i], own->name)) own = &chips[i];
    suggestion best = {.request = request, .cores = INT64_MAX};
    consider_named(&best, own);
    if (!*best.words.text) consider_stretched(&best, own);
    if (*best.words.text) return best.words;
    for (size_t i = 0; i < count; i++) consider_named(&best, &chips[i]);
    return best.words;
}

static podsim_spelling spell_vector(const int32_t full[PODSIM_COORDINATES], int32_t rank) {
    int32_t vector[PODSIM_COORDINATES];
    memcpy(vector, full, sizeof vector);
    podsim_vector_narrow(vector, rank);
    return podsim_spell_coordinates(vector, rank);
}

static phrase describe_block(const podsim_request *request) {
    const int32_t *stride = request->block.stride;
    bool is_strided = podsim_block_is_strided(&request->block);
    phrase block;
    snprintf(block.text, sizeof block.text, "computation shape %s%s%s",
             spell_vector(request->block.shape, request->rank).text,
             is_strided ? " with stride " : "",
             is_strided ? spell_vector(stride, request->rank).text : "");
    return block;
}

/* Names whole chips where it can. Empty if nothing is missing. */
static phrase describe_missing(const podsim_pod *pod) {
    phrase list = {""};
    int32_t cores = pod->spec.chip.cores, named = 0;
    for (int32_t core = 0; core < pod->core_count && named <= MOST_NAMED; core++) {
        if (podsim_pod_has_core(pod, core)) continue;
        int32_t run = 1, at[PODSIM_COORDINATES];
        while (core % cores == 0 && run < cores && !podsim_pod_has_core(pod, core + run)) run++;
        bool is_chip = run == cores;
        podsim_pod_core_coordinates(pod, core, at);
        if (named == MOST_NAMED)
            PODSIM_APPEND_TEXT(list.text, " and more");
        else
            PODSIM_APPEND_TEXT(list.text, "%s %s (%s)", named ? "," : ", since it is missing",
                               is_chip ? "chip" : "core",
                               podsim_spell_coordinates(at, PODSIM_AXES + !is_chip).text);
        named++;
        if (is_chip) core += cores - 1;
    }
    return list;
}

podsim_status podsim_request_refuse_block(const podsim_request *request, podsim_error *err) {
    int axis = 0;
    while (axis < PODSIM_CORE_AXIS && footprint(&request->block, axis) <= request->extent[axis])
        axis++;
    return PODSIM_REFUSE(
        err, "assignment.computation_shape",
        "%s does not fit the mesh %s: it spans %" PRId64 " on the %s axis, which has %d%s",
        describe_block(request).text, spell_vector(request->extent, request->rank).text,
        footprint(&request->block, axis), podsim_axis_names[axis], request->extent[axis],
        suggest_slice(request).text);
}

static podsim_status refuse_count(const podsim_request *request, int32_t replicas, int64_t capacity,
                                  podsim_error *err) {
    if (replicas < 0)
        return PODSIM_REFUSE(err, "assignment.replicas",
                             "the number of replicas cannot be negative: %d", replicas);
    return PODSIM_REFUSE(err, "assignment.replicas",
                         "%d replica%s of %s %s not fit: the mesh %s holds %" PRId64 "%s%s",
                         replicas, podsim_plural(replicas), describe_block(request).text,
                         replicas == 1 ? "does" : "do",
                         spell_vector(request->extent, request->rank).text, capacity,
                         describe_missing(request->pod).text, suggest_slice(request).text);
}

podsim_status podsim_request_count(const podsim_request *request, int64_t capacity,
                                   int32_t *replicas, podsim_error *err) {
    const podsim_placement *placement = request->placement;
    *replicas = placement->fill ? (int32_t)PODSIM_MAX(capacity, 1) : placement->replicas;
    if (*replicas >= 0 && *replicas <= capacity) return PODSIM_OK;
    return refuse_count(request, *replicas, capacity, err);
}
