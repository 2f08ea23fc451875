/* The kernel's types, with only the fields that the BPF programs read.
 * CO-RE finds each field by name when the programs are loaded, so order and gaps do not matter. */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#ifdef __TARGET_ARCH_x86
struct pt_regs {
    unsigned long di;
    unsigned long si;
    unsigned long dx;
    unsigned long ip;
    unsigned long sp;
    unsigned long bp;
    unsigned long orig_ax;
};
#else
struct pt_regs {
    __u64 regs[31];
    __u64 sp;
    __u64 pc;
    __s32 syscallno;
};
#endif

typedef struct {
    int counter;
} atomic_t;

typedef struct {
    __s64 counter;
} atomic64_t;

struct hlist_node {
    struct hlist_node *next;
};

struct hlist_head {
    struct hlist_node *first;
};

struct bpf_map {
    atomic64_t usercnt;
};

struct bpf_local_storage_map {
    struct bpf_map map;
};

struct bpf_local_storage_data {
    struct bpf_local_storage_map *smap;
    __u8 data[0];
};

struct bpf_local_storage_elem {
    struct hlist_node snode;
    struct bpf_local_storage_data sdata;
};

struct bpf_local_storage {
    struct hlist_head list;
};

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[];
};

struct timespec64 {
    __s64 tv_sec;
    long tv_nsec;
};

struct timens_offsets {
    struct timespec64 monotonic;
};

struct time_namespace {
    struct timens_offsets offsets;
};

struct nsproxy {
    struct time_namespace *time_ns;
};

/* A bit for each system call that the filters allow whatever its arguments. */
struct action_cache {
    unsigned long allow_native[4];
};

struct seccomp_filter {
    struct action_cache cache;
};

struct seccomp {
    int mode;
    struct seccomp_filter *filter;
};

struct signal_struct {
    atomic_t live;
};

struct maple_tree {
    void *ma_root;
};

struct mm_struct {
    struct maple_tree mm_mt;
};

struct inode;

struct file {
    struct inode *f_inode;
};

struct vm_userfaultfd_ctx {
    struct userfaultfd_ctx *ctx;
};

struct vm_area_struct {
    unsigned long vm_start;
    unsigned long vm_end;
    struct mm_struct *vm_mm;
    struct file *vm_file;
    struct vm_userfaultfd_ctx vm_userfaultfd_ctx;
};

struct sched_entity {
    __u64 sum_exec_runtime;
};

struct task_struct {
    unsigned int __state; /* NOLINT(bugprone-reserved-identifier): the kernel's name */
    struct sched_entity se;
    unsigned int flags;
    int pid;
    int tgid;
    char comm[16];
    struct task_struct *group_leader;
    struct task_struct *real_parent;
    struct completion *vfork_done;
    struct pid *thread_pid;
    struct nsproxy *nsproxy;
    struct signal_struct *signal;
    struct mm_struct *mm;
    struct seccomp seccomp;
    struct bpf_local_storage *bpf_storage;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop
