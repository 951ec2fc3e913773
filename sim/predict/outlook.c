#include "sim/predict/outlook.h"

#include "sim/timing/summary.h"

enum { SECONDS_PER_HOUR = 3600, HOURS_PER_DAY = 24 };

podsim_outlook podsim_outlook_of(const podsim_timeline *timeline) {
    const podsim_pod *pod = timeline->machine->pod;
    const podsim_chip *chip = &pod->spec.chip;
    const podsim_workload *workload = timeline->workload;
    double seconds = timeline->totals.seconds, rate = workload->tokens / seconds;
    double hours = workload->total_tokens / rate / SECONDS_PER_HOUR,
           spread = chip->step_error > 0 ? 1 + chip->step_error : NAN;
    return (podsim_outlook){
        .parameters = workload->parameters,
        .model_flops = workload->model_flops,
        .tokens_per_second = rate,
        .mfu = workload->model_flops / (seconds * pod->chip_count * chip->peak_flops),
        .total_tokens = workload->total_tokens,
        .days = hours / HOURS_PER_DAY,
        .chip_hours = hours * pod->chip_count,
        .cost = chip->price > 0 ? hours * pod->chip_count * chip->price : NAN,
        .low_seconds = seconds / spread,
        .high_seconds = seconds * spread,
    };
}

void podsim_outlook_add_facts(const podsim_timeline *timeline, podsim_table *table) {
    const podsim_chip *chip = &timeline->machine->pod->spec.chip;
    const podsim_outlook outlook = podsim_outlook_of(timeline);
    podsim_table_fact(table, "rate", "%s tokens/s, at an MFU of %s",
                      podsim_format_rate(outlook.tokens_per_second).text,
                      podsim_format_percent(outlook.mfu).text);
    char cost[96] = "; chip.price would give their cost";
    if (!isnan(outlook.cost))
        snprintf(cost, sizeof cost, " that cost %s at %g each",
                 podsim_format_rate(outlook.cost).text, chip->price);
    if (!isnan(outlook.days))
        podsim_table_fact(table, "training", "%s tokens in %s days, %s chip-hours%s",
                          podsim_format_quantity(outlook.total_tokens, PODSIM_UNIT_COUNT).text,
                          podsim_format_rate(outlook.days).text,
                          podsim_format_rate(outlook.chip_hours).text, cost);
    if (!isnan(outlook.low_seconds))
        podsim_table_fact(table, "range",
                          "%s to %s a step; 4 in 5 measured steps were predicted within %s",
                          podsim_format_seconds(outlook.low_seconds).text,
                          podsim_format_seconds(outlook.high_seconds).text,
                          podsim_format_percent(chip->step_error).text);
}

#define FIGURE(field) #field, offsetof(podsim_outlook, field)

static const struct figure {
    const char *name;
    size_t offset;
    const char *unit, *description;
} figures[] = {
    {FIGURE(parameters), NULL, "Weights of the model, without norms and biases"},
    {FIGURE(model_flops), "FLOP", "Of one step, without recomputation or padding"},
    {FIGURE(mfu), NULL, "Those over what the chips could do in bfloat16"},
    {FIGURE(tokens_per_second), "1/s", "The tokens of a batch over the step time"},
    {FIGURE(days), "d", "The time to train on workload.total_tokens"},
    {FIGURE(chip_hours), "h", "That time for every chip"},
    {FIGURE(cost), NULL, "Those hours at chip.price"},
};

static double value_of(const podsim_outlook *outlook, const struct figure *figure) {
    return *(const double *)((const char *)outlook + figure->offset);
}

void podsim_outlook_add_json(const podsim_timeline *timeline, json_t *object) {
    const podsim_outlook outlook = podsim_outlook_of(timeline);
    for (const struct figure *own = figures; own < figures + PODSIM_COUNT_OF(figures); own++)
        if (!isnan(value_of(&outlook, own)))
            json_object_set_new(object, own->name, podsim_json_number(value_of(&outlook, own)));
    json_object_set_new(object, "parameters", podsim_json_count(outlook.parameters));
    json_object_set_new(object, "step_seconds_range",
                        isnan(outlook.low_seconds)
                            ? json_null()
                            : json_pack("[ff]", outlook.low_seconds, outlook.high_seconds));
}

void podsim_outlook_write(const podsim_timeline *timeline, podsim_h5_writer *writer) {
    const podsim_outlook outlook = podsim_outlook_of(timeline);
    for (const struct figure *own = figures; own < figures + PODSIM_COUNT_OF(figures); own++) {
        double value = value_of(&outlook, own);
        podsim_label path = {""};
        PODSIM_APPEND_TEXT(path.text, "/step/%s", own->name);
        if (!isnan(value))
            podsim_h5_write(writer, path.text, PODSIM_FLOAT64, PODSIM_H5_SCALAR, &value, own->unit,
                            own->description);
    }
}
