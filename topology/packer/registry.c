#include "topology/packer/packer.h"

/* X(name) stands for podsim_pack_name, defined in name.c. The first is the default. */
#define PACKERS(X) X(tensorflow) X(locality) X(random)

#define DECLARE(name) podsim_packer_fn podsim_pack_##name;
#define ROW(name) {#name, podsim_pack_##name},

PACKERS(DECLARE) /* NOLINT(readability-redundant-declaration): others call the default one. */
static const podsim_packer packers[] = {PACKERS(ROW)};

podsim_names podsim_packer_names(void) {
    return PODSIM_ROW_NAMES(packers, PODSIM_COUNT_OF(packers));
}

podsim_names podsim_device_order_names(void) {
    static const char *const names[] = {"auto", "ring", "mesh"};
    return PODSIM_NAMES(names);
}

podsim_status podsim_packer_find(const char *name, const podsim_packer **out, podsim_error *err) {
    int index = 0;
    podsim_status status =
        name ? podsim_names_find(podsim_packer_names(), "packer", name, &index, err) : PODSIM_OK;
    *out = &packers[index];
    return status ? podsim_error_blame(err, "assignment.packer") : PODSIM_OK;
}
