/* The processes that run a file with --usdt probes, as their mappings show them.
 * They decide how, and when, it is attached. */
#pragma once

#include "record/roster.h"

/* One that runs the file and is not being recorded, or 0. */
pid_t usdt_users_find_outsider(const struct usdt_file *file, const struct roster *roster);

/* False while the kernel would still raise the wrong copy of a semaphore: see struct plan. */
bool usdt_users_is_ready(const struct usdt_file *file, const struct process *process);
