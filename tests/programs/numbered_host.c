/* numbered_host PLUGIN...: one thread fires numbered instants through all of them, in turns. The
 * last is called rarely, so that direct events fall between staged ones. */
#include <dlfcn.h>
#include <stdlib.h>

#include "stage.h"

enum {
    MAX_PLUGINS = 200
};

int main(int argc, char **argv)
{
    int (*fire[MAX_PLUGINS])(long);
    int count = argc - 1;
    long number = 0;

    for (int i = 0; i < count && i < MAX_PLUGINS; i++) {
        void *plugin = dlopen(argv[i + 1], RTLD_NOW | RTLD_LOCAL);

        if (!plugin) {
            say(dlerror());
            return 1;
        }
        fire[i] = (int (*)(long))dlsym(plugin, "plugin_fire");
    }
    say_and_wait("ready");

    for (int i = 0; i < count - 1; i++)
        while (!fire[i](number++))
            continue;
    for (int round = 0; round < 50; round++)
        for (int i = 0; i < count; i++)
            fire[i](number++);
    printf("fired %ld\n", number);
    return 0;
}
