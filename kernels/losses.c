#include "kernels/losses.h"

#include "kernels/names.h"
#include "kernels/storage.h"

#define ROW(name, ...) {#name, podsim_##name, __VA_ARGS__},
const podsim_loss podsim_losses[] = {PODSIM_LOSSES(ROW)};
const size_t podsim_loss_count = PODSIM_COUNT_OF(podsim_losses);

podsim_names podsim_loss_names(void) {
    return PODSIM_ROW_NAMES(podsim_losses, podsim_loss_count);
}

podsim_status podsim_loss_find(const char *name, const podsim_loss **loss, podsim_error *err) {
    int index;
    PODSIM_TRY(podsim_names_find(podsim_loss_names(), "loss", name, &index, err));
    *loss = &podsim_losses[index];
    return PODSIM_OK;
}

int64_t podsim_labels_first_invalid(podsim_dtype label_dtype, int64_t rows, int64_t classes,
                                    const void *labels) {
    for (int64_t row = 0; row < rows; row++) {
        int64_t label = podsim_label_at(label_dtype, labels, row);
        if (label < 0 || label >= classes) return row;
    }
    return -1;
}

static int64_t first_largest(podsim_dtype carrier, const void *values, int64_t row,
                             int64_t classes) {
    int64_t first = row * classes, best = first;
    for (int64_t i = first + 1; i < first + classes; i++)
        if (podsim_value_at(carrier, values, i) > podsim_value_at(carrier, values, best)) best = i;
    return best - first;
}

int64_t podsim_loss_count_correct(const podsim_loss *loss, podsim_dtype carrier,
                                  const podsim_loss_args *args) {
    int64_t correct = 0;
    if (loss->per_element) {
        for (int64_t i = 0; i < args->rows * args->classes; i++)
            correct += (podsim_value_at(carrier, args->logits, i) > 0) ==
                       (podsim_value_at(carrier, args->labels, i) > 0.5);
        return correct;
    }
    for (int64_t row = 0; row < args->rows; row++) {
        int64_t label = loss->labels == PODSIM_LABELS_SPARSE
                            ? podsim_label_at(args->label_dtype, args->labels, row)
                            : first_largest(carrier, args->labels, row, args->classes);
        correct += first_largest(carrier, args->logits, row, args->classes) == label;
    }
    return correct;
}
