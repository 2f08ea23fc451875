/* Which of a word's arming nops are this tracer's. Closing a uprobe takes it out of each process
 * that has only inherited it, so tracers that shared a nop would turn each other's children off. */
#pragma once

/* Links are made on one side of the lane while those on the other are closed. */
enum {
    LANE_SIDES = 2
};

struct lane {
    unsigned index;
    int lock; /* it must outlast the links */
};

/* One that no other tracer on the machine has; if all are taken, one that it must share. */
struct lane lane_take(void);
