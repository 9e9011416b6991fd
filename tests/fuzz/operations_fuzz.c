/* libFuzzer target: whatever the calls, the heap agrees with the model and keeps its invariants.
 * An input is a byte that picks a row of harness/setups.c, and then instructions. Each input runs
 * in a child, on a fresh heap, so that one file is enough to repeat a failure. */
#include "base/bits.h"
#include "base/compiler.h"
#include "strategy/harness/model.h"
#include "strategy/harness/require.h"
#include "strategy/harness/setups.h"
#include "strategy/harness/workers.h"
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Time goes on filling blocks, which the model does sparsely for big ones. */
#define BUDGET_BYTES (4 * MMX_MIB)
#define MIN_COST_BYTES 512
#define MAX_COST_BYTES (512 * MMX_KIB)
enum { MAX_SIZE_BITS = 27 };
enum { CHECK = OPERATION_KINDS, EXIT_THREAD, INSTRUCTION_KINDS };

/* One operation, applied to consecutive slots. */
struct instruction {
    uint8_t kind, thread, slot, repeats, align_bits, size_bits;
    uint8_t size[2];
};

/* The bounds of libFuzzer's counters. Building this file with coverage would hide them from it. */
extern char __start___sancov_cntrs[], __stop___sancov_cntrs[];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void apply(void *argument) {
    static size_t spent_bytes;
    const struct instruction *code = argument;
    size_t fraction = (size_t)code->size[0] << 8 | code->size[1];
    struct operation operation = {.kind = code->kind % INSTRUCTION_KINDS,
                                  .slot = (size_t)code->slot * (MODEL_SLOTS / 256),
                                  .size = fraction << code->size_bits % (MAX_SIZE_BITS + 1) >> 16,
                                  .align = (size_t)1 << code->align_bits % (MAX_SIZE_BITS + 1)};
    size_t cost_bytes = mmx_clamp(operation.size, MIN_COST_BYTES, MAX_COST_BYTES);
    size_t count = 1 + mmx_min(code->repeats, MAX_COST_BYTES / cost_bytes);
    for (size_t i = 0; i < count && spent_bytes < BUDGET_BYTES; i++, spent_bytes += cost_bytes) {
        model_apply(operation);
        operation.slot = (operation.slot + 1) % MODEL_SLOTS;
    }
}

static void run(const uint8_t *data, size_t size) {
    setup_start(*data % setup_count);
    for (size_t at = 1; at + sizeof(struct instruction) <= size; at += sizeof(struct instruction)) {
        struct instruction code;
        memcpy(&code, data + at, sizeof code);
        size_t kind = code.kind % INSTRUCTION_KINDS;
        if (kind == CHECK)
            model_check();
        else if (kind == EXIT_THREAD)
            worker_stop(code.thread % WORKERS);
        else if (code.thread < 64)
            worker_run(code.thread % WORKERS, apply, &code);
        else
            apply(&code);
    }
    model_clear();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    size_t bytes = (size_t)(__stop___sancov_cntrs - __start___sancov_cntrs);
    void *counters = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(counters != MAP_FAILED);
    pid_t child = fork();
    require(child >= 0);
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* libFuzzer ends only the parent of one that hangs */
        run(data, size);
        memcpy(counters, __start___sancov_cntrs, bytes);
        _exit(0);
    }
    int status;
    while (waitpid(child, &status, 0) < 0) require(errno == EINTR);
    require(status == 0);
    memcpy(__start___sancov_cntrs, counters, bytes);
    munmap(counters, bytes);
    return 0;
}
