/* Faults as people write them: 1,0,0,1 for a core, 1,0,0:+x for a link, and =0.5 for a speed. */
#include "topology/faults.h"

#include <strings.h>

#include "sim/machine/settings.h"
#include "sim/text/affix.h"
#include "topology/coordinates.h"
#include "topology/spelling.h"

enum { MAX_FAULT_BYTES = 128 };

podsim_status podsim_core_place_read(const podsim_pod_spec *spec, const char *setting,
                                     const int32_t *given, int32_t count,
                                     int32_t place[PODSIM_PLACE_FIELDS], podsim_error *err) {
    bool is_flat = spec->extent[2] == 1, has_slices = spec->slices > 1;
    bool names_slice = has_slices && count == PODSIM_COORDINATES + 1;
    if (count != PODSIM_COORDINATES && (count != 3 || !is_flat) && !names_slice)
        return PODSIM_REFUSE(err, setting, "'%s' is not a core of this pod; write x,y,z,core%s%s",
                             podsim_spell_coordinates(given, count).text,
                             is_flat ? " or x,y,core" : "",
                             has_slices ? " or x,y,z,core,slice" : "");
    podsim_vector_widen(given, count - names_slice, 0, place);
    place[PODSIM_COORDINATES] = names_slice ? given[PODSIM_COORDINATES] : 0;
    return PODSIM_OK;
}

static podsim_status locate(const podsim_pod_spec *spec, const int32_t *given, int32_t count,
                            podsim_fault *fault, podsim_error *err) {
    const char *setting = podsim_fault_setting(fault->kind);
    int32_t at[PODSIM_PLACE_FIELDS] = {0};
    if (podsim_fault_is_on_core(fault->kind)) {
        PODSIM_TRY(podsim_core_place_read(spec, setting, given, count, at, err));
        fault->slice = at[PODSIM_COORDINATES];
        fault->part = at[PODSIM_CORE_AXIS];
    } else if (count == PODSIM_AXES || (count == 2 && spec->extent[2] == 1) ||
               (count == PODSIM_AXES + 1 && spec->slices > 1)) {
        memcpy(at, given, (size_t)count * sizeof *at);
        fault->slice = at[PODSIM_AXES];
    } else {
        return PODSIM_REFUSE(err, setting, "'%s' is not a chip of this pod; write x,y,z%s",
                             podsim_spell_coordinates(given, count).text,
                             spec->slices > 1 ? " or x,y,z,slice" : "");
    }
    memcpy(fault->chip, at, sizeof fault->chip);
    return PODSIM_OK;
}

static bool read_port(const char *text, int32_t *port) {
    char word[4] = "", extra;
    if (sscanf(text, "%3s %c", word, &extra) != 1) return false;
    for (*port = 0; *port < PODSIM_PORTS; ++*port)
        if (strcasecmp(word, podsim_port_names[*port]) == 0) return true;
    return false;
}

static podsim_status parse_fault(const podsim_pod_spec *spec, const char *text, podsim_fault *fault,
                                 podsim_error *err) {
    bool on_link = podsim_fault_is_on_link(fault->kind), slow = podsim_fault_has_speed(fault->kind);
    char place[MAX_FAULT_BYTES];
    bool fits = (size_t)snprintf(place, sizeof place, "%s", text) < sizeof place;
    const char *speed = slow ? podsim_cut_at(place, "=") : NULL,
               *port = on_link ? podsim_cut_at(place, ":") : NULL;
    int32_t given[PODSIM_COORDINATES + 1], count;
    if (fits && (!on_link || (port && read_port(port, &fault->part))) &&
        (!slow || (speed && !podsim_parse_quantity(speed, PODSIM_UNIT_NONE, &fault->speed, err))) &&
        !podsim_parse_integers(place, given, PODSIM_COUNT_OF(given), &count, err))
        return locate(spec, given, count, fault, err);
    return PODSIM_REFUSE(err, podsim_fault_setting(fault->kind), "'%.100s' is not %s%s, as in %s%s",
                         text, on_link ? "a chip and one of +x, -x, +y, -y, +z, -z" : "a core",
                         slow ? " with a factor" : "", on_link ? "1,0,0:+x" : "1,0,0,1",
                         slow ? "=0.5" : "");
}

podsim_status podsim_faults_from_config(const podsim_pod_config *config, podsim_arena *arena,
                                        podsim_pod_spec *spec, podsim_error *err) {
    /* Each kind is given either as numbers or as text. */
    const podsim_ints numbers[PODSIM_FAULT_KINDS] = {
        [PODSIM_MISSING_CORE] = config->missing_cores, [PODSIM_FAILED_CHIP] = config->failed_chips};
    const podsim_texts texts[PODSIM_FAULT_KINDS] = {[PODSIM_SLOW_CORE] = config->slow_cores,
                                                    [PODSIM_FAILED_LINK] = config->failed_links,
                                                    [PODSIM_SLOW_LINK] = config->slow_links};
    spec->fault_count = 0;
    for (int kind = 0; kind < PODSIM_FAULT_KINDS; kind++)
        spec->fault_count += numbers[kind].count + texts[kind].count;
    podsim_fault *fault = PODSIM_NEW(arena, podsim_fault, spec->fault_count);
    if (!fault) return PODSIM_OUT_OF_MEMORY(err);
    spec->faults = fault;
    for (int kind = 0; kind < PODSIM_FAULT_KINDS; kind++) {
        int32_t length = numbers[kind].inner[0];
        for (ptrdiff_t i = 0; i < numbers[kind].count + texts[kind].count; i++, fault++) {
            fault->kind = (podsim_fault_kind)kind;
            PODSIM_TRY(texts[kind].count
                           ? parse_fault(spec, texts[kind].items[i], fault, err)
                           : locate(spec, &numbers[kind].items[i * length], length, fault, err));
        }
    }
    return PODSIM_OK;
}
