#include "sim/result/settings.h"

podsim_status podsim_result_read_config(const podsim_result *result, podsim_config **out,
                                        podsim_error *err) {
    PODSIM_TRY(podsim_config_create(out, err));
    return podsim_config_read(*out, result->path, result->config, strlen(result->config), err);
}
