/* Chips, and the pods that are wired from them. Every call is local.
 *
 * Ids: chip = x + X * (y + Y * z), and core = chip * cores_per_chip + core_on_chip. A "core" is
 * what software sees as one device, so a megacore chip has one.
 *
 * A pod is one slice, or several equal ones whose hosts a data-centre network (DCN) joins. The ids
 * of chips, cores, links and host tasks run on from slice to slice, as in core = slice * the cores
 * of one slice + the id within it. Coordinates are always those within a slice. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <podsim/api.h>
#include <podsim/error.h>

PODSIM_BEGIN_DECLS

enum {
    PODSIM_AXES = 3,                       /* x, y, z. A flat pod is one chip deep in z. */
    PODSIM_CORE_AXIS = 3,                  /* Follows them in a core's coordinates. */
    PODSIM_COORDINATES = 4,                /* Of a core. */
    PODSIM_MESH_AXES = PODSIM_COORDINATES, /* The same: the entries of a TensorFlow mesh shape. */
    PODSIM_PORTS = 6,          /* +x, -x, +y, -y, +z, -z: twice the axis, plus one if falling. */
    PODSIM_MAX_SIDE = 1 << 14, /* Chips along one axis. */
    PODSIM_MAX_CORES_PER_CHIP = 64,
    PODSIM_MAX_CORES = 1 << 20
};

/* Which axes of a slice have wraparound links. */
typedef enum {
    PODSIM_WRAP_POD_AXES,    /* Those that are as long as the full pod's. */
    PODSIM_WRAP_WHOLE_CUBES, /* All, if the slice is made of 4x4x4 cubes; otherwise none. */
    PODSIM_WRAP_ALWAYS,
    PODSIM_WRAP_NEVER
} podsim_wrap_rule;

/* One generation's figures. Each field is the key of that name in a chip file. */
typedef struct {
    char name[32];
    char alias[32];       /* Another name for it in slice names; or empty. */
    int32_t cores;        /* Devices on a chip. They share its arithmetic, HBM and links. */
    int32_t tensor_cores; /* On a chip. The number in a slice's name counts these. */
    int32_t torus_rank;   /* 2 or 3. */
    int32_t pod_shape[PODSIM_AXES];  /* Chips of the full pod. */
    int32_t host_shape[PODSIM_AXES]; /* The block of chips that one host task drives. */
    podsim_wrap_rule wrap_rule;
    char slices[256]; /* The shapes that have a name, such as "2x2 4x4 4x8". */

    double peak_flops;    /* Of the whole chip in bfloat16, a second. */
    double hbm_bytes;     /* Of the whole chip. */
    double hbm_bandwidth; /* Of the whole chip, in bytes a second. */
    int32_t mxu_side;     /* Matrix products are padded to this. */

    double link_bandwidth;  /* One link in one direction as the vendor gives it, bytes a second. */
    double link_efficiency; /* The part of link_bandwidth that payload gets. */
    double core_bandwidth;  /* Between two cores of a chip, one direction, bytes a second. */
    double hop_latency;     /* Seconds to cross one link, payload excluded. */
    double launch_overhead; /* Seconds to start a collective. */
    bool measured;          /* Timings of real hardware back the link figures. */

    int32_t single_host_chips; /* A slice of at most this many chips has one host; or 0. */

    /* A chip that leaves these at 0 makes pods of one slice only. */
    double host_bandwidth; /* Between a chip and its host, one direction, bytes a second. */
    double dcn_bandwidth;  /* A chip's share of its host's network port, one direction, likewise. */
    double dcn_efficiency; /* The part of dcn_bandwidth that payload gets. */
    double dcn_latency;    /* Seconds from a chip to one in another slice, payload excluded. */

    double price;                     /* Of a chip for an hour; 0 if unknown. */
    double int8_speedup, fp8_speedup; /* Over bfloat16; 0 if the chip lacks the type. */

    /* The compute model of docs/compute.md. With all these at 0 it is a plain roofline: an
     * efficiency of 0 stands for 1. */
    double mxu_efficiency;       /* The part of peak_flops that a large product reaches. */
    double ragged_efficiency;    /* The part of that which a ragged product reaches. */
    double attention_efficiency; /* The part of peak_flops within an attention kernel's blocks. */
    double hbm_efficiency;       /* The part of hbm_bandwidth that a large copy reaches. */
    double kernel_overhead;      /* Seconds to start a kernel. */
    double fill_bytes;      /* What a product moves before the MXU starts and after it stops. */
    double softmax_passes;  /* A flash kernel's vector work on a score, in MXU passes. */
    double score_bytes;     /* HBM traffic for a score, where attention has no kernel. */
    double gather_overhead; /* Seconds for each row of a gather or a scatter. */
    /* How often element-wise kernels and copies move a product's activations, and its weights. */
    double activation_passes, weight_passes;
    double collective_overlap; /* The part of a collective that can run beside compute. */
    double slice_lag;          /* The part of compute time lost for each doubling of the slices. */
    double step_error;      /* Four of five measured steps lie within this part of their price. */
    int32_t measured_steps; /* Those to which the figures were fitted. */
} podsim_chip;

