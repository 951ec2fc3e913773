/* Every setting, as a plain struct. A field's path is its key, and its row in sim/config/sections/
 * gives its meaning, default and range. Every value has passed those checks.
 *
 * A field whose row has no default is PODSIM_UNSET, NaN or NULL until given. Only this
 * folder writes a field: resolve.h says how the open ones get their values. */
#pragma once

#include "sim/config/setting.h"
#include "sim/config/workload.h"

typedef struct {
    const char *slice;
    const char *wrap; /* "x,y", "all" or "none" */
    bool twisted;
    podsim_ints mesh_shape;
    const char *topology_proto;
    podsim_ints missing_cores, failed_chips; /* [count][inner[0]] coordinates */
    podsim_texts failed_links, slow_links, slow_cores;
    int32_t slices;
} podsim_pod_config;

typedef struct {
    const char *file;
    const char *name, *alias, *slices;
    int32_t cores, tensor_cores, torus_rank, wrap_rule, mxu_side, measured, single_host_chips;
    podsim_ints pod_shape, host_shape;
    double peak_flops, hbm_bytes, hbm_bandwidth;
    double link_bandwidth, link_efficiency, core_bandwidth, hop_latency, launch_overhead;
    double host_bandwidth, dcn_bandwidth, dcn_efficiency, dcn_latency;
    double price, int8_speedup, fp8_speedup;
    double mxu_efficiency, ragged_efficiency, attention_efficiency, hbm_efficiency;
    double kernel_overhead, fill_bytes, softmax_passes, score_bytes, gather_overhead;
    double activation_passes, weight_passes, collective_overlap, slice_lag, step_error;
    int32_t measured_steps;
} podsim_chip_config;

typedef struct {
    int32_t replicas;
    podsim_ints computation_shape, computation_stride;
    const char *order, *packer;
    podsim_ints core_assignment; /* [count][inner[0] logical cores][inner[1] axes] */
    const char *file;
} podsim_assignment_config;

typedef enum { PODSIM_LAYOUT_JAX, PODSIM_LAYOUT_BEST } podsim_mesh_layout;
enum { PODSIM_LAYOUTS = PODSIM_LAYOUT_BEST + 1 };
extern const char *const podsim_mesh_layout_names[PODSIM_LAYOUTS];

typedef struct {
    const podsim_node *axes, *across_slices; /* Maps from names to whole numbers. */
    podsim_mesh_layout layout;
} podsim_mesh_config;

typedef struct {
    const char *algorithm;
    const char *wire_type, *sum_type;
    double bucket_size;
} podsim_collectives_config;

enum { PODSIM_LOSS_SCALE_DYNAMIC = -1 };

typedef struct {
    const char *policy, *floatx;
    double loss_scale; /* Or PODSIM_LOSS_SCALE_DYNAMIC. "none" is 1. */
    int32_t matmul;    /* A podsim_matmul_precision. */
} podsim_precision_config;

/* An HDF5 or .npz file and its two datasets, or a file for each of them. */
typedef struct {
    const char *file, *x, *y;
    const char *images, *labels;
} podsim_data_files;

typedef struct {
    podsim_data_files train; /* Its keys are data.file, data.x and so on. */
    podsim_data_files eval;
    struct {
        int64_t examples;
        podsim_ints shape;
        int32_t classes;
    } synthetic;
    podsim_ints shape;
    enum { PODSIM_CHANNELS_LAST, PODSIM_CHANNELS_FIRST } layout;
    podsim_reals scale, offset;              /* One value, or one for each channel. */
    int64_t per_replica_batch, global_batch; /* At most one is set. */
    bool shuffle;
    struct {
        bool flip;
        int32_t crop;
    } augment;
    double memory;
    podsim_ints on_core;
} podsim_data_config;

typedef struct {
    PODSIM_ARRAY(struct podsim_layer_spec) layers;
    const char *loss;
    podsim_reals pos_weight; /* One value, or one for each class. */
    double label_smoothing, weight_decay;
    int32_t group_size; /* 0 for all replicas. */
    struct {
        const char *file, *group;
        bool partial;
    } init;
} podsim_model_config;

typedef enum {
    PODSIM_DECAY_NONE,
    PODSIM_DECAY_COSINE,
    PODSIM_DECAY_LINEAR,
    PODSIM_DECAY_EXPONENTIAL,
    PODSIM_DECAY_POLYNOMIAL
} podsim_decay;

typedef struct {
    const char *name;
    double learning_rate, momentum, beta_1, beta_2, epsilon, trust;
    int64_t warmup_steps;
    podsim_decay decay;
    int64_t decay_steps;
    double decay_rate, decay_power;
} podsim_optimizer_config;

