/* What makes a stored example the model's input: data.layout, data.augment, data.scale and
 * data.offset, in that order. For this folder only. */
#pragma once

#include "sim/data/dataset.h"

typedef struct {
    /* An example that is no image is one line of pixels. */
    int64_t height, width, channels;
    bool has_planes; /* It is stored a channel at a time. */
    bool flips;
    int32_t crop;
    uint64_t seed;
    double unit;                /* Of a stored value. It multiplies the scale. */
    podsim_reals scale, offset; /* Each has one value, or one for each channel. */
} podsim_transform;

/* Refuses settings that do not suit examples like these. */
podsim_status podsim_transform_check(const podsim_data_config *data, const podsim_data_info *info,
                                     podsim_error *err);

podsim_transform podsim_transform_of(const podsim_dataset *dataset, bool augments);
/* Whether it leaves every value in its place, and scales them all alike. */
bool podsim_transform_is_uniform(const podsim_transform *transform);
/* `stored` and `out` hold one example in the carrier, and do not overlap. */
void podsim_transform_apply(const podsim_transform *transform, int64_t epoch, int64_t example,
                            podsim_dtype carrier, const void *stored, void *out);
