/* Links, network ports and host links, numbered as one list. */
#include "topology/pod.h"
#include "topology/spelling.h"

int32_t podsim_pod_dcn_port(const podsim_pod *pod, int32_t task, bool outward) {
    return pod->link_count + 2 * task + !outward;
}

int32_t podsim_pod_host_link(const podsim_pod *pod, int32_t chip, bool to_host) {
    return pod->link_count + 2 * (pod->task_count + chip) + !to_host;
}

int32_t podsim_pod_resource_count(const podsim_pod *pod) {
    return podsim_pod_host_link(pod, pod->chip_count, true);
}

podsim_resource_kind podsim_pod_resource_kind(const podsim_pod *pod, int32_t resource) {
    if (resource < pod->link_count) return PODSIM_RESOURCE_LINK;
    return resource < podsim_pod_host_link(pod, 0, true) ? PODSIM_RESOURCE_DCN_PORT
                                                         : PODSIM_RESOURCE_HOST_LINK;
}

static int32_t task_of_port(const podsim_pod *pod, int32_t resource) {
    return (resource - pod->link_count) / 2;
}

double podsim_pod_resource_bytes_per_s(const podsim_pod *pod, int32_t resource) {
    const podsim_chip *chip = &pod->spec.chip;
    switch (podsim_pod_resource_kind(pod, resource)) {
    case PODSIM_RESOURCE_LINK: return podsim_pod_link_bytes_per_s(pod, resource);
    case PODSIM_RESOURCE_DCN_PORT:
        return podsim_chip_dcn_bytes_per_s(chip) * pod->task_cores[task_of_port(pod, resource)] /
               chip->cores;
    default: return chip->host_bandwidth;
    }
}

podsim_resource_name podsim_pod_resource_name(const podsim_pod *pod, int32_t resource) {
    podsim_resource_name name;
    podsim_resource_kind kind = podsim_pod_resource_kind(pod, resource);
    bool is_outward = (resource - pod->link_count) % 2 == 0;
    if (kind == PODSIM_RESOURCE_DCN_PORT) {
        snprintf(name.text, sizeof name.text, "host %d:dcn-%s", task_of_port(pod, resource),
                 is_outward ? "out" : "in");
    } else if (kind == PODSIM_RESOURCE_LINK) {
        const podsim_link *link = &pod->links[resource];
        snprintf(name.text, sizeof name.text, "%.48s:%s", podsim_spell_chip(pod, link->source).text,
                 podsim_port_names[link->port]);
    } else {
        int32_t chip = (resource - podsim_pod_host_link(pod, 0, true)) / 2;
        snprintf(name.text, sizeof name.text, "%.48s:%s-host", podsim_spell_chip(pod, chip).text,
                 is_outward ? "to" : "from");
    }
    return name;
}
