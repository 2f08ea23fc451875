/* forks COUNT: forks that many children, one after another; each fires one region and exits. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tracer.h>

int main(int argc, char **argv)
{
    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--) {
        if (fork() == 0) {
            TRACER_SCOPE(bench, "child");
            return 0;
        }
        wait(NULL);
    }
    return 0;
}
