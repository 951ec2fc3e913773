#include "sim/train/checkpoint.h"

#include "kernels/array.h"
#include "sim/text/mentions.h"
#include "sim/text/terminal.h"

enum { MOST_NAMED = 24 }; /* Variables, in a warning. */

podsim_checkpoint_part podsim_checkpoint_variables(podsim_shares shares, const char *group) {
    podsim_checkpoint_part part = {.shares = shares,
                                   .variable_count = shares.model->variable_count};
    snprintf(part.group, sizeof part.group, "%s", group);
    return part;
}

int podsim_checkpoint_parts(const podsim_state *state, const podsim_optimizer *optimizer,
                            const char *root,
                            podsim_checkpoint_part parts[PODSIM_CHECKPOINT_PARTS]) {
    parts[0] = podsim_checkpoint_variables(state->variables, "");
    snprintf(parts[0].group, sizeof parts[0].group, "%s/variables", root);
    for (int slot = 0; slot < optimizer->slot_count; slot++) {
        podsim_checkpoint_part *part = &parts[1 + slot];
        *part = (podsim_checkpoint_part){.shares = state->slots[slot],
                                         .variable_count =
                                             state->variables.model->trained_variable_count,
                                         .is_slot = true};
        snprintf(part->group, sizeof part->group, "%s/state/slots/%s", root,
                 optimizer->slot_names[slot]);
    }
    return 1 + optimizer->slot_count;
}

void *podsim_checkpoint_room(const podsim_model *model) {
    int64_t most = 1;
    for (int32_t i = 0; i < model->variable_count; i++)
        most = PODSIM_MAX(most, podsim_shape_count(model->variables[i]->layout.shape));
    return calloc((size_t)most, podsim_dtype_bytes(model->frame.carrier));
}

void podsim_checkpoint_write_part(const podsim_checkpoint_part *part, const char *description,
                                  podsim_h5_writer *writer) {
    const podsim_model *model = part->shares.model;
    void *whole = podsim_checkpoint_room(model);
    if (!whole) podsim_h5_writer_out_of_memory(writer);
    for (int32_t i = 0; whole && i < part->variable_count; i++) {
        const podsim_variable *variable = model->variables[i];
        podsim_shares_get(part->shares, variable, whole);
        podsim_h5_write_as(
            writer, podsim_variable_dataset(part->group, variable).text, model->frame.carrier,
            part->is_slot ? model->frame.carrier : variable->dtype,
            podsim_dataset_shape(-1, variable->layout.shape), whole, NULL, description);
    }
    free(whole);
}

static podsim_status read_variable(const podsim_checkpoint_part *part,
                                   const podsim_variable *variable, podsim_h5_file *file,
                                   void *whole, podsim_error *err) {
    podsim_dtype carrier = part->shares.model->frame.carrier;
    podsim_dataset_name name = podsim_variable_dataset(part->group, variable);
    int64_t count = podsim_shape_count(variable->layout.shape);
    PODSIM_TRY(podsim_h5_read(file, name.text, carrier,
                              podsim_dataset_shape(-1, variable->layout.shape), whole, err));
    if (!part->is_slot) podsim_array_round(carrier, variable->dtype, count, whole, whole);
    if (!podsim_array_is_finite(carrier, count, whole))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%s: %s has a value that is not finite in %s; training cannot start "
                           "from it",
                           podsim_h5_path(file), name.text, podsim_dtype_name(variable->dtype));
    podsim_shares_set(part->shares, variable, whole);
    return PODSIM_OK;
}

podsim_status podsim_checkpoint_read_part(const podsim_checkpoint_part *part, podsim_h5_file *file,
                                          podsim_error *err) {
    const podsim_model *model = part->shares.model;
    void *whole = podsim_checkpoint_room(model);
    podsim_status status = whole ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
    for (int32_t i = 0; !status && i < part->variable_count; i++)
        status = read_variable(part, model->variables[i], file, whole, err);
    free(whole);
    return status;
}

static podsim_status find_match(const podsim_checkpoint_part *part, const podsim_variable *variable,
                                podsim_h5_file *file, bool *matches, podsim_error *err) {
    podsim_dataset_name name = podsim_variable_dataset(part->group, variable);
    podsim_h5_shape shape = podsim_dataset_shape(-1, variable->layout.shape);
    podsim_h5_info info;
    *matches = podsim_h5_has(file, name.text);
    if (!*matches) return PODSIM_OK;
    PODSIM_TRY(podsim_h5_describe(file, name.text, &info, err));
    *matches = podsim_h5_shape_equal(&info.shape, &shape);
    return PODSIM_OK;
}

