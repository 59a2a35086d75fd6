/* libcupti: forwards to the stand-in driver. The build script defines FUNCTIONS from its exports.
 * No CUPTI function has more than six arguments, and all are integers or pointers. */
#define FORWARD(name) \
  int standin_##name(long, long, long, long, long, long); \
  int name(long a, long b, long c, long d, long e, long f) { return standin_##name(a, b, c, d, e, f); }

FUNCTIONS
