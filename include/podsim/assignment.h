/* Placing replicas on a pod's cores, as TensorFlow's device_assignment does or better. Every call
 * is local. */
#pragma once

#include <podsim/pod.h>

PODSIM_BEGIN_DECLS

/* A number for each of a core's coordinates: x, y, z, core at rank 4; x, y, core at rank 3. */
typedef struct {
    int32_t rank; /* 0 stands for all ones. */
    int32_t along[PODSIM_COORDINATES];
} podsim_mesh_vector;

typedef enum { PODSIM_ORDER_AUTO, PODSIM_ORDER_RING, PODSIM_ORDER_MESH } podsim_device_order;

/* A request. Zero is the default for every field but `replicas`. On a flat slice, vectors of rank 3
 * select the rules of TensorFlow 1.15 in place of those of 2.19; a topology selects by its rank. */
typedef struct {
    const char *packer; /* "tensorflow" (the default), "locality" or "random". */
    int32_t replicas;
    bool fill;                             /* As many as fit, whatever `replicas` says. */
    podsim_mesh_vector computation_shape;  /* The cores that one replica spans. */
    podsim_mesh_vector computation_stride; /* The distance between them. */
    podsim_device_order order;             /* For "tensorflow". */
    int32_t group_size; /* For "locality": this many consecutive replicas should lie close. */
    uint64_t seed;      /* For "random". */
} podsim_placement;

typedef struct podsim_assignment podsim_assignment; /* Immutable. Borrows its pod. */

/* On several slices, the replicas are dealt evenly and numbered slice by slice. None spans two. */
PODSIM_API podsim_status podsim_assignment_create(const podsim_pod *pod,
                                                  const podsim_placement *placement,
                                                  podsim_assignment **out, podsim_error *err);
/* The caller's own core_assignment[replicas][cores_per_replica][rank], which is copied. With
 * several slices the rank may be 5, for x, y, z, core, slice; any other means slice 0. */
PODSIM_API podsim_status podsim_assignment_create_from(const podsim_pod *pod,
                                                       const int32_t *core_assignment,
                                                       int32_t replicas, int32_t cores_per_replica,
                                                       int32_t rank, podsim_assignment **out,
                                                       podsim_error *err);
PODSIM_API void podsim_assignment_destroy(podsim_assignment *assignment); /* Accepts NULL. */

PODSIM_API int32_t podsim_assignment_replica_count(const podsim_assignment *assignment);
PODSIM_API int32_t podsim_assignment_cores_per_replica(const podsim_assignment *assignment);

/* The lookups of TensorFlow's DeviceAssignment. Each returns -1 for an index out of range. */
PODSIM_API int32_t podsim_assignment_core(const podsim_assignment *assignment, int32_t replica,
                                          int32_t logical_core);
/* Returns the rank, which is how many coordinates it wrote. */
PODSIM_API int32_t podsim_assignment_coordinates(const podsim_assignment *assignment,
                                                 int32_t replica, int32_t logical_core,
                                                 int32_t coordinates[PODSIM_COORDINATES]);
PODSIM_API int32_t podsim_assignment_host_task(const podsim_assignment *assignment, int32_t replica,
                                               int32_t logical_core);
PODSIM_API int32_t podsim_assignment_tpu_ordinal(const podsim_assignment *assignment,
                                                 int32_t replica, int32_t logical_core);
/* Counts the replicas that have this logical core on this task, and writes the first `capacity`. */
PODSIM_API int32_t podsim_assignment_lookup_replicas(const podsim_assignment *assignment,
                                                     int32_t task, int32_t logical_core,
                                                     int32_t *replicas, int32_t capacity);

/* How well an assignment is packed. Distances are in hops between chips, within a slice. */
typedef struct {
    int32_t ring_hops_max; /* Between consecutive replicas' first cores, last to first included. */
    double ring_hops_mean;
    int32_t replica_diameter; /* The farthest two cores of one replica, were no link down. */
    int32_t group_diameter;   /* The same for one group of consecutive replicas. */
    int32_t unused_cores;     /* Missing ones are not counted. */
} podsim_packing;

/* A group size of 0 means all replicas. */
PODSIM_API podsim_status podsim_assignment_measure(const podsim_assignment *assignment,
                                                   int32_t group_size, podsim_packing *packing,
                                                   podsim_error *err);

PODSIM_END_DECLS
