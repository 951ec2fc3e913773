#include "sim/transformer/meshes.h"

enum {
    MOST_AXES_BESIDE_FSDP = 2,
    LARGEST_TENSOR_AXIS = 16,
    MOST_STAGES = 8,
    FEWEST_LAYERS_A_STAGE = 4,
    FEWEST_TOKENS_OF_A_SEQUENCE = 2048 /* A block of the attention kernel. */
};

static bool is_power_of(int32_t size, int32_t base) {
    while (size % base == 0) size /= base;
    return size == 1;
}

/* `left` is the cores that no axis has yet. The data axis changes the time slowly, so it grows
 * fourfold, or takes them all. */
static bool is_sensible(const podsim_architecture *model, podsim_parallelism axis, int32_t size,
                        int32_t left) {
    switch (axis) {
    case PODSIM_PARALLEL_DATA: return size == left || is_power_of(size, 4);
    case PODSIM_PARALLEL_STAGE:
        return size <= MOST_STAGES && size * FEWEST_LAYERS_A_STAGE <= model->layers;
    case PODSIM_PARALLEL_CONTEXT:
        return model->seq_len % size == 0 && model->seq_len / size >= FEWEST_TOKENS_OF_A_SEQUENCE;
    case PODSIM_PARALLEL_TENSOR: return size <= LARGEST_TENSOR_AXIS && model->heads % size == 0;
    case PODSIM_PARALLEL_EXPERT: return model->experts > 0 && model->experts % size == 0;
    default: return false;
    }
}

/* Tries every size for each axis up to `last`, from that one down. FSDP takes what is left. */
static void extend(const podsim_architecture *model, podsim_mesh_degrees mesh, int32_t last,
                   int32_t spare_axes, podsim_mesh_candidates *list) {
    int32_t left = mesh.degrees[PODSIM_PARALLEL_FSDP];
    PODSIM_APPEND(list, mesh);
    for (int32_t axis = last; axis >= 0 && spare_axes > 0; axis--)
        for (int32_t size = 2; size <= left; size++) {
            if (left % size != 0 || !is_sensible(model, (podsim_parallelism)axis, size, left))
                continue;
            podsim_mesh_degrees wider = mesh;
            wider.degrees[axis] = size;
            wider.degrees[PODSIM_PARALLEL_FSDP] = left / size;
            extend(model, wider, axis - 1, spare_axes - 1, list);
        }
}

void podsim_transformer_list_meshes(const podsim_architecture *model, int32_t cores,
                                    podsim_mesh_candidates *list) {
    podsim_mesh_degrees mesh;
    for (int axis = 0; axis < PODSIM_PARALLELISMS; axis++)
        mesh.degrees[axis] = axis == PODSIM_PARALLEL_FSDP ? cores : 1;
    extend(model, mesh, PODSIM_PARALLELISMS - 1, MOST_AXES_BESIDE_FSDP, list);
}
