/* A signal would not reach a thread that blocks it, and would end nanosleep and poll early. ptrace
 * does neither, but no thread may trace its own process. Hence the helper. */
#include "base/world/tracer.h"

#ifdef __x86_64__
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/syscall.h"
#include "base/world/waits.h"
#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define STACK_BYTES (256 * MMX_KIB)
#define VECTOR_REGISTERS_BYTES (16 * MMX_KIB)
enum { PATIENCE_SECONDS = 5, MAX_ROUNDS = 1000 };

static const char forbidden[] = "ptrace is forbidden, or a debugger is using it";

struct tracer {
    const struct mmx_world *alone;
    mmx_world_job *job;
    void *context;
    long process;
    int tasks;      /* /proc/self/task of the caller */
    size_t awaited; /* threads that have been told to stop, and have not */
    size_t ended;   /* threads that /proc still lists */
    const char *problem;
};

static struct mmx_pile stack, threads, registers;

static long trace(long request, long id, const void *address, const void *data) {
    return mmx_syscall(SYS_ptrace, request, id, address, data);
}

static struct mmx_stopped_thread *thread_at(size_t index) {
    return (struct mmx_stopped_thread *)threads.items + index;
}

static struct mmx_stopped_thread *find_thread(long id) {
    for (size_t i = 0; i < threads.count; i++)
        if (thread_at(i)->id == id) return thread_at(i);
    return NULL;
}

static bool has_ended(const struct tracer *tracer, long id) {
    char buffer[64];
    struct mmx_text path = mmx_text_in(buffer, sizeof buffer);
    mmx_text_add(&path, "/proc/%zu/task/%zu/stat", (size_t)tracer->process, (size_t)id);
    char state = mmx_process_state(buffer);
    return state == 'Z' || state == 'X' || !state;
}

static const char *interrupt(struct tracer *tracer, long id) {
    /* The /proc of another namespace would name strangers. */
    if (find_thread(id) || mmx_syscall(SYS_tgkill, tracer->process, id, 0L) == -ESRCH) return NULL;
    struct mmx_stopped_thread *thread = mmx_pile_add(&threads, sizeof *thread);
    if (!thread) return MMX_NO_MEMORY;
    /* Without that option, nothing would tell of a main thread that ends before it stops. */
    if (trace(PTRACE_SEIZE, id, NULL, (void *)PTRACE_O_TRACEEXIT) < 0) {
        threads.count--;
        tracer->ended += id == tracer->process; /* the others soon vanish */
        return has_ended(tracer, id) ? NULL : forbidden;
    }
    *thread = (struct mmx_stopped_thread){.id = (int)id};
    tracer->awaited++;
    trace(PTRACE_INTERRUPT, id, NULL, NULL);
    return NULL;
}

