#include "sim/transformer/remat.h"

enum {
    INPUT = 1 << PODSIM_KEEPS_INPUT,
    QKV = 1 << PODSIM_KEEPS_Q | 1 << PODSIM_KEEPS_K | 1 << PODSIM_KEEPS_V,
    CONTEXT = 1 << PODSIM_KEEPS_CONTEXT,
    OUT = 1 << PODSIM_KEEPS_OUT,
    MLP = 1 << PODSIM_KEEPS_MLP_IN | 1 << PODSIM_KEEPS_MLP_OUT
};

static const podsim_remat policies[PODSIM_REMAT_AUTO] = {
    [PODSIM_REMAT_NONE] = {.saved = INPUT | QKV | CONTEXT | OUT | MLP},
    [PODSIM_REMAT_DOTS] = {.saved = INPUT | QKV | OUT | MLP},
    [PODSIM_REMAT_SAVE_ATTENTION] = {.saved = INPUT | QKV | CONTEXT | OUT},
    [PODSIM_REMAT_SAVE_QKV] = {.saved = INPUT | QKV | CONTEXT},
    [PODSIM_REMAT_SAVE_CONTEXT] = {.saved = INPUT | CONTEXT},
    [PODSIM_REMAT_FULL] = {.saved = INPUT},
    [PODSIM_REMAT_OFFLOAD_QKV] = {.offloaded = INPUT | QKV | OUT},
    [PODSIM_REMAT_OFFLOAD_INPUT] = {.offloaded = INPUT},
};

podsim_remat podsim_remat_of_policy(podsim_remat_policy policy) {
    return policies[policy];
}

static uint32_t set_of(podsim_texts names) {
    uint32_t set = 0;
    for (int32_t i = 0; names.items && i < names.count; i++)
        for (size_t activation = 0; activation < PODSIM_ACTIVATIONS; activation++)
            if (strcmp(names.items[i], podsim_names_at(podsim_activation_names(), activation)) == 0)
                set |= 1U << activation;
    return set;
}

podsim_status podsim_remat_of_settings(const podsim_transformer_config *settings, podsim_remat *out,
                                       podsim_error *err) {
    if (!settings->saved.items && !settings->offloaded.items) {
        bool is_open = settings->remat == PODSIM_UNSET || settings->remat == PODSIM_REMAT_AUTO;
        *out = is_open ? (podsim_remat){0} : policies[settings->remat];
        return PODSIM_OK;
    }
    *out = (podsim_remat){set_of(settings->saved), set_of(settings->offloaded)};
    if (out->saved & out->offloaded)
        return PODSIM_REFUSE(err, "workload.transformer.offloaded",
                             "'%s' is both saved and offloaded; keep it in one place",
                             podsim_activations_describe(out->saved & out->offloaded).text);
    out->saved |= INPUT & ~out->offloaded;
    return PODSIM_OK;
}

const char *podsim_remat_name(podsim_remat remat) {
    for (size_t i = 0; i < PODSIM_COUNT_OF(policies); i++)
        if (policies[i].saved == remat.saved && policies[i].offloaded == remat.offloaded)
            return podsim_names_at(podsim_remat_names(), i);
    return "custom";
}

podsim_label podsim_activations_describe(uint32_t activations) {
    podsim_label label = {""};
    for (size_t i = 0; i < PODSIM_ACTIVATIONS; i++)
        if (activations >> i & 1)
            PODSIM_APPEND_TEXT(label.text, "%s%s", *label.text ? " " : "",
                               podsim_names_at(podsim_activation_names(), i));
    return label;
}
