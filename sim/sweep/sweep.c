/* Every rank evaluates its share. The others report to rank 0, which looks for reports between its
 * own training steps, and answers each with whether to go on. */
#include "sim/sweep/sweep.h"

#include <unistd.h>

#include "sim/host/host.h"
#include "sim/sweep/order.h"
#include "sim/sweep/scores.h"

enum { PROGRESS_SECONDS = 5, IDLE_MICROSECONDS = 2000, MAX_REPORT_POINTS = 1024 };
/* A report waits for rank 0, so points that take no time are reported together. */
static const double report_seconds = 0.25;

typedef struct {
    int64_t count;  /* Of the points that follow. */
    int64_t ending; /* Why the rank has stopped early, or 0. */
    bool is_last;
} report;

typedef struct {
    podsim_comm *comm;
    const podsim_sweep_spec *spec;
    bool is_root;
    podsim_point_score *scores; /* For each point of the grid, what an earlier sweep found. */
    podsim_point *points;       /* On rank 0 the whole grid; elsewhere those not yet reported. */
    int64_t count;              /* Of the finished points among them. */
    podsim_arena arena;         /* Holds their outcomes' parts. */
    int64_t ending;             /* Why to stop early, or 0. */
    double spoke_at;            /* The last report, or on rank 0 the last line of progress. */
    podsim_status status;
    podsim_error *err;

    /* Rank 0's. */
    const podsim_sweep_store *store;
    int busy_ranks; /* Other than itself. */
    int64_t committed_count;
    bool has_new_score;
    double committed_at, commit_seconds;
} sweep;

static void note_status(sweep *s, podsim_status status, const podsim_error *err) {
    if (!status || s->status) return;
    s->status = status;
    *s->err = *err;
    s->ending = PODSIM_ENDED_BY_FAILURE;
}

static void commit(sweep *s) {
    double started_at = podsim_host_seconds();
    podsim_ranking ranking;
    podsim_error err;
    podsim_status status = podsim_order_points(s->spec, s->points, &ranking, &err);
    note_status(s, status ? status : s->store->commit(s->store->context, &ranking, &err), &err);
    podsim_ranking_release(&ranking);
    s->committed_count = s->count;
    s->has_new_score = false;
    s->committed_at = podsim_host_seconds();
    s->commit_seconds = s->committed_at - started_at;
}

/* A resumed sweep prices its earlier points again, and until then has nothing to add. */
static bool has_news(const sweep *s) {
    return s->store->commit && (s->has_new_score || s->count > s->committed_count);
}

static bool is_commit_due(const sweep *s) {
    if (!has_news(s) || s->status || s->count == s->spec->grid->point_count) return false;
    double wanted = s->has_new_score ? 0 : s->spec->grid->base->output.commit_interval;
    return s->ending || podsim_host_seconds() - s->committed_at >=
                            podsim_output_interval_seconds(wanted, s->commit_seconds);
}

static void add_point(sweep *s, const podsim_point *point) {
    if (!s->is_root) {
        s->points[s->count++] = *point;
        return;
    }
    s->has_new_score |= point->score.is_known && !s->scores[point->index].is_known;
    s->points[point->index] = *point;
    s->count++;
}

static int64_t part_bytes(const podsim_outcome *outcome) {
    return outcome->part_count * (int64_t)sizeof *outcome->parts;
}

static void send_point(const sweep *s, const podsim_point *point) {
    podsim_comm_send(s->comm, 0, point, sizeof *point);
    if (point->outcome.part_count)
        podsim_comm_send(s->comm, 0, point->outcome.parts, part_bytes(&point->outcome));
}

static void receive_point(sweep *s, int from) {
    podsim_point point;
    podsim_outcome_part parts[PODSIM_MAX_PARTS];
    podsim_outcome *outcome = &point.outcome;
    podsim_error err;
    podsim_comm_receive(s->comm, from, &point, sizeof point);
    if (outcome->part_count) podsim_comm_receive(s->comm, from, parts, part_bytes(outcome));
    outcome->parts = podsim_arena_copy(&s->arena, parts, outcome->part_count, sizeof *parts);
    if (outcome->parts)
        add_point(s, &point);
    else
        note_status(s, PODSIM_OUT_OF_MEMORY(&err), &err);
}

