/* Runs a plan with real data on the hosted cores. The plan alone fixes the order of additions and
 * where values are rounded, so the bits are the same on any number of ranks.
 *
 * An input is first rounded to the sum type. A partial sum is rounded to the wire type on each hop,
 * and to the sum type after each addition. A value that other cores receive as a copy is rounded to
 * the wire type at its source too, so that all agree. Groups of one core keep their input. */
#pragma once

#include "replica/hosting.h"
#include "replica/payload.h"
#include "topology/collective/plan.h"

typedef struct podsim_executor podsim_executor;

/* Local: agree on the status before running. The plan's groups must cover the hosted cores. Borrows
 * the hosting; the plan is not needed afterwards. Destroy *out even after a failure. */
podsim_status podsim_executor_create(const podsim_hosting *hosting, const podsim_plan *plan,
                                     podsim_payload payload, podsim_executor **out,
                                     podsim_error *err);
void podsim_executor_destroy(podsim_executor *executor); /* Accepts NULL. */
/* The host memory that it has asked for. NULL has none. */
double podsim_executor_bytes(const podsim_executor *executor);

/* Collective. Hosted core i's input lies at inputs + i * stride_bytes, and is left as it is. */
void podsim_executor_run(podsim_executor *executor, const void *inputs, size_t stride_bytes);

/* Stores elements `range` of a hosted core's input in out[], each added to addend[] unless that is
 * NULL. The addend may be `out`. */
typedef void podsim_input_fn(void *context, int32_t hosted, podsim_range range, const void *addend,
                             void *out);
/* Collective. For the inputs of a floating sum that are cheaper to compute than to store. */
void podsim_executor_run_on_demand(podsim_executor *executor, podsim_input_fn *input,
                                   void *context);

/* Valid until the next run. Cores that end with the same values share one buffer. */
const void *podsim_executor_result(const podsim_executor *executor, int32_t hosted);