/* The built-in generations, which live as long as the program. */
PODSIM_API const podsim_chip *podsim_chips(size_t *count);
/* By name or alias, in any letter case. */
PODSIM_API podsim_status podsim_chip_find(const char *name, const podsim_chip **out,
                                          podsim_error *err);

/* TensorFlow's description of a pod. */
typedef struct {
    int32_t rank; /* 4 for x, y, z, core; 3 for x, y, core. */
    int32_t mesh_shape[PODSIM_COORDINATES];
    int32_t task_count, devices_per_task;
    /* [task][device][rank]; a core that no task lists is missing. NULL: one task has them all. */
    const int32_t *device_coordinates;
} podsim_topology;

/* Decodes a serialized tensorflow.tpu.TopologyProto. The caller owns *out. */
PODSIM_API podsim_status podsim_topology_parse(const void *bytes, size_t byte_count,
                                               podsim_topology **out, podsim_error *err);
PODSIM_API void podsim_topology_destroy(podsim_topology *topology); /* Accepts NULL. */

typedef enum {
    PODSIM_MISSING_CORE, /* Takes no replica. Its chip still forwards traffic. */
    PODSIM_SLOW_CORE,
    PODSIM_FAILED_CHIP, /* Loses its cores and its links. */
    PODSIM_FAILED_LINK, /* A link's fault holds for both of its directions. */
    PODSIM_SLOW_LINK
} podsim_fault_kind;

typedef struct {
    podsim_fault_kind kind;
    int32_t chip[PODSIM_AXES];
    int32_t part; /* The core on that chip, or the port of the link. */
    double speed; /* Of a slow core or link: multiplies the healthy speed. */
    int32_t slice;
} podsim_fault;

/* Start from a slice or a topology, then change what you like. */
typedef struct {
    podsim_chip chip;
    int32_t extent[PODSIM_AXES]; /* In chips. */
    bool wrap[PODSIM_AXES];      /* No effect on an axis shorter than 3, which is a line. */
    bool twisted;                /* For k x k x 2k and k x 2k x 2k; needs every axis to wrap. */
    podsim_topology topology;    /* Its rank is 0 unless the pod was described by one. */
    const podsim_fault *faults;
    int32_t fault_count;
    int32_t slices; /* Each has the shape, wiring and topology above. 0 means 1. */
} podsim_pod_spec;

/* `slice` is a cloud name ("v4-128") or a generation and a shape ("v4:4x4x8"). A `chip` other than
 * NULL stands in for the generation that it names. Axes wrap by the chip's rule. */
PODSIM_API podsim_status podsim_pod_spec_from_slice(const char *slice, const podsim_chip *chip,
                                                    podsim_pod_spec *spec, podsim_error *err);
