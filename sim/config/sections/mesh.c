#include "sim/config/table.h"

static podsim_status check_sizes(const podsim_node *value, podsim_error *err) {
    if (value->kind != PODSIM_NODE_MAP || value->count == 0)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "expected axes with their sizes, such as data=-1,tensor=4 or "
                           "{data: -1, tensor: 4}");
    for (const podsim_node *axis = value->items; axis < value->items + value->count; axis++) {
        int64_t size;
        if (!axis->text || podsim_parse_integer(axis->text, PODSIM_UNIT_NONE, &size, err) ||
            size < -1 || size == 0 || size > INT32_MAX)
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "'%.40s' is no size for the axis %.80s; use a count of at least 1, "
                               "or -1 for whatever is left",
                               axis->text ? axis->text : "", axis->key);
    }
    return PODSIM_OK;
}

const char *const podsim_mesh_layout_names[PODSIM_LAYOUTS] = {"jax", "best"};

static podsim_names layout_names(void) {
    return PODSIM_NAMES(podsim_mesh_layout_names);
}

static const podsim_setting rows[] = {
    {PODSIM_KEY(mesh.axes), .takes_pairs = true, .check = check_sizes, .flag = "mesh",
     .metavar = "AXIS=SIZE,...",
     .help = "A device mesh over the cores of one slice, outermost axis first: data=-1,tensor=4. "
             "One size may be -1, for whatever is left. It takes the place of the assignment."},
    {PODSIM_KEY(mesh.across_slices), .takes_pairs = true, .check = check_sizes,
     .flag = "across-slices", .metavar = "AXIS=SIZE,...",
     .help = "How many slices each axis spans, as JAX's dcn_mesh_shape: data=2,fsdp=2. An axis "
             "that the mesh lacks is added outermost. By default data spans them all."},
    {PODSIM_KEY(mesh.layout), .initial = "jax", .choices = layout_names, .flag = "layout",
     .metavar = "LAYOUT",
     .help =
         "Which core stands at each position of the mesh: jax is create_device_mesh, with "
         "split physical axes allowed; best searches for the fastest step, and is never slower."},
};

const podsim_section podsim_mesh_section = {"Mesh", PODSIM_SETTINGS(rows)};
