#include "topology/collective/plan.h"
