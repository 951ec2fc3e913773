#include "sim/report/page.h"

#include <podsim/internal/embedded.h>

#include "replica/layers/spec.h"
#include "sim/config/table.h"
#include "sim/inspect/listing.h"
#include "sim/inspect/overview.h"
#include "sim/predict/prediction.h"
#include "sim/report/content.h"
#include "sim/transformer/transformer.h"
#include "topology/spelling.h"

PODSIM_EMBEDDED(podsim_page_files);

enum { DATA_BYTES = 18 << 20, CHANGES_BYTES = 1 << 19, MOST_FAULTS = 1000 };

static podsim_status add_tables(podsim_page_content *content, podsim_error *err) {
    podsim_table table = {0};
    podsim_status status = podsim_overview_add_facts(content->view, false, &table, err);
    json_object_set_new(content->object, "facts", podsim_page_table(&table));
    if (status || !content->view->op) return status;
    status = podsim_list_outputs(content->view, PODSIM_NO_FOCUS, &table, err);
    json_object_set_new(content->object, "outputs",
                        podsim_page_afford(content, podsim_page_table(&table)));
    return status;
}

/* With those in branches. */
static int64_t count_layers(const podsim_layer_spec *layers, int32_t count) {
    int64_t total = count;
    for (int32_t i = 0; i < count; i++)
        total += count_layers(layers[i].layers.items, layers[i].layers.count) +
                 count_layers(layers[i].shortcut.items, layers[i].shortcut.count);
    return total;
}

/* A preset's name or a module's file; or else what the model or the workload is made of. */
static json_t *job_json(const podsim_view *view) {
    const podsim_workload_config *workload = &view->config->workload;
    const char *name = workload->hlo ? basename(workload->hlo) : workload->transformer.preset;
    for (int64_t key = 0; key < view->ranking.key_count; key++)
        if (podsim_key_is_among(view->ranking.keys[key],
                                "workload.hlo workload.transformer.preset"))
            return json_string("several models");
    if (name) return podsim_json_text(name);
    if (podsim_config_has_transformer(view->config)) return json_string("a transformer");
    if (podsim_config_has_workload(view->config))
        return json_sprintf("a workload of %d %s", workload->entries.count,
                            workload->entries.count == 1 ? "entry" : "entries");
    const podsim_model_config *model = &view->config->model;
    int64_t layers = count_layers(model->layers.items, model->layers.count);
    return json_sprintf("a model of %lld layer%s", (long long)layers, podsim_plural(layers));
}

static podsim_status gather(podsim_view *view, int64_t bytes, json_t *object, podsim_error *err) {
    podsim_page_content content = {view, object, bytes};
    PODSIM_TRY(podsim_overview_add_json(view, object, err));
    json_object_set_new(object, "job", podsim_page_afford(&content, job_json(view)));
    PODSIM_TRY(add_tables(&content, err));
    if (view->machine) {
        json_t *pod = json_object_get(object, "pod"), *value;
        const char *key;
        json_object_foreach(pod, key, value) /* Lists of faults have no limit. */
            if (json_array_size(value) > MOST_FAULTS) json_object_set_new(pod, key, json_null());
        PODSIM_TRY(podsim_page_add_step(&content, err));
        if (view->step_count > 0) PODSIM_TRY(podsim_page_add_training(&content, err));
        PODSIM_TRY(podsim_page_add_pod(&content, err));
    } else {
        PODSIM_TRY(podsim_page_add_sweep(&content, err));
    }
    json_object_set_new(object, "config",
                        podsim_page_afford(&content, podsim_json_text(view->result.config)));
    return PODSIM_OK;
}

/* [key, one value, the other] for each setting that differs. */
static podsim_status add_changes(podsim_view *view, const podsim_view *other, json_t *data,
                                 podsim_error *err) {
    podsim_config_changes changes;
    PODSIM_TRY(
        podsim_config_compare(view->config, other->config, &view->result.arena, &changes, err));
    json_t *rows = json_array();
    for (int32_t i = 0; i < changes.count; i++)
        json_array_append_new(rows, json_pack("[ooo]", podsim_json_text(changes.items[i].key),
                                              podsim_json_text(changes.items[i].before),
                                              podsim_json_text(changes.items[i].after)));
    podsim_page_content content = {view, data, CHANGES_BYTES};
    json_object_set_new(data, "changes", podsim_page_afford(&content, rows));
    return PODSIM_OK;
}

/* In JSON a '<' occurs only inside strings. Escaped, no user's text can end the script element. */
static int write_escaped(const char *text, size_t length, void *out) {
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '<')
            fputs("\\u003c", out);
        else
            fputc_unlocked(text[i], out);
    }
    return 0;
}

static const char *find_file(const char *name, size_t length) {
    for (size_t i = 0; i < podsim_page_files_count; i++) {
        const podsim_embedded *file = &podsim_page_files[i];
        if (strlen(file->name) == length && memcmp(file->name, name, length) == 0)
            return file->text;
    }
    return NULL;
}

/* In page.html, {{NAME}} stands for the file of that name, and {{data}} for the data. */
static void expand_template(const json_t *data, FILE *out) {
    static const char template_name[] = "page.html";
    const char *rest = find_file(template_name, strlen(template_name));
    for (const char *mark; (mark = strstr(rest, "{{"));) {
        const char *name = mark + strlen("{{");
        size_t length = strcspn(name, "}");
        fwrite(rest, 1, (size_t)(mark - rest), out);
        const char *text = find_file(name, length);
        if (text)
            fputs(text, out);
        else
            json_dump_callback(data, write_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(9));
        rest = name + length + strlen("}}");
    }
    fputs(rest, out);
}

podsim_status podsim_page_write(podsim_view *view, podsim_view *other, FILE *out,
                                podsim_error *err) {
    podsim_status status = PODSIM_OK;
    json_t *data = json_object();
    if (!data) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_CHECK(gather(view, other ? DATA_BYTES / 2 : DATA_BYTES, data, err));
    if (other) {
        json_t *beside = json_object();
        PODSIM_CHECK(json_object_set_new(data, "other", beside) ? PODSIM_OUT_OF_MEMORY(err)
                                                                : PODSIM_OK);
        PODSIM_CHECK(gather(other, DATA_BYTES / 2, beside, err));
        PODSIM_CHECK(add_changes(view, other, data, err));
    }
    expand_template(data, out);
done:
    json_decref(data);
    return status;
}
