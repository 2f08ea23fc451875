#include "probes/presets.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

/* Left out: the probes of each buffer access and each lightweight lock. */
static const char *const postgresql[] = {
    /* BEGIN starts one inside a query, and COMMIT ends it inside another. */
    "transaction__start(local_id)..transaction__commit()|transaction__abort() async",
    "query__start(query:str)..query__done()",
    "query__parse__start()..query__parse__done()",
    "query__rewrite__start()..query__rewrite__done()",
    "query__plan__start..query__plan__done",
    "query__execute__start..query__execute__done",
    "lock__wait__start(field1,field2,field3,field4,tag_type,mode)..lock__wait__done()",
    "lwlock__wait__start(tranche:str,mode)..lwlock__wait__done()",
    "deadlock__found",
    /* A sort is done only when its plan is torn down, so the sorts of a query overlap. */
    "sort__start(type,unique:bool,keys,work_mem_kb,random_access:bool,parallel)",
    "sort__done(on_disk:bool,space)",
    ("smgr__md__read__start(fork,block,tablespace,database,relation).."
     "smgr__md__read__done(_,_,_,_,_,_,bytes)"),
    ("smgr__md__write__start(fork,block,tablespace,database,relation).."
     "smgr__md__write__done(_,_,_,_,_,_,bytes)"),
    "wal__buffer__write__dirty__start..wal__buffer__write__dirty__done",
    "wal__switch",
    ("checkpoint__start(flags).."
     "checkpoint__done(written,buffers,wal_added,wal_removed,wal_recycled)"),
    "buffer__sync__start(buffers,dirty)..buffer__sync__done(_,written)",
    NULL,
};

/* Left out: `line`, `audit`, and function__entry, which Python 3.11 misses for most calls. */
static const char *const python[] = {
    "gc__start(generation)..gc__done(collected)",
    "import__find__load__start(module:str)..import__find__load__done(_,found:bool) recursive",
    NULL,
};

static const struct preset presets[] = {{"postgresql", postgresql}, {"python", python}};

const struct preset *preset_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        if (strcasecmp(presets[i].provider, name) == 0)
            return &presets[i];
    return NULL;
}

enum spec_nesting preset_nesting(const char *provider, const char *begin)
{
    const struct preset *preset = preset_named(provider);

    for (size_t i = 0; preset && preset->specs[i]; i++) {
        const char *spec = preset->specs[i];

        if (text_equal((struct text){spec, strcspn(spec, "(.")}, text_of(begin)))
            return strstr(spec, " recursive") ? SPEC_RECURSIVE
                   : strstr(spec, " async")   ? SPEC_ASYNC
                                              : SPEC_PLAIN;
    }
    return SPEC_PLAIN;
}
