#include "sim/config/table.h"

/* 4x4x8 would read as a 4x4 pod with 8 cores a chip, which is never what is meant. */
static podsim_status check_mesh_shape(const podsim_node *value, podsim_error *err) {
    const char *text = value->text;
    if (!text || (!strpbrk(text, "xX") && !strstr(text, "×"))) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "a mesh shape has commas and ends with the cores of a chip, as in 4,4,2; "
                       "for '%.40s' chips use pod.slice='v4:%.40s'",
                       text, text);
}

/* Between brackets, YAML cuts 1,0,0:+x at its commas. */
static podsim_status check_quoted(const podsim_node *value, podsim_error *err) {
    const char *first = value->count > 1 ? value->items[0].text : NULL;
    if (!first || strchr(first, ',')) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "'%.40s' names no place; between brackets, put each one in quotes", first);
}

static const podsim_setting rows[] = {
    {PODSIM_KEY(pod.slice), .flag = "slice", .metavar = "SLICE",
     .help = "A cloud name (v4-128), or a generation and any shape in chips (v4:4x4x8). By default "
             "a preset's own, or the smallest v3 slice that holds the replicas."},
    {PODSIM_KEY(pod.slices), PODSIM_BETWEEN(1, PODSIM_MAX_CORES), .flag = "slices",
     .help = "How many such slices the data-centre network joins. By default the product of "
             "mesh.across_slices, or 1. A fault's coordinates may then end with its slice."},
    {PODSIM_KEY(pod.wrap), .joins = true, .flag = "wrap", .metavar = "AXES",
     .help = "The axes with wraparound links: some of x,y,z, or all, or none. By default the "
             "generation's rule."},
    {PODSIM_KEY(pod.twisted), .initial = "false", .flag = "twisted",
     .help = "Wire the slice as a twisted torus."},
    {PODSIM_KEY(pod.mesh_shape), .check = check_mesh_shape, .alternatives = "pod.topology_proto",
     .flag = "mesh-shape", .metavar = "X,Y[,Z],CORES",
     .help = "TensorFlow's mesh shape, in place of the slice's shape. Its last entry is the cores "
             "of a chip."},
    {PODSIM_KEY(pod.topology_proto), .is_path = true, .flag = "topology-proto",
     .help = "A serialized TopologyProto, in place of the slice's shape."},
    {PODSIM_KEY(pod.missing_cores), .rank = 2, .flag = "missing-core", .metavar = "X,Y,Z,CORE",
     .help = "Cores that take no replica. Their chips still forward traffic."},
    {PODSIM_KEY(pod.failed_chips), .rank = 2, .flag = "failed-chip", .metavar = "X,Y,Z",
     .help = "Chips that have lost their cores and their links."},
    {PODSIM_KEY(pod.failed_links), .check = check_quoted, .flag = "failed-link", .metavar = "LINK",
     .help = "Links that are down in both directions, each a chip and a port: 1,0,0:+x."},
    {PODSIM_KEY(pod.slow_links), .check = check_quoted, .flag = "slow-link",
     .metavar = "LINK=FACTOR",
     .help = "Links that run at a fraction of their speed: 1,0,0:+x=0.1."},
    {PODSIM_KEY(pod.slow_cores), .check = check_quoted, .flag = "slow-core",
     .metavar = "CORE=FACTOR",
     .help = "Cores that compute at a fraction of their speed: 1,0,0,1=0.5."},
};

const podsim_section podsim_pod_section = {"Pod", PODSIM_SETTINGS(rows)};
