/* The program that tests/replay profiles. */
int standin_play(void);

int main(void) { return standin_play(); }
