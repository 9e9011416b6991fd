/* All memory is reserved at the start, so that the loop never waits for the kernel. Where the limit
 * on locked memory allows it, add `.locked = true` to each. */
#include <mmx.h>
#include <stdio.h>

enum { VOICES = 16, FRAMES = 256 };

struct voice {
    float *samples;
    size_t count;
};

int main(void) {
    struct mmx_pool *voices = mmx_pool_create(&(struct mmx_pool_options){
        .name = "voices", .size = sizeof(struct voice), .capacity = VOICES, .realtime = true});
    struct mmx_realtime *heap =
        mmx_realtime_create(&(struct mmx_realtime_options){.name = "samples", .size = 256 << 10});
    struct mmx_region *scratch = mmx_region_create(
        &(struct mmx_region_options){.name = "mix", .size = 4096, .realtime = true});
    if (!voices || !heap || !scratch) return 1;

    for (size_t period = 0; period < 1000; period++) {
        MMX_SCOPED_MARK(scratch);
        float *mix = mmx_region_zeroed(scratch, FRAMES, sizeof *mix);
        struct voice *voice = mmx_pool_alloc(voices);
        if (!mix || !voice) return 1;
        voice->count = 1 + period % FRAMES;
        voice->samples = mmx_realtime_alloc(heap, voice->count * sizeof *voice->samples);
        if (!voice->samples) return 1;
        for (size_t i = 0; i < voice->count; i++) mix[i] += voice->samples[i] = (float)i / FRAMES;
        mmx_realtime_free(heap, voice->samples);
        mmx_pool_free(voices, voice);
    }

    printf("the heap needed %zu bytes\n", mmx_realtime_stats(heap).peak_used_bytes);
    mmx_region_destroy(scratch);
    mmx_realtime_destroy(heap);
    mmx_pool_destroy(voices);
    return 0;
}
