/* How many blocks a mesh holds, and what to say when it is too few. */
#include <inttypes.h>

#include "topology/chip.h"
#include "topology/mesh.h"
#include "topology/packer/packer.h"

enum { MOST_NAMED = 8 }; /* Missing chips and cores that one message lists. */

static int64_t footprint(const podsim_block *block, int axis) {
    return (int64_t)block->shape[axis] * block->stride[axis];
}

int64_t podsim_block_slots(const podsim_block *block, const int32_t mesh[PODSIM_MESH_AXES],
                           int32_t slots[PODSIM_MESH_AXES]) {
    int64_t all = 1;
    for (int axis = 0; axis < PODSIM_MESH_AXES; axis++) {
        slots[axis] = (int32_t)(mesh[axis] / footprint(block, axis)) * block->stride[axis];
        all = podsim_size_mul(all, slots[axis]);
    }
    return all;
}

typedef struct {
    char text[320];
} phrase;

/* Keeps in *best the slice with the fewest cores that holds the request. */
static void consider_slices(const podsim_request *request, const podsim_chip *chip, phrase *best,
                            int64_t *best_cores) {
    const podsim_placement *placement = request->placement;
    int32_t mesh[PODSIM_MESH_AXES] = {[PODSIM_CORE_AXIS] = chip->cores}, slots[PODSIM_MESH_AXES];
    for (int32_t i = 0; podsim_chip_slice(chip, i, mesh); i++) {
        int64_t cores = podsim_size_mul(podsim_extent_volume(mesh), chip->cores);
        int64_t capacity = podsim_block_slots(&request->block, mesh, slots);
        if (capacity < (placement->fill ? 1 : PODSIM_MAX(placement->replicas, 1))) continue;
        if (cores >= *best_cores || (request->rank == 3 && mesh[2] > 1)) continue;
        if (request->pod->missing_core_count && cores <= request->pod->core_count) continue;
        *best_cores = cores;
        snprintf(best->text, sizeof best->text, "; --slice %s (%s chips) would fit",
                 podsim_slice_name(chip, mesh).text, podsim_spell_extent(chip, mesh).text);
    }
}

/* Prefers the pod's own generation. Empty if no slice would do. */
static phrase suggest_slice(const podsim_request *request) {
    size_t count;
    const podsim_chip *chips = podsim_chips(&count), *own = &request->pod->spec.chip;
    for (size_t i = 0; request->pod->spec.topology.rank && i < count; i++)
        if (podsim_chip_is_called(&chips[i], own->name)) own = &chips[i];
    phrase best = {""};
    int64_t best_cores = INT64_MAX;
    consider_slices(request, own, &best, &best_cores);
    if (*best.text) return best;
    for (size_t i = 0; i < count; i++) consider_slices(request, &chips[i], &best, &best_cores);
    return best;
}

static podsim_spelling spell_vector(const int32_t full[PODSIM_MESH_AXES], int32_t rank) {
    int32_t vector[PODSIM_MESH_AXES];
    memcpy(vector, full, sizeof vector);
    podsim_mesh_narrow(vector, rank);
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
        int32_t run = 1, at[PODSIM_MESH_AXES];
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
    while (axis < PODSIM_CORE_AXIS && footprint(&request->block, axis) <= request->mesh[axis])
        axis++;
    return PODSIM_REFUSE(
        err, "assignment.computation_shape",
        "%s does not fit the mesh %s: it spans %" PRId64 " on the %s axis, which has %d%s",
        describe_block(request).text, spell_vector(request->mesh, request->rank).text,
        footprint(&request->block, axis), podsim_axis_names[axis], request->mesh[axis],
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
                         spell_vector(request->mesh, request->rank).text, capacity,
                         describe_missing(request->pod).text, suggest_slice(request).text);
}

podsim_status podsim_request_count(const podsim_request *request, int64_t capacity,
                                   int32_t *replicas, podsim_error *err) {
    const podsim_placement *placement = request->placement;
    *replicas = placement->fill ? (int32_t)PODSIM_MAX(capacity, 1) : placement->replicas;
    if (*replicas >= 0 && *replicas <= capacity) return PODSIM_OK;
    return refuse_count(request, *replicas, capacity, err);
}