/* The spec borrows the device coordinates. A NULL chip means v3 if the mesh is flat, else v4. */
PODSIM_API podsim_status podsim_pod_spec_from_topology(const podsim_topology *topology,
                                                       const podsim_chip *chip,
                                                       podsim_pod_spec *spec, podsim_error *err);

typedef struct podsim_pod podsim_pod; /* Immutable, so threads may share one. */

/* Copies the spec and all that it points to. Refuses faults that cut the pod in two. */
PODSIM_API podsim_status podsim_pod_create(const podsim_pod_spec *spec, podsim_pod **out,
                                           podsim_error *err);
/* A healthy slice of a built-in generation. */
PODSIM_API podsim_status podsim_pod_create_slice(const char *slice, podsim_pod **out,
                                                 podsim_error *err);
PODSIM_API void podsim_pod_destroy(podsim_pod *pod); /* Accepts NULL. */

/* One direction of a cable. */
typedef struct {
    int32_t source, target; /* Chip ids. */
    int32_t port;           /* By which it leaves the source. */
    double speed;           /* 1 if healthy, 0 if failed. */
} podsim_link;

PODSIM_API const podsim_pod_spec *podsim_pod_get_spec(const podsim_pod *pod);
PODSIM_API int32_t podsim_pod_slice_count(const podsim_pod *pod);
PODSIM_API int32_t podsim_pod_chip_count(const podsim_pod *pod);
PODSIM_API int32_t podsim_pod_core_count(const podsim_pod *pod); /* Missing ones included. */
/* Every directed link, failed ones included, by source and then port. The index is its id. */
PODSIM_API const podsim_link *podsim_pod_links(const podsim_pod *pod, int32_t *count);
/* The id of the core at x, y, z, core of slice 0; or -1 if that lies outside it. */
PODSIM_API int32_t podsim_pod_core_at(const podsim_pod *pod,
                                      const int32_t coordinates[PODSIM_COORDINATES]);
PODSIM_API void podsim_pod_core_coordinates(const podsim_pod *pod, int32_t core,
                                            int32_t coordinates[PODSIM_COORDINATES]);
PODSIM_API int32_t podsim_pod_core_slice(const podsim_pod *pod, int32_t core);
/* The links on a shortest working route between two chips of one slice. */
PODSIM_API podsim_status podsim_pod_hops(const podsim_pod *pod, int32_t from_chip, int32_t to_chip,
                                         int32_t *hops, podsim_error *err);

/* A resource carries bytes in one direction at a fixed rate. Resources are numbered kind by kind,
 * so a link has its own id. Bytes for another slice take four: the sender's host link, the network
 * ports of both hosts, and the receiver's host link. The network behind the ports is no limit. */
typedef enum {
    PODSIM_RESOURCE_LINK,
    PODSIM_RESOURCE_DCN_PORT, /* Two for each host task: out, then in. */
    PODSIM_RESOURCE_HOST_LINK /* Two for each chip: to its host, then from it. */
} podsim_resource_kind;

typedef struct {
    char text[64];
} podsim_resource_name;

PODSIM_API int32_t podsim_pod_resource_count(const podsim_pod *pod);
PODSIM_API podsim_resource_kind podsim_pod_resource_kind(const podsim_pod *pod, int32_t resource);
/* Of payload: efficiency and faults are included. */
PODSIM_API double podsim_pod_resource_bytes_per_s(const podsim_pod *pod, int32_t resource);
/* "1,0,0:+x", "host 3:dcn-out" or "1,0,0:to-host". With several slices, a chip's slice follows its
 * z. */
PODSIM_API podsim_resource_name podsim_pod_resource_name(const podsim_pod *pod, int32_t resource);
PODSIM_API int32_t podsim_pod_dcn_port(const podsim_pod *pod, int32_t task, bool outward);
PODSIM_API int32_t podsim_pod_host_link(const podsim_pod *pod, int32_t chip, bool to_host);

PODSIM_END_DECLS
