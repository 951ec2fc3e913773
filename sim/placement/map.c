/* The terminal map: a panel for each z plane, side by side. A small pod shows replica numbers and
 * the links that join them; a large one shows one mark for each chip. On the map
 * of a mesh's axis, the indices along that axis stand in for replicas. */
#include "sim/placement/map.h"

#include "sim/text/terminal.h"
#include "topology/device_mesh/mesh.h"
#include "topology/extent.h"
#include "topology/spelling.h"

enum {
    MOST_NUMBERED_ROWS = 32, /* Of chips, from top to bottom of the whole map. */
    MOST_DRAWN_CHIPS = 1 << 15,
    MOST_DRAWN_SLICES = 4,
    GUTTER = 4,  /* Columns between panels. */
    NOBODY = -1, /* In place of a replica. */
    DIM = 244,   /* Of xterm's 256 colours. */
    ALARM = 196
};

typedef struct {
    FILE *out;
    bool has_color;
    const podsim_pod *pod;
    int32_t replicas;
    int32_t group_size;  /* 0 without groups. */
    int32_t *owners;     /* [core] The replica there. */
    int32_t *successors; /* [core] The next core along a mesh's axis. NULL for replicas. */
    bool spans_chips;    /* Some replica does. */
    bool splits_chips;   /* The cores of some chip differ in their owner. */

    bool is_numbered;
    int digits;     /* Of a replica's number. */
    int chip_width; /* Columns for a chip, and */
    int gap;        /* for the link after it. */
    int margin;     /* Columns for a row's label. */
    int owed;       /* Spaces to print if anything follows on the line. */
} canvas;

static int digits_of(int32_t value) {
    return snprintf(NULL, 0, "%d", value);
}

static void put(canvas *map, int color, const char *text) {
    fprintf(map->out, "%*s", map->owed, "");
    map->owed = 0;
    if (map->has_color)
        fprintf(map->out, "\033[38;5;%dm%s\033[0m", color, text);
    else
        fputs(text, map->out);
}

static void put_number(canvas *map, int color, int32_t number, int width) {
    map->owed += width - digits_of(number);
    put(map, color, podsim_spell_integers(&number, 1, "").text);
}

static void end_line(canvas *map) {
    fputc('\n', map->out);
    map->owed = 0;
}

/* What a mark or a colour stands for: a group, or else a replica of several chips; or neither. */
static int32_t family_of(const canvas *map, int32_t replica) {
    if (map->group_size) return replica / map->group_size;
    return map->spans_chips ? replica : NOBODY;
}

/* Families get colours far apart; a plain ring runs once through the spectrum. */
static int color_of(const canvas *map, int32_t replica) {
    static const int spectrum[] = {33, 39, 44, 42, 76, 142, 178, 208, 204, 170, 135};
    const int64_t count = PODSIM_COUNT_OF(spectrum), family = family_of(map, replica);
    return spectrum[family == NOBODY ? replica * count / map->replicas : family * 4 % count];
}

static const int32_t *owners_on(const canvas *map, int32_t chip) {
    return &map->owners[(ptrdiff_t)chip * map->pod->spec.chip.cores];
}

/* A replica on chip `from` whose successor is on chip `to`, or that lies on both; or NOBODY. */
static int32_t replica_joining(const canvas *map, int32_t from, int32_t to) {
    int32_t cores = map->pod->spec.chip.cores;
    for (int32_t i = 0; to >= 0 && i < cores; i++) {
        int32_t replica = owners_on(map, from)[i];
        if (map->successors) {
            if (replica != NOBODY && map->successors[from * cores + i] / cores == to)
                return replica;
            continue;
        }
        int32_t sought = map->spans_chips ? replica : (replica + 1) % PODSIM_MAX(map->replicas, 1);
        for (int32_t j = 0; replica != NOBODY && j < cores; j++)
            if (owners_on(map, to)[j] == sought) return replica;
    }
    return NOBODY;
}

