/* Launches while dlopen, and then dlclose, holds the loader's lock. */
void launch_from_plugin(void);

__attribute__((constructor, destructor)) void in_plugin(void) { launch_from_plugin(); }
