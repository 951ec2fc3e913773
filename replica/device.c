#include "replica/device.h"

#include "topology/assignment.h"
#include "topology/collective/planner.h"
#include "topology/spelling.h"

static const char *const policy_names[] = {"silent", "warn", "explicit", "silent_for_int32"};
static _Thread_local podsim_device_policy thread_policy = PODSIM_DEVICE_SILENT;

podsim_names podsim_device_policy_names(void) {
    return PODSIM_NAMES(policy_names);
}

const char *podsim_device_policy_name(podsim_device_policy policy) {
    return policy_names[policy];
}

podsim_status podsim_device_policy_parse(const char *name, podsim_device_policy *policy,
                                         podsim_error *err) {
    int index;
    PODSIM_TRY(podsim_names_find(podsim_device_policy_names(), "device policy", name, &index, err));
    *policy = (podsim_device_policy)index;
    return PODSIM_OK;
}

podsim_device_policy podsim_device_policy_get(void) {
    return thread_policy;
}

podsim_status podsim_device_policy_set(const char *name, podsim_error *err) {
    return podsim_device_policy_parse(name ? name : policy_names[PODSIM_DEVICE_SILENT],
                                      &thread_policy, err);
}

podsim_copy podsim_tensor_copy(const podsim_tensor *tensor, const podsim_assignment *assignment,
                               int32_t replica) {
    podsim_copy copy = {tensor->core, podsim_assignment_core(assignment, replica, 0), 0};
    if (tensor->on_one_core)
        copy.bytes = (double)podsim_tensor_share(tensor, assignment->replica_count, replica) *
                     (double)tensor->columns * (double)podsim_dtype_bytes(tensor->dtype);
    return copy;
}

void podsim_tensor_count_copies(const podsim_tensor *tensor, const podsim_assignment *assignment,
                                podsim_copy_count *copies) {
    for (int32_t replica = 0; replica < assignment->replica_count; replica++) {
        const podsim_copy copy = podsim_tensor_copy(tensor, assignment, replica);
        if (!podsim_copy_is_needed(copy)) continue;
        copies->count++;
        copies->bytes = podsim_size_add(copies->bytes, (int64_t)copy.bytes);
    }
}

podsim_status podsim_device_admit(const podsim_device_rules *rules,
                                  const podsim_assignment *assignment, const char *op,
                                  podsim_tensor *tensor, podsim_error *err) {
    podsim_device_policy policy = rules->policy;
    if (policy == PODSIM_DEVICE_SILENT || (policy == PODSIM_DEVICE_WARN && tensor->warned) ||
        (policy == PODSIM_DEVICE_SILENT_FOR_INT32 && tensor->dtype == PODSIM_INT32))
        return PODSIM_OK;
    podsim_copy copy = {0};
    for (int32_t replica = 0; replica < assignment->replica_count && !podsim_copy_is_needed(copy);
         replica++)
        copy = podsim_tensor_copy(tensor, assignment, replica);
    if (!podsim_copy_is_needed(copy)) return PODSIM_OK;

    char text[sizeof err->message / 2];
    snprintf(text, sizeof text, "%.100s runs on core %s, but its input '%.100s' (%s) is on core %s",
             op, podsim_spell_core(assignment->pod, copy.to_core).text,
             tensor->name ? tensor->name : "unnamed", podsim_dtype_name(tensor->dtype),
             podsim_spell_core(assignment->pod, copy.from_core).text);
    if (policy != PODSIM_DEVICE_WARN)
        return PODSIM_REFUSE(err, "device_policy",
                             "%s, and the policy '%s' forbids the copy; put each share on its "
                             "replica first, or use silent or warn",
                             text, policy_names[policy]);
    PODSIM_APPEND_TEXT(text, "; it is copied over the links");
    tensor->warned = true;
    if (rules->warn) rules->warn(rules->context, text);
    return PODSIM_OK;
}