static void send_report(sweep *s, bool is_last) {
    const report header = {s->count, s->ending, is_last};
    podsim_comm_send(s->comm, 0, &header, sizeof header);
    for (int64_t i = 0; i < s->count; i++) send_point(s, &s->points[i]);
    podsim_comm_receive(s->comm, 0, &s->ending, sizeof s->ending);
    podsim_arena_release(s->arena);
    s->arena = (podsim_arena){0};
    s->count = 0;
    s->spoke_at = podsim_host_seconds();
}

static void receive_report(sweep *s, int from) {
    report header;
    podsim_comm_receive(s->comm, from, &header, sizeof header);
    for (int64_t i = 0; i < header.count; i++) receive_point(s, from);
    s->ending = PODSIM_MAX(s->ending, header.ending);
    s->busy_ranks -= header.is_last;
    podsim_comm_send(s->comm, from, &s->ending, sizeof s->ending);
}

static void show_progress(sweep *s) {
    if (podsim_host_seconds() - s->spoke_at < PROGRESS_SECONDS) return;
    fprintf(stderr, "%s of %s points done\n", podsim_format_count(s->count).text,
            podsim_format_count(s->spec->grid->point_count).text);
    s->spoke_at = podsim_host_seconds();
}

/* Comes between points and between steps. Returns why to stop, or 0. */
static int64_t poll(void *context) {
    sweep *s = context;
    podsim_ending wish =
        podsim_loop_wish_to_end(s->spec->grid->base, s->spec->start_seconds, 2 * s->commit_seconds);
    s->ending = PODSIM_MAX(s->ending, (int64_t)wish);
    if (!s->is_root) return s->ending;
    for (int from; s->busy_ranks && (from = podsim_comm_find_sender(s->comm)) >= 0;)
        receive_report(s, from);
    if (is_commit_due(s)) commit(s);
    show_progress(s);
    return s->ending;
}

static void evaluate(sweep *s, int64_t index) {
    podsim_point point = {.index = index, .score = s->scores[index]};
    podsim_error err;
    podsim_status status =
        podsim_point_evaluate(s->spec, &(podsim_watcher){poll, s}, &point, &s->arena, &err);
    note_status(s, status, &err);
    if (status) return;
    if (!point.is_finished) {
        s->ending = PODSIM_MAX(poll(s), PODSIM_ENDED_AT_TIME_LIMIT);
        return;
    }
    add_point(s, &point);
    if (!s->is_root && (s->spec->train || s->count == MAX_REPORT_POINTS ||
                        podsim_host_seconds() - s->spoke_at >= report_seconds))
        send_report(s, false);
}

/* Points are dealt in rounds, each starting one rank later than the last. Otherwise two ranks would
 * each get one value of a two-valued setting, however unequal their costs. */
static void evaluate_share(sweep *s, bool of_scored_points) {
    int ranks = podsim_comm_size(s->comm);
    int64_t dealt = 0;
    for (int64_t index = 0; index < s->spec->grid->point_count; index++) {
        if (s->scores[index].is_known != of_scored_points) continue;
        bool is_own = (dealt + dealt / ranks) % ranks == podsim_comm_rank(s->comm);
        dealt++;
        if (is_own && !poll(s)) evaluate(s, index);
    }
}

