// Linked first, so that the variables start on a page of their own and the constants can be made read-only.
__attribute__((used, retain, aligned(65536))) char sim_first_variable = 1;
