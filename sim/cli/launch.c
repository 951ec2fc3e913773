#include "sim/cli/launch.h"

#include <xxhash.h>

#include <podsim/internal/fail.h>

#include "replica/launcher.h"

/* A word of a command line, in a fixed size. */
typedef struct {
    uint64_t hash;
    bool is_end;
    char shown[204];
} word_summary;

static word_summary summarize(const char *word) {
    if (!word) return (word_summary){.is_end = true, .shown = "no more words"};
    word_summary summary = {.hash = XXH3_64bits(word, strlen(word))};
    snprintf(summary.shown, sizeof summary.shown, "'%.200s'", word);
    return summary;
}

/* Collective. */
static podsim_status agree_on_words(podsim_comm *world, char *const *words, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    word_summary root;
    do {
        const word_summary own = root = summarize(*words);
        podsim_comm_broadcast(world, 0, &root, sizeof root);
        if (!status && (own.is_end != root.is_end || own.hash != root.hash))
            status = PODSIM_FAIL(err, PODSIM_EINPUT,
                                 "the command lines differ: rank %d has %s where rank 0 has %s; "
                                 "all ranks share one job, so give them the same words, and launch "
                                 "separate jobs separately",
                                 podsim_comm_rank(world), own.shown, root.shown);
        if (*words) words++;
    } while (!root.is_end);
    return podsim_comm_agree(world, status, err);
}

podsim_status podsim_launch_join(podsim_launch *launch, char *const *words, bool shares_work,
                                 podsim_status parsed, podsim_error *err) {
    /* Given several programs, mpirun may be running a command that shares work beside this one. */
    if (!shares_work && !podsim_launcher_has_several_programs()) {
        *launch = (podsim_launch){podsim_comm_alone(), .is_first = podsim_launcher_rank() == 0};
        /* Otherwise a failure on another rank would make mpirun kill rank 0 before it prints the
         * error. */
        return launch->is_first ? parsed : PODSIM_OK;
    }
    launch->world = podsim_comm_start();
    int rank = podsim_comm_rank(launch->world);
    podsim_status status = podsim_comm_size(launch->world) == 1
                               ? podsim_launcher_check_single(&rank, err)
                               : agree_on_words(launch->world, words, err);
    launch->is_first = rank == 0;
    return status ? status : podsim_comm_agree(launch->world, parsed, err);
}
