/* Built twice, with frames of different sizes around the same code. */
#ifndef FRAME_BYTES
#define FRAME_BYTES 1000
#endif

void *call_through(void *(*function)(void));

void *call_through(void *(*function)(void)) {
    volatile char frame[FRAME_BYTES];
    frame[0] = 0;
    char *result = function();
    return result + frame[0];
}
