/* The curves of a page: `loss`, `evaluations` and `batch_norm`. */
#include "sim/inspect/listing.h"
#include "sim/report/content.h"
#include "sim/train/curve.h"

/* Up to so many steps, each has a bucket of its own. */
enum { MOST_BUCKETS = 1 << 18, MOST_EVALUATIONS = 2000 };

/* The lowest, the mean and the highest loss of each bucket of steps. */
static podsim_status add_loss(podsim_page_content *content, podsim_error *err) {
    int64_t count = PODSIM_MIN(content->view->step_count, MOST_BUCKETS);
    float(*buckets)[3] = calloc((size_t)count + 1, sizeof *buckets);
    if (!buckets) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < count; i++) {
        podsim_loss_bucket bucket = podsim_view_loss_bucket(content->view, count, i);
        buckets[i][0] = (float)bucket.low;
        buckets[i][1] = (float)bucket.mean;
        buckets[i][2] = (float)bucket.high;
    }
    json_object_set_new(content->object, "loss", podsim_page_pack(content, buckets, 3 * count));
    free(buckets);
    return PODSIM_OK;
}

static podsim_status add_evaluations(podsim_page_content *content, podsim_error *err) {
    podsim_curve curve = {0};
    podsim_status status = podsim_curve_read(&curve, content->view->result.file, err);
    json_t *points = json_array();
    int64_t count = PODSIM_MIN(curve.count, MOST_EVALUATIONS);
    for (int64_t i = 0; i < count; i++) {
        const podsim_curve_point *point = &curve.items[podsim_share(curve.count, count, i).end - 1];
        json_array_append_new(points,
                              json_pack("{sI so so}", "step", (json_int_t)point->step, "loss",
                                        podsim_json_number(point->evaluation.loss), "accuracy",
                                        podsim_json_number(point->evaluation.accuracy)));
    }
    json_object_set_new(content->object, "evaluations", podsim_page_afford(content, points));
    free(curve.items);
    return status;
}

podsim_status podsim_page_add_training(podsim_page_content *content, podsim_error *err) {
    static const char *const listings[] = {"batch_norm", NULL};
    PODSIM_TRY(add_loss(content, err));
    PODSIM_TRY(add_evaluations(content, err));
    PODSIM_TRY(
        podsim_listings_add_json(listings, content->view, PODSIM_NO_FOCUS, content->object, err));
    json_t *rows = json_incref(json_object_get(content->object, *listings));
    json_object_set_new(content->object, *listings, podsim_page_afford(content, rows));
    return PODSIM_OK;
}
