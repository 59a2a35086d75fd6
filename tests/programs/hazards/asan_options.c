/* What a program that uses CUDA under AddressSanitizer has. */
const char *__asan_default_options(void) { return "protect_shadow_gap=0"; }