/* One column for the link that leaves a chip by +x or +y. */
static void put_link(canvas *map, int32_t chip, int axis) {
    int32_t id = map->pod->sites[chip].links[podsim_port(axis, false)], replica = NOBODY;
    const podsim_link *link = id < 0 ? NULL : &map->pod->links[id];
    if (link)
        replica = PODSIM_MAX(replica_joining(map, chip, link->target),
                             replica_joining(map, link->target, chip));
    if (link && link->speed < 1)
        put(map, ALARM, link->speed == 0 ? "╳" : "~");
    else if (replica != NOBODY)
        put(map, color_of(map, replica), axis == 0 ? "─" : "│");
    else
        map->owed++;
}

static void put_vacancy(canvas *map, int32_t core) {
    bool is_present = podsim_pod_has_core(map->pod, core);
    put(map, is_present ? DIM : ALARM, is_present ? "·" : "×");
}

static void put_numbers(canvas *map, int32_t chip) {
    int32_t cores = map->pod->spec.chip.cores;
    for (int32_t i = 0; i < (map->splits_chips ? cores : 1); i++) {
        int32_t core = chip * cores + i, replica = map->owners[core];
        if (i) put(map, DIM, "/");
        if (replica == NOBODY) {
            map->owed += map->digits - 1;
            put_vacancy(map, core);
        } else {
            bool is_slow = map->pod->cores[core].speed < 1;
            put_number(map, is_slow ? ALARM : color_of(map, replica), replica, map->digits);
        }
    }
}

static const char *arrow_from(const canvas *map, int32_t chip) {
    static const char *const arrows[PODSIM_PORTS] = {"→", "←", "↓", "↑", "+", "-"};
    for (int port = 0; port < PODSIM_PORTS; port++)
        if (replica_joining(map, chip, map->pod->sites[chip].neighbors[port]) != NOBODY)
            return arrows[port];
    return "*";
}

static void put_mark(canvas *map, int32_t chip) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    int32_t cores = map->pod->spec.chip.cores, replica = NOBODY;
    for (int32_t i = 0; i < cores && replica == NOBODY; i++) replica = owners_on(map, chip)[i];
    if (replica == NOBODY) {
        put_vacancy(map, chip * cores);
        return;
    }
    int32_t family = family_of(map, replica);
    const char letter[] = {letters[(size_t)PODSIM_MAX(family, 0) % (sizeof letters - 1)], '\0'};
    put(map, color_of(map, replica), family == NOBODY ? arrow_from(map, chip) : letter);
}

static int panel_width(const canvas *map) {
    return map->margin + map->pod->spec.extent[0] * (map->chip_width + map->gap);
}

/* Each of the next four draws one line of one panel, and moves on by the panel's width. */
typedef void line_fn(canvas *map, int32_t y, int32_t z);

static void put_title(canvas *map, int32_t y, int32_t z) {
    (void)y;
    map->owed += map->margin;
    put(map, DIM, "z=");
    put_number(map, DIM, z, digits_of(z));
    map->owed += panel_width(map) - map->margin - 2 - digits_of(z);
}

static void put_ruler(canvas *map, int32_t y, int32_t z) {
    (void)y, (void)z;
    map->owed += map->margin - 4;
    put(map, DIM, "y\\x");
    map->owed++;
    for (int32_t x = 0; x < map->pod->spec.extent[0]; x++) {
        bool fits = digits_of(x) <= map->chip_width;
        int width = map->is_numbered && fits ? PODSIM_MAX(map->digits, digits_of(x)) : 1;
        put_number(map, DIM, map->is_numbered && fits ? x : x % 10, width);
        map->owed += map->chip_width - width + map->gap;
    }
}

static void put_chips(canvas *map, int32_t y, int32_t z) {
    put_number(map, DIM, y, map->margin - 3);
    map->owed += 3;
    for (int32_t x = 0; x < map->pod->spec.extent[0]; x++) {
        int32_t chip = podsim_pod_chip_at(map->pod, (int32_t[]){x, y, z});
        if (map->is_numbered) {
            put_numbers(map, chip);
            map->owed++;
            put_link(map, chip, 0);
            map->owed++;
        } else {
            put_mark(map, chip);
            map->owed += map->gap;
        }
    }
}

static void put_links_down(canvas *map, int32_t y, int32_t z) {
    int before = map->splits_chips ? map->digits : map->digits - 1;
    map->owed += map->margin;
    for (int32_t x = 0; x < map->pod->spec.extent[0]; x++) {
        map->owed += before;
        put_link(map, podsim_pod_chip_at(map->pod, (int32_t[]){x, y, z}), 1);
        map->owed += map->chip_width - before - 1 + map->gap;
    }
}

