/* empty_programs COMMAND...: runs it with BPF programs that do nothing on the scheduler's two
 * tracepoints, which is the least that any can cost. */
#include <bpf/bpf.h>
#include <err.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const struct bpf_insn nothing[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                       {.code = BPF_JMP | BPF_EXIT}};
    int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "empty", "GPL", nothing, 2, NULL);

    if (argc < 2)
        errx(2, "usage: empty_programs COMMAND...");
    /* Unlike the links themselves, their copies survive an exec. */
    if (program < 0 || dup(bpf_raw_tracepoint_open("sched_switch", program)) < 0 ||
        dup(bpf_raw_tracepoint_open("sched_waking", program)) < 0)
        err(1, "cannot attach");
    execv(argv[1], argv + 1);
    err(1, "%s", argv[1]);
}
