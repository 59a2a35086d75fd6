/* Counts the allocations and system calls that a library makes on chosen threads: see watch.c. */
#ifdef WATCH
void watch_this_thread(void);
void unwatch_this_thread(void);
/* Prints JSON members, each followed by a comma. */
void print_watched(void);
#else
#define watch_this_thread() (void)0
#define unwatch_this_thread() (void)0
#define print_watched() (void)0
#endif
