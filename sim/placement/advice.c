#include "sim/placement/advice.h"

#include "sim/machine/settings.h"
#include "sim/text/terminal.h"
#include "topology/spelling.h"

/* The measures of a trial placement. A refused one has no replicas. */
typedef struct {
    int32_t replicas, cores;
    podsim_packing packing;
} outcome;

typedef struct {
    const podsim_pod *pod;
    podsim_placement placement; /* As the machine was asked for. */
    outcome present;
    podsim_advice *advice;
} adviser;

PODSIM_PRINTF(2, 3) static void say(const adviser *self, const char *format, ...) {
    podsim_advice *advice = self->advice;
    va_list args;
    va_start(args, format);
    vsnprintf(advice->sentences[advice->count++], sizeof *advice->sentences, format, args);
    va_end(args);
}

static outcome try_out(const adviser *self, podsim_placement placement) {
    outcome result = {0};
    podsim_assignment *placed;
    podsim_error refusal;
    if (podsim_assignment_create(self->pod, &placement, &placed, &refusal)) return result;
    if (!podsim_assignment_measure(placed, placement.group_size, &result.packing, &refusal)) {
        result.replicas = placed->replica_count;
        result.cores = placed->replica_count * placed->cores_per_replica;
    }
    podsim_assignment_destroy(placed);
    return result;
}

static podsim_placement filled(podsim_placement placement) {
    placement.fill = true;
    placement.group_size = 0;
    placement.order = PODSIM_ORDER_AUTO;
    return placement;
}

static void advise_packer(const adviser *self) {
    podsim_placement other = self->placement;
    other.packer = "locality";
    outcome tried = try_out(self, other);
    if (tried.replicas == 0) return;
    const podsim_packing *now = &self->present.packing, *then = &tried.packing;
    bool has_groups = other.group_size > 1 && other.group_size < other.replicas;
    if (then->replica_diameter < now->replica_diameter)
        say(self, "--packer locality would keep each replica within %d hop%s, not %d",
            then->replica_diameter, podsim_plural(then->replica_diameter), now->replica_diameter);
    else if (has_groups && then->group_diameter < now->group_diameter)
        say(self, "--packer locality would keep each group within %d hop%s, not %d",
            then->group_diameter, podsim_plural(then->group_diameter), now->group_diameter);
    else if (then->ring_hops_max < now->ring_hops_max)
        say(self, "--packer locality would keep consecutive replicas within %d hop%s, not %d",
            then->ring_hops_max, podsim_plural(then->ring_hops_max), now->ring_hops_max);
}

static int32_t power_of_two_below(int32_t value) {
    return 1 << (31 - __builtin_clz((unsigned)value));
}

/* Rounds every side down to a power of two, or else up. */
static void advise_shape(const adviser *self, outcome full) {
    for (int up = 0; up < 2; up++) {
        podsim_placement rounded = filled(self->placement);
        podsim_mesh_vector *shape = &rounded.computation_shape;
        for (int32_t axis = 0; axis < shape->rank; axis++)
            shape->along[axis] =
                power_of_two_below(shape->along[axis] + up * (shape->along[axis] - 1));
        outcome tried = try_out(self, rounded);
        if (tried.cores <= full.cores) continue;
        say(self, "the power-of-two shape %s would let replicas use %s cores, not at most %s",
            podsim_spell_coordinates(shape->along, shape->rank).text,
            podsim_format_count(tried.cores).text, podsim_format_count(full.cores).text);
        return;
    }
}

static void advise_room(const adviser *self) {
    podsim_placement other = filled(self->placement);
    outcome full = try_out(self, other);
    if (full.packing.unused_cores == 0) return;
    other.packer = "locality";
    outcome turned = try_out(self, other);
    if (turned.replicas > full.replicas)
        say(self, "--packer locality would fit %s replicas, not %s, by turning blocks",
            podsim_format_count(turned.replicas).text, podsim_format_count(full.replicas).text);
    advise_shape(self, full);
}

/* A larger group is free if its diameter is no larger: its statistics cross no more hops. */
static void advise_groups(const adviser *self) {
    podsim_placement rounded = self->placement;
    int32_t size = rounded.group_size, diameter = self->present.packing.group_diameter;
    if (size < 2 || size >= rounded.replicas || size == power_of_two_below(size)) return;
    for (int32_t up = 2; up > 0; up--) {
        rounded.group_size = up * power_of_two_below(size);
        if (rounded.replicas % rounded.group_size) continue;
        outcome tried = try_out(self, rounded);
        int32_t hops = tried.packing.group_diameter;
        if (tried.replicas == 0 || hops > diameter || (hops == diameter && up == 1)) continue;
        say(self, "the power-of-two --group-size %d would span %d hop%s, where %d spans %d",
            rounded.group_size, hops, podsim_plural(hops), size, diameter);
        return;
    }
}

podsim_status podsim_machine_advise(const podsim_machine *machine, const podsim_config *config,
                                    podsim_advice *advice, podsim_error *err) {
    adviser self = {.pod = machine->pod, .advice = advice};
    advice->count = 0;
    if (config->assignment.core_assignment.items || machine->assignment->replica_count == 0)
        return PODSIM_OK;
    PODSIM_TRY(podsim_machine_placement(machine, config, &self.placement, err));
    PODSIM_TRY(podsim_assignment_measure(machine->assignment, self.placement.group_size,
                                         &self.present.packing, err));
    advise_packer(&self);
    advise_room(&self);
    advise_groups(&self);
    return PODSIM_OK;
}

/* The hops across a replica if no core were missing; INT32_MAX if that is unknown. */
static int32_t healthy_diameter(adviser self) {
    podsim_pod_spec spec = self.pod->spec;
    spec.fault_count = 0;
    spec.topology.device_coordinates = NULL;
    podsim_pod *healthy;
    podsim_error ignored;
    if (podsim_pod_create(&spec, &healthy, &ignored)) return INT32_MAX;
    self.pod = healthy;
    outcome tried = try_out(&self, filled(self.placement));
    podsim_pod_destroy(healthy);
    return tried.replicas ? tried.packing.replica_diameter : INT32_MAX;
}

void podsim_machine_warn_of_lost_shape(const podsim_machine *machine, const podsim_config *config) {
    const podsim_assignment *placed = machine->assignment;
    if (!machine->pod->missing_core_count || placed->cores_per_replica == 1 ||
        placed->replica_count == 0 || strcmp(placed->packer, "tensorflow") != 0)
        return;
    adviser self = {.pod = machine->pod};
    podsim_error ignored;
    if (podsim_placement_from_config(config, &self.placement, &ignored) ||
        podsim_assignment_measure(placed, 1, &self.present.packing, &ignored))
        return;
    podsim_placement other = filled(self.placement);
    other.packer = "locality";
    outcome whole = try_out(&self, other);
    int32_t hops = self.present.packing.replica_diameter;
    int32_t compact = whole.replicas ? whole.packing.replica_diameter : healthy_diameter(self);
    if (compact < hops)
        podsim_warn("with a core missing, TensorFlow's packer drops the computation shape, and a "
                    "replica spans %d hop%s, not %d; %s",
                    hops, podsim_plural(hops), compact,
                    whole.replicas ? "--packer locality keeps the shape"
                                   : "no block of that shape is whole, so try a smaller one");
}
