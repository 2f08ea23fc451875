#include "cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/message.h"
#include "cli/convert.h"
#include "cli/record_options.h"
#include "cli/shell.h"
#include "record/recorder.h"

static int convert(const struct record_options *options, const struct launch *launch,
                   const struct recorder_result *result)
{
    const char *capture = result->capture;
    sigset_t none;

    /* Ctrl-C should end a long conversion, unless it is a command's to answer. */
    sigemptyset(&none);
    if (!launch || !launch->pid)
        sigprocmask(SIG_SETMASK, &none, NULL);
    if (invoker_become(&options->invoker) || convert_capture(capture, options->output)) {
        message("the capture is kept in %s; convert it with trace2json", capture);
        return STATUS_FAILED;
    }
    if (result->has_pieces)
        message("that is only the last piece; %s is kept, to convert with the others", capture);
    else
        unlink(capture);
    return STATUS_DONE;
}

static void suggest_next(char *capture)
{
    char *command = shell_converter_command(&capture, 1);

    message("next: %s", command);
    free(command);
}

static int record(struct record_options *options, struct launch *launch)
{
    struct recorder_result result = recorder_run(options, launch);
    int status = result.status;

    if (result.capture && options->output_converted)
        status = convert(options, launch, &result) ? STATUS_FAILED : status;
    else if (result.capture && strcmp(result.capture, "-") != 0)
        suggest_next(result.capture);
    free(result.capture);
    if (!launch)
        return status;

    launch_wait(launch, result.signals);
    return status == STATUS_DONE     ? launch->status
           : status == STATUS_FAILED ? LAUNCH_TRACER_FAILED
                                     : status;
}

/* Or a file of ours would take that number, and get our messages. A command finds it closed. */
static void fill_standard_descriptors(void)
{
    int fd;

    while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

int record_command(int argc, char **argv)
{
    struct record_options options;
    struct launch launch = {.gate = -1, .fifo = -1};

    fill_standard_descriptors();
    record_options_parse(&options, argc, argv);
    int status = options.command ? LAUNCH_TRACER_FAILED : STATUS_FAILED;
    int error = invoker_find(&options.invoker);
    if (error)
        message("cannot tell who ran sudo from SUDO_UID and SUDO_GID: %s", strerror(-error));
    else if (options.command &&
             (error = launch_prepare(&launch, options.command, &options.invoker)))
        message("cannot prepare to run %s: %s; /tmp must be writable", options.command[0],
                strerror(-error));
    else
        status = record(&options, options.command ? &launch : NULL);
    launch_release(&launch);
    record_options_free(&options);
    return status;
}