static void draw_line(canvas *map, line_fn *line, int32_t y, podsim_range planes) {
    for (int64_t z = planes.begin; z < planes.end; z++) {
        line(map, y, (int32_t)z);
        map->owed += GUTTER;
    }
    end_line(map);
}

static void draw_planes(canvas *map, podsim_range planes) {
    const podsim_pod_spec *spec = &map->pod->spec;
    if (spec->extent[2] > 1) draw_line(map, put_title, 0, planes);
    draw_line(map, put_ruler, 0, planes);
    for (int32_t y = 0; y < spec->extent[1]; y++) {
        draw_line(map, put_chips, y, planes);
        if (map->is_numbered) draw_line(map, put_links_down, y, planes);
    }
    if (!map->is_numbered || spec->wrap[1]) end_line(map);
}

static void draw_legend(const canvas *map, const char *axis, int columns) {
    const podsim_pod *pod = map->pod;
    int32_t used_cores = 0;
    for (int32_t core = 0; core < pod->core_count; core++)
        used_cores += map->owners[core] != NOBODY;
    const char *key = "Arrows point to the next replica's chip: + and - along z, * for a jump.";
    if (map->is_numbered)
        key = map->spans_chips ? "Numbers are replicas; lines join the chips of one."
                               : "Numbers are replicas; lines join consecutive ones.";
    else if (family_of(map, 0) != NOBODY)
        key = map->group_size ? "Each mark is a chip; letters tell groups apart."
                              : "Each mark is a chip; letters tell replicas apart.";
    char legend[384] = "";
    if (!axis)
        PODSIM_APPEND_TEXT(legend, "%s", key);
    else if (map->is_numbered)
        PODSIM_APPEND_TEXT(legend, "Numbers are indices along %s; lines join consecutive ones.",
                           axis);
    else
        PODSIM_APPEND_TEXT(
            legend, "Arrows point to the next chip along %s: + and - in z, * for a jump.", axis);
    PODSIM_APPEND_TEXT(legend, "%s%s%s%s",
                       used_cores + pod->missing_core_count < pod->core_count ? " · is unused."
                                                                              : "",
                       pod->missing_core_count ? " × is missing." : "",
                       map->is_numbered && pod->failed_link_count ? " ╳ is a failed link." : "",
                       map->is_numbered && pod->has_slow_links ? " ~ is a slow link." : "");
    podsim_terminal_wrap(map->out, legend, 0, columns);
}

static void find_owners(canvas *map, const podsim_assignment *placed) {
    const podsim_pod *pod = map->pod;
    int32_t width = placed->cores_per_replica, cores = pod->spec.chip.cores;
    for (int32_t i = 0; i < placed->replica_count * width; i++) {
        map->owners[placed->cores[i]] = i / width;
        map->spans_chips |= placed->cores[i] / cores != placed->cores[i - i % width] / cores;
    }
}

static void find_split_chips(canvas *map) {
    const podsim_pod *pod = map->pod;
    const int32_t cores = pod->spec.chip.cores;
    map->splits_chips = false;
    for (int32_t core = 0; core < pod->core_count; core++) {
        int32_t first = core - core % cores;
        map->splits_chips |= map->owners[core] != map->owners[first] ||
                             podsim_pod_has_core(pod, core) != podsim_pod_has_core(pod, first);
    }
}

/* As many as fit, less any that would not save a row of panels. */
static int32_t panels_abreast(const canvas *map, int columns) {
    int32_t depth = map->pod->spec.extent[2];
    int32_t most = PODSIM_MAX((columns + GUTTER) / (panel_width(map) + GUTTER), 1);
    return (int32_t)podsim_ceil_div(depth, podsim_ceil_div(depth, most));
}