podsim_status podsim_checkpoint_read_matching(const podsim_checkpoint_part *part,
                                              podsim_h5_file *file, bool warn, podsim_error *err) {
    const podsim_model *model = part->shares.model;
    podsim_mentions left = {.most = MOST_NAMED};
    void *whole = podsim_checkpoint_room(model);
    podsim_status status;
    PODSIM_CHECK(whole ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    for (int32_t i = 0; i < part->variable_count; i++) {
        bool matches;
        PODSIM_CHECK(find_match(part, model->variables[i], file, &matches, err));
        if (matches)
            PODSIM_CHECK(read_variable(part, model->variables[i], file, whole, err));
        else
            podsim_mentions_add(&left, "%s", podsim_variable_dataset("", model->variables[i]).text);
    }
    PODSIM_REQUIRE(left.count == 0 || left.count < part->variable_count, err, PODSIM_EINPUT,
                   "%s has none of the model's variables in their shapes, such as %s; name the "
                   "layers as the file does, or set model.init.group",
                   podsim_h5_path(file),
                   podsim_variable_dataset(part->group, model->variables[0]).text);
    if (warn && left.count)
        podsim_warn("%s lacks %lld of the model's %d variables, or has them in another shape, so "
                    "they start as new: %s",
                    podsim_h5_path(file), (long long)left.count, part->variable_count, left.text);
done:
    free(whole);
    return status;
}

/* `name` is LAYER/VARIABLE. */
static bool has_variable(const podsim_checkpoint_part *part, const char *name) {
    for (int32_t i = 0; i < part->variable_count; i++)
        if (strcmp(podsim_variable_dataset("", part->shares.model->variables[i]).text, name) == 0)
            return true;
    return false;
}

podsim_status podsim_checkpoint_warn_of_unused(const podsim_checkpoint_part *part,
                                               podsim_h5_file *file, podsim_error *err) {
    podsim_arena arena = {0};
    podsim_h5_strings paths;
    const char *group = part->group + strspn(part->group, "/");
    podsim_status status = podsim_h5_list(file, *group ? group : "/", &arena, &paths, err);
    podsim_mentions unused = {.most = MOST_NAMED};
    for (int64_t i = 0; i < paths.count; i++) {
        const char *name = paths.items[i] + 1 + strlen(group);
        name += *name == '/';
        if (!has_variable(part, name)) podsim_mentions_add(&unused, "%s", name);
    }
    if (unused.count)
        podsim_warn("%s: the model has no use for %lld of its %lld variables: %s",
                    podsim_h5_path(file), (long long)unused.count, (long long)paths.count,
                    unused.text);
    podsim_arena_release(arena);
    return status;
}

podsim_status podsim_checkpoint_draw(podsim_shares shares, uint64_t seed, podsim_error *err) {
    void *whole = podsim_checkpoint_room(shares.model);
    if (!whole) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t i = 0; i < shares.model->variable_count; i++) {
        podsim_variable_draw(shares.model->variables[i], seed, whole);
        podsim_shares_set(shares, shares.model->variables[i], whole);
    }
    free(whole);
    return PODSIM_OK;
}

void podsim_checkpoint_write(const podsim_state *state, const podsim_optimizer *optimizer,
                             const char *root, podsim_h5_writer *writer) {
    podsim_checkpoint_part parts[PODSIM_CHECKPOINT_PARTS];
    int count = podsim_checkpoint_parts(state, optimizer, root, parts);
    for (int i = 0; i < count; i++)
        podsim_checkpoint_write_part(&parts[i],
                                     parts[i].is_slot ? "The optimizer's slot for this variable"
                                     : *root          ? "The variable before this run's own steps"
                                                      : "The variable after the last stored step",
                                     writer);
    podsim_h5_write_int(writer, podsim_dataset_in(root, "/state/optimizer_step").text,
                        state->optimizer_step, NULL, "Updates made: the steps, less those skipped");
    podsim_h5_write_real(writer, podsim_dataset_in(root, "/state/loss_scale").text,
                         state->loss_scale.scale, NULL, "The loss scale for the next step");
    podsim_h5_write_int(writer, podsim_dataset_in(root, "/state/good_steps").text,
                        state->loss_scale.good_steps, NULL,
                        "Steps without overflow since a dynamic loss scale last changed");
}

podsim_status podsim_checkpoint_read(podsim_state *state, const podsim_optimizer *optimizer,
                                     const char *root, podsim_h5_file *file, podsim_error *err) {
    podsim_checkpoint_part parts[PODSIM_CHECKPOINT_PARTS];
    int count = podsim_checkpoint_parts(state, optimizer, root, parts);
    for (int i = 0; i < count; i++) PODSIM_TRY(podsim_checkpoint_read_part(&parts[i], file, err));
    PODSIM_TRY(podsim_h5_read_int(file, podsim_dataset_in(root, "/state/optimizer_step").text,
                                  &state->optimizer_step, err));
    PODSIM_TRY(podsim_h5_read_real(file, podsim_dataset_in(root, "/state/loss_scale").text,
                                   &state->loss_scale.scale, err));
    return podsim_h5_read_int(file, podsim_dataset_in(root, "/state/good_steps").text,
                              &state->loss_scale.good_steps, err);
}
