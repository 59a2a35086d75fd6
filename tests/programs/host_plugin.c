/* A library that calls back through a function named by -DNAME. */
__attribute__((noipa)) static void NAME(void (*launch)(void)) {
  launch();
  __asm__ volatile("");
}

void plugin_run(void (*launch)(void)) { NAME(launch); }