static const char *interrupt_all(struct tracer *tracer) {
    _Alignas(struct dirent) char entries[4096];
    (void)mmx_syscall(SYS_lseek, (long)tracer->tasks, 0L, (long)SEEK_SET);
    tracer->ended = 0;
    for (long size;
         (size = mmx_syscall(SYS_getdents64, (long)tracer->tasks, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent *entry = (const struct dirent *)at;
            long id = 0;
            for (const char *digit = entry->d_name; *digit >= '0'; digit++)
                id = id * 10 + (*digit - '0');
            const char *problem = id ? interrupt(tracer, id) : NULL;
            if (problem) return problem;
            at += entry->d_reclen;
        }
    }
    return NULL;
}

static bool await_all(struct tracer *tracer) {
    static const uint64_t child_signal = 1U << (SIGCHLD - 1);
    while (tracer->awaited) {
        int status = 0;
        long id = mmx_syscall(SYS_wait4, -1L, &status, (long)(__WALL | WNOHANG), NULL);
        if (id < 0) return false;
        if (!id && mmx_syscall(SYS_rt_sigtimedwait, &child_signal, NULL,
                               &(struct timespec){.tv_sec = PATIENCE_SECONDS},
                               sizeof child_signal) == -EAGAIN)
            return false;
        struct mmx_stopped_thread *thread = id ? find_thread(id) : NULL;
        if (!thread) continue;
        tracer->awaited--;
        if (!WIFSTOPPED(status))
            *thread = *thread_at(--threads.count);
        else if (!(status >> 16)) /* no event of ptrace's own */
            thread->signal = WSTOPSIG(status);
    }
    return true;
}

/* A thread may start another before it stops, and a listing may miss one while others end. */
static const char *stop_all(struct tracer *tracer) {
    for (size_t round = 0; round < MAX_ROUNDS; round++) {
        const char *problem = interrupt_all(tracer);
        if (!await_all(tracer)) return "a thread would not stop";
        if (problem) return problem;
        struct stat listing; /* it has a link for each thread, and two more */
        if (mmx_syscall(SYS_fstat, (long)tracer->tasks, &listing) < 0) break;
        if (listing.st_nlink == threads.count + tracer->ended + 2) return NULL;
        mmx_clock_sleep_ms(round > 0);
    }
    return "/proc does not list this process's threads";
}

static bool save_registers(const struct mmx_stopped_thread *thread, long set, size_t most_bytes) {
    if (!mmx_pile_reserve(&registers, registers.count + most_bytes)) return false;
    struct iovec room = {(char *)registers.items + registers.count, most_bytes};
    if (trace(PTRACE_GETREGSET, thread->id, (void *)set, &room) < 0) return false;
    registers.count += room.iov_len;
    return true;
}

/* A pointer that is being copied may be in a vector register and nowhere else. */
static bool read_thread(struct mmx_stopped_thread *thread) {
    if (!save_registers(thread, NT_PRSTATUS, sizeof(struct user_regs_struct))) return false;
    const struct user_regs_struct *general =
        (struct user_regs_struct *)((char *)registers.items + registers.count) - 1;
    thread->stack_end = (char *)general->rsp - MMX_RED_ZONE_BYTES;
    thread->locals = (char *)general->fs_base;
    return save_registers(thread, NT_X86_XSTATE, VECTOR_REGISTERS_BYTES) ||
           save_registers(thread, NT_FPREGSET, VECTOR_REGISTERS_BYTES);
}

static const char *do_job(struct tracer *tracer) {
    for (size_t i = 1; i < threads.count; i++)
        if (!read_thread(thread_at(i))) return "a thread's registers cannot be read";
    char *saved = registers.items;
    struct mmx_world world = *tracer->alone;
    world.threads = threads.items;
    world.thread_count = threads.count;
    world.registers = (struct mmx_extent){saved, saved};
    if (saved) world.registers.end += registers.count;
    return tracer->job(&world, tracer->context);
}

static void resume(const struct mmx_stopped_thread *thread) {
    struct user_regs_struct general;
    if (trace(PTRACE_GETREGS, thread->id, NULL, &general) == 0 && mmx_wait_resume(&general))
        trace(PTRACE_SETREGS, thread->id, NULL, &general);
    trace(PTRACE_DETACH, thread->id, NULL, (void *)(long)thread->signal);
}

static void be_tracer(struct tracer *tracer) {
    /* A thread that calls exec kills the caller, and then waits for us while we wait for it. */
    (void)mmx_syscall(SYS_prctl, (long)PR_SET_PDEATHSIG, (long)SIGKILL);
    static const uint64_t default_action[4]; /* the program may ignore SIGCHLD, but we need it */
    (void)mmx_syscall(SYS_rt_sigaction, (long)SIGCHLD, default_action, NULL, sizeof(uint64_t));
    threads.count = 1;
    const char *problem = stop_all(tracer);
    tracer->problem = problem ? problem : do_job(tracer);
    for (size_t i = 1; i < threads.count; i++) resume(thread_at(i));
}

/* As vfork does, this waits for the helper. With no exit signal, the program never learns of it. */
static void run_helper(struct tracer *tracer) {
    long id = SYS_clone;
    tracer->problem = "the helper process was killed";
    __asm__ volatile(
        "syscall\n"
        "test %%eax, %%eax\n"
        "jnz 1f\n"
        "mov %%rdx, %%rdi\n"
        "call *%%rbx\n"
        "mov %[exit], %%eax\n"
        "xor %%edi, %%edi\n"
        "syscall\n"
        "1:"
        : "+a"(id)
        : "D"((long)(CLONE_VM | CLONE_VFORK | CLONE_FS | CLONE_FILES | CLONE_UNTRACED)),
          "S"((char *)stack.items + STACK_BYTES), "d"(tracer), "b"(be_tracer), [exit] "i"(SYS_exit)
        : "rcx", "r11", "memory");
    if (id < 0)
        tracer->problem = "a helper process cannot be started";
    else
        (void)mmx_syscall(SYS_wait4, id, NULL, (long)__WALL, NULL);
}

const char *mmx_tracer_run(const struct mmx_world *alone, mmx_world_job *job, void *context) {
    struct tracer tracer = {alone, job, context, .process = (long)mmx_process_id()};
    if (!mmx_pile_reserve(&stack, STACK_BYTES) ||
        !mmx_pile_reserve(&threads, sizeof *alone->threads))
        return MMX_NO_MEMORY;
    *thread_at(0) = *alone->threads;
    thread_at(0)->id = (int)mmx_process_thread_id();
    tracer.tasks = mmx_file_open_to_read("/proc/self/task");
    if (tracer.tasks < 0) return MMX_NO_PROC;
    if (mmx_process_may_be_sandboxed())
        tracer.problem = "a seccomp filter may kill a process that uses ptrace";
    else
        run_helper(&tracer);
    /* Yama lets a process trace its parent only by leave. This gives it to our own children. */
    if (tracer.problem == forbidden &&
        mmx_syscall(SYS_prctl, (long)PR_SET_PTRACER, tracer.process, 0L, 0L, 0L) == 0) {
        run_helper(&tracer);
        (void)mmx_syscall(SYS_prctl, (long)PR_SET_PTRACER, 0L, 0L, 0L, 0L);
    }
    mmx_file_close(tracer.tasks);
    return tracer.problem;
}

#else
/* On aarch64 the kernel overwrites a call's first argument, so a wait could not be resumed. */
const char *mmx_tracer_run(const struct mmx_world *alone, mmx_world_job *job, void *context) {
    (void)alone, (void)job, (void)context;
    return "threads can be stopped only on x86-64";
}
#endif
