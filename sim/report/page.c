#include "sim/report/page.h"

#include <podsim/internal/embedded.h>

#include "sim/inspect/listing.h"
#include "sim/inspect/overview.h"
#include "sim/report/spans.h"

PODSIM_EMBEDDED(podsim_page_files);

enum { LOSS_BUCKETS = 600 }; /* About one a pixel, so that the page does not grow with the run. */

static podsim_status add_facts(podsim_view *view, json_t *data, podsim_error *err) {
    podsim_table table = {0};
    podsim_status status = podsim_overview_add_facts(view, false, &table, err);
    json_t *facts = json_array();
    for (int64_t i = 0; i + 1 < table.cells.count; i += 2)
        json_array_append_new(facts, json_pack("[oo]", podsim_json_text(table.cells.items[i].text),
                                               podsim_json_text(table.cells.items[i + 1].text)));
    json_object_set_new(data, "facts", facts);
    podsim_table_release(&table);
    return status;
}

/* [first step, steps, low, mean, high] for each bucket. */
static json_t *loss_json(const podsim_view *view) {
    json_t *buckets = json_array();
    int64_t count = PODSIM_MIN(view->step_count, LOSS_BUCKETS);
    for (int64_t i = 0; i < count; i++) {
        podsim_loss_bucket bucket = podsim_view_loss_bucket(view, count, i);
        if (!isfinite(bucket.mean)) continue;
        json_array_append_new(buckets, json_pack("[IIfff]", (json_int_t)bucket.steps.begin,
                                                 (json_int_t)podsim_range_length(bucket.steps),
                                                 bucket.low, bucket.mean, bucket.high));
    }
    return buckets;
}

/* [host task, speed] for each core. */
static json_t *cores_json(const podsim_pod *pod) {
    json_t *cores = json_array();
    for (int32_t id = 0; id < pod->core_count; id++)
        json_array_append_new(cores, json_pack("[if]", pod->cores[id].task, pod->cores[id].speed));
    return cores;
}

/* [source, target, port, speed, bytes] for each link. */
static json_t *links_json(const podsim_pod *pod, const double *bytes) {
    json_t *links = json_array();
    for (int32_t id = 0; id < pod->link_count; id++) {
        const podsim_link *link = &pod->links[id];
        json_array_append_new(links, json_pack("[iiifo]", link->source, link->target, link->port,
                                               link->speed, podsim_json_number(bytes[id])));
    }
    return links;
}

static podsim_status add_machine(podsim_view *view, json_t *data, podsim_error *err) {
    const podsim_pod *pod = view->machine->pod;
    const podsim_assignment *assignment = view->machine->assignment;
    const podsim_chip *chip = &pod->spec.chip;
    const double *bytes;
    json_t *spans;
    PODSIM_TRY(podsim_view_load_column(view, "/links/bytes", pod->link_count, &bytes, err));
    PODSIM_TRY(podsim_spans_create(view, &spans, err));
    json_object_set_new(data, "spans", spans);
    int64_t placed = (int64_t)assignment->replica_count * assignment->cores_per_replica;
    json_t *machine = json_pack(
        "{so so si si sf so so so}", "name",
        podsim_json_text(podsim_machine_slice_name(view->machine).text), "extent",
        podsim_json_integers(pod->spec.extent, PODSIM_AXES), "slices", pod->spec.slices,
        "cores_per_chip", chip->cores, "link_bytes_per_second",
        chip->link_bandwidth * chip->link_efficiency, "cores", cores_json(pod), "links",
        links_json(pod, bytes), "placed", podsim_json_integers(assignment->cores, placed));
    return json_object_set_new(data, "machine", machine) ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

static podsim_status gather(podsim_view *view, json_t *data, podsim_error *err) {
    const char *const listings[] = {view->op ? "outputs" : "batch_norm", NULL};
    PODSIM_TRY(podsim_overview_add_json(view, data, err));
    PODSIM_TRY(add_facts(view, data, err));
    PODSIM_TRY(podsim_listings_add_json(listings, view, PODSIM_NO_FOCUS, data, err));
    json_object_set_new(data, "config", podsim_json_text(view->result.config));
    json_object_set_new(data, "loss", loss_json(view));
    return view->machine ? add_machine(view, data, err) : PODSIM_OK;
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

podsim_status podsim_page_write(podsim_view *view, FILE *out, podsim_error *err) {
    json_t *data = json_object();
    if (!data) return PODSIM_OUT_OF_MEMORY(err);
    podsim_status status = gather(view, data, err);
    if (!status) expand_template(data, out);
    json_decref(data);
    return status;
}
