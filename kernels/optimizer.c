#include "kernels/optimizer.h"

#include "kernels/names.h"

#define ROW(name, ...) {#name, podsim_##name##_update, __VA_ARGS__},
const podsim_optimizer podsim_optimizers[] = {PODSIM_OPTIMIZERS(ROW)};
const size_t podsim_optimizer_count = PODSIM_COUNT_OF(podsim_optimizers);

podsim_names podsim_optimizer_names(void) {
    return PODSIM_ROW_NAMES(podsim_optimizers, podsim_optimizer_count);
}

podsim_status podsim_optimizer_find(const char *name, const podsim_optimizer **optimizer,
                                    podsim_error *err) {
    int index;
    PODSIM_TRY(podsim_names_find(podsim_optimizer_names(), "optimizer", name, &index, err));
    *optimizer = &podsim_optimizers[index];
    return PODSIM_OK;
}
