#include "timeline/steps.h"

struct cell {
    int64_t number;
    bool is_known;
    bool was_read;
};

/* The two different steps of a process that stay open longest tell whether just one is open. */
struct open_steps {
    struct open_step {
        int64_t number;
        uint64_t end;
    } last, runner_up;
};

void steps_init(struct steps *steps, struct draft *draft)
{
    *steps = (struct steps){.draft = draft};
    ledger_init(&steps->cells, &draft->scratch, sizeof(struct cell));
}

void steps_start_pass(struct steps *steps, bool is_learning)
{
    free(steps->processes);
    steps->processes =
        memory_zeroed(steps->draft->catalog.processes.count, sizeof(*steps->processes));
    steps->is_learning = is_learning;
    steps->is_stale = false;
}

static struct step read_cell(struct steps *steps, uint64_t index)
{
    struct cell cell = *(const struct cell *)ledger_read(&steps->cells, index);

    if (steps->is_learning && !cell.was_read)
        ((struct cell *)ledger_edit(&steps->cells, index))->was_read = true;
    return (struct step){cell.number, cell.is_known};
}

static void write_cell(struct steps *steps, uint64_t index, struct step step)
{
    if (!steps->is_learning)
        return;

    struct cell cell = *(const struct cell *)ledger_read(&steps->cells, index);
    if (cell.is_known == step.is_known && cell.number == step.number)
        return;
    steps->is_stale |= cell.was_read;
    *(struct cell *)ledger_edit(&steps->cells, index) =
        (struct cell){step.number, step.is_known, false};
}

struct step steps_of_source(struct steps *steps, uint64_t source)
{
    return read_cell(steps, steps->draft->anchors + source);
}

void steps_set_source(struct steps *steps, uint64_t source, struct step step)
{
    write_cell(steps, steps->draft->anchors + source, step);
}

void steps_set_anchor(struct steps *steps, const struct entry *anchor, struct step step)
{
    write_cell(steps, anchor->link - 1, step);
}

static void open_step(struct open_steps *open, struct open_step step)
{
    if (step.end > open->last.end) {
        if (step.number != open->last.number)
            open->runner_up = open->last;
        open->last = step;
    } else if (step.number != open->last.number && step.end > open->runner_up.end) {
        open->runner_up = step;
    }
}

struct step steps_resolve(struct steps *steps, const struct entry *entry, struct step of_source,
                          struct step of_parent)
{
    const struct process *process = steps->draft->catalog.threads.items[entry->thread]->process;
    struct open_steps *open = &steps->processes[process->index];

    if (entry->flags & ENTRY_HAS_STEP) {
        open_step(open, (struct open_step){entry->step, entry->end});
        return (struct step){entry->step, true};
    }
    if (of_source.is_known)
        return of_source;
    if (entry->resource)
        of_parent = read_cell(steps, entry->link - 1);
    if (of_parent.is_known)
        return of_parent;
    if (open->last.end > entry->start && open->runner_up.end <= entry->start)
        return (struct step){open->last.number, true};
    return (struct step){0};
}

void steps_free(struct steps *steps)
{
    ledger_free(&steps->cells);
    free(steps->processes);
}
