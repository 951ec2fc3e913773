#include "sim/cli/flags.h"

#include <assert.h>

#include "sim/config/table.h"

const podsim_option podsim_common_options[] = {
    {.name = "set",
     .metavar = "KEY=VALUE",
     .help = "Give any setting, such as pod.slice=v4-128 or model.layers.0.units=64. The value is "
             "YAML, and null restores the default.",
     .repeats = true},
    {.name = "json", .help = "Print one JSON document, and nothing else, on standard output."},
    {.name = "help", .letter = 'h', .help = "Show the command's help."},
    {0},
};

static const char *metavar_of(const podsim_setting *row) {
    if (row->metavar || row->kind == PODSIM_SETTING_BOOL) return row->metavar;
    return row->is_path ? "FILE" : row->kind == PODSIM_SETTING_TEXT ? "NAME" : "N";
}

static void add(podsim_flags *flags, podsim_flag flag) {
    assert(flags->count < PODSIM_MAX_FLAGS);
    flags->items[flags->count++] = flag;
}

podsim_flags podsim_command_flags(const podsim_command *command) {
    podsim_flags flags = {.count = 0};
    for (const podsim_option *own = command->options; own && own->name; own++)
        add(&flags, (podsim_flag){.option = *own, .is_own = true});
    for (const podsim_option *common = podsim_common_options; common->name; common++)
        if (command->settings || strcmp(common->name, "set") != 0)
            add(&flags, (podsim_flag){.option = *common});
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++) {
        if (!row->flag || !podsim_key_is_among(row->key, command->settings)) continue;
        podsim_option option = {.name = row->flag,
                                .metavar = metavar_of(row),
                                .help = row->help,
                                .repeats = row->kind == PODSIM_SETTING_TEXTS || row->rank == 2};
        add(&flags, (podsim_flag){.option = option, .setting = row});
    }
    return flags;
}

podsim_label podsim_option_usage(const podsim_option *option) {
    const char letter[] = {'-', option->letter, ',', ' ', '\0'};
    podsim_label usage;
    snprintf(usage.text, sizeof usage.text, "%s--%s%s%s", option->letter ? letter : "",
             option->name, option->metavar ? " " : "", option->metavar ? option->metavar : "");
    return usage;
}
