#include "replica/comm.h"

int main(void) {
    podsim_comm_finish(podsim_comm_start());
    return 0;
}
