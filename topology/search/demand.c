#include "topology/search/demand.h"

#include <podsim/internal/fail.h>

#include "topology/collective/plan.h"
#include "topology/step/graph.h"

typedef struct {
    const podsim_mesh *mesh;
    int32_t *positions; /* [core] Its position on a healthy slice's mesh; or -1. */
    bool *is_member;    /* [position] Scratch. */
    podsim_mesh_demand *demand;
} survey;

static void find_positions(survey *self) {
    const podsim_mesh *mesh = self->mesh;
    const podsim_mesh_shape *shape = &mesh->shape;
    int32_t at[PODSIM_MAX_MESH_RANK] = {0};
    for (int32_t core = 0; core < mesh->pod->core_count; core++) self->positions[core] = -1;
    for (int32_t i = 0; i < mesh->core_count; i++, podsim_mesh_advance(&mesh->sizes, at)) {
        int32_t position = 0;
        for (int32_t axis = 0; axis < mesh->sizes.rank; axis++)
            position = position * shape->healthy.along[axis] + at[axis] % shape->within.along[axis];
        self->positions[mesh->cores[i]] = position;
    }
}

/* Makes an axis begin where positions are `stride` apart, if that divides one in two. */
static void cut(podsim_mesh_sizes *sizes, int32_t stride) {
    for (int32_t axis = 0; axis < sizes->rank && sizes->rank < PODSIM_MAX_MESH_RANK; axis++) {
        const int32_t inner = (int32_t)podsim_mesh_volume(sizes, axis + 1);
        const int32_t outer = inner * sizes->along[axis];
        if (stride <= inner || stride >= outer || stride % inner || outer % stride) continue;
        memmove(&sizes->along[axis + 1], &sizes->along[axis],
                (size_t)(sizes->rank++ - axis) * sizeof *sizes->along);
        sizes->along[axis] = outer / stride;
        sizes->along[axis + 1] = stride / inner;
        return;
    }
}

/* Reads the positions of a group as evenly spaced runs, and runs of such runs. */
static void cut_at_runs(survey *self, const int32_t *cores, int32_t count) {
    const int32_t total = podsim_pod_slice_cores(self->mesh->pod);
    int32_t least = total;
    memset(self->is_member, 0, (size_t)total);
    for (int32_t i = 0; i < count; i++) {
        const int32_t position = self->positions[cores[i]];
        if (position < 0) return;
        self->is_member[position] = true;
        least = PODSIM_MIN(least, position);
    }
    for (int32_t unit = 1, stride = 1; least + stride < total; stride += unit) {
        if (!self->is_member[least + stride]) continue;
        unit = stride;
        while (least + unit < total && self->is_member[least + unit]) unit += stride;
        cut(&self->demand->sizes, stride);
        cut(&self->demand->sizes, unit);
        stride = 0;
    }
}

static uint32_t axes_between(const survey *self, int32_t core, int32_t other) {
    const podsim_mesh_sizes *sizes = &self->demand->sizes;
    int32_t a = self->positions[core], b = self->positions[other];
    uint32_t axes = 0;
    for (int32_t axis = sizes->rank - 1; axis >= 0 && a != b && a >= 0 && b >= 0; axis--) {
        axes |= (uint32_t)(a % sizes->along[axis] != b % sizes->along[axis]) << axis;
        a /= sizes->along[axis];
        b /= sizes->along[axis];
    }
    return axes;
}

/* `cores` are a group, or the two ends of one transfer that stands for all the node's. *known_axes
 * keeps the axes that they span, and is 0 until those have been found. */
static void add_flow(survey *self, const int32_t *cores, int32_t count, podsim_collective_op op,
                     double bytes, const podsim_span *span, uint32_t *known_axes) {
    if (*known_axes == 0)
        for (int32_t member = 1; member < count; member++)
            *known_axes |= axes_between(self, cores[0], cores[member]);
    podsim_mesh_demand *demand = self->demand;
    podsim_flow *flow = demand->flows, *end = flow + demand->flow_count;
    while (flow < end && (flow->axes != *known_axes || flow->op != op)) flow++;
    if (*known_axes == 0 || flow == demand->flows + PODSIM_MAX_FLOWS) return;
    if (flow == end) {
        *flow = (podsim_flow){.axes = *known_axes, .op = op};
        flow->first = podsim_footprint_of_cores(self->mesh->pod, cores, count);
        demand->flow_count++;
    }
    flow->runs += span->runs;
    flow->bytes += span->runs * bytes;
    flow->seconds += span->seconds;
    flow->exposed_seconds += span->exposed_seconds;
}

static void add_pair(survey *self, int32_t from, int32_t to, double bytes,
                     const podsim_span *span) {
    add_flow(self, (const int32_t[]){from, to}, 2, PODSIM_PERMUTE, bytes, span, &(uint32_t){0});
}

static void add_permute(survey *self, const podsim_plan *plan, double bytes,
                        const podsim_span *span) {
    const int32_t size = podsim_groups_size_of(&plan->groups, 0), *cores = plan->groups.cores;
    const int32_t sender = podsim_pairs_first_sender(&plan->pairs, size);
    if (sender >= 0)
        add_pair(self, cores[sender], cores[podsim_pairs_target(&plan->pairs, size, sender)], bytes,
                 span);
}

static void add_flows(survey *self, const podsim_search *search, uint32_t *axes_of_groups) {
    const podsim_step *step = search->step;
    const podsim_span *spans = podsim_schedule_spans(search->schedule);
    for (int32_t id = 0; id < step->vertices.count; id++) {
        const podsim_step_node *node = &step->vertices.items[id].node;
        if (node->kind == PODSIM_STEP_COPY && node->copy_count && !node->has_fixed_sources)
            add_pair(self, node->copies->from_core, node->copies->to_core, node->copies->bytes,
                     &spans[id]);
        if (node->kind != PODSIM_STEP_COLLECTIVE) continue;
        const podsim_groups *groups = &step->groups.items[node->groups].groups;
        if (node->collective.op == PODSIM_PERMUTE)
            add_permute(self, spans[id].plan, node->collective.bytes, &spans[id]);
        else
            add_flow(self, groups->cores, podsim_groups_size_of(groups, 0), node->collective.op,
                     node->collective.bytes, &spans[id], &axes_of_groups[node->groups]);
    }
}

podsim_status podsim_mesh_demand_find(const podsim_mesh *mesh, const podsim_search *search,
                                      podsim_mesh_demand *demand, podsim_error *err) {
    const podsim_step *step = search->step;
    podsim_arena scratch = {0};
    survey self = {mesh, PODSIM_NEW(&scratch, int32_t, mesh->pod->core_count),
                   PODSIM_NEW(&scratch, bool, mesh->pod->core_count), demand};
    uint32_t *axes_of_groups = PODSIM_NEW(&scratch, uint32_t, step->groups.count);
    const bool has_memory = self.positions && self.is_member && axes_of_groups;
    if (has_memory) {
        demand->sizes = mesh->shape.healthy;
        demand->flow_count = 0;
        find_positions(&self);
        for (int64_t id = 0; id < step->groups.count; id++)
            cut_at_runs(&self, step->groups.items[id].groups.cores,
                        podsim_groups_size_of(&step->groups.items[id].groups, 0));
        add_flows(&self, search, axes_of_groups);
    }
    podsim_arena_release(scratch);
    return has_memory ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}
