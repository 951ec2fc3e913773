#include "sim/timing/workload.h"
