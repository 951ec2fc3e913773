#include "kernels/optimizer.h"

#include "kernels/names.h"

#define ROW(name, ...) {#name, podsim_##name##_update, __VA_ARGS__},
static const podsim_optimizer optimizers[] = {PODSIM_OPTIMIZERS(ROW)};

podsim_names podsim_optimizer_names(void) {
    return PODSIM_ROW_NAMES(optimizers, PODSIM_COUNT_OF(optimizers));
}

podsim_status podsim_optimizer_find(const char *name, const podsim_optimizer **optimizer,
                                    podsim_error *err) {
    int index;
    PODSIM_TRY(podsim_names_find(podsim_optimizer_names(), "optimizer", name, &index, err));
    *optimizer = &optimizers[index];
    return PODSIM_OK;
}
