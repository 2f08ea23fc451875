/* All the BPF programs, as one object: they share the ring and the map of threads. */
#include "delivery.bpf.h"
#include "lifecycle.bpf.h"
#include "sched.bpf.h"
#include "usdt.bpf.h"

/* The kernel offers its tracing helpers only to programs that declare this. */
char LICENSE[] SEC("license") = "GPL";
