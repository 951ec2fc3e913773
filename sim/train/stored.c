#include "sim/train/stored.h"

#include <strings.h>

#include <podsim/internal/fail.h>
#include <podsim/internal/integer.h>
#include <podsim/internal/text.h>
#include <podsim/pod.h>

#include "sim/host/host.h"

enum { MOST_CHANGES_SHOWN = 6 };

static podsim_status open_run(const char *path, bool verify, podsim_result *result,
                              podsim_error *err) {
    PODSIM_TRY(podsim_result_open(path, result, err));
    if (result->kind != PODSIM_RESULT_RUN)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s holds a result of kind '%s'; this needs one of podsim run", path,
                           podsim_result_kind_name(result->kind));
    return verify ? podsim_h5_verify(result->file, err) : PODSIM_OK;
}

podsim_status podsim_stored_run_open(const char *path, podsim_comm *comm, podsim_result *result,
                                     podsim_error *err) {
    *result = (podsim_result){0};
    return podsim_host_agree(comm, open_run(path, podsim_comm_rank(comm) == 0, result, err), err);
}

/* A hash will tell whether data that has moved is the same. The starting values have none, and are
 * not read again, so there only the folder may change. */
static bool has_moved(const podsim_config_change *change) {
    static const char *const data[] = {"data.file",      "data.images",      "data.labels",
                                       "data.eval.file", "data.eval.images", "data.eval.labels"};
    if (strcmp(change->before, "null") == 0 || strcmp(change->after, "null") == 0) return false;
    if (strcmp(change->key, "model.init.file") == 0)
        return strcmp(basename(change->before), basename(change->after)) == 0;
    for (size_t i = 0; i < PODSIM_COUNT_OF(data); i++)
        if (strcmp(change->key, data[i]) == 0) return true;
    return false;
}

static bool may_change(const podsim_config_change *change) {
    return change->is_inert || has_moved(change) || strcmp(change->key, "steps") == 0;
}

static podsim_status refuse_changes(const podsim_result *result, podsim_config_changes changes,
                                    podsim_error *err) {
    char list[sizeof err->message / 2] = "";
    int count = 0;
    for (const podsim_config_change *c = changes.items; c < changes.items + changes.count; c++) {
        if (may_change(c) || count++ > MOST_CHANGES_SHOWN) continue;
        if (count > MOST_CHANGES_SHOWN)
            PODSIM_APPEND_TEXT(list, ", and more");
        else
            PODSIM_APPEND_TEXT(list, "%s%s was %.60s and is now %.60s", *list ? ", " : "", c->key,
                               c->before, c->after);
    }
    if (!count) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "%s was run with other settings: %s; restore them, or start a new run from "
                       "its variables with model.init.file",
                       result->path, list);
}

/* V3-32 and v3:4x4 are both v3-32. */
static bool is_same_slice(const char *a, const char *b) {
    if (!a || !b) return false;
    if (strcasecmp(a, b) == 0) return true;
    podsim_pod_spec first, second;
    podsim_error ignored;
    return !podsim_pod_spec_from_slice(a, NULL, &first, &ignored) &&
           !podsim_pod_spec_from_slice(b, NULL, &second, &ignored) &&
           strcmp(first.chip.name, second.chip.name) == 0 &&
           memcmp(first.extent, second.extent, sizeof first.extent) == 0;
}

podsim_status podsim_stored_run_check(const podsim_result *result, podsim_config *config,
                                      podsim_error *err) {
    podsim_status status;
    podsim_arena arena = {0};
    podsim_config *stored;
    podsim_config_changes changes;
    PODSIM_CHECK(podsim_config_create(&stored, err));
    PODSIM_CHECK(
        podsim_config_read(stored, result->path, result->config, strlen(result->config), err));
    if (!podsim_config_given(config, "optimizer.decay_steps"))
        config->optimizer.decay_steps = stored->optimizer.decay_steps;
    if (is_same_slice(stored->pod.slice, config->pod.slice)) {
        config->pod.slice = podsim_arena_text(podsim_config_arena(config), stored->pod.slice);
        PODSIM_CHECK(config->pod.slice ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    }
    PODSIM_CHECK(podsim_config_compare(stored, config, &arena, &changes, err));
    status = refuse_changes(result, changes, err);
done:
    podsim_config_destroy(stored);
    podsim_arena_release(arena);
    return status;
}
