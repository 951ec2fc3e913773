/* Cross-replica ops for your own MPI program, on its communicator and its buffers. The program
 * starts and finalizes MPI itself.
 *
 * A team deals an assignment's replicas to the ranks, in blocks. A tensor holds the rows of the
 * calling rank's replicas, and all inputs of one call are dealt alike. Results depend on which rows
 * each replica has, and not on the number of ranks. An output has the type of the first input, and
 * may not overlap an input.
 *
 * A call that takes an `err` is collective, and all ranks get the same status and message. One
 * thread at a time may use a team. A failure of MPI itself ends the job, whatever error handler
 * your communicator has: a rank cannot tell a waiting peer that its message is lost. */
#pragma once

#include <mpi.h>

#include <podsim/podsim.h>

PODSIM_BEGIN_DECLS

/* ---- Teams ---- */

typedef struct podsim_team podsim_team;

/* Zero is the default for every field. */
typedef struct {
    const char *algorithm; /* Of every all-reduce; by default the fastest for each. */
    /* Floating types, by name. By default all-reduce uses its carrier, and other sums float64. */
    const char *wire_type, *sum_type;
    podsim_warning_fn *warn; /* For the device policy `warn`; called on each rank that gives it. */
    void *warn_context;
} podsim_team_options;

/* Works on a duplicate of comm. Borrows the assignment's pod. `options` may be NULL. The caller
 * owns *out, which is NULL on failure. */
PODSIM_API podsim_status podsim_team_create(MPI_Comm comm, const podsim_assignment *assignment,
                                            const podsim_team_options *options, podsim_team **out,
                                            podsim_error *err);
/* Collective, and comes before MPI_Finalize. Accepts NULL. */
PODSIM_API void podsim_team_destroy(podsim_team *team);

/* This rank's block. With more ranks than replicas the last ones have none, and pass no rows. */
PODSIM_API int32_t podsim_team_first_replica(const podsim_team *team);
PODSIM_API int32_t podsim_team_replica_count(const podsim_team *team);

/* What the team's calls so far would have cost on the pod's links. The same on every rank. */
typedef struct {
    double seconds; /* Simulated, of collectives and copies. Your own compute is not in it. */
    int64_t collectives;
    podsim_copy_count copies;
    const double *link_bytes; /* An entry for each of podsim_pod_links. The team owns it. */
} podsim_team_usage;

PODSIM_API podsim_team_usage podsim_team_get_usage(const podsim_team *team);

/* The explicit copy, which every device policy allows: puts each share on its replica. */
PODSIM_API podsim_status podsim_team_copy(podsim_team *team, podsim_tensor *tensor,
                                          podsim_error *err);

/* ---- Ops. Each applies the thread's device policy to its inputs. ---- */

/* Sums x, which is floating and has one row a replica, over groups of consecutive replicas; a group
 * size of 0 means all. sums[rows][columns] is in x's carrier. No precision policy applies. */
PODSIM_API podsim_status podsim_team_all_reduce(podsim_team *team, int32_t group_size,
                                                podsim_tensor *x, void *sums, podsim_error *err);

/* The ops below cast floating inputs to the global precision policy's compute type. */

typedef struct {
    double real, imaginary;
    int64_t integer; /* Of an integer tensor: exact, and rounded down. */
} podsim_l2_loss;

/* Half the sum of the squares of t over all replicas. t has any type, and is its own gradient. */
PODSIM_API podsim_status podsim_team_l2_loss(podsim_team *team, podsim_tensor *t,
                                             podsim_l2_loss *loss, podsim_error *err);

typedef struct {
    const char *name;         /* One of podsim_losses. */
    podsim_tensor *logits;    /* [rows][classes] */
    podsim_tensor *labels;    /* The same shape in any real type; or int32 or int64 [rows][1]. */
    const double *pos_weight; /* For a loss that takes it: one value, or one for each class. */
    int64_t pos_weight_count;
    void *losses;   /* Out, or NULL: [rows][classes] for a sigmoid loss, else [rows]. */
    void *gradient; /* Out, or NULL: [rows][classes], of the sum of the losses. */
} podsim_cross_entropy;

/* *mean is that of all losses on all replicas. */
PODSIM_API podsim_status podsim_team_cross_entropy(podsim_team *team,
                                                   const podsim_cross_entropy *args, double *mean,
                                                   podsim_error *err);

/* ---- Cross-replica batch norm. A row of x is one or more vectors of channels, as in NHWC. ---- */

typedef struct {
    int64_t channels;
    int32_t group_size; /* Consecutive replicas that share statistics; 0 means all. */
    double epsilon, momentum;
    bool bessel; /* Feed the moving variance with n / (n - 1) times the batch's. */
} podsim_norm_options;

/* Keras's: an epsilon of 0.001 and a momentum of 0.99. */
PODSIM_API podsim_norm_options podsim_norm_defaults(int64_t channels);

/* Each is [channels] in x's carrier, and the same on every rank. */
typedef struct {
    const void *gamma, *beta;            /* NULL stands for ones, and for zeros. */
    void *moving_mean, *moving_variance; /* Training updates them, unless both are NULL. */
} podsim_norm_variables;

/* One layer. It keeps the statistics between forward and backward, and borrows its team. */
typedef struct podsim_norm podsim_norm;

/* The caller owns *out, which is NULL on failure. */
PODSIM_API podsim_status podsim_norm_create(podsim_team *team, const podsim_norm_options *options,
                                            podsim_norm **out, podsim_error *err);
PODSIM_API void podsim_norm_destroy(podsim_norm *norm); /* Local. Accepts NULL. */

PODSIM_API podsim_status podsim_norm_forward(podsim_norm *norm, bool training,
                                             const podsim_norm_variables *variables,
                                             podsim_tensor *x, void *y, podsim_error *err);
/* For the x of the last forward call. dgamma and dbeta, which may be NULL, are like the variables,
 * and summed over all replicas. */
PODSIM_API podsim_status podsim_norm_backward(podsim_norm *norm, podsim_tensor *x,
                                              podsim_tensor *dy, void *dx, void *dgamma,
                                              void *dbeta, podsim_error *err);

PODSIM_END_DECLS