/* The most detail that fits. False if nothing does. */
static bool choose_style(canvas *map, int columns) {
    const podsim_pod *pod = map->pod;
    map->margin = 5 + digits_of(pod->spec.extent[1] - 1);
    map->digits = digits_of(PODSIM_MAX(map->replicas - 1, 0));
    map->chip_width =
        map->splits_chips ? pod->spec.chip.cores * (map->digits + 1) - 1 : map->digits;
    map->gap = 3;
    int64_t rows =
        podsim_ceil_div(pod->spec.extent[2], panels_abreast(map, columns)) * pod->spec.extent[1];
    map->is_numbered = rows <= MOST_NUMBERED_ROWS && panel_width(map) <= columns;
    if (map->is_numbered) return true;
    map->chip_width = 1;
    map->gap = 1;
    if (panel_width(map) > columns) map->gap = 0;
    return pod->chip_count <= MOST_DRAWN_CHIPS && panel_width(map) <= columns;
}

/* False if the pod is too large to draw. */
static bool draw(canvas *map, const char *axis) {
    const int columns = podsim_terminal_columns(map->out);
    find_split_chips(map);
    if (!choose_style(map, columns)) {
        fputs("The pod is too large to draw here.\n", map->out);
        return false;
    }
    const int32_t depth = map->pod->spec.extent[2], abreast = panels_abreast(map, columns);
    for (int32_t z = 0; z < depth; z += abreast)
        draw_planes(map, (podsim_range){z, PODSIM_MIN(z + abreast, depth)});
    draw_legend(map, axis, columns);
    return true;
}

/* A map for each axis that is longer than 1 within the first slice. */
static void draw_mesh(canvas *map, const podsim_mesh *mesh) {
    const int32_t slice_cores = map->pod->core_count;
    if (podsim_pod_slice_count(mesh->pod) > 1) fputs("The first slice:\n", map->out);
    bool is_first = true;
    for (int32_t axis = 0; axis < mesh->sizes.rank; axis++) {
        const int32_t stride = (int32_t)podsim_mesh_volume(&mesh->sizes, axis + 1);
        const int32_t size = mesh->sizes.along[axis];
        map->replicas = size / podsim_mesh_axis_slices(mesh, axis);
        if (map->replicas == 1 && !(is_first && axis == mesh->sizes.rank - 1)) continue;
        for (int32_t i = 0; i < mesh->core_count; i++) {
            const int32_t core = mesh->cores[i], index = i / stride % size;
            if (core >= slice_cores) continue;
            map->owners[core] = index;
            map->successors[core] = mesh->cores[i + ((index + 1) % map->replicas - index) * stride];
        }
        if (!is_first) end_line(map);
        is_first = false;
        if (!draw(map, mesh->axes[axis].name)) return;
    }
}

static void draw_replicas(canvas map, const podsim_assignment *placed) {
    const podsim_pod *pod = placed->pod;
    const int32_t slices = podsim_pod_slice_count(pod);
    find_owners(&map, placed);
    for (int32_t slice = 0; slice < PODSIM_MIN(slices, MOST_DRAWN_SLICES); slice++) {
        if (slices > 1) fprintf(map.out, "%sSlice %d:\n", slice ? "\n" : "", slice);
        map.pod = pod->slices[slice];
        if (!draw(&map, NULL)) return;
        map.owners += map.pod->core_count;
    }
    if (slices > MOST_DRAWN_SLICES)
        fprintf(map.out, "\nOnly the first %d of the %d slices are drawn.\n", MOST_DRAWN_SLICES,
                slices);
}

podsim_status podsim_machine_draw(const podsim_machine *machine, int32_t group_size, FILE *out,
                                  podsim_error *err) {
    const podsim_assignment *placed = machine->assignment;
    const int32_t cores = machine->pod->core_count;
    canvas map = {.out = out,
                  .has_color = podsim_terminal_has_color(out),
                  .pod = machine->pod->slices[0],
                  .owners = calloc((size_t)cores * 2, sizeof(int32_t))};
    if (!map.owners) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t core = 0; core < cores; core++) map.owners[core] = NOBODY;
    if (podsim_machine_has_named_mesh(machine)) {
        map.successors = map.owners + cores;
        draw_mesh(&map, machine->mesh);
    } else {
        map.replicas = placed->replica_count;
        map.group_size = group_size > 1 && group_size < placed->replica_count ? group_size : 0;
        draw_replicas(map, placed);
    }
    free(map.owners);
    return PODSIM_OK;
}
