#include "sim/hlo/groups.h"

#include <podsim/collective.h>
#include <podsim/internal/integer.h>

#include "sim/hlo/read/scan.h"
#include "sim/hlo/read/table.h"

enum { MOST_IDS = 1 << 26 }; /* In all the distinct groups of a module. */

/* What the ids of a collective count. */
typedef enum {
    REPLICAS,       /* Each partition has its own copy of the groups. */
    PARTITIONS,     /* Each replica has. */
    WHOLE_REPLICAS, /* A replica brings all its partitions. */
    DEVICES,
    ID_MEANINGS
} id_meaning;

typedef struct {
    podsim_hlo_id_lists lists;
    int32_t groups[2][ID_MEANINGS]; /* One more than the id, as groups and as pairs. */
} spelling;

typedef struct {
    const podsim_hlo_module *module;
    podsim_hlo_devices *out;
    podsim_hlo_table by_text;
    PODSIM_LIST(spelling) spellings;
    int64_t id_count;
    int32_t highest_id;
    bool is_count_stated;
    podsim_error *err;
} finder;

static bool has_pairs(const podsim_hlo_instruction *instruction) {
    return instruction->opcode.kind == PODSIM_HLO_SEND ||
           instruction->opcode.collective == PODSIM_PERMUTE;
}

/* Absent for an instruction that joins no devices. */
static podsim_hlo_text ids_text(const podsim_hlo_module *module,
                                const podsim_hlo_instruction *instruction) {
    podsim_hlo_text text = {0};
    if (instruction->opcode.kind == PODSIM_HLO_SEND) {
        text = podsim_hlo_frontend_field(module, instruction, "_xla_send_recv_source_target_pairs");
    } else if (instruction->opcode.kind == PODSIM_HLO_COLLECTIVE) {
        text = podsim_hlo_get(module, instruction,
                              has_pairs(instruction) ? PODSIM_HLO_source_target_pairs
                                                     : PODSIM_HLO_replica_groups);
        if (!text.at) text = (podsim_hlo_text){"{}", 2};
    }
    return text;
}

static podsim_status spend(finder *f, const podsim_hlo_instruction *instruction, int64_t ids) {
    if ((f->id_count += ids) <= MOST_IDS) return PODSIM_OK;
    return PODSIM_HLO_REFUSE(
        f->module, instruction->name.at, f->err,
        "the distinct groups have more than %d members, which is podsim's limit", MOST_IDS);
}

static podsim_status find_spelling(finder *f, const podsim_hlo_instruction *instruction,
                                   podsim_hlo_text text, int32_t *id) {
    int32_t *slot = podsim_hlo_table_enter(&f->by_text, text);
    if (!slot) return PODSIM_OUT_OF_MEMORY(f->err);
    if ((*id = *slot) != PODSIM_HLO_NONE) return PODSIM_OK;
    *id = *slot = (int32_t)f->spellings.count;
    PODSIM_APPEND(&f->spellings, (spelling){0});
    if (f->spellings.failed) return PODSIM_OUT_OF_MEMORY(f->err);
    podsim_hlo_id_lists *lists = &f->spellings.items[*id].lists;
    PODSIM_TRY(podsim_hlo_id_lists_parse(f->module, text, lists, f->err));
    for (int64_t i = 0; i < lists->ids.count; i++)
        f->highest_id = PODSIM_MAX(f->highest_id, lists->ids.items[i]);
    return spend(f, instruction, lists->ids.count);
}

static podsim_status read_count(finder *f, podsim_hlo_key key, int32_t *count) {
    podsim_hlo_scanner s = {f->module, podsim_hlo_get(f->module, &f->module->header, key).at,
                            f->err};
    int64_t value = 1;
    f->is_count_stated |= s.at != NULL;
    if (s.at) PODSIM_TRY(podsim_hlo_scan_integer(&s, 1, PODSIM_HLO_MAX_DEVICES, &value));
    *count = (int32_t)value;
    return PODSIM_OK;
}

