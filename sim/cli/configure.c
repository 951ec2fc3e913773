/* A call's config: the defaults, a file, and then the command line. */
#include "sim/cli/command.h"

#include "sim/config/table.h"
#include "sim/ranks/share.h"

/* A name that is not a key or a section is looked up in the command's own section: epsilon is
 * op.epsilon. */
static bool is_bare(const podsim_command *command, const char *key) {
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++)
        if (podsim_key_within(row->key, key)) return false;
    return command->bare_section && !strchr(key, '.');
}

static podsim_status apply_set(podsim_call *call, const char *text, podsim_error *err) {
    const char *equals = strchr(text, '=');
    if (!equals || !equals[1])
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "--set: '%.200s' has no value; write KEY=VALUE, or KEY=null for the "
                           "default",
                           text);
    char key[200], full_key[256];
    snprintf(key, sizeof key, "%.*s", (int)(equals - text), text);
    bool bare = is_bare(call->command, key);
    if (bare) snprintf(full_key, sizeof full_key, "%s.%s", call->command->bare_section, key);
    return podsim_config_set(call->config, bare ? full_key : key, equals + 1, "--set", err);
}

/* The first use of a flag that repeats replaces the file's list, and later ones add to it. */
static podsim_status apply_flag(podsim_call *call, const podsim_argument *argument,
                                podsim_error *err) {
    const podsim_setting *row = argument->setting;
    char place[64], key[128];
    snprintf(place, sizeof place, "--%s", row->flag);
    if (!argument->option.repeats)
        return podsim_config_set(call->config, row->key,
                                 *argument->value ? argument->value : "true", place, err);
    if (podsim_call_option(call, row->flag) == argument->value)
        PODSIM_TRY(podsim_config_set(call->config, row->key, "[]", place, err));
    const podsim_node *list = podsim_config_given(call->config, row->key);
    snprintf(key, sizeof key, "%s.%d", row->key, list ? list->count : 0);
    return podsim_config_set(call->config, key, argument->value, place, err);
}

static podsim_status build_config(podsim_call *call, const char *name, podsim_file_content yaml,
                                  podsim_error *err) {
    podsim_config *config;
    PODSIM_TRY(podsim_config_create(&config, err));
    podsim_status status =
        name ? podsim_config_read(config, name, yaml.bytes, yaml.length, err) : PODSIM_OK;
    podsim_config_destroy(call->config);
    call->config = config;
    for (int i = 0; !status && i < call->argument_count; i++) {
        const podsim_argument *argument = &call->arguments[i];
        if (argument->setting)
            status = apply_flag(call, argument, err);
        else if (strcmp(argument->option.name, "set") == 0)
            status = apply_set(call, argument->value, err);
    }
    return status;
}

podsim_status podsim_call_configure(podsim_call *call, const char *path, podsim_error *err) {
    podsim_arena arena = {0};
    podsim_file_content file = {0};
    podsim_status status = PODSIM_OK;
    if (path && podsim_comm_rank(call->comm) == 0)
        status = podsim_file_read(path, PODSIM_MAX_YAML_BYTES, &arena, &file, err);
    PODSIM_CHECK(podsim_comm_agree(call->comm, status, err));
    PODSIM_CHECK(podsim_ranks_share(call->comm, &file, &arena, err));
    status = podsim_comm_agree(call->comm, build_config(call, path, file, err), err);
done:
    podsim_arena_release(arena);
    return status;
}

podsim_status podsim_call_configure_example(podsim_call *call, podsim_error *err) {
    return podsim_call_configure_text(call, "the built-in example", podsim_config_example(), err);
}

podsim_status podsim_call_configure_text(podsim_call *call, const char *name, const char *yaml,
                                         podsim_error *err) {
    const podsim_file_content text = {(char *)yaml, strlen(yaml)};
    return podsim_comm_agree(call->comm, build_config(call, name, text, err), err);
}
