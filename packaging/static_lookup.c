/* Linked into `make static`'s tracer only. A static glibc would dlopen the name services of the
 * machine it was copied to, which are built for another glibc; the files are built in. */
#include <nss.h>

__attribute__((constructor)) static void look_only_in_files(void)
{
    __nss_configure_lookup("passwd", "files");
    __nss_configure_lookup("group", "files");
    __nss_configure_lookup("initgroups", "files");
}