/* The devices over which {devices=[4,2]<=[8]} lays an array; else 1. */
static int64_t devices_of_sharding(const finder *f, const podsim_hlo_instruction *instruction) {
    podsim_hlo_text sharding = podsim_hlo_get(f->module, instruction, PODSIM_HLO_sharding);
    podsim_hlo_scanner s = {f->module, sharding.at, f->err};
    int64_t dims[PODSIM_HLO_MAX_RANK];
    int rank = 0;
    if (!s.at || !podsim_hlo_accept_text(&s, "{devices=") ||
        podsim_hlo_scan_integers(&s, "[]", PODSIM_HLO_MAX_DEVICES, dims, &rank))
        return 1;
    return podsim_hlo_volume(dims, rank);
}

static podsim_status count_devices(finder *f) {
    const podsim_hlo_module *module = f->module;
    PODSIM_TRY(read_count(f, PODSIM_HLO_replica_count, &f->out->replicas));
    PODSIM_TRY(read_count(f, PODSIM_HLO_num_partitions, &f->out->partitions));
    int64_t partitions = f->is_count_stated ? f->out->partitions : f->highest_id + 1;
    const podsim_hlo_computation *entry = &module->computations.items[module->entry];
    for (int32_t i = 0; i < entry->count && !f->is_count_stated && f->highest_id == 0; i++) {
        int64_t devices = devices_of_sharding(f, &module->instructions.items[entry->first + i]);
        partitions = PODSIM_MAX(partitions, devices);
    }
    if (podsim_size_mul(partitions, f->out->replicas) > PODSIM_HLO_MAX_DEVICES)
        return PODSIM_HLO_REFUSE(module, module->header.name.at, f->err,
                                 "more than %d devices, which is podsim's limit",
                                 PODSIM_HLO_MAX_DEVICES);
    f->out->partitions = (int32_t)partitions;
    return PODSIM_OK;
}

static id_meaning meaning_of(const finder *f, const podsim_hlo_instruction *instruction) {
    const podsim_hlo_module *module = f->module;
    if (!f->is_count_stated) return DEVICES;
    if (!podsim_hlo_get(module, instruction, PODSIM_HLO_channel_id).at) return REPLICAS;
    if (podsim_hlo_is(podsim_hlo_get(module, instruction, PODSIM_HLO_use_global_device_ids),
                      "true"))
        return DEVICES;
    podsim_collective_op op = instruction->opcode.collective;
    return has_pairs(instruction) || op == PODSIM_ALL_TO_ALL || op == PODSIM_BROADCAST
               ? PARTITIONS
               : WHOLE_REPLICAS;
}

/* Id i of copy c stands for `width` devices in a row, from i * id_stride + c * copy_stride. */
typedef struct {
    const char *noun;
    int32_t id_count, id_stride, copies, copy_stride, width;
} numbering;

static numbering numbering_of(const podsim_hlo_devices *devices, id_meaning meaning) {
    int32_t replicas = devices->replicas, partitions = devices->partitions;
    switch (meaning) {
    case REPLICAS: return (numbering){"replica", replicas, partitions, partitions, 1, 1};
    case PARTITIONS: return (numbering){"partition", partitions, 1, replicas, partitions, 1};
    case WHOLE_REPLICAS: return (numbering){"replica", replicas, partitions, 1, 0, partitions};
    default: return (numbering){"device", replicas * partitions, 1, 1, 0, 1};
    }
}

/* An id may be in one group; or the source of one pair, and the target of one. */
static podsim_status check_ids(finder *f, const podsim_hlo_instruction *instruction,
                               const podsim_hlo_id_lists *lists, numbering n) {
    const char *at = instruction->name.at;
    bool are_pairs = has_pairs(instruction);
    for (int64_t i = 0; are_pairs && i < lists->sizes.count; i++)
        if (lists->sizes.items[i] != 2)
            return PODSIM_HLO_REFUSE(f->module, at, f->err, "a pair must have two ids, not %d",
                                     lists->sizes.items[i]);
    uint8_t *seen = calloc((size_t)n.id_count, 1);
    podsim_status status = seen ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(f->err);
    for (int64_t i = 0; !status && i < lists->ids.count; i++) {
        int32_t id = lists->ids.items[i];
        uint8_t role = are_pairs && i % 2 ? 2 : 1;
        if (id >= n.id_count)
            status = PODSIM_HLO_REFUSE(f->module, at, f->err,
                                       "'%.*s' names %s %d, but the module has %d; check "
                                       "replica_count and num_partitions in its first line",
                                       PODSIM_HLO_SHOW(instruction->name), n.noun, id, n.id_count);
        else if (seen[id] & role)
            status = PODSIM_HLO_REFUSE(f->module, at, f->err, "'%.*s' names %s %d twice",
                                       PODSIM_HLO_SHOW(instruction->name), n.noun, id);
        else
            seen[id] |= role;
    }
    free(seen);
    return status;
}

