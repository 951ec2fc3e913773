#include "topology/tf_topology.h"

#include <stdlib.h>

#include "topology.pb-c.h"
#include "topology/chip.h"
#include "topology/coordinates.h"

static podsim_status check_mesh_shape(const podsim_topology *topology, const char *setting,
                                      podsim_error *err) {
    int32_t rank = topology->rank;
    if (rank != 3 && rank != 4)
        return PODSIM_REFUSE(err, setting,
                             "a mesh shape has 4 entries (x,y,z,cores a chip) or 3 (x,y,cores a "
                             "chip), not %d",
                             rank);
    podsim_spelling shape = podsim_spell_coordinates(topology->mesh_shape, rank);
    for (int32_t axis = 0; axis < rank; axis++)
        if (topology->mesh_shape[axis] < 1)
            return PODSIM_REFUSE(err, setting,
                                 "every entry of the mesh shape %s must be at least 1", shape.text);
    if (topology->mesh_shape[rank - 1] > PODSIM_MAX_CORES_PER_CHIP)
        return PODSIM_REFUSE(err, setting,
                             "the last entry of the mesh shape %s is cores a chip, at most %d",
                             shape.text, PODSIM_MAX_CORES_PER_CHIP);
    return PODSIM_OK;
}

podsim_status podsim_topology_check(const podsim_topology *topology, podsim_error *err) {
    if (!topology->device_coordinates) return check_mesh_shape(topology, "pod.mesh_shape", err);
    PODSIM_TRY(check_mesh_shape(topology, "pod.topology_proto", err));
    if (topology->task_count < 1 || topology->devices_per_task < 1 ||
        (int64_t)topology->task_count * topology->devices_per_task > PODSIM_MAX_CORES)
        return PODSIM_REFUSE(err, "pod.topology_proto",
                             "a topology needs 1 to %d devices, not %d tasks of %d",
                             PODSIM_MAX_CORES, topology->task_count, topology->devices_per_task);
    return PODSIM_OK;
}

podsim_status podsim_pod_spec_from_topology(const podsim_topology *topology,
                                            const podsim_chip *chip, podsim_pod_spec *spec,
                                            podsim_error *err) {
    PODSIM_TRY(podsim_topology_check(topology, err));
    int32_t shape[PODSIM_COORDINATES];
    podsim_vector_widen(topology->mesh_shape, topology->rank, 1, shape);
    if (!chip) PODSIM_TRY(podsim_chip_find(shape[2] == 1 ? "v3" : "v4", &chip, err));
    *spec = podsim_slice_spec(chip, shape);
    spec->chip.cores = shape[PODSIM_CORE_AXIS];
    spec->topology = *topology;
    return PODSIM_OK;
}

static podsim_status copy_message(const Podsim__TopologyProto *message, podsim_topology **out,
                                  podsim_error *err) {
    static const int32_t no_devices[1];
    podsim_topology header = {.rank = (int32_t)PODSIM_MIN(message->n_mesh_shape, INT32_MAX),
                              .task_count = message->num_tasks,
                              .devices_per_task = message->num_tpu_devices_per_task,
                              .device_coordinates = no_devices};
    for (int32_t axis = 0; axis < PODSIM_MIN(header.rank, PODSIM_COORDINATES); axis++)
        header.mesh_shape[axis] = message->mesh_shape[axis];
    PODSIM_TRY(podsim_topology_check(&header, err));

    size_t count = (size_t)header.task_count * (size_t)(header.devices_per_task * header.rank);
    if (message->n_device_coordinates != count)
        return PODSIM_REFUSE(err, "pod.topology_proto",
                             "device_coordinates has %zu numbers, but %d tasks of %d devices need "
                             "%zu",
                             message->n_device_coordinates, header.task_count,
                             header.devices_per_task, count);
    podsim_topology *topology = malloc(sizeof *topology + count * sizeof(int32_t));
    if (!topology) return PODSIM_OUT_OF_MEMORY(err);
    *topology = header;
    topology->device_coordinates =
        memcpy(topology + 1, message->device_coordinates, count * sizeof(int32_t));
    *out = topology;
    return PODSIM_OK;
}

podsim_status podsim_topology_parse(const void *bytes, size_t byte_count, podsim_topology **out,
                                    podsim_error *err) {
    *out = NULL;
    Podsim__TopologyProto *message = podsim__topology_proto__unpack(NULL, byte_count, bytes);
    if (!message)
        return PODSIM_REFUSE(err, "pod.topology_proto",
                             "not a binary TopologyProto, such as Topology.serialized() gives; or "
                             "one that is cut short");
    podsim_status status = copy_message(message, out, err);
    podsim__topology_proto__free_unpacked(message, NULL);
    return status;
}

void podsim_topology_destroy(podsim_topology *topology) {
    free(topology);
}
