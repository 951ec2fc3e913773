#include "sim/data/transform.h"

#include <inttypes.h>

#include "kernels/random.h"
#include "sim/data/streams.h"
#include "sim/data/synthetic.h"
#include "topology/spelling.h"

enum { DRAW_FLIP, DRAW_DOWN, DRAW_RIGHT, DRAWS };

/* Whether the examples are [height, width, channels] or [height, width]. */
static bool are_images(const podsim_data_info *info) {
    return info->shape.rank == 3 || (info->shape.rank == 2 && info->planes == 1);
}

static int64_t channels_of(const podsim_data_info *info) {
    return info->planes > 1 ? info->planes : podsim_shape_columns(info->shape);
}

static podsim_status check_channels(const char *key, podsim_reals values, int64_t channels,
                                    podsim_error *err) {
    if (values.count == 1 || values.count == channels) return PODSIM_OK;
    return PODSIM_REFUSE(err, key,
                         "has %d values, but the examples have %" PRId64
                         " channels on their last axis; give one value, or one for each",
                         values.count, channels);
}

podsim_status podsim_transform_check(const podsim_data_config *data, const podsim_data_info *info,
                                     podsim_error *err) {
    PODSIM_TRY(check_channels("data.scale", data->scale, channels_of(info), err));
    PODSIM_TRY(check_channels("data.offset", data->offset, channels_of(info), err));
    if (!data->augment.flip && data->augment.crop == 0) return PODSIM_OK;
    const int32_t *dims = info->shape.dims;
    bool has_channels_for_width =
        info->shape.rank == 2 && data->scale.count + data->offset.count > 2;
    if (!are_images(info) || has_channels_for_width ||
        (info->planes > 1 && dims[2] != info->planes))
        return PODSIM_REFUSE(err, "data.augment",
                             "needs images, but the examples have shape %s; give data.shape as %s",
                             podsim_spell_shape(dims, info->shape.rank).text,
                             data->layout == PODSIM_CHANNELS_FIRST ? "[channels, height, width]"
                                                                   : "[height, width, channels]");
    if (data->augment.crop >= PODSIM_MIN(dims[0], dims[1]))
        return PODSIM_REFUSE(err, "data.augment.crop",
                             "is the padding on each side, so %d could leave nothing of a %dx%d "
                             "image; use less, such as an eighth of its side",
                             data->augment.crop, dims[0], dims[1]);
    return PODSIM_OK;
}

podsim_transform podsim_transform_of(const podsim_dataset *dataset, bool augments) {
    const podsim_data_config *data = &dataset->config->data;
    const podsim_data_info *info = &dataset->info;
    podsim_transform t = {.height = 1,
                          .channels = channels_of(info),
                          .has_planes = info->planes > 1,
                          .flips = augments && data->augment.flip,
                          .crop = augments ? data->augment.crop : 0,
                          .seed = (uint64_t)dataset->config->seed,
                          .unit = dataset->features.path ? 1 : PODSIM_SYNTHETIC_UNIT,
                          .scale = data->scale,
                          .offset = data->offset};
    if (t.flips || t.crop) {
        t.height = info->shape.dims[0];
        t.channels = info->shape.rank == 3 ? info->shape.dims[2] : 1;
    }
    t.width = info->feature_count / (t.height * t.channels);
    return t;
}

bool podsim_transform_is_uniform(const podsim_transform *t) {
    return !t->has_planes && !t->flips && !t->crop && t->scale.count == 1 && t->offset.count == 1;
}

/* One line of one channel: out[x * channels] comes from in[x * step] for x in `inside`, and from
 * the padding, whose stored value is 0, elsewhere. */
typedef struct {
    int64_t width, channels;
    podsim_range inside;
    int64_t in, step, out; /* Offsets, in values. */
    double scale, offset;
} image_line;

#define DEFINE_COPY_LINE(name, real)                                                               \
    static void name(image_line line, const real in[], real out[]) {                               \
        const real scale = (real)line.scale, offset = (real)line.offset;                           \
        for (int64_t x = 0; x < line.width; x++) {                                                 \
            bool is_inside = x >= line.inside.begin && x < line.inside.end;                        \
            out[line.out + x * line.channels] =                                                    \
                is_inside ? in[line.in + x * line.step] * scale + offset : offset;                 \
        }                                                                                          \
    }
DEFINE_COPY_LINE(copy_floats, float)
DEFINE_COPY_LINE(copy_doubles, double)

static double of_channel(podsim_reals values, int64_t channel) {
    return values.items[values.count == 1 ? 0 : channel];
}

/* Pixel (y, x) of the output is pixel (y + down, x + right) of the image, after any flip. */
void podsim_transform_apply(const podsim_transform *t, int64_t epoch, int64_t example,
                            podsim_dtype carrier, const void *stored, void *out) {
    const podsim_random random = {t->seed, PODSIM_STREAM_AUGMENT + (uint64_t)epoch};
    uint64_t draws = (uint64_t)example * DRAWS;
    bool is_flipped = t->flips && podsim_random_below(random, draws + DRAW_FLIP, 2);
    int64_t shifts = 2 * (int64_t)t->crop + 1;
    int64_t down = podsim_random_below(random, draws + DRAW_DOWN, shifts) - t->crop;
    int64_t right = podsim_random_below(random, draws + DRAW_RIGHT, shifts) - t->crop;

    int64_t pixel_stride = t->has_planes ? 1 : t->channels;
    int64_t channel_stride = t->has_planes ? t->height * t->width : 1;
    int64_t first_column = is_flipped ? t->width - 1 - right : right;
    const podsim_range columns = {PODSIM_MAX(-right, 0), PODSIM_MIN(t->width - right, t->width)};
    for (int64_t y = 0; y < t->height; y++)
        for (int64_t c = 0; c < t->channels; c++) {
            bool is_inside = y + down >= 0 && y + down < t->height;
            const image_line line = {.width = t->width,
                                     .channels = t->channels,
                                     .inside = is_inside ? columns : (podsim_range){0, 0},
                                     .in = c * channel_stride +
                                           ((y + down) * t->width + first_column) * pixel_stride,
                                     .step = is_flipped ? -pixel_stride : pixel_stride,
                                     .out = y * t->width * t->channels + c,
                                     .scale = t->unit * of_channel(t->scale, c),
                                     .offset = of_channel(t->offset, c)};
            if (carrier == PODSIM_FLOAT32)
                copy_floats(line, stored, out);
            else
                copy_doubles(line, stored, out);
        }
}
