/* Defaults for Open MPI's MCA parameters that suit podsim's messages. */
#pragma once

/* Call it before MPI_Init. Whatever the user or the site has set, in any place, stands. */
void podsim_mca_defaults_offer(void);