/* NULL stands for every id, in order. */
static void add_group(podsim_hlo_groups *groups, const int32_t *ids, int32_t size, numbering n) {
    if (size * n.width == 1 || (ids && size == 2 && ids[0] == ids[1])) return;
    groups->size = PODSIM_MAX(groups->size, size * n.width);
    for (int32_t copy = 0; copy < n.copies; copy++) {
        for (int32_t i = 0; i < size * n.width; i++)
            PODSIM_APPEND(&groups->lists.ids, (ids ? ids[i / n.width] : i / n.width) * n.id_stride +
                                                  copy * n.copy_stride + i % n.width);
        PODSIM_APPEND(&groups->lists.sizes, size * n.width);
    }
}

/* Replaces *id, which is that of a spelling, by that of its groups. */
static podsim_status resolve(finder *f, const podsim_hlo_instruction *instruction, int32_t *id) {
    id_meaning meaning = meaning_of(f, instruction);
    const podsim_hlo_id_lists *lists = &f->spellings.items[*id].lists;
    int32_t *known = &f->spellings.items[*id].groups[has_pairs(instruction)][meaning];
    if (!*known) {
        numbering n = numbering_of(f->out, meaning);
        PODSIM_TRY(spend(f, instruction, (int64_t)f->out->replicas * f->out->partitions));
        PODSIM_TRY(check_ids(f, instruction, lists, n));
        PODSIM_APPEND(&f->out->groups, (podsim_hlo_groups){.size = 1});
        if (f->out->groups.failed) return PODSIM_OUT_OF_MEMORY(f->err);
        *known = (int32_t)f->out->groups.count;
        podsim_hlo_groups *groups = &f->out->groups.items[*known - 1];
        if (lists->sizes.count == 0 && !has_pairs(instruction))
            add_group(groups, NULL, n.id_count, n);
        for (int64_t i = 0, first = 0; i < lists->sizes.count; first += lists->sizes.items[i++])
            add_group(groups, &lists->ids.items[first], lists->sizes.items[i], n);
        if (groups->lists.ids.failed || groups->lists.sizes.failed)
            return PODSIM_OUT_OF_MEMORY(f->err);
    }
    *id = *known - 1;
    return PODSIM_OK;
}

podsim_status podsim_hlo_devices_find(const podsim_hlo_module *module, podsim_hlo_devices *out,
                                      int32_t *group_ids, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    finder f = {.module = module, .out = out, .err = err};
    const podsim_hlo_instruction *instructions = module->instructions.items;
    *out = (podsim_hlo_devices){0};
    for (int64_t i = 0; i < module->instructions.count; i++) {
        podsim_hlo_text text = ids_text(module, &instructions[i]);
        if (text.at) PODSIM_CHECK(find_spelling(&f, &instructions[i], text, &group_ids[i]));
    }
    PODSIM_CHECK(count_devices(&f));
    for (int64_t i = 0; f.spellings.items && i < module->instructions.count; i++)
        if (ids_text(module, &instructions[i]).at)
            PODSIM_CHECK(resolve(&f, &instructions[i], &group_ids[i]));
done:
    for (int64_t i = 0; i < f.spellings.count; i++)
        podsim_hlo_id_lists_release(&f.spellings.items[i].lists);
    free(f.spellings.items);
    free(f.by_text.slots);
    return status;
}

void podsim_hlo_devices_release(podsim_hlo_devices *devices) {
    for (int64_t i = 0; i < devices->groups.count; i++)
        podsim_hlo_id_lists_release(&devices->groups.items[i].lists);
    free(devices->groups.items);
    *devices = (podsim_hlo_devices){0};
}
