/* What every public header needs: symbol visibility and C linkage. */
#pragma once

#define PODSIM_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define PODSIM_BEGIN_DECLS extern "C" {
#define PODSIM_END_DECLS }
#else
#define PODSIM_BEGIN_DECLS
#define PODSIM_END_DECLS
#endif
