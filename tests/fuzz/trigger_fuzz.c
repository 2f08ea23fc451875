/* The flight recorder's --trigger. */
#include "fuzz.h"
#include "record/flight/trigger.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);
    struct trigger trigger;

    if (!trigger_parse(&trigger, text)) {
        assert(trigger.name.length > 0);
        assert(trigger_matches(&trigger, trigger.category, trigger.name));
        assert(trigger_matches(&trigger, text_of("any"), trigger.subject));
    }
    free(text);
    return 0;
}