static podsim_status prepare(sweep *s, podsim_error *err) {
    int64_t count = s->spec->grid->point_count;
    s->scores = calloc((size_t)count, sizeof *s->scores);
    s->points = calloc((size_t)(s->is_root ? count : MAX_REPORT_POINTS), sizeof *s->points);
    if (!s->scores || !s->points) return PODSIM_OUT_OF_MEMORY(err);
    if (!s->is_root || !s->store->earlier) return PODSIM_OK;
    PODSIM_TRY(
        podsim_scores_read(s->store->earlier, s->spec->grid, s->scores, &s->committed_count, err));
    for (int64_t i = 0; i < count; i++)
        if (s->scores[i].is_known) s->points[i].score = s->scores[i];
    return PODSIM_OK;
}

/* If every point fails for one reason, it is reported as an error in the base configuration. */
static podsim_status refuse_if_hopeless(const podsim_ranking *ranking, podsim_error *err) {
    if (ranking->feasible_count > 0 || ranking->pending_count > 0) return PODSIM_OK;
    const char *cause = ranking->rows[0].reason;
    for (int64_t i = 1; i < ranking->infeasible_count; i++)
        if (strcmp(ranking->rows[i].reason, cause) != 0) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "no point of the sweep can run: %s", cause);
}

/* Gives a large sweep's first rows their findings, which changes no row's place. */
static podsim_status diagnose_leaders(sweep *s, podsim_ranking *ranking, podsim_error *err) {
    const int64_t count =
        PODSIM_MIN(ranking->feasible_count, (int64_t)PODSIM_COUNT_OF(ranking->leaders));
    bool has_findings = false;
    for (int64_t i = 0; i < count; i++) {
        podsim_point *point = &s->points[ranking->leaders[i]];
        PODSIM_TRY(podsim_point_diagnose(s->spec, point, err));
        has_findings |= *point->findings != '\0';
    }
    if (!has_findings) return PODSIM_OK;
    podsim_ranking_release(ranking);
    return podsim_order_points(s->spec, s->points, ranking, err);
}

static podsim_status conclude(sweep *s, podsim_ranking *out, podsim_error *err) {
    for (poll(s); s->busy_ranks; poll(s)) usleep(IDLE_MICROSECONDS);
    PODSIM_TRY(podsim_order_points(s->spec, s->points, out, err));
    PODSIM_TRY(refuse_if_hopeless(out, err));
    if (out->pending_count == 0 && !podsim_sweep_diagnoses_all(s->spec))
        PODSIM_TRY(diagnose_leaders(s, out, err));
    if (out->pending_count == 0) s->ending = PODSIM_ENDED_COMPLETE;
    bool failed_at_once = s->ending == PODSIM_ENDED_BY_FAILURE && s->count == 0;
    if (!s->store->commit || (out->pending_count && (!has_news(s) || failed_at_once)))
        return PODSIM_OK;
    return s->store->commit(s->store->context, out, err);
}

podsim_status podsim_sweep_run(podsim_comm *comm, const podsim_sweep_spec *spec,
                               const podsim_sweep_store *store, podsim_ranking *out,
                               podsim_ending *ending, podsim_error *err) {
    *out = (podsim_ranking){0};
    sweep s = {.comm = comm,
               .spec = spec,
               .is_root = podsim_comm_rank(comm) == 0,
               .err = err,
               .store = store,
               .busy_ranks = podsim_comm_size(comm) - 1,
               .committed_count = -1};
    s.spoke_at = s.committed_at = podsim_host_seconds();
    s.status = podsim_comm_agree(comm, prepare(&s, err), err);
    if (s.scores && s.points && !s.status) {
        podsim_comm_broadcast(comm, 0, s.scores,
                              spec->grid->point_count * (int64_t)sizeof *s.scores);
        evaluate_share(&s, true);
        evaluate_share(&s, false);
        podsim_error failure;
        if (s.is_root)
            note_status(&s, conclude(&s, out, &failure), &failure);
        else
            send_report(&s, true);
        podsim_comm_broadcast(comm, 0, &s.ending, sizeof s.ending);
    }
    free(s.scores);
    free(s.points);
    podsim_arena_release(s.arena);
    *ending = (podsim_ending)s.ending;
    return podsim_comm_agree(comm, s.status, err);
}