typedef struct {
    const char *input_group;
    bool training;
    double momentum, epsilon;
    int32_t axis;
    bool center, scale, bessel;
} podsim_op_config;

typedef enum { PODSIM_RANK_BY_TIME, PODSIM_RANK_BY_COST } podsim_sweep_rank;

typedef struct {
    podsim_pod_config pod;
    podsim_chip_config chip;
    podsim_assignment_config assignment;
    podsim_mesh_config mesh;
    podsim_collectives_config collectives;
    podsim_precision_config precision;
    podsim_data_config data;
    podsim_model_config model;
    podsim_optimizer_config optimizer;

    int64_t steps, seed;
    const char *device_policy, *instruction_set;
    struct {
        int64_t every;
        bool batch_statistics;
    } eval;
    struct {
        double max_time, commit_interval;
    } output;

    podsim_op_config op;
    podsim_workload_config workload;

    struct {
        const podsim_node *vary; /* A map from keys to lists of values. */
        const char *mean_over, *keep;
        podsim_sweep_rank rank;
        bool fold;
    } sweep;

    struct podsim_config_store *store; /* Private. */
} podsim_config;

/* The built-in example, as YAML. */
const char *podsim_config_example(void);

/* Every call here is local. After a failed change a config is fit only to be destroyed. */

/* All defaults. The caller owns *out, which is NULL on failure. */
podsim_status podsim_config_create(podsim_config **out, podsim_error *err);
/* An independent config, in constant time: the two share their immutable strings and arrays, and
 * may be changed and destroyed in any order. */
podsim_status podsim_config_copy(const podsim_config *config, podsim_config **out,
                                 podsim_error *err);
void podsim_config_destroy(podsim_config *config); /* Accepts NULL. */
/* Memory that lasts as long as the config and its copies. */
podsim_arena *podsim_config_arena(podsim_config *config);

/* Applies a YAML document. Errors cite `path`, and relative paths start at its folder. */
podsim_status podsim_config_read(podsim_config *config, const char *path, const char *bytes,
                                 size_t length, podsim_error *err);
/* Applies the file that SECTION.file names, which holds the keys of that section, bare. It ranks
 * just below whatever named it: from the command line it overrides a configuration's own keys, and
 * from a configuration it does not. */
podsim_status podsim_config_include(podsim_config *config, const char *section, const char *path,
                                    podsim_error *err);

/* Overrides a key, a section, or a place in a list: "model.layers.0.units", "model.layers.bn1".
 * A null restores the default. The value is read by podsim_node_parse_value; errors cite `place`,
 * such as "--set". */
podsim_status podsim_config_set(podsim_config *config, const char *key, const char *value,
                                const char *place, podsim_error *err);
/* The same for a text that is not YAML, such as a file's name. */
podsim_status podsim_config_set_text(podsim_config *config, const char *key, const char *text,
                                     const char *place, podsim_error *err);
/* The same for a value that is already parsed. It is borrowed, and must outlive the config. */
podsim_status podsim_config_set_node(podsim_config *config, const char *key,
                                     const podsim_node *value, podsim_error *err);

/* What the user wrote for a key, a place in a list, or some key of a section; NULL if nothing. */
const podsim_node *podsim_config_given(const podsim_config *config, const char *key);
/* Whether a file gave the key, and the command line left it so. */
bool podsim_config_is_from_file(const podsim_config *config, const char *key);
/* Whether it was given in any other way, as by a flag. */
bool podsim_config_is_on_command_line(const podsim_config *config, const char *key);
/* If a file gave the key, restores its default, so that it is worked out again. */
podsim_status podsim_config_forget_file_value(podsim_config *config, const char *key,
                                              podsim_error *err);
/* Puts "run.yaml:12: KEY: " before the message of an error that names a setting, and then clears
 * err->setting. Returns the status. */
podsim_status podsim_config_blame(const podsim_config *config, podsim_error *err);

/* Every value that is set, as YAML that reads back to the same values. The caller frees *out. */
podsim_status podsim_config_write(const podsim_config *config, char **out, podsim_error *err);

typedef struct {
    const char *key;            /* Down to a record's key, as in "model.layers.0.units". */
    const char *before, *after; /* As YAML; "null" if unset. */
    bool is_inert, is_path;     /* As in the setting's row. */
} podsim_config_change;

typedef PODSIM_ARRAY(podsim_config_change) podsim_config_changes;

/* The settings that differ, in the table's order. The list lives in the arena. */
podsim_status podsim_config_compare(const podsim_config *before, const podsim_config *after,
                                    podsim_arena *arena, podsim_config_changes *out,
                                    podsim_error *err);
